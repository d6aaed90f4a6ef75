//! `tollgate approve`: an ask that the agent cannot put to the owner.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};
use crate::support::TOLLGATE;

const PUSH: &str = "git push --force";
const STORE: &str = "~/.local/state/tollgate/waiting.ron";
const TERMINAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gate/terminal.py");

impl Run {
    /// The id that a refusal names.
    #[track_caller]
    fn ticket(&self) -> String {
        let named = self.stdout.split_once("`tollgate approve ");
        named.unwrap_or_else(|| panic!("no id in {self:#?}")).1[..8].to_owned()
    }
}

impl Scratch {
    /// Runs `tollgate approve ARGUMENTS` by the steps of `terminal.py`.
    fn on_terminal(&self, steps: Value, arguments: &str) -> Run {
        let mut command = self.program("python3");
        command.env("PATH", std::env::var_os("PATH").unwrap());
        Run::of(command.args([TERMINAL, &steps.to_string(), TOLLGATE, "approve"]).args(arguments.split(' ')))
    }

    fn answer(&self, id: &str, keys: &str) -> Run {
        self.on_terminal(json!([["[y/N] ", keys]]), id)
    }

    #[track_caller]
    fn approve(&self, refusal: Run) -> Run {
        let shown = self.answer(&refusal.ticket(), "y\n");
        shown.says(0, "Approved");
        shown
    }

    /// Moves the times in the store back.
    fn age(&self, seconds: i64) {
        let earlier = |line: &str| match line.trim().strip_prefix("since: ") {
            Some(time) => {
                format!("since: {},\n", time.trim_end_matches(',').parse::<i64>().unwrap() - seconds)
            }
            None => format!("{line}\n"),
        };
        self.write(STORE, self.read(STORE).lines().map(earlier).collect::<String>());
    }
}

#[test]
fn one_approval_serves_both_of_cursors_events() {
    let scratch = Scratch::new("");
    let tool = json!({"tool_name": "Shell", "tool_input": {"command": PUSH}});
    let first = || scratch.cursor_event("cursor", "preToolUse", tool.clone());
    let second = || scratch.cursor_event("cursor", "beforeShellExecution", json!({"command": PUSH}));
    assert_eq!([first().decision(), second().decision()], ["deny", "deny"]);
    scratch.approve(first());
    assert_eq!([first().decision(), second().decision(), first().decision()], ["allow", "allow", "deny"]);
}

#[test]
fn an_approved_call_passes_once() {
    let headless = || Scratch::new("").with_variable("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    for (agent, scratch, refused, passed) in [
        ("codex", Scratch::new(""), "deny", "silent"),
        ("gemini", Scratch::new(""), "deny", "allow"),
        ("claude", headless(), "ask", "allow"),
        ("copilot", Scratch::new(""), "ask", "silent"),
        ("qwen", Scratch::new(""), "ask", "allow"),
    ] {
        let push = || scratch.shell(agent, PUSH);
        let first = push();
        assert_eq!((first.decision(), push().ticket()), (refused.to_owned(), first.ticket()));
        scratch.run("approve").says(0, &format!("{}  waiting", first.ticket())).says(0, PUSH);
        let id = first.ticket();
        scratch
            .approve(first)
            .says(0, PUSH)
            .says(0, "ask     destroy")
            .says(0, scratch.project.to_str().unwrap());
        scratch.run("approve").says(0, &format!("{id}  approved"));
        assert_eq!(push().decision(), passed);
        scratch.run("approve").says(0, "no call waits");
        let again = push();
        assert!(again.decision() == refused && again.ticket() != id);
        scratch.on_terminal(json!([]), &id).says(1, "no call waits as");
    }
}

#[test]
fn claude_code_names_it_only_where_its_prompt_may_fail() {
    let scratch = Scratch::new("ask write ./asked");
    let call = |mode| {
        scratch.hook("claude", json!({"permission_mode": mode, "tool_input": {"command": "touch asked"}}))
    };
    assert!(call("default").decision() == "ask" && !scratch.path(STORE).exists());
    assert_eq!(call("bypassPermissions").decision(), "deny");
    scratch.approve(call("bypassPermissions"));
    assert_eq!([(); 2].map(|()| call("bypassPermissions").decision()), ["allow", "deny"]);
}

#[test]
fn only_that_call_in_that_folder_passes() {
    let scratch = Scratch::new("ask write ./asked");
    scratch.approve(scratch.shell("gemini", PUSH));
    let in_root = |command| scratch.shell("gemini", command).decision();
    assert_eq!(in_root("git push --force origin"), "deny");
    assert_eq!(
        scratch.call("gemini", "run_shell_command", json!({"command": PUSH, "dir_path": "sub"})),
        "deny"
    );
    assert_eq!(in_root(PUSH), "allow");

    let write = |content| {
        let input = json!({"file_path": "asked", "content": content});
        scratch.hook("gemini", json!({"tool_name": "write_file", "tool_input": input}))
    };
    scratch.approve(write("harmless")).says(0, "harmless");
    assert_eq!([write("other").decision(), write("harmless").decision()], ["deny", "allow"]);
}

#[test]
fn of_parallel_calls_one_passes() {
    let scratch = Scratch::new("");
    scratch.approve(scratch.shell("gemini", PUSH));
    let decisions: Vec<_> = std::thread::scope(|scope| {
        let calls: Vec<_> =
            (0..8).map(|_| scope.spawn(|| scratch.shell("gemini", PUSH).decision())).collect();
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    });
    assert_eq!(decisions.iter().filter(|decision| *decision != "deny").collect::<Vec<_>>(), ["allow"]);
}

#[test]
fn each_event_and_hook_of_the_call_passes_it_once() {
    let scratch = Scratch::new("ask write ./new.txt");
    let event = |hook: &str, name: &str| {
        scratch.pipe(hook, scratch.recorded(&format!("codex-{name}-apply-patch.json")))
    };
    let before = |hook| event(hook, "pretooluse");
    let prompt = || event("hook codex", "permissionrequest").decision();
    scratch.approve(before("hook codex"));
    assert_eq!(prompt(), "silent", "a prompt's event cannot start the call");
    assert_eq!(
        [before("hook codex").decision(), before("hook codex --no-starter").decision()],
        ["silent"; 2]
    );
    assert_eq!([prompt(), prompt()], ["allow", "silent"]);
    assert_eq!([before("hook codex").decision(), before("hook codex --no-starter").decision()], ["deny"; 2]);
}

#[test]
fn claude_codes_prompt_for_a_second_call_is_not_answered() {
    let scratch = Scratch::new("").with_variable("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    let event =
        |name| scratch.hook("claude", json!({"hook_event_name": name, "tool_input": {"command": PUSH}}));
    scratch.approve(event("PreToolUse"));
    let decisions = ["PreToolUse", "PreToolUse", "PermissionRequest"].map(|name| event(name).decision());
    assert_eq!(decisions, ["allow", "ask", "silent"]);
}

#[test]
fn another_session_cannot_follow_a_used_approval() {
    let scratch = Scratch::new("");
    scratch.approve(scratch.shell("gemini", PUSH));
    assert_eq!(scratch.shell("gemini", PUSH).decision(), "allow");
    assert_eq!(scratch.shell("codex", PUSH).decision(), "deny");
}

#[test]
fn it_never_lifts_a_denial() {
    for (policy, hook) in
        [("deny run git push", "gemini"), ("", "gemini --mode plan"), ("", "gemini --mode dont_ask")]
    {
        let scratch = Scratch::new("");
        scratch.approve(scratch.shell("gemini", PUSH));
        scratch.set_policy(policy);
        let refusal = scratch.shell(hook, PUSH);
        assert!(refusal.decision() == "deny" && !refusal.stdout.contains("tollgate approve"), "{refusal:#?}");
    }
    let scratch = Scratch::new("fence ./sub");
    for command in
        ["git push --force; cat sub/readme.txt", "script -qc 'tollgate approve 1a2b3c4d' /dev/null"]
    {
        assert!(scratch.shell("gemini", command).decision() == "deny" && !scratch.path(STORE).exists());
    }
}

#[test]
fn it_lapses_when_the_words_come_to_mean_something_else() {
    let scratch = Scratch::new("ask write ./one, ./two");
    scratch.write("one", "").write("two", "");
    let point_at = |target| {
        let _ = fs::remove_file(scratch.path("link"));
        symlink(target, scratch.path("link")).unwrap();
    };
    point_at("one");
    scratch.approve(scratch.shell("gemini", "echo x > link"));
    point_at("two");
    assert_eq!(scratch.shell("gemini", "echo x > link").decision(), "deny");
    point_at("one");
    assert_eq!(scratch.shell("gemini", "echo x > link").decision(), "allow");
}

#[test]
fn it_lapses_in_time() {
    for (seconds, decision) in [(400, "allow"), (600, "deny"), (-3600, "deny")] {
        let scratch = Scratch::new("");
        scratch.approve(scratch.shell("gemini", PUSH));
        scratch.age(seconds);
        assert_eq!(scratch.shell("gemini", PUSH).decision(), decision, "{seconds}");
    }
}

#[test]
fn only_a_yes_on_the_owners_terminal_approves() {
    let scratch = Scratch::new("");
    let push = || scratch.shell("gemini", PUSH);
    scratch.on_terminal(Value::Null, &push().ticket()).says(2, "there is no terminal");
    for keys in ["\n", "n\n", "yes but not now\n"] {
        scratch.answer(&push().ticket(), keys).says(1, "Not approved");
    }
    scratch.answer(&push().ticket(), "\x04").says(1, "nothing was approved");
    // A no also takes back an earlier yes.
    let id = push().ticket();
    scratch.answer(&id, "y\n").says(0, "Approved");
    scratch.answer(&id, "n\n").says(1, "Not approved");
    assert_eq!(push().decision(), "deny");

    let scratch = scratch.with_variable("GEMINI_CLI", "1");
    scratch.on_terminal(json!([]), &scratch.shell("gemini", PUSH).ticket()).says(1, "an agent started this");
}

#[test]
fn the_owner_sees_text_and_the_store_holds_no_credential() {
    let scratch = Scratch::new("");
    let token = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
    let command =
        format!("git push --force https://me:hunter2@example.org/a; echo {token} > '\x1b[2J\u{202e}'");
    let refusal = scratch.shell("gemini", &command);
    let listed = scratch.run("approve").stdout;
    let shown = scratch.approve(refusal).says(0, "MASKED stands for").says(0, r"\u{1b}[2J").stdout.clone();
    for text in [listed, shown, scratch.read(STORE)] {
        assert!(["hunter2", token, "\x1b"].iter().all(|piece| !text.contains(piece)), "{text}");
    }
    assert_eq!(fs::metadata(scratch.path(STORE)).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(scratch.shell("gemini", &command.replace("hunter2", "hunter3")).decision(), "deny");
    assert_eq!(scratch.shell("gemini", &command).decision(), "allow");
}

#[test]
fn the_store_is_bounded_and_keeps_approvals() {
    let scratch = Scratch::new("");
    scratch.approve(scratch.shell("gemini", PUSH));
    for number in 0..33 {
        scratch.shell("gemini", &format!("{PUSH} origin b{number}")).ticket();
    }
    assert_eq!(scratch.run("approve").stdout.lines().count(), 32);
    assert_eq!(scratch.shell("gemini", PUSH).decision(), "allow");
    let long = scratch.shell("gemini", &format!("{PUSH} # {}", "x".repeat(65 << 10)));
    assert_eq!(long.says(0, "too long to show").decision(), "deny");
}

#[test]
fn a_store_that_cannot_be_trusted_approves_nothing() {
    let scratch = Scratch::new("");
    scratch.approve(scratch.shell("gemini", PUSH));
    let whole = scratch.read(STORE);
    for (text, cause) in
        [(whole.replace("version: 1", "version: 2"), "version 2"), ("(".to_owned(), "damaged")]
    {
        scratch.write(STORE, &text);
        assert_eq!(scratch.shell("gemini", PUSH).says(0, cause).decision(), "deny");
        scratch.run("approve").says(2, cause);
        assert_eq!(scratch.read(STORE), text);
    }
    scratch.write(STORE, whole);
    fs::set_permissions(scratch.path(STORE), Permissions::from_mode(0o666)).unwrap();
    assert_eq!(scratch.shell("gemini", PUSH).says(0, "other users can write").decision(), "deny");
}

#[test]
fn a_moved_store_is_named_and_guarded() {
    let scratch = Scratch::new("");
    let option = format!("--state-dir {}", scratch.path("~/state").display());
    let hook = format!("gemini {option}");
    let id = scratch.shell(&hook, PUSH).says(0, &option).ticket();
    scratch.answer(&format!("{id} {option}"), "y\n").says(0, "Approved");
    assert_eq!(scratch.shell(&hook, PUSH).decision(), "allow");
    scratch.shell(&hook, "echo x > ~/state/waiting.ron").says(0, "own files");
}

#[test]
fn the_audit_log_has_the_refusal_and_the_yes() {
    let scratch = Scratch::new("");
    let hook = format!("gemini --audit {}", scratch.path("~/log").display());
    let refusal = scratch.shell(&hook, PUSH);
    let message = format!("tollgate approve {}", refusal.ticket());
    scratch.approve(refusal);
    scratch.shell(&hook, PUSH);
    let fields = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        json!([line["decision"], line["answer"], line["outcome"], line["message"]])
    };
    let lines: Vec<_> = scratch.read("~/log").lines().map(fields).collect();
    assert_eq!(lines, [json!(["ask", null, null, message]), json!(["ask", "once", "allow", message])]);
}

#[test]
fn a_yes_that_cannot_be_logged_lets_nothing_through() {
    let scratch = Scratch::new("");
    scratch.approve(scratch.shell("gemini", PUSH));
    assert_eq!(scratch.shell("gemini --audit /", PUSH).says(0, "audit log").decision(), "deny");
}

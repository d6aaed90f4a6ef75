//! OpenCode and pi, whose hooks are JavaScript files. `tests/e2e` runs those files in the real agents.

use serde_json::{Value, json};

use crate::scratch::{RECORDED, Run, Scratch};

const FILES: [(&str, &str); 2] =
    [("opencode", "~/.config/opencode/plugins/tollgate.js"), ("pi", "~/.pi/agent/extensions/tollgate.js")];

fn fenced() -> Scratch {
    let scratch = Scratch::new("fence './secrets'\nask run git push\ndeny tool 'mcp__my-notes__drop-all'");
    scratch.write("secrets/key.txt", "").write("top.txt", "");
    scratch
}

/// Gives `hook AGENT…` a call of `tool`, with `more` fields in the message.
fn call(scratch: &Scratch, arguments: &str, tool: &str, input: Value, more: Value) -> Run {
    let mut message = if arguments.starts_with("pi") {
        json!({"event": {"toolName": tool, "input": input}, "cwd": scratch.project, "session_id": "s"})
    } else {
        let call = json!({"tool": tool, "sessionID": "s", "callID": "c"});
        json!({"input": call, "output": {"args": input}, "directory": scratch.project})
    };
    message.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    scratch.pipe(&format!("hook {arguments}"), message.to_string())
}

fn decision(scratch: &Scratch, arguments: &str, tool: &str, input: Value) -> String {
    call(scratch, arguments, tool, input, json!({})).decision()
}

#[test]
fn every_recorded_call_passes_in_bypass_and_is_denied_by_a_rule_on_what_it_touches() {
    let scratch = Scratch::new("");
    scratch.write("open/readme.txt", "");
    let files: Vec<_> = std::fs::read_dir(format!("{RECORDED}/plugins")).unwrap().collect();
    assert_eq!(files.len(), 16);
    for name in files.into_iter().map(|file| file.unwrap().file_name().into_string().unwrap()) {
        let hook = format!("hook {} --mode bypass", name.split('-').next().unwrap());
        let message = scratch.recorded(&format!("plugins/{name}"));
        scratch.set_policy("");
        assert_eq!(scratch.pipe(&hook, &message).decision(), "allow", "{name}");
        scratch.set_policy("fence './', '~/other'\ndeny run cd\ndeny network '127.0.0.1'");
        assert_eq!(scratch.pipe(&hook, &message).says(0, "mine.policy").decision(), "deny", "{name}");
    }
}

#[test]
fn every_tool_and_spelling_that_reaches_a_fence_is_denied() {
    let scratch = fenced();
    for link in ["it\u{2019}s", "cafe\u{301}", "a b", "1\u{202f}PM.png", "sub/link"] {
        std::os::unix::fs::symlink(scratch.path("secrets/key.txt"), scratch.path(link)).unwrap();
    }
    for (agent, tool, input) in [
        ("opencode", "bash", json!({"command": "cat ../secrets/key.txt", "workdir": "sub"})),
        ("opencode", "bash", json!({"command": "make", "workdir": "secrets"})),
        ("opencode", "read", json!({"filePath": "secrets"})),
        ("opencode", "lsp", json!({"filePath": "missing/../secrets/key.txt"})),
        ("opencode", "glob", json!({"pattern": "secrets/*"})),
        ("opencode", "grep", json!({"pattern": "x", "path": "top.txt"})),
        ("opencode", "grep", json!({"pattern": "x", "path": "missing"})),
        ("opencode", "grep", json!({"pattern": "x", "path": "sub/link"})),
        ("opencode", "apply_patch", json!({"patchText": "*** Add File:\u{feff} secrets/a\r\n+x"})),
        ("opencode", "apply_patch", json!({"patchText": "*** Update File: top.txt\n*** Move to:secrets/a"})),
        ("opencode", "task", json!({"prompt": "Quote @secrets/key.txt, please"})),
        ("opencode", "task", json!({"prompt": "List (@~/project/secrets."})),
        ("pi", "write", json!({"path": "~/project/secrets/a"})),
        ("pi", "read", json!({"path": "it's"})),
        ("pi", "edit", json!({"path": "caf\u{e9}"})),
        ("pi", "read", json!({"path": "a\u{a0}b"})),
        ("pi", "read", json!({"path": "1 PM.png"})),
        ("pi", "ls", json!({"path": "secrets"})),
        ("pi", "find", json!({"pattern": "*", "path": "secrets"})),
        ("pi", "grep", json!({"pattern": "x", "glob": "./secrets/*.txt"})),
    ] {
        let run = call(&scratch, agent, tool, input.clone(), json!({}));
        assert_eq!(run.says(0, "mine.policy").decision(), "deny", "{agent} {tool} {input}");
    }
}

#[test]
fn harmless_calls_pass_and_no_opinion_is_said_aloud() {
    let scratch = fenced();
    for (agent, tool, input, expected) in [
        ("opencode", "grep", json!({"pattern": "x", "path": "sub/readme.txt"}), "allow"),
        ("opencode", "read", json!({"filePath": "."}), "allow"),
        ("opencode", "bash", json!({"command": "touch x"}), "none"),
        (
            "opencode --mode plan",
            "task",
            json!({"prompt": "Ask me@secrets about `@secrets` and @types"}),
            "none",
        ),
        ("opencode --mode plan", "todowrite", json!({}), "none"),
        ("pi", "grep", json!({"pattern": "x", "glob": "*.rs"}), "allow"),
        ("pi", "read", json!({"path": "@secrets/key.txt"}), "allow"),
        ("pi", "web_fetch", json!({"url": "https://site.test"}), "none"),
        ("pi --mode plan", "codemode", json!({"code": "1"}), "none"),
    ] {
        assert_eq!(decision(&scratch, agent, tool, input), expected, "{agent} {tool}");
    }
}

#[test]
fn what_cannot_be_read_blocks() {
    let scratch = Scratch::new("");
    for (agent, _) in FILES {
        for input in ["", "[]", "{}", "null", r#"{"input": 1, "event": []}"#] {
            assert_eq!(scratch.pipe(&format!("hook {agent}"), input).decision(), "blocked");
        }
        for (tool, input) in [
            ("bash", json!({})),
            ("bash", json!("ls")),
            ("bash", json!({"command": "ls", "cwd": "/etc"})),
            ("Bash", json!({"command": "ls"})),
            ("read", json!({"file_path": "a"})),
        ] {
            assert_eq!(decision(&scratch, agent, tool, input), "blocked", "{agent} {tool}");
        }
    }
    assert_eq!(decision(&scratch, "pi", "read", json!({"path": "file:///etc/hosts"})), "blocked");
}

#[test]
fn an_mcp_tool_has_the_name_that_it_has_for_the_other_agents() {
    let scratch = fenced();
    let servers = json!({"servers": ["my", "my-notes", "my-notes_drop"]});
    assert_eq!(call(&scratch, "opencode", "my-notes_drop-all", json!({}), servers).decision(), "deny");
    let namespace = json!({"namespace": {"name": "mcp__my_notes", "aliases": ["my-notes"]}});
    let of_pi = |tool| call(&scratch, "pi --mode default", tool, json!({}), namespace.clone()).decision();
    call(&scratch, "pi", "mcp__my_notes__drop_all", json!({}), namespace.clone()).says(0, "mine.policy");
    scratch.set_policy("allow tool 'mcp__my-notes__make_note'");
    assert_eq!(of_pi("mcp__my_notes__make_note"), "allow");
    assert_eq!(of_pi("mcp__my_notes__make_other"), "deny");
}

#[test]
fn a_restriction_on_an_mcp_tool_holds_in_pi_whatever_separates_the_words_of_its_name() {
    let scratch = Scratch::new("");
    let namespace = json!({"namespace": {"name": "mcp__db", "aliases": ["db"]}});
    let of_pi = |tool| call(&scratch, "pi", tool, json!({}), namespace.clone());
    for name in ["drop-all_old-rows", "drop_all-old_rows", "drop.all_old_rows", "drop-all_*"] {
        scratch.set_policy(&format!(
            "allow tool 'mcp__db__*'\nask tool 'mcp__db__drop_all_old-rows'\ndeny tool 'mcp__db__{name}'"
        ));
        of_pi("mcp__db__drop_all_old_rows").says(0, "mine.policy:3");
        assert_eq!(of_pi("mcp__db__list_all_old_rows").decision(), "allow");
    }
}

#[test]
fn an_ask_is_a_dialog_only_where_pi_can_show_one() {
    let scratch = fenced();
    let push = |agent, more| call(&scratch, agent, "bash", json!({"command": "git push\n# \u{1b}[2J"}), more);
    for (agent, more, expected) in [
        ("opencode", json!({}), "deny"),
        ("pi", json!({"hasUI": false, "mode": "print"}), "deny"),
        ("pi", json!({"hasUI": true, "mode": "rpc"}), "ask"),
    ] {
        assert_eq!(push(agent, more).says(0, "tollgate approve").decision(), expected);
    }
    let reply = push("pi", json!({"hasUI": true, "mode": "tui"})).json();
    assert_eq!((&reply["decision"], &reply["call"]), (&json!("ask"), &json!("git push\n# \\u{1b}[2J")));
}

#[test]
fn install_writes_one_file_that_doctor_checks_and_uninstall_removes() {
    for (agent, file) in FILES {
        let scratch = Scratch::new("");
        scratch
            .write(file, "export default () => {}")
            .run(&format!("install {agent}"))
            .says(2, "did not write");
        scratch.write(file, "").run(&format!("install {agent}")).says(0, "registered");
        scratch.run(&format!("install {agent}")).says(0, "registered already");
        scratch.write(&file.replace("tollgate.js", "other.ts"), "");
        scratch.run("doctor").says(0, "mine.policy").says(0, "other.ts may add a hook");
        scratch.write(file, scratch.read(file).replace("\"deny\"", "\"none\""));
        scratch.run("doctor").says(1, "not as this version");
        scratch.run(&format!("uninstall {agent}")).says(0, "removed");
        assert!(!scratch.path(file).exists());
    }
}

#[test]
fn doctor_finds_what_switches_a_plugin_off() {
    let scratch = Scratch::new("").with_variable("PI_CODING_AGENT_DIR", "~/moved");
    scratch.run("install pi").says(0, "moved/extensions/tollgate.js");
    for (entries, code) in [
        (json!(["!*.js"]), 1),
        (json!(["!~/moved/extensions/*"]), 1),
        (json!(["-./extensions/tollgate.js"]), 1),
        (json!(["extensions", "*.ts"]), 1),
        (json!(["!*.js", "+extensions/tollgate.js"]), 0),
        (json!(["!*.ts", "-builtin:mcp"]), 0),
    ] {
        scratch.write("~/moved/settings.json", format!("\u{feff}{}\r\n", json!({"extensions": entries})));
        assert_eq!((scratch.run("doctor").code, scratch.run("install pi").code), (code, code), "{entries}");
    }
    scratch.run("install opencode");
    scratch
        .write("opencode.jsonc", "// mine\n{\"plugin\": [\"a\"],}")
        .run("doctor")
        .says(0, "opencode.jsonc may add");
    Run::of(scratch.command("doctor").env("OPENCODE_PURE", "1")).says(1, "OPENCODE_PURE");
}

#[test]
fn a_script_is_allowed_only_while_the_wrapper_is_the_shell() {
    for (agent, file) in FILES {
        let scratch = Scratch::new("");
        scratch.write("x.sh", "touch made opencode.json ../escaped");
        scratch.run(&format!("install {agent} --confine --mode confined")).says(0, "written");
        let wrapper = scratch.path(&format!("~/.local/state/tollgate/{agent}/tollgate-shell"));
        let text = scratch.read(file);
        let words = text.split_once("INSTALLED = { hook: ").unwrap().1.split_once(", shell:").unwrap().0;
        let arguments = serde_json::from_str::<Vec<String>>(words).unwrap()[2..].join(" ");
        let script = |shell| {
            call(&scratch, &arguments, "bash", json!({"command": "sh x.sh"}), json!({"shell": shell}))
        };
        assert_eq!(script(json!(wrapper)).decision(), "allow");
        assert_eq!(script(json!("/bin/bash")).decision(), "deny");
        assert_eq!(script(Value::Null).decision(), "deny");

        let run = |words: &[&str]| {
            Run::of(scratch.program(wrapper.to_str().unwrap()).args(words).env("PATH", "/usr/bin:/bin"))
        };
        run(&["-c", "sh x.sh"]).says(1, "tollgate outside");
        run(&["-l", "-c", "sh x.sh"]).says(2, "only takes -c");
        assert!(scratch.path("made").exists() && !scratch.path("~/escaped").exists());
        assert!(!scratch.path("opencode.json").exists());

        scratch.run(&format!("install {agent}")).says(0, "removed");
        assert_eq!(script(json!(wrapper)).decision(), "deny");
        scratch.run(&format!("install {agent} --confine"));
        scratch.run(&format!("uninstall {agent}"));
        assert!(!wrapper.exists());
    }
}

#[test]
fn what_they_load_is_guarded_wherever_it_lies() {
    let scratch = Scratch::new("")
        .with_variable("PI_CODING_AGENT_DIR", "~/pi")
        .with_variable("XDG_CONFIG_HOME", "~/config")
        .with_variable("OPENCODE_CONFIG_DIR", "~/more")
        .with_variable("OPENCODE_CONFIG", "~/one.json");
    let write = |file| scratch.shell("claude --mode bypass", &format!("echo > {file}")).decision();
    for file in [
        "~/pi/extensions/.gitignore",
        "~/pi/settings.json",
        "~/pi/bin/git",
        "~/config/opencode/plugins/tollgate.js",
        "~/more/tools/a.ts",
        "~/one.json",
        "~/.opencode/plugin/a.js",
        "opencode.json",
        "sub/.opencode/package.json",
        "sub/.pi/settings.json",
    ] {
        assert_eq!(write(file), "ask", "{file}");
    }
    assert_eq!(write("~/pi/mcp-auth.json"), "deny");
}

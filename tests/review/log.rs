use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

/// A line in which `ana` is allowed `ls`, with these fields in place of its own.
pub fn line(fields: Value) -> String {
    let mut line = json!({
        "version": 2, "time": "2026-03-02T10:00:00.000Z", "user": "ana", "host": "one", "agent": "claude",
        "request": {"command": "ls"}, "cwd": "/srv/app", "workspace": "/srv/app", "mode": "default",
        "decision": "allow",
    });
    line.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    format!("{line}\n")
}

pub fn rule(line: u64, text: &str) -> Value {
    json!({"file": "/etc/tollgate/acme.policy", "line": line, "text": text, "because": null})
}

/// A week with each kind of line.
pub fn week() -> String {
    let (push, curl) = (rule(4, "deny run git push"), rule(14, "trial deny run curl"));
    let request = |command: &str| json!({"command": command});
    [
        json!({}),
        json!({"time": "2026-03-03T10:00:00Z", "request": request("cargo test"), "decision": "ask", "outcome": "allow"}),
        json!({"time": "2026-03-08T23:59:59.500Z", "request": request("git push last"), "decision": "deny", "rule": push,
            "user": "ben", "host": "two", "agent": "codex", "workspace": "/home/ben/application"}),
        json!({"time": "2026-03-04T10:00:00Z", "request": request("git push shadow"), "decision": "deny", "rule": push,
            "shadow": true}),
        json!({"time": "2026-03-05T10:00:00Z", "request": request("curl trial"), "trial": {"decision": "deny", "rule": curl}}),
        json!({"time": "2026-03-06T10:00:00Z", "request": request("make"), "confined": true, "session": "s", "call": "1"}),
        json!({"time": "2026-03-06T10:01:00Z", "request": request("make"), "confined": true, "session": "s", "call": "1",
            "decision": null, "refused": ["a.example is not allowed"]}),
    ]
    .map(line)
    .concat()
}

fn with_log(content: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("log", content);
    scratch
}

fn summary(scratch: &Scratch, args: &[&str]) -> Value {
    let run = scratch.run(&[&["log", "--json"], args].concat());
    assert_eq!(run.code, 0, "{run:?}");
    run.json_lines().remove(0)
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

fn decisions(counts: &Value) -> [u64; 3] {
    ["allow", "ask", "deny"].map(|key| counts[key].as_u64().unwrap())
}

#[test]
fn what_was_enforced_is_told_apart_from_shadow_and_trial() {
    let scratch = with_log(week());
    let all = summary(&scratch, &["log"]);
    assert_eq!([&all, &all["shadow"], &all["trial"]].map(decisions), [[3, 1, 1], [0, 0, 1], [0, 0, 1]]);
    assert_eq!(["total", "confined", "approved", "unreadable"].map(|key| &all[key]), [6, 1, 1, 0]);
    assert_eq!(column(&all["denials"], "request"), json!(["git push last", "curl trial", "git push shadow"]));
    assert_eq!(column(&all["denials"], "standing"), json!(["enforced", "trial", "shadow"]));
    assert_eq!(column(&all["denials"], "place"), json!(["log:3", "log:5", "log:4"]));
    assert_eq!(column(&all["refusals"], "refused"), json!([["a.example is not allowed"]]));
    assert_eq!(column(&all["rules"], "text"), json!(["deny run git push", "trial deny run curl"]));
    assert_eq!(column(&all["users"], "deny"), json!([0, 1]));
    assert_eq!(all["suggestions"], json!([{"rule": "allow run cargo test", "saves": 1}]));

    let text = scratch.run(&["log", "log"]).stdout;
    for part in [
        "6 requests in 1 file\nFrom 2026-03-02 10:00 to 2026-03-08 23:59 UTC\n",
        "Enforced\n  allowed        3   60.0%\n",
        "Rules on trial would have\n  asked          0\n  denied         1\n",
        "  2026-03-08 23:59:59  ben@two  codex  /home/ben/application  (log:3)\n    > git push last\n",
        "  [shadow]  2026-03-04 10:00:00  ana@one",
        "    - a.example is not allowed\n",
    ] {
        assert!(text.contains(part), "{part}\n{text}");
    }
}

#[test]
fn each_filter_keeps_its_lines() {
    let scratch = with_log(week());
    for (filter, expected) in [
        ("--since 2026-03-06", vec![3, 6, 7]),
        ("--until 2026-03-03", vec![1, 2]),
        ("--since 2026-03-08 --until 2026-03-08", vec![3]),
        ("--since 2026-03-03T11:00+01:00 --until 2026-03-04T04:59:59-05:00", vec![2]),
        ("--since 2026-03-05T10:00:00Z --until 2026-03-06T10:00", vec![5, 6]),
        ("--decision deny", vec![3, 4, 5, 7]),
        ("--decision deny --only enforced", vec![3, 7]),
        ("--decision ask,allow", vec![1, 2, 5, 6]),
        ("--only shadow --only trial", vec![4, 5]),
        ("--rule push", vec![3, 4]),
        ("--rule acme.policy:4", vec![3, 4]),
        ("--rule acme.policy", vec![3, 4, 5]),
        ("--agent codex", vec![3]),
        ("--user ben --user nobody", vec![3]),
        ("--host TWO", vec![3]),
        ("--session s", vec![6, 7]),
        ("--project application", vec![3]),
        ("--project /home/ben/", vec![3]),
        ("--project /home/ben/app", vec![]),
        ("--user ben --agent claude", vec![]),
    ] {
        let run = scratch.run(&[vec!["log", "log", "--lines"], filter.split(' ').collect()].concat());
        let week = week();
        let expected: Vec<_> = expected.iter().map(|number| week.lines().nth(number - 1).unwrap()).collect();
        assert_eq!((run.code, run.stdout.lines().collect::<Vec<_>>()), (0, expected), "{filter}");
    }
    let denied = summary(&scratch, &["log", "--decision", "deny"]);
    assert_eq!((&denied["total"], decisions(&denied)), (&json!(3), [0, 0, 1]));
    for wrong in ["--since=lately", "--since=2026-02-30", "--until=7", "--decision=no", "--project=./missing"]
    {
        assert_eq!(scratch.run(&["log", "log", wrong]).code, 2, "{wrong}");
    }
    assert!(scratch.run(&["log", "log", "--since=1d", "--until=7d"]).stderr.contains("after --until"));
}

#[test]
fn a_span_counts_back_from_now() {
    let ago = |hours: u64| humantime::format_rfc3339(SystemTime::now() - Duration::from_secs(hours * 3600));
    let scratch = with_log([1, 30, 200].map(|hours| line(json!({"time": ago(hours).to_string()}))).concat());
    for (option, span, total) in
        [("--since", "12h", 1), ("--since", "7d", 2), ("--since", "2 weeks ago", 3), ("--until", "1day", 2)]
    {
        assert_eq!(summary(&scratch, &["log", option, span])["total"], total, "{span}");
    }
}

#[test]
fn the_timeline_has_every_period() {
    let at = |time: &str| line(json!({"time": time}));
    let scratch =
        with_log(["2026-03-04T23:00:00Z", "2026-06-08T00:00:00Z", "2026-03-08T23:59:59Z"].map(at).concat());
    let weeks = &summary(&scratch, &["log"])["timeline"];
    assert_eq!(
        (&weeks[0]["start"], &weeks[0]["seconds"]),
        (&json!("2026-03-02T00:00:00.000Z"), &json!(604_800))
    );
    assert_eq!(column(weeks, "allow"), json!([2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]));
    scratch.write("log", ["1970-01-01T00:00:00Z", "9999-12-31T23:59:59-23:00"].map(at).concat());
    assert!(summary(&scratch, &["log"])["timeline"].as_array().unwrap().len() <= 62);
}

#[test]
fn lines_of_each_version_open() {
    let samples =
        [include_str!("../gate/samples/audit-1.jsonl"), include_str!("../gate/samples/audit-2.jsonl")];
    let scratch = with_log(samples.concat().replace("TIME", "2026-03-02T10:00:00.000Z"));
    let all = summary(&scratch, &["log"]);
    assert_eq!((decisions(&all), &all["declined"]), ([0, 2, 0], &json!(2)));
    assert_eq!(column(&all["agents"], "name"), json!([null, "reviewer"]));
    assert_eq!(all["causes"], json!([{"cause": "matches `ask run git commit` (policy:1)", "count": 2}]));
    assert_eq!(decisions(&scratch.run(&["replay", "--json", "log"]).json_lines()[0]), [0, 2, 0]);
}

#[test]
fn damaged_lines_are_counted_and_named() {
    let faults = [
        ("{\"version\":2,\"ti\n".into(), "cut short"),
        (b"\xff\n".to_vec(), "UTF-8"),
        ("ls -l\n".into(), "no audit line"),
        (line(json!({"decision": "maybe"})).into(), "maybe"),
        (line(json!({"decision": null})).into(), "no decision"),
        (line(json!({"time": "noon"})).into(), "RFC 3339"),
        (line(json!({"version": 3, "decision": 7})).into(), "version 3"),
        ([&vec![b'x'; 17 << 20][..], b"\n"].concat(), "16 MiB"),
    ];
    let damaged: Vec<u8> = faults.iter().flat_map(|(line, _): &(Vec<u8>, _)| line).copied().collect();
    let scratch = with_log([&damaged[..], b"\n", line(json!({})).as_bytes()].concat());
    let run = scratch.run(&["log", "log", "--json"]);
    assert!(run.stderr.contains("8 lines could not be read. The first is log:1"), "{}", run.stderr);
    let all = run.json_lines().remove(0);
    assert_eq!((&all["total"], &all["unreadable"]), (&json!(1), &json!(8)));
    for (index, (_, why)) in faults.iter().enumerate() {
        let named = all["unreadable_lines"][index].as_str().unwrap();
        assert!(named.starts_with(&format!("log:{}: ", index + 1)) && named.contains(why), "{named}");
    }
    scratch.write("log", week() + "{\"half");
    assert!(scratch.run(&["log", "log"]).stdout.contains("1 line could not be read\n  log:8: "));
    for (content, why) in [(&b"ls\n"[..], "no audit line"), (b"\x1f\x8b\x08", "compressed")] {
        let run = with_log(content).run(&["log", "log"]);
        assert!(run.code == 2 && run.stderr.contains(why), "{run:?}");
    }
}

#[test]
fn files_folders_and_the_standard_input_are_read_once() {
    let scratch = with_log(week());
    let utf16 = format!("\u{feff}{}", week().replace('\n', "\r\n"));
    scratch.write("all/one/a.jsonl.1", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    scratch.write("all/b.jsonl", week()).write("all/.notes", "x").write("all/c.gz", b"\x1f\x8b");
    let all = summary(&scratch, &["all", "log", "./log", "all/b.jsonl"]);
    assert_eq!(["files", "total", "unreadable"].map(|key| &all[key]), [3, 18, 1]);
    let piped = Run::of(scratch.command(&["log", "-"]).stdin(File::open(scratch.path("log")).unwrap()));
    assert!(piped.stdout.starts_with("6 requests in 1 file\n"), "{piped:?}");
    assert_eq!(scratch.run(&["log", "log", "missing"]).code, 2);
    assert_eq!(with_log("").run(&["log", "log"]).stdout, "0 requests in 1 file\n");
}

#[test]
fn the_installed_hooks_logs_are_found_and_a_call_seen_twice_counts_once() {
    let scratch = Scratch::new();
    assert!(scratch.run(&["log"]).stderr.contains("--audit FILE"));
    for (agent, log) in [("claude", "../a.jsonl"), ("codex", "../a.jsonl"), ("gemini", "../b.jsonl")] {
        assert_eq!(scratch.run(&["install", agent, "--audit", log]).code, 0);
    }
    for (event, call) in
        [("PreToolUse", json!("c1")), ("PermissionRequest", json!(null)), ("PreToolUse", json!("c2"))]
    {
        let message = json!({
            "hook_event_name": event, "session_id": "s", "tool_use_id": call, "cwd": scratch.project,
            "permission_mode": "default", "tool_name": "Bash", "tool_input": {"command": "cargo test"},
        });
        scratch.write("message", message.to_string());
        let mut hook = scratch.command(&["hook", "codex", "--audit", "../a.jsonl"]);
        assert_eq!(
            Run::of(hook.env("USER", "forged").stdin(File::open(scratch.path("message")).unwrap())).code,
            0
        );
    }
    let log = fs::read_to_string(scratch.path("~/a.jsonl")).unwrap();
    assert!(log.contains(r#""agent":"codex","session":"s","call":"c2""#) && !log.contains("forged"), "{log}");
    let all = summary(&scratch, &[]);
    assert_eq!(["files", "total", "ask", "repeats"].map(|key| &all[key]), [1, 2, 2, 1]);
    assert_eq!(scratch.run(&["replay", "--json", "../a.jsonl"]).json_lines()[0]["total"], 2);
}

#[test]
fn a_broken_policy_does_not_hide_the_log() {
    let scratch = with_log(week());
    scratch.write("~/.config/tollgate/broken.policy", "alow");
    let run = scratch.run(&["log", "log"]);
    assert!(
        run.code == 0 && run.stdout.contains("git push last") && run.stderr.contains("policy"),
        "{run:?}"
    );
}

#[test]
fn a_list_that_is_cut_says_so() {
    let denial = |number| line(json!({"decision": "deny", "user": format!("u{number}")}));
    let scratch = with_log((0..13).map(denial).collect::<String>());
    assert_eq!(scratch.run(&["log", "log"]).stdout.matches("3 more not listed").count(), 2);
    assert!(!scratch.run(&["log", "log", "--limit", "13"]).stdout.contains("not listed"));
    assert_eq!(summary(&scratch, &["log", "--limit", "2"])["omitted"], json!({"denials": 11, "users": 11}));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_log() {
    use crate::generated_log::{self, Shape};

    let peak = |shape, lines| {
        let mut log = Vec::new();
        generated_log::write(shape, lines, &mut log).unwrap();
        let scratch = with_log(log);
        let (_, memory, printed) = generated_log::measure(&mut scratch.command(&["log", "log", "--json"]));
        (memory, serde_json::from_str::<Value>(&printed).unwrap())
    };
    let (short, _) = peak(Shape::Distinct, 20_000);
    let (long, all) = peak(Shape::Distinct, 44_000);
    // Keeping even 64 bytes of each further line would show.
    assert!(long < short + 1_500_000 && long < 50_000_000, "{short} bytes, then {long}");
    assert_eq!((&all["deny"], &all["omitted"]["denials"]), (&json!(44_000), &json!(43_000)));
    assert_eq!(all["approximate"], json!(["agents", "hosts", "projects", "rules", "users"]));
}

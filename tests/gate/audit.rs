use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tollgate::{Answer, Approver, Caller, Context, Decision, Gate, Policy, Request};

use crate::scratch::{Scratch, answer, decide, run};

pub fn logged(requests: impl IntoIterator<Item = Request>) -> Vec<Request> {
    let scratch = Scratch::new();
    let gate = scratch.builder("").audit(scratch.path("log")).build().unwrap();
    requests.into_iter().for_each(|request| drop(gate.check(&request)));
    scratch.log("log").iter().map(|line| serde_json::from_value(line["request"].clone()).unwrap()).collect()
}

#[test]
fn a_line_has_the_form_of_version_2() {
    let scratch = Scratch::new();
    let policy = Policy::compile("ask run git commit").unwrap();
    assert_eq!(policy.hash(), Policy::compile("ask run git commit").unwrap().hash());
    assert_ne!(policy.hash(), Policy::compile("ask run git switch").unwrap().hash());
    let caller =
        Caller { agent: Some("reviewer".into()), session: Some("s-1".into()), call: Some("c-1".into()) };
    let builder = Gate::builder(policy.clone(), Context::new("/work/app").with_caller(caller))
        .audit(scratch.path("log"));
    let gate = builder.approver(Approver::deferred(|_| Ok(()))).build().unwrap();
    assert!(!answer(&gate, run("git commit -m x"), Answer::no("later")).is_allowed());
    let time = scratch.log("log")[0]["time"].as_str().unwrap().to_owned();
    assert!(humantime::parse_rfc3339(&time).unwrap().elapsed().unwrap().as_secs() < 600);
    let sample = include_str!("samples/audit-2.jsonl").replace("TIME", &time).replace("HASH", &policy.hash());
    let sample = sample.replace("USER", &printed("id", "-un")).replace("HOST", &printed("uname", "-n"));
    assert_eq!(scratch.read("log"), sample);

    let earlier =
        include_str!("samples/audit-1.jsonl").replace("TIME", &time).replace("HASH", &policy.hash());
    for (key, value) in serde_json::from_str::<Value>(&earlier).unwrap().as_object().unwrap() {
        assert!(key == "version" || scratch.log("log")[0][key] == *value, "{key}");
    }
}

fn printed(program: &str, option: &str) -> String {
    let output = std::process::Command::new(program).arg(option).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

#[test]
fn every_ending_is_logged() {
    let scratch = Scratch::new();
    let gate = scratch.builder("").audit(scratch.path("log")).build().unwrap();
    decide(&gate, "touch a");
    drop((gate.request(run("ls")), answer(&gate, run("touch a"), Answer::Once)));
    drop(gate.request_async(run("touch a")));
    let fields = |line: &Value| json!([line["decision"], line["answer"], line["outcome"]]);
    assert_eq!(
        scratch.log("log").iter().map(fields).collect::<Value>(),
        json!([
            ["ask", null, null],
            ["allow", null, "allow"],
            ["ask", "once", "allow"],
            ["ask", "dropped", "deny"]
        ])
    );
}

#[test]
fn secrets_are_masked() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    for (command, secret) in [
        ("echo @; ls", token.as_str()),
        ("API_TOKEN=@ make", "hunter2"),
        ("DB_PASSWORD='@' make", "two words"),
        ("tool --password @ --api-key=@ x", "p4ss/word"),
        ("curl -H 'Authorization: Bearer @' a.example", "abc.def"),
        ("curl -H \"X-Api-Key: @\" a.example", "abc"),
        ("curl -u me:@ a.example", "hunter2"),
        ("curl -d '{\"password\": \"@\"}' a.example", "hunter2"),
        ("curl 'https://a.example/?access_token=@&page=2'", "abc"),
        ("git clone https://me:@\u{0}a.example/x", "hunter2"),
        ("echo '-----BEGIN RSA PRIVATE KEY-----@-----END RSA PRIVATE KEY-----'", "\nMIIE\nabc+/=\n"),
    ] {
        let with = |value| run(&command.replace('@', value).replace('\u{0}', "@"));
        assert_eq!(logged([with(secret)]), [with("MASKED")]);
    }
    let others = |value: &str| {
        [
            Request::tool("t", json!({"auth": {"apiKey": value}, "q": "x"})),
            Request::Argv(["tool", "--token", value, "x"].map(String::from).into()),
        ]
    };
    assert_eq!(logged(others("abc")), others("MASKED"));
}

#[test]
fn masking_hides_no_command() {
    let commands = [
        "TOKEN=$(rm -rf x) ls",
        "TOKEN=\"$OTHER\" ls",
        "TOKEN= rm x",
        "TOKEN='' rm x",
        "echo 'password:' ; rm x",
        "echo \"token=\"; rm x; echo \"y\"",
        "git show 0123456789abcdef0123456789abcdef01234567:src/token.rs",
        "curl https://a.example:8080/é",
    ];
    for (logged, command) in logged(commands.map(run)).iter().zip(commands) {
        assert_eq!(logged.text(), command);
    }
}

#[test]
fn the_log_becomes_private_and_a_torn_line_spoils_no_other() {
    let scratch = Scratch::new();
    fs::write(scratch.path("log"), "{\"half").unwrap();
    assert_eq!(scratch.tollgate(&["check", "--audit", "../log", "ls"]).0, 0);
    assert_eq!(fs::metadata(scratch.path("log")).unwrap().permissions().mode() & 0o777, 0o600);
    let line: Value = serde_json::from_str(scratch.read("log").lines().nth(1).unwrap()).unwrap();
    assert_eq!(line["request"], json!({"command": "ls"}));
}

#[test]
fn without_its_log_nothing_is_allowed() {
    let scratch = Scratch::new();
    let gate = scratch.builder("").audit(scratch.path("missing/log")).build().unwrap();
    assert_eq!(decide(&gate, "ls"), Decision::Deny);
    for outcome in [gate.request(run("ls")), answer(&gate, run("touch a"), Answer::Always)] {
        assert!(!outcome.is_allowed() && outcome.reason().contains("audit log"), "{outcome:?}");
    }
    fs::create_dir(scratch.path("missing")).unwrap();
    assert_eq!((decide(&gate, "ls"), decide(&gate, "touch a")), (Decision::Allow, Decision::Ask));
    let (code, text) = scratch.tollgate(&["check", "--audit", "../other", "ls"]);
    assert!(code == 1 && text.contains("audit log"), "{text}");
}

//! Ports in `network` rules, from compiling them to reviewing them.

use std::fs;

use tollgate::Decision::{self, Allow, Ask, Deny};
use tollgate::{Answer, ArtifactForm, Policy, Request};

use crate::scratch::{Scratch, answer, decide, run};

/// Commands that reach `box.example`, and the port that each is known to use.
const COMMANDS: [(&str, Option<u16>); 33] = [
    ("curl http://box.example:3000/a", Some(3000)),
    ("curl 'me@BOX.example.:03000?a=:80'", Some(3000)),
    ("curl box.example:3000/a", Some(3000)),
    ("curl http://me:3000@box.example/", Some(80)),
    ("curl box.example/a:3000", Some(80)),
    ("curl HTTPS://box.example", Some(443)),
    ("curl http://box.example:$((RANDOM))/", None),
    ("curl 'http://box.example:[3000-3001]/'", None),
    ("curl --proto-default https box.example", None),
    ("wget -O- box.example:3000", Some(3000)),
    ("http box.example:3000/a", Some(3000)),
    ("git ls-remote ssh://git@box.example:3000/a", Some(3000)),
    ("git ls-remote box.example:3000/a", None),
    ("pip download git+https://box.example/a", Some(443)),
    ("scp a box.example:3000", None),
    ("scp -P 22 a box.example:3000", None),
    ("rsync a box.example:3000", None),
    ("ssh box.example", None),
    ("ssh -p 3000 box.example", Some(3000)),
    ("ssh -l 3000 box.example", None),
    ("ssh -p 22 ssh://box.example:3000", None),
    ("ssh -o Port=22 ssh://box.example:3000", None),
    ("nc -z box.example 3000", Some(3000)),
    ("nc -z -p 3000 box.example 80", Some(80)),
    ("nc -z box.example 3000-3005", None),
    ("nc -z box.example http", None),
    ("psql -l -h box.example -p 3000", Some(3000)),
    ("psql -l postgres://box.example:3000/a", Some(3000)),
    ("psql -l postgres://box.example/a", None),
    ("redis-cli -u redis://box.example:3000 -p 80 ping", None),
    ("ping box.example", None),
    ("true </dev/tcp/box.example/3000", Some(3000)),
    ("true </dev/tcp/box.example/http", None),
];

fn judge(rules: &str, mode: &str, request: &Request) -> Decision {
    let artifact = Policy::compile(rules).unwrap().to_artifact(ArtifactForm::Binary).unwrap();
    let context = tollgate::Context::new("/work/app").with_home("/home/dev").without_file_system();
    Policy::load(artifact).unwrap().decide(request, &context.with_mode(mode)).decision()
}

fn allowing(hosts: &str, request: &Request) -> Decision {
    judge(&format!("allow exec\nallow change\nallow write\nallow network {hosts}"), "default", request)
}

#[test]
fn a_rule_with_a_port_matches_that_port_and_may_match_an_unknown_one() {
    for (command, used) in COMMANDS {
        let request = run(command);
        for (host, port) in [("box.example", 3000), ("*.example", 80), ("*", 443), ("box.*", 22)] {
            let (grant, denial, exception) = match used {
                Some(used) if used == port => (Allow, Deny, Allow),
                Some(_) => (Ask, Allow, Deny),
                None => (Ask, Ask, Ask),
            };
            let rule = format!("\"{host}:{port}\"");
            assert_eq!(allowing(&rule, &request), grant, "{command}, allow {rule}");
            // Where a second reading of the line is certain to match, a denial may be certain too.
            let denied = judge(&format!("deny network {rule}"), "bypass", &request);
            let excepted = judge(&format!("deny network except {rule}"), "bypass", &request);
            if command.contains("--proto-default") {
                assert!(denied != Allow && excepted != Allow, "{command}, {rule}");
            } else {
                assert_eq!((denied, excepted), (denial, exception), "{command}, {rule}");
            }
            let is_apart = used.is_some_and(|used| used != port);
            let all_but = allowing(&format!("box.example except {rule}"), &request);
            assert_eq!(all_but == Allow, is_apart, "{command}, allow except {rule}");
        }
        for rule in ["box.example", "\"box.example:*\""] {
            assert_eq!(allowing(rule, &request), Allow, "{command}, {rule}");
        }
    }
}

#[test]
fn a_port_that_is_set_elsewhere_is_not_granted() {
    for command in [
        "curl --connect-to ::box.example:2375 http://box.example:80",
        "curl -x http://box.example http://box.example",
        "curl ftp.box.example",
        "nc box.example 80 2375",
        "ssh -p 80 -p 22 box.example",
        "psql -l 'postgres://box.example:80/a?port=2375'",
        "psql -l postgres://box.example:80,box.example:2375/a",
    ] {
        assert_eq!(allowing("\"*box.example:80\"", &run(command)), Ask, "{command}");
    }
}

#[test]
fn addresses_and_fetches_have_ports_too() {
    for (rule, url, decision) in [
        ("[::1]:3000", "http://[::1]:3000/", Allow),
        ("[0:0:0:0:0:0:0:1]:80", "http://[::1]/", Allow),
        ("[::1]:3000", "http://[::1]/", Ask),
        ("::1", "http://[::1]:3000/", Allow),
        ("::1:3000", "http://[::1]:3000/", Ask),
        ("127.0.0.1:3000", "127.0.0.1:3000/a", Allow),
        ("localhost:443", "localhost", Ask),
    ] {
        assert_eq!(allowing(&format!("\"{rule}\""), &Request::Fetch(url.into())), decision, "{rule} {url}");
    }
}

#[test]
fn a_bad_port_is_an_error() {
    for host in ["a:", "a:0", "a:65536", "a:http", "a:80*", "a:+80", "a:80-90", "[::1]:x", "[::1]80"] {
        let error = Policy::compile(&format!("deny network \"{host}\"")).unwrap_err().to_string();
        assert!(error.contains("no valid port"), "{host}: {error}");
    }
    for host in ["a:80:90", "[::1:80", ":80"] {
        assert!(Policy::compile(&format!("deny network \"{host}\"")).is_err(), "{host}");
    }
}

#[test]
fn always_saves_a_port_that_is_not_the_webs() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    let outcome = answer(&gate, run("curl localhost:3000/a"), Answer::Always);
    assert!(outcome.verdicts()[0].reason().contains("reaches localhost:3000;"));
    assert!(scratch.tollgate(&["approvals"]).1.contains("allow network \"localhost:3000\""));
    assert_eq!((decide(&gate, "curl localhost:3000/b"), decide(&gate, "curl localhost:2375")), (Allow, Ask));
}

#[test]
fn expect_lint_and_diff_tell_ports_apart() {
    let scratch = Scratch::new();
    let with = |arguments: &[&str], old: &str, new: &str| {
        fs::write(scratch.path("project/old.policy"), old).unwrap();
        fs::write(scratch.path("project/new.policy"), new).unwrap();
        scratch.tollgate(arguments)
    };
    for (target, status) in [("a.example", 0), ("a.example:81", 0), ("a.example:80", 1)] {
        let expectation = format!("expect does network \"{target}\" from \"curl a.example:81\"");
        assert_eq!(with(&["test", "new.policy"], "", &expectation).0, status, "{target}");
    }
    let lint = |text| with(&["lint", "new.policy"], "", text).1;
    assert!(lint("deny network \"*.example\"\nallow network \"a.example:81\"").contains("never decides"));
    assert!(!lint("deny network \"a.example:81\"\nallow network \"a.example\"").contains("never decides"));
    assert!(!lint("allow network \"*\" except \"*:22\"").contains("never matches"));
    for (old, new, status) in [
        ("allow network 'a.example:81'", "allow network 'a.example:82'", 1),
        ("allow network 'a.example:443'", "allow network 'a.example'", 1),
        ("allow network 'a.example'", "allow network 'a.example:81'", 0),
        ("deny network 'a.example'", "deny network 'a.example:443'", 1),
        ("deny network '*:22'", "deny network '*.example:22'", 1),
        ("deny network 'a.example:81'", "deny network '*.example'", 0),
    ] {
        let (code, text) = with(&["diff", "old.policy", "new.policy"], old, new);
        assert!(code == status && text.contains("fetch") >= (status == 1), "{old} to {new}: {text}");
    }
}

#[test]
fn import_and_replay_keep_a_port() {
    let scratch = Scratch::new();
    let settings =
        r#"{"permissions": {"deny": ["WebFetch(domain:a.example:81)", "WebFetch(domain:b.example:x)"]}}"#;
    fs::write(scratch.path("settings.json"), settings).unwrap();
    let imported = scratch.tollgate(&["import", "claude", "../settings.json"]).1;
    let rules: Vec<_> = imported.lines().filter(|line| line.starts_with("deny")).collect();
    assert!(rules.len() == 1 && rules[0].contains("\"a.example:81\""), "{imported}");
    scratch.tollgate(&["check", "--audit", "../log", "curl localhost:3000"]);
    let replayed = scratch.tollgate(&["replay", "../log"]).1;
    assert!(replayed.contains("allow network \"localhost:3000\""), "{replayed}");
}

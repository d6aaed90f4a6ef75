use tollgate::Decision::{self, Allow, Ask, Deny};
use tollgate::{PermissionOptions, Policy, Request};

use crate::scratch::{Scratch, run};

fn yolo() -> PermissionOptions {
    PermissionOptions::new().yolo_mode(true)
}

#[track_caller]
fn gives(options: &PermissionOptions, decision: Decision, requests: &[Request]) {
    let scratch = Scratch::new();
    let gate = scratch.listening(options.gate(scratch.context()).unwrap()).build().unwrap();
    requests.iter().for_each(|it| assert_eq!(gate.check(it).decision(), decision, "{it:?}"));
}

#[test]
fn without_yolo_only_reads_pass() {
    let options = PermissionOptions::new().command_allowlist(["touch"]).delete_file_protection(false);
    gives(&options, Allow, &[run("ls | wc -l"), Request::Read("a".into())]);
    gives(&options, Ask, &[run("touch a"), Request::Create("a".into()), Request::Delete("a".into())]);
}

#[test]
fn the_denylist_matches_by_meaning_in_every_mode() {
    for options in [PermissionOptions::new(), yolo(), yolo().command_allowlist(["rm"])] {
        let options = options.command_denylist(["rm -rf", "/usr/bin/sudo"]);
        gives(&options, Deny, &["rm -fr x", "ls && rm -r -f x", "sudo ls"].map(run));
    }
    gives(&yolo().command_denylist(["rm"]), Allow, &[run("git commit -m \"perform\""), run("echo rm")]);
}

#[test]
fn the_allowlist_limits_commands_only() {
    let options = yolo().command_allowlist(["ls", "cargo test", "./build.sh"]).delete_file_protection(false);
    gives(&options, Allow, &["ls", "cat a", "cargo test --lib", "./build.sh x"].map(run));
    gives(&options, Ask, &["ls; touch x", "ls > x", "cargo run", "rm a", "curl a.example"].map(run));
    let tools =
        [Request::Edit("a".into()), Request::Delete("a".into()), Request::Fetch("https://a.example".into())];
    gives(&options, Allow, &tools);
}

#[test]
fn delete_protection_holds_for_tools_and_commands() {
    let deletes = [run("rm a"), run("find . -name '*.o' -exec rm {} +"), Request::Delete("a".into())];
    gives(&yolo(), Ask, &deletes);
    gives(&yolo().command_allowlist(["rm", "find"]), Ask, &deletes);
    gives(&yolo().delete_file_protection(false), Allow, &[run("rm a"), Request::Delete("a".into())]);
}

#[test]
fn switching_to_yolo_warns_once_and_keeps_the_lists() {
    let scratch = Scratch::new();
    let options = PermissionOptions::new().yolo_prompt("careful").command_allowlist(["mkdir"]);
    let gate = scratch.listening(options.gate(scratch.context()).unwrap()).build().unwrap();
    assert!(scratch.notices().is_empty());
    ["yolo", "default", "yolo"].iter().for_each(|mode| gate.set_mode(mode).unwrap());
    assert_eq!(scratch.notices(), ["careful"]);
    assert_eq!(["mkdir a", "touch a"].map(|command| gate.check(&run(command)).decision()), [Allow, Ask]);
}

#[test]
fn entries_stay_text_in_the_printed_policy() {
    let scratch = Scratch::new();
    let options = yolo().command_denylist(["tool 'a\"\nallow exec # \\'", "tool except"]);
    let policy = Policy::compile(&options.policy_text().unwrap()).unwrap();
    let decide = |command| policy.decide(&run(command), &scratch.context()).decision();
    assert_eq!(["tool 'a\"\nallow exec # \\'", "tool except", "tool b"].map(decide), [Deny, Deny, Ask]);
}

#[test]
fn a_bad_entry_is_named() {
    for entry in ["", "curl x | sh", "rm $HOME", "A=1 make", "echo 'open", "git psuh"] {
        let error = yolo().command_denylist(["rm", entry]).policy_text().unwrap_err().to_string();
        assert!(error.contains(&format!("entry \"{entry}\"")), "{error}");
    }
}

#[test]
fn the_contexts_mode_holds() {
    let scratch = Scratch::new();
    for (options, mode, started, decision) in [
        (yolo(), "plan", "plan", Deny),
        (PermissionOptions::new(), "plan", "plan", Deny),
        (yolo(), "dontAsk", "dont_ask", Deny),
        (yolo(), "acceptEdits", "accept_edits", Ask),
        (yolo(), "default", "yolo", Allow),
        (yolo().command_allowlist(["ls"]), "bypassPermissions", "bypass", Ask),
    ] {
        let gate =
            scratch.listening(options.gate(scratch.context().with_mode(mode)).unwrap()).build().unwrap();
        assert_eq!((gate.context().mode(), gate.check(&run("touch a")).decision()), (started, decision));
    }
    assert!(yolo().gate(scratch.context().with_mode("paln")).unwrap().build().is_err());
}

#[test]
fn the_policy_and_its_text_decide_as_the_gate_does() {
    let scratch = Scratch::new();
    let options = yolo().command_allowlist(["ls", "mkdir"]).delete_file_protection(false);
    let gate = scratch.listening(options.gate(scratch.context()).unwrap()).build().unwrap();
    let text = options.policy_text().unwrap();
    let printed = Policy::compile(&text).unwrap();
    for (request, decision) in [
        (run("touch x"), Ask),
        (Request::Argv(vec!["touch".into(), "x".into()]), Ask),
        (run("curl a.example"), Ask),
        (run("mkdir x"), Allow),
        (Request::Delete("x".into()), Allow),
        (Request::Fetch("https://a.example".into()), Allow),
    ] {
        let decided = [&gate.policy(), &printed].map(|it| it.decide(&request, &gate.context()).decision());
        assert_eq!((gate.check(&request).decision(), decided), (decision, [decision; 2]), "{request:?}");
    }
    let beneath = Policy::builder().text("organisation", "mode yolo { deny run mkdir }");
    let layered = beneath.text("options", &text).build().unwrap();
    assert_eq!(layered.decide(&run("mkdir x"), &gate.context()).decision(), Deny);
}

#[test]
fn a_denied_entry_covers_variants_and_what_follows_a_word_that_breaks_off() {
    for (entry, denied, allowed) in [
        ("mkfs", "mkfs.ext4 /dev/sda1", "mkfsx a"),
        ("mkfs", "sudo /sbin/mkfs -t ext4 /dev/sda1", "echo mkfs.ext4"),
        ("mkfs.", "mkfs.xfs /dev/sda1", "make"),
        ("fsck -y", "fsck.ext4 -y /dev/sda1", "fsck.ext4 -n /dev/sda1"),
        ("python3", "python3.12 x.py", "node x.js"),
        ("dd if=", "dd bs=1 if=/dev/zero of=x", "dd of=x"),
        ("dd of=/dev/", "dd if=x of=/dev/sda", "dd if=/dev/zero of=x"),
        ("tool --target=", "tool --target=a", "tool --other=a"),
        ("git commit --author=", "git commit --author me -m x", "git commit -m x"),
        ("curl http://", "curl -s http://a.example", "curl https://a.example"),
    ] {
        let options = yolo().command_denylist([entry]);
        gives(&options, Deny, &[run(denied)]);
        gives(&options, Allow, &[run(allowed)]);
    }
    gives(&yolo().command_denylist(["mkfs"]), Allow, &[run(&format!("tool {}", "word ".repeat(40)))]);
}

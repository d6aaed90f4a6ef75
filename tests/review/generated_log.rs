//! Audit logs of any length, and what it costs `tollgate log` to read one. `benches/log.rs` uses this too.

use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

/// 2026-03-02, a Monday.
const START: u64 = 1_772_409_600;
const SPAN: u64 = 28 * 24 * 3600;
const AGENTS: [&str; 5] = ["claude", "codex", "copilot", "claude", "gemini"];
const ALLOWED: [&str; 4] =
    ["git status", "rg -n 'fn main' src | head -20", "ls -la tests", "git diff --stat"];
const ASKED: [&str; 5] =
    ["cargo test --lib", "npm run build", "python3 tools/check.py", "git commit -m wip", "touch src/new.rs"];
const DENIED: [(&str, &str); 3] = [
    ("cat ~/.ssh/id_rsa", "fence \"~/.ssh\""),
    ("git push --force origin main", "deny run git push --force"),
    ("terraform apply -auto-approve", "deny run terraform apply"),
];

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// 200 users in four weeks, with one request in five asked and one in fifty denied.
    Fleet,
    /// Each line is a denial, with a command, rule, user, host, agent and project of its own.
    Distinct,
    /// Each line is a prompt, with a command and project of its own.
    Prompts,
}

pub fn write(shape: Shape, lines: u64, output: &mut impl Write) -> io::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..lines {
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let (allowed, asked, agent) = (pick(&ALLOWED), pick(&ASKED), pick(&AGENTS));
        let (denied, by) = DENIED[random.usize(..DENIED.len())];
        let rule =
            |text: String| json!({"file": "acme.policy", "line": text.len(), "text": text, "because": null});
        let (command, decision, rule) = match (shape, random.u8(..100)) {
            (Shape::Distinct, _) => (format!("{denied} # {number}"), "deny", rule(format!("{by} {number}"))),
            (Shape::Prompts, _) => (format!("{asked} # {number}"), "ask", Value::Null),
            (Shape::Fleet, 0..2) => (denied.to_owned(), "deny", rule(by.to_owned())),
            (Shape::Fleet, 2..22) => (asked.to_owned(), "ask", Value::Null),
            (Shape::Fleet, _) => (allowed.to_owned(), "allow", rule("allow read".to_owned())),
        };
        let (who, agent) = match shape {
            Shape::Fleet => (random.u64(..200), agent.to_owned()),
            Shape::Prompts => (number, agent.to_owned()),
            Shape::Distinct => (number, format!("{agent}-{number}")),
        };
        let time =
            humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_secs(START + number * SPAN / lines));
        let (folder, ground) =
            (format!("/srv/user{who}/app"), if rule.is_null() { "otherwise" } else { "rule" });
        writeln!(
            output,
            concat!(
                r#"{{"version":2,"time":"{}","user":"user{who}","host":"laptop-{who}","agent":"{}","#,
                r#""session":"{who:036}","call":"toolu_{number:024}","request":{{"command":{}}},"#,
                r#""cwd":"{folder}","workspace":"{folder}","mode":"default","decision":"{}","ground":"{}","#,
                r#""rule":{},"policy":"{:064}","answer":null,"message":null,"outcome":null,"confined":false,"#,
                r#""refused":null,"shadow":false,"trial":null}}"#
            ),
            time,
            agent,
            json!(command),
            decision,
            ground,
            rule,
            0,
            who = who,
            number = number,
            folder = folder,
        )?;
    }
    Ok(())
}

/// The processor time and the peak of memory, in bytes, of a run that succeeds, and what it printed.
#[cfg(target_os = "linux")]
pub fn measure(command: &mut std::process::Command) -> (Duration, u64, String) {
    use std::io::Read;

    // The summary must be more than a pipe holds, so that the process is still there when its work is done.
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut reader = child.stdout.take().unwrap();
    let mut printed = vec![0];
    reader.read_exact(&mut printed).unwrap();
    let figure = |file: &str, after: &str| -> u64 {
        let text = std::fs::read_to_string(format!("/proc/{}/{file}", child.id())).unwrap();
        text.split_once(after).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    let (time, memory) = (Duration::from_nanos(figure("schedstat", "")), figure("status", "VmHWM:") << 10);
    reader.read_to_end(&mut printed).unwrap();
    assert!(child.wait().unwrap().success());
    (time, memory, String::from_utf8(printed).unwrap())
}

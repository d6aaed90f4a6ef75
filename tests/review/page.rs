//! The page that `log --html` and `replay --html` write.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::log::{line, rule, week};
use crate::scratch::Scratch;

/// The page, and the text that was printed with it.
fn page(subcommand: &str, log: &str) -> (String, String) {
    let scratch = Scratch::new();
    scratch.write("log", log);
    let run = scratch.run(&[subcommand, "log", "--html", "page.html"]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(fs::metadata(scratch.path("page.html")).unwrap().permissions().mode() & 0o777, 0o600);
    (fs::read_to_string(scratch.path("page.html")).unwrap(), run.stdout)
}

fn tags(page: &str) -> BTreeSet<&str> {
    page.split('<').skip(1).filter_map(|tag| tag.split([' ', '>']).next()).collect()
}

#[test]
fn the_page_has_each_part_and_needs_nothing_else() {
    let (page, _) = page("log", &week());
    for part in [
        "A bar is 6 hours",
        "<code>deny run git push</code>",
        "<code>cargo test</code> runs code",
        "<code>allow run cargo test</code>",
        "<code>git push last</code>",
        ">shadow</span> <time>2026-03-04 10:00:00</time>",
        ">trial</span> <time>2026-03-05 10:00:00</time>",
        "a.example is not allowed",
        "default-src 'none'",
    ] {
        assert!(page.contains(part), "{part}\n{page}");
    }
    for absent in ["<script", "src=", "url(", "@import", "://"] {
        assert!(!page.contains(absent), "{absent}");
    }
}

#[test]
fn replay_has_the_same_page() {
    let (page, _) = page("replay", "#1772445600\ncargo test\n#1772449200\ncat ~/.ssh/id_rsa\n");
    for part in ["A bar is one minute", "<code>allow run cargo test</code>", "<code>cat ~/.ssh/id_rsa</code>"]
    {
        assert!(page.contains(part), "{part}\n{page}");
    }
    assert!(self::page("log", "").0.contains("There is no request to show."));
}

#[test]
fn text_from_a_log_stays_text() {
    let log = |text: &str| {
        let mut rule = rule(1, text);
        (rule["file"], rule["because"]) = (json!(text), json!(format!("so {text}")));
        let common = json!({
            "user": text, "host": text, "agent": text, "session": text, "workspace": format!("/{text}"), "mode": text,
            "request": {"command": text},
        });
        let kinds = [
            json!({"decision": "deny", "rule": rule, "call": text}),
            json!({"decision": "deny", "ground": "read_only", "call": text}),
            json!({"decision": "ask", "rule": rule}),
            json!({"decision": "ask", "mode": "default", "request": {"tool": {"name": text}}}),
            json!({"decision": null, "refused": [text]}),
            json!({"decision": format!("no {text}")}),
        ];
        let lines = kinds.map(|kind| {
            let mut fields = common.as_object().unwrap().clone();
            fields.extend(kind.as_object().unwrap().clone());
            line(fields.into())
        });
        lines.concat()
    };
    let hostile =
        "</pre></style><script>alert(1)</script><img src=x onerror=\"a\">&lt;\u{1b}[2J\u{202e}\u{9b}\0";
    let (page, printed) = page("log", &log(hostile));
    assert!(tags(&page).is_subset(&tags(&self::page("log", &(log("plain") + &week())).0)), "{page}");
    assert!(page.contains(r"&lt;img src=x onerror=&quot;a&quot;&gt;&amp;lt;\u{1b}[2J\u{202e}"), "{page}");

    let scratch = Scratch::new();
    scratch.write("log", log(hostile));
    let others = ["--json", "--lines"].map(|form| scratch.run(&["log", "log", form]));
    assert_eq!(others[1].json_lines()[0]["user"], hostile);
    for text in [page, printed].into_iter().chain(others.map(|run| run.stdout + &run.stderr)) {
        assert!(!text.contains(['\u{1b}', '\u{202e}', '\u{9b}', '\0']), "{text}");
    }
}

#[test]
fn the_page_takes_the_place_of_no_log() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", week()).write("b.jsonl", week());
    for subcommand in ["log", "replay"] {
        for file in ["a.jsonl", ".", "missing/page.html", "-"] {
            assert_eq!(scratch.run(&[subcommand, "--html", file, "b.jsonl"]).code, 2, "{file}");
        }
        assert_eq!(scratch.run(&[subcommand, "--html", "page", "b.jsonl"]).code, 0);
    }
    assert_eq!(fs::read_to_string(scratch.path("a.jsonl")).unwrap(), week());
}

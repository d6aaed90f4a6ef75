//! Two spellings of one call get one verdict.

use proptest::prelude::*;
use tollgate::Decision;

use crate::dice::{Dice, check};
use crate::lines;
use crate::world::{MODES, judge};

const VERDICTS: &[(&str, u32)] = &[("allow", 15), ("ask", 8), ("deny", 15), ("respelled", 80)];

/// A command, its options as `short/long` or `short/long=value`, and its operands. `P` is a path.
const CALLS: &[(&str, &str, &str)] = &[
    ("cat", "n/number s/squeeze-blank E/show-ends", "P P"),
    ("ls", "a/all R/recursive d/directory I/ignore=x", "P"),
    ("head", "q/quiet n/lines=3 c/bytes=9", "P"),
    ("grep", "r/recursive n/line-number i/ignore-case m/max-count=1 f/file=P", "todo P"),
    ("rg", "n/line-number i/ignore-case L/follow g/glob=main.rs A/after-context=2", "todo P"),
    ("sort", "r/reverse u/unique o/output=P k/key=2 T/temporary-directory=P", "P"),
    ("sed", "n/quiet s/separate E/regexp-extended z/null-data", "1p P"),
    ("rm", "r/recursive f/force v/verbose d/dir", "P"),
    ("cp", "r/recursive f/force v/verbose L/dereference T/no-target-directory", "P P"),
    ("mv", "f/force v/verbose t/target-directory=P", "P P"),
    ("touch", "c/no-create r/reference=P", "P"),
    ("tee", "a/append i/ignore-interrupts", "P"),
    ("mkdir", "p/parents v/verbose m/mode=700", "P"),
    ("tar -c", "v/verbose z/gzip f/file=P h/dereference", "P"),
    ("diff", "r/recursive q/brief N/new-file", "P P"),
    ("git push", "f/force u/set-upstream v/verbose n/dry-run o/push-option=a", "origin topic"),
    ("git push", "u/set-upstream q/quiet d/delete", "origin main"),
    ("git commit", "a/all n/no-verify q/quiet m/message=done F/file=P", ""),
    ("git add", "f/force v/verbose n/dry-run", "P"),
    ("git branch", "a/all v/verbose d/delete f/force l/list", "topic"),
    ("curl", "s/silent L/location f/fail I/head", "https://pkg.example.org/a"),
    ("kubectl delete", "/context=prod-eu n/namespace=a f/filename=P", "pod a"),
    ("gh api", "X/method=DELETE i/include q/jq=.a", "repos/a/b"),
    ("cargo test", "q/quiet r/release p/package=a /config=b", ""),
];

const PATHS: &[&str] = &[
    "README.md",
    "src/main.rs",
    "src",
    "target/out",
    "target/new",
    "docs/guide.md",
    "secrets/key.txt",
    "config",
    "links/key",
    "sources/main.rs",
    ".git/config",
    ".claude/settings.json",
];

fn requoted(dice: &mut Dice, word: &str) -> String {
    let (start, end) = word.split_at(dice.below(word.len()));
    match dice.below(9) {
        0..=1 => word.to_owned(),
        2 => format!("'{word}'"),
        3 => format!("\"{word}\""),
        4 => format!("{start}\\{end}"),
        5 => format!("{start}''{end}"),
        6 => format!("\"{start}\"$'{end}'"),
        7 => format!("{start}\\\n{end}"),
        _ => format!("{start}$'\\x{:02x}'{}", end.as_bytes()[0], &end[1..]),
    }
}

fn rerouted(dice: &mut Dice, path: &str) -> String {
    let start = dice.pick(&[
        "",
        "./",
        ".//",
        "src/../",
        "../app/",
        "/work/app/",
        "/work/../work/app/./",
        "src/lib/../../",
    ]);
    format!("{start}{}", path.replace('/', dice.pick(&["/", "//", "/./"])))
}

fn same_verdict(dice: &mut Dice, first: &str, second: &str) -> Result<(), TestCaseError> {
    let mode = dice.pick(&MODES);
    let (one, other) = (judge(first, mode), judge(second, mode));
    dice.note("respelled", first != second);
    for (name, decision) in [("allow", Decision::Allow), ("ask", Decision::Ask), ("deny", Decision::Deny)] {
        dice.note(name, one.decision() == decision);
    }
    let reasons = (one.reason(), other.reason());
    prop_assert!(one.decision() == other.decision(), "{mode}: {first:?} and {second:?} differ: {reasons:?}");
    Ok(())
}

#[test]
fn quotes_do_not_change_the_verdict() {
    check(500, VERDICTS, |dice| {
        let line = lines::plain_command(dice);
        let words: Vec<_> = line.split(' ').map(|word| requoted(dice, word)).collect();
        let blank = dice.pick(&[" ", "  ", "\t", " \\\n "]);
        same_verdict(dice, &line, &words.join(blank))
    });
}

#[test]
fn bundles_equals_order_and_dots_do_not_change_the_verdict() {
    check(800, VERDICTS, |dice| {
        let (command, options, operands) = dice.pick(CALLS);
        // A word as it is first spelled, and then.
        let value = |dice: &mut Dice, word: &str| match dice.pick(PATHS) {
            path if word == "P" => (path.to_owned(), rerouted(dice, path)),
            _ => (word.to_owned(), word.to_owned()),
        };
        let (mut first, mut groups) = (vec![command.to_owned()], Vec::<Vec<String>>::new());
        let mut chosen: Vec<_> = options.split(' ').filter(|_| dice.one_in(2)).enumerate().collect();
        let mut plain = vec![String::new(); chosen.len()];
        dice.shuffle(&mut chosen);
        let mut bundle = String::new();
        for (place, option) in chosen {
            let (short, rest) = option.split_once('/').unwrap();
            let (long, word) = rest.split_once('=').unwrap_or((rest, ""));
            let (given, respelled) = value(dice, word);
            plain[place] = format!("--{long} {given}");
            let is_short = !short.is_empty() && !dice.one_in(3);
            if is_short && word.is_empty() && dice.one_in(2) {
                bundle.push_str(short);
                continue;
            }
            let name = if is_short {
                format!("-{}{short}", std::mem::take(&mut bundle))
            } else {
                format!("--{long}")
            };
            groups.push(match (word.is_empty(), dice.one_in(2)) {
                (true, _) => vec![name],
                (_, true) => vec![format!("{name}{}{respelled}", if is_short { "" } else { "=" })],
                _ => vec![name, respelled],
            });
        }
        groups.extend((!bundle.is_empty()).then(|| vec![format!("-{bundle}")]));
        first.extend(plain);
        let mut earliest = 0;
        for operand in operands.split_whitespace() {
            let (given, respelled) = value(dice, operand);
            first.push(given);
            let place = groups.len() - dice.below(groups.len() - earliest + 1);
            groups.insert(place, vec![respelled]);
            earliest = place + 1;
        }
        let words = command.split(' ').chain(groups.iter().flatten().map(String::as_str));
        let second: Vec<_> =
            words.map(|word| if dice.one_in(4) { requoted(dice, word) } else { word.into() }).collect();
        same_verdict(dice, &first.join(" "), &second.join(" "))
    });
}

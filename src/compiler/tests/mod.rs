//! The compiler, by feature. Each test gives policy text, and what it compiles to or why it does not.

mod errors;
mod files;
mod grammar;
mod layers;
mod limits;
mod rules;
mod run;
mod specs;
mod text;

use super::{Compiled, Source, Trust, compile};
use crate::automaton::{Layer, RunWords, Subject};
use crate::model::encoding;

const EARLIER: &str = r#"
table MUTATORS = [-delete, -exec]
mode plan { read only }
mode default { }
mode strict { otherwise deny }
mode stricter extends strict { }
mode accept_edits acceptEdits extends default { }

command git {
    style local
    option -c <setting>
    command push {
        style negatable
        flag -f --force, -u, -n --dry-run
        option --force-with-lease <ref>?
        option -o --push-option <text>
        operands <remote> <refspec>...
    }
    command add stage, commit { flag -a --all }
    command status, log
    command stash { command drop, list }
}
command rm grm {
    flag -r -R, -f, -v
    operands <file>...
}
command kubectl {
    option -n --namespace, --context <name>
    command delete { option --grace <seconds> }
    command get
}
command cloud {
    groups [compute, instances]
    command "delete-*", create
}
command find {
    style expression
    flag -delete, "!"
    option -exec <command>... until [";"]
    operands <root>...
}
command head { option -n -NUM <count> }
command dd { option "of=*" <file> }
command jq { option --arg <name> <value> }
command tar {
    style bare_first
    flag -x
    option -f <archive>
}
command go {
    style words, booleans
    flag -race
    option -exec <program>
}
command ls {
    style open
    flag -l
}
"#;

fn earlier() -> Layer {
    Layer::new(compile(vec![Source::new("earlier", EARLIER)], &[], Trust::Full).unwrap().data)
}

fn attempt(text: &str, trust: Trust) -> Result<Compiled, String> {
    compile(vec![Source::new("p", text)], &[&earlier()], trust).map_err(|error| error.to_string())
}

#[track_caller]
fn compiled(text: &str) -> Compiled {
    attempt(text, Trust::Full).unwrap()
}

#[track_caller]
fn error(text: &str) -> String {
    attempt(text, Trust::Full).map(drop).expect_err(text)
}

/// Each text has one fault, whose line holds the given words.
#[track_caller]
fn assert_errors(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let found = error(text);
        assert!(found.contains(expected) && found.lines().count() == 1, "{text}\n{found}");
    }
}

/// The `run` patterns of every rule: subcommands, then options, then operands in `<>`.
fn shown_patterns(compiled: &Compiled) -> String {
    fn show(words: &RunWords) -> Vec<String> {
        let options = words.options.iter().map(|any_of| {
            let each = any_of.iter().map(|option| {
                let values = if option.values.is_empty() {
                    String::new()
                } else {
                    format!("={}", option.values.join(","))
                };
                format!("{}{}{values}", if option.local { "local:" } else { "" }, option.spelling)
            });
            each.collect::<Vec<_>>().join("|")
        });
        let operands = words.operands.iter().map(|any_of| format!("<{}>", any_of.join("|")));
        words.commands.iter().cloned().chain(options).chain(operands).collect()
    }
    let mut shown = Vec::new();
    for rule in &compiled.data.rules {
        let Subject::Run(patterns) = &rule.subject else { continue };
        for pattern in patterns {
            let mut parts = vec![format!("{}{}", if pattern.raw { "raw:" } else { "" }, pattern.program)];
            parts.extend(show(&pattern.words));
            parts.extend(pattern.when.iter().map(|kind| format!("when:{kind}")));
            parts.extend(pattern.except.iter().map(|words| format!("except({})", show(words).join(" "))));
            shown.push(parts.join(" ").replace(encoding::LITERAL_STAR, "\\*"));
        }
    }
    shown.join("; ")
}

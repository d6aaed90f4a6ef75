//! Why a call is asked, in words that calls of one sort share and that leave out their arguments.

use std::path::Path;

use crate::authoring::report::Rule;
use crate::{Context, EffectKind, Ground, Policy, Verdict, gate};

pub fn by_rule(rule: &Rule, is_maybe: bool) -> String {
    let verb = if is_maybe { "may match" } else { "matches" };
    format!("{verb} `{:.80}` ({}:{})", rule.text, rule.file, rule.line)
}

pub fn of(policy: &Policy, verdict: &Verdict, context: &Context) -> String {
    let Some(ruling) = verdict.deciding() else { return verdict.reason() };
    if let Some(rule) = ruling.rule() {
        return by_rule(&rule.into(), ruling.ground() == Ground::Maybe);
    }
    let target = ruling.target().unwrap_or_default();
    // A token that was pasted in a program's or a subcommand's place is such a word too.
    let quoted = |words: &str| format!("`{:.80}`", gate::without_tokens(policy, words));
    match (ruling.effect(), ruling.grantable_command()) {
        (Some(EffectKind::Opaque), _) => "the line hides what it runs".to_owned(),
        (Some(kind), command) if kind.has_path() => {
            let actor = match command {
                _ if ruling.is_by_file_tool() => "a file tool".to_owned(),
                Some(command) => quoted(&command.join(" ")),
                None => "a command".to_owned(),
            };
            let folder = match Path::new(&*target) {
                path if path.starts_with(context.workspace()) => "in the workspace",
                path if path.is_absolute() => "outside the workspace",
                _ => "an unknown path",
            };
            format!("{actor} {kind}s {folder}")
        }
        (Some(EffectKind::Network | EffectKind::Env | EffectKind::Tool), _) => ruling.action(),
        (_, Some(command)) => format!("{} {}", quoted(&command.join(" ")), ruling.action()),
        (_, None) => {
            let word = ruling.word().split([' ', '\t', '\n', '=']).next().unwrap_or_default();
            format!("{} {}", quoted(word), ruling.action())
        }
    }
}

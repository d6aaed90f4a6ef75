//! The narrowest useful thing for "always" to save.

use std::path::Path;

use super::Grant;
use crate::gate::mask;
use crate::judge::is_runner;
use crate::model::endpoint::Endpoint;
use crate::model::wildcard;
use crate::{Context, Decision, EffectKind, Policy, Request, Ruling, Verdict};

/// A rule for each effect that is asked; `None` if one has no rule that is narrow enough.
pub(crate) fn rules(policy: &Policy, verdict: &Verdict, context: &Context) -> Option<Vec<Grant>> {
    let asked = || verdict.rulings().filter(|ruling| ruling.decision() == Decision::Ask);
    // `cargo test` is worth a rule for what it runs. `rm` is not for what it deletes, and gets a path.
    let names_command = |ruling: &Ruling<'_>| {
        matches!(ruling.effect(), Some(EffectKind::Exec | EffectKind::Change | EffectKind::Query))
    };
    let commands: Vec<_> =
        asked().filter(names_command).map(|ruling| ruling.grantable_command()).collect::<Option<_>>()?;
    let mut grants = Vec::new();
    for ruling in asked() {
        let command = ruling.grantable_command();
        if command.is_some_and(|command| is_too_wide(policy, &run_grant(policy, command))) {
            return None;
        }
        let name = || ruling.raw_target().known().filter(|name| !name.is_empty());
        let grant = match (ruling.effect()?, command.filter(|command| commands.contains(command))) {
            (EffectKind::Env | EffectKind::Reveal | EffectKind::Opaque, _) => return None,
            (EffectKind::Destroy | EffectKind::Publish, _) => return None,
            (EffectKind::Network, _) => {
                let endpoint = Endpoint { host: name()?, ..ruling.endpoint() };
                Grant::Network(endpoint.without_web_port().to_string())
            }
            (EffectKind::Tool, _) => Grant::Tool(name()?.to_owned()),
            (_, Some(command)) => run_grant(policy, command),
            (EffectKind::Delete, _) => Grant::Delete(in_workspace(Path::new(name()?), context)?),
            (EffectKind::Read, _) => Grant::Read(folder_of(name()?, context)?),
            (EffectKind::Write, _) if ruling.is_by_file_tool() => Grant::Edit(folder_of(name()?, context)?),
            (EffectKind::Write, _) => Grant::Write(folder_of(name()?, context)?),
            _ => return None,
        };
        if !grants.contains(&grant) {
            grants.push(grant);
        }
    }
    Some(grants)
}

/// This very request in this folder, if it can be stored.
pub(in crate::gate) fn exact(policy: &Policy, request: &Request, context: &Context) -> Option<Vec<Grant>> {
    let grant =
        Grant::Exact { request: mask::sealed(policy, request, context)?, cwd: context.cwd().to_owned() };
    let reads_back = ron::to_string(&grant).is_ok_and(|text| ron::from_str(&text).as_ref() == Ok(&grant));
    reads_back.then(|| vec![grant])
}

/// The grant for a program's words, of which only a runner's go on past its subcommands.
fn run_grant(policy: &Policy, words: &[String]) -> Grant {
    let names = policy.names();
    let mut command = words.first().and_then(|program| names.command(program));
    let mut depth = 1;
    while let Some(next) = command.as_ref().and_then(|at| Some(at.follow(at.edge(words.get(depth)?)?))) {
        (command, depth) = (Some(next), depth + 1);
    }
    match words.split_at_checked(depth) {
        Some((runner, operands @ [_, ..])) if is_runner(&names, runner) => {
            Grant::Task { runner: runner.to_vec(), operands: operands.to_vec() }
        }
        _ => Grant::Run(words.to_vec()),
    }
}

fn is_too_wide(policy: &Policy, grant: &Grant) -> bool {
    match grant {
        Grant::Run(words) => is_runner(&policy.names(), words) || runs_any_code(policy, words),
        Grant::Task { operands, .. } => {
            operands.get(..1).is_some_and(|program| is_runner(&policy.names(), program))
                || runs_any_code(policy, operands)
        }
        _ => false,
    }
}

fn runs_any_code(policy: &Policy, command: &[String]) -> bool {
    let is_listed = |entry: &String| wildcard::matches_first_words(entry, command.iter().map(String::as_str));
    policy.names().built_in_table("RUNS_ANY_CODE").is_none_or(|table| table.iter().any(is_listed))
}

/// The path from the workspace, if it lies strictly beneath it.
fn in_workspace(path: &Path, context: &Context) -> Option<String> {
    let rest = path.strip_prefix(context.workspace()).ok()?.to_str()?;
    (!rest.is_empty()).then(|| format!("./{rest}"))
}

/// The file's folder; the path itself if it is a folder, or if its folder is the whole workspace.
fn folder_of(path: &str, context: &Context) -> Option<String> {
    let path = Path::new(path);
    let folder = path.parent().filter(|_| !path.is_dir()).and_then(|folder| in_workspace(folder, context));
    folder.or_else(|| in_workspace(path, context))
}

//! The lint on an `allow run` that looks narrow, but leaves it to the agent what code is run.

use super::{Finding, Lint};
use crate::analysis::{Analysis, Cause, Finding as Effect};
use crate::authoring::Draft;
use crate::authoring::specs::Position;
use crate::automaton::{Rule, RunPattern, RunWords, Subject};
use crate::compiler::quote;
use crate::model::{EffectKind, wildcard};
use crate::{Context, Decision, Request};

/// The built-in table of commands that run whatever they are given, each with spaces between its words.
const RUNS_ANY_CODE: &str = "RUNS_ANY_CODE";

pub(super) fn check(draft: &Draft, rule: &Rule, pattern: &RunPattern) -> Option<Finding> {
    let grants_exec = pattern.when.is_empty() || pattern.when.contains(&EffectKind::Exec);
    let table = draft.policy.names().built_in_table(RUNS_ANY_CODE);
    let is_grant = rule.decision == Decision::Allow && matches!(rule.subject, Subject::Run(_));
    let entries = table.filter(|_| is_grant && grants_exec && !pattern.exact)?;
    let mut commands = entries.iter().filter_map(|entry| left_open(pattern, entry));
    let own = commands.find(|command| pattern.raw || runs_its_operand(draft, command, pattern));
    let command = own.or_else(|| {
        let wrapped = wrapped_patterns(draft, pattern);
        wrapped.iter().find_map(|wrapped| entries.iter().find_map(|entry| left_open(wrapped, entry)))
    })?;
    let message = format!("this rule grants any code, since {} runs what it is given", quote(&command));
    let help = "name what it may run, or end the line with `# lint: accept any-code`";
    Some(Finding::new(Lint::AnyCode, rule.origin, message, help))
}

/// The pattern's last words as the command that its program runs, from each place where that may start.
fn wrapped_patterns(draft: &Draft, pattern: &RunPattern) -> Vec<RunPattern> {
    let operands = &pattern.words.operands;
    let starts = Position::find(&draft.policy, &pattern.program, &pattern.words.commands)
        .filter(|_| !pattern.raw)
        .map_or_else(Vec::new, |position| position.starts_of_wrapped());
    let commands = starts.into_iter().filter_map(|start| operands.get(start..)?.split_first());
    let each = commands.flat_map(|(programs, rest)| programs.iter().map(move |program| (program, rest)));
    // A bare `*` names no program, so that one is judged by itself.
    let as_pattern = |(program, rest): (&String, &[Vec<String>])| RunPattern {
        program: program.clone(),
        raw: true,
        words: RunWords { operands: rest.to_vec(), ..RunWords::default() },
        ..pattern.clone()
    };
    each.filter(|(program, _)| *program != "*").map(as_pattern).collect()
}

/// The subcommands and operands in order, each any of several.
fn word_choices(words: &RunWords) -> impl Iterator<Item = &[String]> {
    words.commands.iter().map(std::slice::from_ref).chain(words.operands.iter().map(Vec::as_slice))
}

/// The entry as a command, if the pattern allows it and does not say what follows.
fn left_open(pattern: &RunPattern, entry: &str) -> Option<String> {
    let program = [pattern.program.rsplit('/').next()?.to_owned()];
    let mut named = [program.as_slice()].into_iter().chain(word_choices(&pattern.words));
    let mut command = Vec::new();
    for listed in entry.split(' ') {
        let meet = |word: &'_ String| match wildcard::matches(word, listed) {
            true => Some(listed.replace('*', "")),
            false => wildcard::matches(listed, word).then(|| word.replace('*', "")),
        };
        command.push(
            named
                .next()
                .map_or_else(|| Some(listed.replace('*', "")), |any_of| any_of.iter().find_map(meet))?,
        );
    }
    // Without a spec an option is a plain word, and a short one such as `-c` names no code.
    let names_no_code =
        |word: &String| word == "*" || (pattern.raw && word.len() == 2 && word.starts_with('-'));
    let withholds = |except: &RunWords| {
        let is_among = |any_of: &[String]| {
            any_of.iter().any(|word| command.iter().any(|given| wildcard::matches(word, given)))
        };
        except.options.is_empty() && word_choices(except).all(is_among)
    };
    (named.all(|any_of| any_of.iter().any(names_no_code)) && !pattern.except.iter().any(withholds))
        .then(|| command.join(" "))
}

/// Whether the command, given an operand, has an `exec` that the pattern grants. A plain wrapper has
/// none: the command that it wraps is judged by itself.
fn runs_its_operand(draft: &Draft, command: &str, pattern: &RunPattern) -> bool {
    let mut line = command.to_owned();
    for option in pattern.words.options.iter().filter_map(|any_of| any_of.first()) {
        if !option.values.is_empty() && option.values.iter().all(|value| value != "*") {
            return false;
        }
        line.extend([" ", &option.spelling]);
    }
    let has_exec = |analysis: &Analysis<'_>| {
        let is_granted = |effect: &Effect<'_>| {
            let call = analysis.call_of(effect);
            call.is_some_and(|call| call.name == pattern.program)
                && matches!(effect.cause, Cause::Command | Cause::Options(_))
        };
        analysis.findings.iter().any(|effect| effect.kind == EffectKind::Exec && is_granted(effect))
    };
    draft.policy.analyze(&Request::Command(line + " anything"), &Context::imaginary(), has_exec) == Ok(true)
}

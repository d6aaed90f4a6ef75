//! The words that an `allow run` would need to grant an effect, from which "always" and `replay` make rules.

use std::borrow::Borrow;
use std::sync::Arc;

use super::effect::Effect;
use super::rules::Rules;
use crate::analysis::{Call, Cause};
use crate::automaton::{Layer, Names};
use crate::model::wildcard;

/// Whether the program with exactly these subcommands is one of the `RUNNERS`.
pub fn is_runner(names: &Names<'_, Arc<Layer>>, command: &[impl Borrow<str>]) -> bool {
    let words = || command.iter().map(Borrow::borrow);
    let initial = words().next().and_then(|program: &str| program.bytes().next());
    let is_it = |entry: &String| entry.bytes().next() == initial && entry.split(' ').eq(words());
    names.built_in_table("RUNNERS").is_some_and(|table| table.iter().any(is_it))
}

impl<'a> Effect<'a, '_> {
    /// The program and its subcommands. For a runner and what it runs, the words of both.
    pub fn grantable_command(&self, rules: Rules<'a>) -> Option<Box<[String]>> {
        let call = self.call?;
        let is_granted = match self.finding.cause {
            Cause::Command => !self.finding.kind.is_irreversible(),
            Cause::Options(_) => self.finding.kind.comes_with_any_option(),
            Cause::Line | Cause::FileTool | Cause::Lacking | Cause::Words(_) => false,
        };
        if !is_granted {
            return None;
        }
        let names = Names::new(rules.layers);
        let as_runner = |call: &Call<'a>| command_of(call).filter(|command| is_runner(&names, command));
        let wrapper = call.wrapper.and_then(|index| self.calls.get(index.get()));
        let words = if let Some(runner) = wrapper.and_then(as_runner) {
            [runner, wrapped_words(rules, call)?].concat()
        } else {
            let mut command = command_of(call)?;
            if is_runner(&names, &command) {
                let wrapped = self.calls.iter().find(|other| other.wrapper == self.finding.call);
                let task = wrapped.map_or_else(|| script_of(call), |wrapped| wrapped_words(rules, wrapped));
                command.extend(task.unwrap_or_default());
            }
            command
        };
        Some(words.into_iter().map(str::to_owned).collect())
    }
}

fn command_of<'a>(call: &Call<'a>) -> Option<Vec<&'a str>> {
    let reading = call.reading.filter(|reading| call.trusted && !reading.lost)?;
    Some([call.name].into_iter().chain(reading.commands.iter().copied()).collect())
}

/// The words as they are typed, which is how a runner's rule has them. Without a spec, nothing says that
/// other arguments are as harmless, unless the program is one of the `PROJECT_TOOLS`.
fn wrapped_words<'a>(rules: Rules<'a>, call: &Call<'a>) -> Option<Vec<&'a str>> {
    let tools = Names::new(rules.layers).built_in_table("PROJECT_TOOLS").unwrap_or_default();
    let is_tool = call.trusted && wildcard::compare_any(tools, call.word).is_certain();
    let command = command_of(call).or_else(|| is_tool.then(|| vec![call.word]))?;
    let typed = call.args.iter().map(|arg| arg.exact()).take(command.len());
    typed.eq(command.iter().copied().map(Some)).then_some(command)
}

/// The name of the project's script that a runner is given.
fn script_of<'a>(call: &Call<'a>) -> Option<Vec<&'a str>> {
    let (first, _) = call.reading?.operands.first()?;
    let name = first.exact()?;
    let is_name = name.starts_with(char::is_alphanumeric) && !name.contains(['.', '/', ' ']);
    is_name.then(|| vec![name])
}

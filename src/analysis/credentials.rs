//! The values that specs mark with `credential`. They decide nothing, so they are worked out only on demand.

use super::{Analysis, Analyzer, Call, Setting};
use crate::automaton::{Action, Arg};

/// How many words that a spec lacks are taken out of one call, to read what stands after them.
const MOST_DROPPED: usize = 8;

/// The credentials in the analysed calls, wrapped and remote ones included. Their text may have holes.
pub fn credentials<'a>(analysis: &Analysis<'a>, setting: Setting<'a>) -> Vec<Arg<'a>> {
    let (mut analyzer, mut found) = (Analyzer::new(setting), Vec::new());
    // Masking a word of what only may be a command could hide another program's operand.
    for call in analysis.calls.iter().filter(|call| call.certain) {
        analyzer.add_credentials(call, &mut found);
        let mut shortened = analyzer.without_lacking_word(call);
        for _ in 0..MOST_DROPPED {
            let Some(args) = shortened else { break };
            analyzer.call(args);
            let calls = analyzer.recorder.take_calls();
            calls.iter().for_each(|call| analyzer.add_credentials(call, &mut found));
            shortened = calls.first().and_then(|call| analyzer.without_lacking_word(call));
        }
    }
    found
}

impl<'a> Analyzer<'a> {
    fn add_credentials(&mut self, call: &Call<'a>, found: &mut Vec<Arg<'a>>) {
        let Some(reading) = call.reading else { return };
        for (clause, scope) in reading.clauses() {
            if let Action::Credential(value) = &clause.action
                && reading.holds(&clause.guards, scope).is_possible()
            {
                let values = self.values(reading, value, scope);
                found.extend(values.iter().filter(|value| !value.is_literal).map(|value| value.arg));
            }
        }
    }

    /// The call's words but for the first that its spec lacks, which may hide a subcommand or shift operands.
    fn without_lacking_word(&self, call: &Call<'a>) -> Option<&'a [Arg<'a>]> {
        let lacking = call.reading?.lacking?;
        let index = call.args.iter().skip(1).position(|arg| arg.span == lacking.span)? + 1;
        let mut args = self.list(call.args.iter().copied());
        args.remove(index);
        Some(args.into_bump_slice())
    }
}

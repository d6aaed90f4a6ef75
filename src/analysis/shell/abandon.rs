//! Errors after which bash abandons the rest of a line and goes on with the next, such as a division by
//! zero or an assignment to a read-only variable.

use super::flow::Outcome;
use super::state::{Held, State, Variable};
use super::stream::Stream;
use crate::analysis::Analyzer;
use crate::analysis::analyzer::Construct;
use crate::bash::Chain;
use crate::model::Partial;

impl<'a> Analyzer<'a> {
    /// A state that covers this one, and those in which an error may have ended the line.
    pub fn or_abandoned(&mut self, state: State<'a>) -> State<'a> {
        self.scope().abandoned().map_or(state, |abandoned| self.or_earlier(state, abandoned))
    }

    /// A state that covers both. A variable that the line had not set in the earlier one counts as unset:
    /// any other value is not the agent's choice. Secrets and the shell's own folders keep their value.
    pub fn or_earlier(&mut self, state: State<'a>, mut earlier: State<'a>) -> State<'a> {
        if earlier == state {
            return state;
        }
        self.spend(state.variables.len() / 8, crate::model::Span::default());
        let then = earlier;
        let filled = state.variables.iter().map(|now| {
            let old = then.variable(now.name);
            match (old.held, now.held) {
                _ if self.inherits_what_matters(old) => old,
                (Held::Inherited, Held::OneOf(_) | Held::Lines(_)) => {
                    Variable { held: Held::OneOf(&[Partial::EMPTY]), ..*now }
                }
                (Held::Inherited, Held::Array(_)) => Variable { held: Held::Array(&[]), ..*now },
                (Held::Inherited, _) => *now,
                _ => old,
            }
        });
        earlier.variables = self.list(filled).into_bump_slice();
        state.join(State { stdin: state.stdin, ..earlier }, self.arena)
    }

    /// Runs the commands of a whole text, line by line.
    pub fn run_lines(&mut self, text: &'a str, list: &'a [Chain<'a>]) -> Outcome<'a> {
        let share_line = |first: &Chain<'_>, second: &Chain<'_>| {
            let end = first.pipelines.last().and_then(|pipeline| pipeline.commands.last());
            let start = second.pipelines.first().and_then(|pipeline| pipeline.commands.first());
            let gap = end.zip(start).and_then(|(end, start)| text.get(end.span.end()..start.span.start()));
            gap.is_some_and(|gap| !gap.contains('\n'))
        };
        let mut may_end = false;
        let mut outcome = Outcome { success: Some(self.state), failure: None, output: Stream::EMPTY };
        for line in list.chunk_by(share_line) {
            self.resume(outcome.any(self.arena));
            let next = self.within(Construct::Line, |this| {
                let mut next = this.run_list(line);
                if this.scope().abandoned().is_some() {
                    let ended = next.any(this.arena).unwrap_or(this.state);
                    next.failure = Some(this.or_abandoned(ended));
                    next.output = next.output.loosened(this.arena);
                    may_end = true;
                }
                next
            });
            outcome = Outcome { output: outcome.output.then(next.output, self.arena), ..next };
        }
        // Some errors end the line around an `eval` too.
        if may_end && let Some(state) = outcome.any(self.arena) {
            self.may_abandon_in(state);
        }
        outcome
    }
}

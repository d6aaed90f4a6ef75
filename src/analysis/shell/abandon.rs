//! Errors after which bash abandons the rest of a line and goes on with the next, such as a division by
//! zero or an assignment to a read-only variable.

use super::flow::Outcome;
use super::state::{Held, State, Variable};
use super::stream::Stream;
use crate::analysis::Analyzer;
use crate::bash::Chain;

impl<'a> Analyzer<'a> {
    /// Notes that the line, or the subshell, may end here.
    pub fn may_abandon(&mut self) {
        self.abandoned = Some(self.or_abandoned(self.state));
    }

    fn or_abandoned(&mut self, state: State<'a>) -> State<'a> {
        self.abandoned.map_or(state, |abandoned| self.or_earlier(state, abandoned))
    }

    /// A state that covers both. A variable that the line had not set in the earlier one counts as unset:
    /// any other value is not the agent's choice.
    pub fn or_earlier(&mut self, state: State<'a>, mut earlier: State<'a>) -> State<'a> {
        if earlier == state {
            return state;
        }
        self.spend(state.variables.len() / 8, crate::model::Span::default());
        let then = earlier;
        let filled = state.variables.iter().map(|now| {
            let old = then.variable(now.name);
            match (old.held, now.held) {
                (Held::Inherited, _) if matches!(now.name, "HOME" | "PWD") => old,
                (Held::Inherited, Held::OneOf(_) | Held::Lines(_)) => {
                    Variable { held: Held::OneOf(&[""]), ..*now }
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
        let (outer, mut may_end) = (self.abandoned.take(), false);
        let mut outcome = Outcome { success: Some(self.state), failure: None, output: Stream::EMPTY };
        for line in list.chunk_by(share_line) {
            self.resume(outcome.any(self.arena));
            let mut next = self.run_list(line);
            if self.abandoned.is_some() {
                let ended = next.any(self.arena).unwrap_or(self.state);
                next.failure = Some(self.or_abandoned(ended));
                next.output = next.output.loosened(self.arena);
                (self.abandoned, may_end) = (None, true);
            }
            outcome = Outcome { output: outcome.output.then(next.output, self.arena), ..next };
        }
        self.abandoned = outer;
        // Some errors end the line around an `eval` too.
        if let Some(state) = outcome.any(self.arena).filter(|_| may_end) {
            self.abandoned = Some(self.or_abandoned(state));
        }
        outcome
    }
}

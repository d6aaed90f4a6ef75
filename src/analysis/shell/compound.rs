//! Conditionals and loops.

use super::flow::{Outcome, join};
use super::state::Held;
use super::stream::Stream;
use crate::analysis::analyzer::Construct;
use crate::analysis::{Analyzer, Finding};
use crate::automaton::Arg;
use crate::bash::{Branch, CaseArm, Chain, Command, CommandKind, ForLoop, Test, Word};
use crate::model::{EffectKind, Partial, Span};
use crate::paths::Reach;

/// Passes over a loop before whatever still changes becomes unknown.
const EXACT_PASSES: usize = 2;

impl<'a> Analyzer<'a> {
    pub fn run_compound(&mut self, command: &'a Command<'a>) -> Outcome<'a> {
        let span = command.span;
        match command.kind {
            CommandKind::Simple { .. } => return self.ended(Stream::Unknown),
            CommandKind::Group(list) => return self.run_list(list),
            CommandKind::Subshell(list) => {
                let output = self.subshell(|this| this.run_list(list));
                return self.ended(output);
            }
            CommandKind::If { branches, otherwise } => return self.run_if(branches, otherwise),
            CommandKind::While { until, condition, body } => {
                return self.run_while(until, condition, body, span);
            }
            CommandKind::For(for_loop) => return self.run_for(for_loop, span),
            CommandKind::CountingFor { header, body } => return self.run_counting_for(header, body, span),
            CommandKind::Case { subject, arms } => return self.run_case(subject, arms),
            CommandKind::Arithmetic(ref expression) => self.arithmetic(expression),
            CommandKind::Test(tests) => self.run_tests(tests),
            CommandKind::Function { name, body } => self.define(name, body),
            CommandKind::Coprocess { name, body } => self.run_coprocess(name, body, span),
        }
        self.ended(Stream::EMPTY)
    }

    #[cold]
    fn run_coprocess(&mut self, name: Option<&'a Word<'a>>, body: &'a Command<'a>, span: Span) {
        let name = name.map_or("COPROC".into(), |name| self.expand_whole(name));
        self.disk_changes.note_background_job();
        self.subshell(|this| {
            this.state.stdin = Stream::Inherited;
            this.run_command(body)
        });
        self.assign(name, Held::Unknown, span);
    }

    fn run_if(&mut self, branches: &'a [Branch<'a>], otherwise: Option<&'a [Chain<'a>]>) -> Outcome<'a> {
        let (mut taken, mut tested) = (None::<Outcome<'a>>, Stream::EMPTY);
        for branch in branches {
            let condition = self.run_list(branch.condition);
            tested = tested.then(condition.output.or(Stream::EMPTY, self.arena), self.arena);
            self.resume(condition.success.or(condition.failure));
            let body = self.run_list(branch.body);
            taken = Some(taken.map_or(body, |taken| taken.or(body, self.arena)));
            self.resume(condition.failure.or(condition.success));
        }
        let last = self.run_list(otherwise.unwrap_or_default());
        let outcome = taken.map_or(last, |taken| taken.or(last, self.arena));
        Outcome { output: tested.then(outcome.output, self.arena), ..outcome }
    }

    fn run_case(&mut self, subject: &'a Word<'a>, arms: &'a [CaseArm<'a>]) -> Outcome<'a> {
        self.expand_whole(subject);
        let mut outcome = self.ended(Stream::EMPTY);
        let mut entry = self.state;
        for arm in arms {
            self.state = entry;
            self.maybe(|this| arm.patterns.iter().for_each(|pattern| _ = this.expand_whole(pattern)));
            entry = self.state;
            let body = self.run_list(arm.body);
            if let (true, Some(after)) = (arm.continues, body.any(self.arena)) {
                entry = entry.join(after, self.arena);
            }
            let output = outcome.output.then(body.output.or(Stream::EMPTY, self.arena), self.arena);
            outcome = Outcome { output, ..outcome.or(body, self.arena) };
        }
        self.state = entry;
        Outcome { output: outcome.output, ..outcome.or(self.ended(Stream::EMPTY), self.arena) }
    }

    /// Runs `inner`, whose assignments bash may skip.
    pub fn maybe<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.within(Construct::Conditional, inner)
    }

    /// Runs `pass` until the state before it covers the state after it. The state is then that one.
    fn repeat(&mut self, span: Span, mut pass: impl FnMut(&mut Self) -> Outcome<'a>) -> Stream<'a> {
        let mut output = Stream::EMPTY;
        for count in 1.. {
            let before = self.state;
            let outcome = self.within(Construct::Loop, |this| this.pass_with_escapes(&mut pass));
            output = output.or(outcome.output, self.arena);
            let after = outcome.any(self.arena).unwrap_or(before);
            self.state = if count < EXACT_PASSES {
                before.join(after, self.arena)
            } else {
                before.widen(after, self.arena)
            };
            if self.state == before || !self.spend(1, span) {
                break;
            }
        }
        output.loosened(self.arena)
    }

    /// One pass, which may also end at a `break` or `continue`.
    fn pass_with_escapes(&mut self, pass: &mut impl FnMut(&mut Self) -> Outcome<'a>) -> Outcome<'a> {
        self.within(Construct::LoopPass, |this| {
            let outcome = pass(this);
            let state = join(outcome.any(this.arena), this.scope().escaped(), this.arena);
            Outcome { success: state, failure: state, ..outcome }
        })
    }

    fn run_while(
        &mut self,
        until: bool,
        condition: &'a [Chain<'a>],
        body: &'a [Chain<'a>],
        span: Span,
    ) -> Outcome<'a> {
        let mut left = None;
        let output = self.repeat(span, |this| {
            let tested = this.run_list(condition);
            let (enters, leaves) =
                if until { (tested.failure, tested.success) } else { (tested.success, tested.failure) };
            left = join(left, leaves, this.arena);
            this.resume(enters.or(leaves));
            let outcome = this.run_list(body);
            Outcome { output: tested.output.then(outcome.output, this.arena), ..outcome }
        });
        self.resume(join(Some(self.state), left, self.arena));
        self.ended(output)
    }

    fn run_counting_for(
        &mut self,
        [start, condition, step]: &'a [Word<'a>; 3],
        body: &'a [Chain<'a>],
        span: Span,
    ) -> Outcome<'a> {
        self.arithmetic(start);
        let output = self.repeat(span, |this| {
            this.arithmetic(condition);
            let outcome = this.pass_with_escapes(&mut |this| this.run_list(body));
            this.resume(outcome.success);
            this.arithmetic(step);
            this.ended(outcome.output)
        });
        self.arithmetic(condition);
        self.ended(output)
    }

    fn run_for(&mut self, for_loop: &'a ForLoop<'a>, span: Span) -> Outcome<'a> {
        let values: &[Arg<'a>] = match (for_loop.words, self.held("@")) {
            (Some(words), _) => self.expand_words(words),
            (None, Held::Array(args)) => args,
            (None, _) => self.arena.alloc([Arg::anything(span)]),
        };
        // A body that cannot be reached still counts.
        let values: &[Arg<'a>] = match values {
            [] => self.arena.alloc([Arg { optional: true, ..Arg::new("", span) }]),
            values => values,
        };
        let (mut output, mut left) = (Stream::EMPTY, None);
        for value in values {
            let held = if for_loop.select {
                Held::OneOf(self.arena.alloc([value.text, Partial::EMPTY]))
            } else {
                self.one(value.text)
            };
            let mut pass = |this: &mut Self| {
                this.assign(for_loop.variable, held, value.span);
                this.run_list(for_loop.body)
            };
            let printed = if value.many || value.optional || for_loop.select {
                self.repeat(span, pass)
            } else {
                let outcome = self.pass_with_escapes(&mut pass);
                self.resume(outcome.success);
                outcome.output
            };
            output = output.then(printed, self.arena);
            left = join(left, self.scope().escaped(), self.arena);
            if !self.spend(1, span) {
                break;
            }
        }
        self.resume(join(Some(self.state), left, self.arena));
        self.ended(if left.is_some() { output.loosened(self.arena) } else { output })
    }

    fn run_tests(&mut self, tests: &'a [Test<'a>]) {
        self.maybe(|this| {
            for test in tests {
                if super::presence::tests_presence(test) {
                    this.withholding_reveals(|this| this.run_test(test));
                } else {
                    this.run_test(test);
                }
            }
        });
    }

    fn run_test(&mut self, test: &'a Test<'a>) {
        match test {
            Test::Unary { operator, operand } => {
                let text = self.expand_whole(operand);
                self.test_operand((*operator).into(), Arg::new(text, operand.span));
            }
            Test::Binary { left, operator, right } => {
                for word in [left, right] {
                    let text = self.expand_whole(word);
                    if matches!(*operator, "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge") {
                        self.evaluate(text, word.span);
                    } else {
                        self.test_operand((*operator).into(), Arg::new(text, word.span));
                    }
                }
            }
        }
    }

    /// What an operator of `test` or `[[` does with its operand.
    pub fn test_operand(&mut self, operator: Partial<'_>, operand: Arg<'a>) {
        match operator.known().unwrap_or_default().as_bytes() {
            b"-v" | b"-R" => match operand.text.strip_suffix(']').and_then(|name| name.split_once('[')) {
                Some((_, subscript)) if subscript.is_one_of(&["@", "*"]) => {}
                Some((name, subscript)) if super::variables::variable_name(name).is_some() => {
                    self.evaluate(subscript, operand.span)
                }
                _ if operand.text.known().is_none_or(|text| text.contains('[')) => {
                    self.opaque(operand.span, "may hold a subscript, which bash evaluates");
                }
                _ => {}
            },
            b"-t" => self.evaluate_in_zsh(operand.text, operand.span),
            b"-nt" | b"-ot" | b"-ef" => {
                self.touch(Finding::new(EffectKind::Read, operand.span), operand.text, Reach::Names)
            }
            [b'-', letter] if b"abcdefghkprsuwxGLNOS".contains(letter) => {
                self.touch(Finding::new(EffectKind::Read, operand.span), operand.text, Reach::Names);
            }
            _ => {}
        }
    }
}

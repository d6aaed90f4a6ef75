//! Arithmetic. Bash evaluates a variable's text as an expression, and runs the substitutions in any
//! subscript that it meets, so an expression is inert only if every value in it is a number.

use crate::analysis::Analyzer;
use crate::analysis::shell::state::{Held, Variable};
use crate::analysis::shell::variables::is_name;
use crate::bash::Word;
use crate::model::encoding::NUMBER;
use crate::model::{Partial, Span};

const OPERATORS: &str = " \t\n+-*/%<>=!&|^~?:(),[]\"";

impl<'a> Analyzer<'a> {
    pub fn arithmetic(&mut self, expression: &'a Word<'a>) {
        let text = self.expand_whole(expression);
        self.evaluate(text, expression.span);
    }

    pub fn evaluate(&mut self, expression: Partial<'a>, span: Span) {
        if !self.spend(expression.len() / 16, span) {
            return;
        }
        self.may_abandon();
        // A hole is read as part of a token, which is then no name, and a numeral only if the hole is a number.
        let expression = expression.encoded();
        let branches = expression.contains(['?', '&', '|']);
        let mut inert = true;
        for part in expression.split(',') {
            let mut assigned = self.list([]);
            let mut at = 0;
            for token in part.split(|c| OPERATORS.contains(c)) {
                let before = part.get(..at).unwrap_or_default();
                let after = part.get(at + token.len()..).unwrap_or_default();
                at += token.len() + 1;
                if token.is_empty() {
                    continue;
                }
                if !self.spend(1, span) {
                    return;
                }
                if !is_name(token) {
                    inert &= is_numeral(token);
                    continue;
                }
                let (before, after) = (before.trim_end(), after.trim_start());
                let replaces = after.starts_with('=') && !after.starts_with("==");
                inert &= replaces || self.held(token).is_number();
                let updates = after
                    .trim_start_matches(['+', '-', '*', '/', '%', '&', '|', '^', '<', '>'])
                    .starts_with('=');
                let steps = ["++", "--"].iter().any(|step| before.ends_with(step) || after.starts_with(step));
                if replaces || updates || steps || after.starts_with('[') {
                    assigned.push(token);
                }
            }
            for name in assigned {
                // An error can end the expression before it assigns, and leave the line's own text there.
                let old = self.state.variable(name);
                let held = match old.held {
                    Held::Inherited if !branches && !self.inherits_what_matters(old) => Held::NUMBER,
                    Held::Array(_) => self.held(name).join(
                        Held::Array(self.arena.alloc([crate::automaton::Arg::new(Partial::NUMBER, span)])),
                        self.arena,
                    ),
                    old if old.is_number() => old.widen(Held::NUMBER),
                    old => old.join(Held::NUMBER, self.arena),
                };
                self.assign(name, held, span);
                // The empty text stands for an unset variable too.
                let is_set = matches!(old.held, Held::OneOf(values) if !values.contains(&Partial::EMPTY));
                if self.scope().dialect().may_be_zsh()
                    && !is_set
                    && !old.numeric
                    && !matches!(old.held, Held::Array(_))
                {
                    self.state.set(Variable { numeric: true, ..self.state.variable(name) }, self.arena);
                }
            }
        }
        if !inert {
            self.opaque(span, "is evaluated as arithmetic, and is not known to be a number");
        }
    }
}

/// `42`, `0x2a`, `16#2a`, or digits that are not known. To zsh, `1.` and `1e2` are fractions, and print a dot.
fn is_numeral(token: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit() || c == NUMBER;
    token.chars().all(is_digit)
        || token.starts_with(|c: char| c.is_ascii_digit())
            && (token.contains(['#', 'x', 'X']) || !token.contains(['e', 'E']))
            && token.chars().all(|c| c.is_ascii_alphanumeric() || is_digit(c) || "#@_".contains(c))
}

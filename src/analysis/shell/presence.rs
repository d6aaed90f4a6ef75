//! Testing whether a variable is set shows nothing of its value, unless the shell prints its commands.

use crate::analysis::{Analyzer, Call};
use crate::bash::{Operation, Part, Test, Word};

fn literal<'a>(word: &Word<'a>) -> Option<&'a str> {
    match word.parts {
        [] => Some(""),
        [Part::Bare(text) | Part::Quoted(text)] => Some(text),
        _ => None,
    }
}

/// Whether the word is `$name` or `${name:-}`, and stays one word.
fn is_variable(word: &Word<'_>, needs_quotes: bool) -> bool {
    let [Part::Parameter { parameter, quoted }] = word.parts else { return false };
    let is_plain = match &parameter.operation {
        Operation::Value => true,
        Operation::Fallback { operator: b'-', word, .. } => literal(word).is_some(),
        _ => false,
    };
    is_plain && parameter.subscript.is_none() && (*quoted || !needs_quotes)
}

fn compares_with_nothing(left: &Word<'_>, operator: &str, right: &Word<'_>, needs_quotes: bool) -> bool {
    matches!(operator, "=" | "==" | "!=") && is_variable(left, needs_quotes) && literal(right) == Some("")
}

/// Whether this part of a `[[ … ]]` only asks if a variable is empty.
pub fn tests_presence(test: &Test<'_>) -> bool {
    match test {
        Test::Unary { operator, operand } => matches!(*operator, "-n" | "-z") && is_variable(operand, false),
        Test::Binary { left, operator, right } => compares_with_nothing(left, operator, right, false),
    }
}

impl Analyzer<'_> {
    /// The same for the words of a `test` or `[` command.
    pub fn is_presence_test(&self, words: &[Word<'_>]) -> bool {
        let Some((name, words)) = words.split_first() else { return false };
        let words = match (literal(name), words) {
            (Some("test"), words) => words,
            (Some("["), [words @ .., last]) if literal(last) == Some("]") => words,
            _ => return false,
        };
        let words = match words {
            [not, rest @ ..] if literal(not) == Some("!") => rest,
            _ => words,
        };
        let is_test = match words {
            [variable] => is_variable(variable, true),
            [operator, variable] => {
                matches!(literal(operator), Some("-n" | "-z")) && is_variable(variable, true)
            }
            [left, operator, right] => {
                compares_with_nothing(left, literal(operator).unwrap_or(""), right, true)
            }
            _ => false,
        };
        is_test && self.state.functions.iter().all(|function| Some(function.name) != literal(name))
    }

    /// Whether the call may make a shell print each command with its words expanded.
    pub fn may_turn_on_tracing(&self, call: &Call<'_>) -> bool {
        let is_shell = ["BASH_LIKE_SHELLS", "SHELLS_UNLIKE_ZSH"]
            .iter()
            .any(|table| self.in_table(table, call.word).is_possible());
        let traces = |word: &str| {
            let is_option = word.starts_with('-') && word.contains(['x', 'X']);
            is_option || word.to_ascii_lowercase().ends_with("trace")
        };
        (is_shell || matches!(call.word, "set" | "shopt"))
            && call.args.iter().any(|arg| arg.text.known().is_none_or(traces))
    }
}

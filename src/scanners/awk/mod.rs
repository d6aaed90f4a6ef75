//! Scans an awk program for redirections, pipes, `system`, `ENVIRON`, changes to `ARGV` and gawk's `@`.
//!
//! One pass over the tokens is enough: `>` redirects only at the depth of a `print`, and `<` only at the
//! depth of a `getline`. Where gawk, mawk, busybox and BSD awk may split the text differently, the program
//! is understood only if nothing that has an effect is spelt from there on.

mod lexer;
#[cfg(test)]
mod tests;

use super::finding::{Finding, distinct};
use lexer::Token::{self, Symbol, Word};
use lexer::{Lexer, unescape};

/// Every effect needs one of these in the text.
const SIGNS_OF_EFFECTS: [&str; 9] =
    ["|", ">", "@", "getline", "system", "extension", "ENVIRON", "ARG", "SYMTAB"];

/// Words after which some awk takes `/` for a division, and another for the start of a regex.
const WORDS_BEFORE_DISPUTED_SLASH: [&str; 12] = [
    "length", "getline", "case", "default", "func", "next", "nextfile", "break", "continue", "in", "BEGIN",
    "END",
];

/// What `program` may do under gawk, mawk, busybox or BSD awk.
pub fn awk(program: &str) -> Vec<Finding> {
    let mut scanner = Scanner {
        lexer: Lexer::new(program),
        behind: [Token::Edge; 2],
        depth: 1,
        printing: 0,
        getting: 0,
        conditions: 0,
        after_condition: false,
        findings: Vec::new(),
    };
    let understood = scanner.program().is_some()
        && !program.contains('\0')
        && !scanner.lexer.disputed().is_some_and(may_have_effects);
    let mut findings = scanner.findings;
    // gawk passes changes to ENVIRON, such as a new PATH, on to the commands that it runs.
    if findings.iter().any(|finding| matches!(finding, Finding::Variable(_)))
        && findings.iter().any(|finding| matches!(finding, Finding::Shell(_)))
    {
        findings.push(Finding::Exec);
    }
    if !understood {
        findings.push(Finding::NotUnderstood);
    }
    distinct(findings)
}

fn may_have_effects(text: &[u8]) -> bool {
    // A `print` or `getline` before the text may still take its redirection from it.
    text.contains(&b'<')
        || SIGNS_OF_EFFECTS.iter().any(|sign| text.windows(sign.len()).any(|part| part == sign.as_bytes()))
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    /// The two tokens before the current one, in the order of the text.
    behind: [Token<'a>; 2],
    /// One bit, which moves left at each open parenthesis or bracket. The next three are sets of depths.
    depth: u128,
    /// Where a `print` may yet be redirected.
    printing: u128,
    /// Where a `getline` may yet be redirected.
    getting: u128,
    /// Where the parenthesis is that of an `if`, `while` or `for`.
    conditions: u128,
    after_condition: bool,
    findings: Vec<Finding>,
}

impl<'a> Scanner<'a> {
    fn program(&mut self) -> Option<()> {
        loop {
            let token = self.lexer.next_token();
            if self.is_disputed_slash(token) {
                self.lexer.dispute();
            }
            self.after_condition = false;
            match token {
                Token::Invalid => return None,
                Token::Edge => return (self.depth == 1).then_some(()),
                Token::Newline if self.depth == 1 => self.end_statement(),
                Word(word) => self.word(word),
                Symbol(symbol) => self.symbol(symbol)?,
                _ => {}
            }
            self.behind = [self.behind[1], token];
        }
    }

    fn is_disputed_slash(&self, token: Token) -> bool {
        match (self.behind, token) {
            ([before, Word(name)], Symbol("/=")) if before.separates_statements() => {
                WORDS_BEFORE_DISPUTED_SLASH.contains(&name)
            }
            // After what cannot be assigned to, gawk reads a regex that starts with `=`.
            (_, Symbol("/=")) => true,
            ([before, previous], Symbol("/") | Token::Regex) => {
                self.after_condition
                    || self.getting & self.depth != 0
                    || before == Word("in")
                    || matches!(previous, Token::Regex | Symbol("++" | "--"))
                    || matches!(previous, Word(word) if WORDS_BEFORE_DISPUTED_SLASH.contains(&word))
            }
            _ => false,
        }
    }

    fn end_statement(&mut self) {
        self.printing &= !self.depth;
        self.getting &= !self.depth;
    }

    fn word(&mut self, word: &str) {
        match word {
            "print" | "printf" => self.printing |= self.depth,
            "getline" => self.getting |= self.depth,
            "system" => self.findings.push(Finding::Shell(self.sole_string_between("(", ")"))),
            "ENVIRON" => self.findings.push(Finding::Variable(self.sole_string_between("[", "]"))),
            "ARGV" | "ARGC" if !self.is_only_inspected() => self.file(Finding::Read, None),
            // SYMTAB reaches ARGV and ENVIRON by computed names.
            "SYMTAB" => self.findings.push(Finding::Exec),
            "extension" if self.lexer.peek() == [Symbol("(")] => self.findings.push(Finding::Exec),
            _ => {}
        }
    }

    fn symbol(&mut self, symbol: &str) -> Option<()> {
        let in_print = self.printing & self.depth != 0;
        match symbol {
            "(" | "[" => {
                self.depth = self.depth.checked_mul(2)?;
                if matches!(self.behind, [_, Word("if" | "while" | "for" | "switch")]) {
                    self.conditions |= self.depth;
                }
            }
            ")" | "]" => {
                self.end_statement();
                self.after_condition = self.conditions & self.depth != 0;
                self.conditions &= !self.depth;
                self.depth = Some(self.depth / 2).filter(|&depth| depth != 0)?;
            }
            ";" | "{" | "}" => self.end_statement(),
            "&&" | "||" => self.getting &= !self.depth,
            ">" if !in_print => {}
            ">" | ">>" => self.file(Finding::Write, self.output_target()),
            "<" if self.getting & self.depth != 0 => self.file(Finding::Read, self.input_source()),
            "|" | "|&" => {
                let command = if in_print { self.output_target() } else { self.piped_command() };
                if symbol == "|&" {
                    self.file(Finding::Shell, command);
                } else {
                    self.findings.push(Finding::Shell(command));
                }
            }
            "@" if self.lexer.peek() != [Token::Regex] => self.findings.push(Finding::Exec),
            _ => {}
        }
        Some(())
    }

    /// Reports a name that gawk would open as a socket if it started with `/inet`.
    fn file(&mut self, finding: fn(Option<String>) -> Finding, name: Option<String>) {
        let may_be_socket = name.as_deref().is_none_or(|name| name.starts_with("/inet"));
        self.findings.push(finding(name));
        if may_be_socket {
            self.findings.push(Finding::Network);
        }
    }

    fn sole_string_between(&self, open: &str, close: &str) -> Option<String> {
        match self.lexer.peek() {
            [Symbol(left), Token::String(text), Symbol(right)] if (left, right) == (open, close) => {
                unescape(text)
            }
            _ => None,
        }
    }

    fn output_target(&self) -> Option<String> {
        match self.lexer.peek() {
            [Token::String(text), next] if next.separates_statements() && self.depth == 1 => unescape(text),
            _ => None,
        }
    }

    fn input_source(&self) -> Option<String> {
        match self.lexer.peek() {
            [Token::String(text), Symbol(")")] => unescape(text),
            _ => self.output_target(),
        }
    }

    /// The command before `| getline`.
    fn piped_command(&self) -> Option<String> {
        let [before, Token::String(text)] = self.behind else { return None };
        let stands_alone = before == Symbol("(") || (before.separates_statements() && self.depth == 1);
        if stands_alone && self.lexer.peek() == [Word("getline")] { unescape(text) } else { None }
    }

    /// Whether this `ARGC` or `ARGV[i]` is merely compared or printed.
    fn is_only_inspected(&self) -> bool {
        let next = match self.lexer.peek() {
            [Symbol("["), Token::Number | Word(_), Symbol("]"), next] | [next, ..] => next,
        };
        let compares = |token| matches!(token, Symbol("==" | "!=" | "<" | "<=" | ">" | ">="));
        let [_, previous] = self.behind;
        if compares(next) {
            previous.separates_statements() || matches!(previous, Symbol("(" | "&&" | "||"))
        } else {
            (compares(previous) || previous == Word("print"))
                && (next.separates_statements() || matches!(next, Symbol(")" | "&&" | "||" | ",")))
        }
    }
}

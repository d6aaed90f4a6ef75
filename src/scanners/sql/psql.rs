//! psql's backslash commands and variables.

use super::lexer::{Lexer, is_word_byte};
use super::reading::Origin;
use super::token::{Place, Token};
use crate::model::encoding::UNKNOWN;
use crate::scanners::cursor::Cursor;
use crate::scanners::finding::Finding;

/// These send the statement so far to the server.
const SENDING: [&str; 7] = ["g", "gx", "gset", "gdesc", "gexec", "crosstabview", "watch"];

impl<'a> Lexer<'a, '_> {
    /// Passes what comes next, if psql acts on it itself.
    pub fn psql_input(&mut self) -> bool {
        match self.cursor.rest() {
            [b':', b':', ..] => {
                self.cursor.eat("::");
                self.push(Token::Symbol(':'));
                self.push(Token::Symbol(':'));
            }
            // A slice's bound, as in `a[1:2]`, could be a variable too.
            [b':', next, ..] if is_word_byte(*next) || b"'\"{".contains(next) => {
                self.cursor.bump();
                self.doubt();
                self.script.uses_variables = true;
                if !self.cursor.take_while(is_word_byte).is_empty() {
                    self.push(Token::Word(UNKNOWN.into()));
                } else {
                    self.push(Token::Symbol('?'));
                }
            }
            [b';', ..] if copies_from_input(self.pending()) => {
                self.cursor.bump();
                self.end_statement();
                self.skip_rows();
            }
            [b'\\', b';', ..] => {
                self.cursor.bump();
            }
            [b'\\', ..] => self.backslash_commands(),
            _ => return false,
        }
        true
    }

    /// Passes the rows that follow `COPY … FROM STDIN`, whose quotes and words are no SQL.
    fn skip_rows(&mut self) {
        let mut ahead = self.cursor;
        ahead.take_while(|byte| b" \t\r".contains(&byte));
        if self.may_have_rows && ahead.peek() == Some(b'\n') {
            ahead.take_until("\n\\.");
            self.may_have_rows = ahead.eat("\n\\.");
            if self.may_have_rows {
                self.cursor = ahead;
            }
        }
    }

    fn backslash_commands(&mut self) {
        let mut line = Cursor::new(self.rest_of_command());
        while line.eat("\\") {
            if !line.eat("\\") {
                let name = line.take_while(|byte| !byte.is_ascii_whitespace() && byte != b'\\');
                // The statement goes on after any other command, which may have left a part of it out.
                if !SENDING.contains(&name) && !self.is_between_statements() {
                    self.doubt();
                }
                self.end_statement();
                self.backslash_command(name, &mut line);
            }
            skip_space(&mut line);
        }
        // SQL may follow `\\`, but is dropped if a command fails.
        let sql = line.take_while(|_| true);
        if !sql.is_empty() {
            self.doubt();
            self.include(sql);
        }
    }

    fn backslash_command(&mut self, name: &str, line: &mut Cursor<'a>) {
        skip_space(line);
        match name {
            "!" => {
                let command = line.take_while(|_| true);
                return self.find(Finding::Shell((!command.is_empty()).then(|| command.to_owned())));
            }
            "h" | "help" | "sf" | "sf+" | "sv" | "sv+" => {
                line.take_while(|_| true);
                return;
            }
            "g" | "gx" | "o" | "out" | "w" | "write" => return self.output_to(line),
            _ if name.eq_ignore_ascii_case("copy") => return self.copy(line.take_while(|_| true)),
            _ => {}
        }
        let arguments = self.arguments(line);
        let file = |index: usize| arguments.get(index).cloned();
        // With this variable, a line feed ends a statement.
        if arguments.first().is_some_and(|variable| variable == "SINGLELINE") {
            self.doubt();
        }
        match name {
            "i" | "include" | "ir" | "include_relative" | "lo_import" | "cd" => {
                self.find(Finding::Read(file(0)));
                self.doubt();
            }
            "s" if !arguments.is_empty() => self.find(Finding::Write(file(0))),
            "lo_export" => self.find(Finding::Write(file(1))),
            "getenv" => self.find(Finding::Variable(file(1))),
            "set" => self.script.variables.push(arguments.get(1..).unwrap_or_default().join(" ")),
            "gexec" => {
                self.script.runs_strings = true;
                self.doubt();
            }
            "c" | "connect" => {
                let is_plain =
                    |name: &String| name.bytes().all(|byte| byte.is_ascii() && !b"=:".contains(&byte));
                if arguments.len() > 2 || !arguments.iter().all(is_plain) {
                    self.find(Finding::Network);
                    self.doubt();
                }
                // Without a terminal, psql may take the next line of its input for a password.
                let is_last = self.origin == Origin::Input && line.peek().is_none();
                if !is_last || !self.next_line_stands_alone() {
                    self.doubt();
                }
            }
            _ if self.tables.has("PSQL_HARMLESS_COMMANDS", name) => {}
            _ => self.doubt(),
        }
    }

    /// Whether the lines after the next one read the same without it.
    fn next_line_stands_alone(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.bump();
        let line = ahead.take_line();
        line.is_empty()
            || Lexer::new(line, self.script.reading, Origin::Input, self.tables).run().findings.is_empty()
    }

    /// The rest of `\g (format=csv) FILE` or `\o |COMMAND`.
    fn output_to(&mut self, line: &mut Cursor<'a>) {
        if line.peek() == Some(b'(') {
            while self.argument(line).is_some_and(|option| !option.ends_with(')')) {}
            skip_space(line);
        }
        if line.eat("|") {
            return self.find(Finding::Shell(Some(line.take_while(|_| true).to_owned())));
        }
        for target in self.arguments(line) {
            // Quotes do not keep a bar from starting a command, and a variable may hold one.
            match target.strip_prefix('|') {
                Some(command) => self.find(Finding::Shell(Some(command.to_owned()))),
                None => self.find(Finding::Write(Some(target.trim_end_matches(';').to_owned()))),
            }
        }
    }

    /// `\copy` is `COPY` with the client's own file, whose name needs no quotes.
    fn copy(&mut self, text: &str) {
        let mut head = Lexer::new(text, self.script.reading, Origin::Server, self.tables);
        let start = head.cursor;
        while !head.pending().last().is_some_and(|token| token.is_any(&["from", "to"])) && head.step() {}
        let is_export = head.pending().last().is_some_and(|token| token.is("to"));
        let (mut rest, head) = (head.cursor, head.cursor.since(start));
        // psql looks for the end of the query by simpler rules than the server's.
        if head.contains(['$', '\\']) || head.contains("--") || head.contains("/*") {
            self.doubt();
        }
        let target = copy_target(&mut rest);
        match target.to_ascii_lowercase().as_str() {
            "program" => self.find(Finding::Shell(Some(unquoted(copy_target(&mut rest))))),
            "stdin" | "stdout" if !is_export => self.skip_rows(),
            "stdin" | "stdout" | "pstdin" | "pstdout" => {}
            _ if is_export => self.find(Finding::Write(Some(unquoted(target)))),
            _ => self.find(Finding::Read(Some(unquoted(target)))),
        }
        self.include(&format!("copy {head} stdout {}", rest.take_while(|_| true)));
    }

    fn include(&mut self, sql: &str) {
        let mut script = Lexer::new(sql, self.script.reading, Origin::Server, self.tables).run();
        self.script.statements.append(&mut script.statements);
        self.script.findings.append(&mut script.findings);
    }

    fn arguments(&mut self, line: &mut Cursor<'a>) -> Vec<String> {
        std::iter::from_fn(|| self.argument(line)).collect()
    }

    /// The next argument, with holes for what a variable, an escape or a command in backquotes gives.
    fn argument(&mut self, line: &mut Cursor<'a>) -> Option<String> {
        skip_space(line);
        line.peek().filter(|byte| *byte != b'\\')?;
        let mut value = String::new();
        loop {
            value
                .push_str(line.take_while(|byte| !byte.is_ascii_whitespace() && !b"\\'\"`:".contains(&byte)));
            if line.eat("'") {
                self.single_quoted(line, &mut value);
            } else if line.eat("\"") {
                value.extend(["\"", line.take_until("\""), "\""]);
                line.bump();
            } else if line.eat("`") {
                let command = line.take_until("`");
                line.bump();
                self.find(Finding::Shell((!command.contains(':')).then(|| command.to_owned())));
                value.push_str(UNKNOWN);
            } else if line.eat(":") {
                let is_variable =
                    line.peek().is_some_and(|byte| is_word_byte(byte) || b"'\"{".contains(&byte));
                if is_variable {
                    self.doubt();
                    line.take_while(is_word_byte);
                }
                value.push_str(if is_variable { UNKNOWN } else { ":" });
            } else {
                return Some(value);
            }
        }
    }

    fn single_quoted(&mut self, line: &mut Cursor<'a>, value: &mut String) {
        loop {
            value.push_str(line.take_while(|byte| byte != b'\'' && byte != b'\\'));
            if line.eat("''") || line.eat("\\'") {
                value.push('\'');
            } else if line.eat("\\\\") {
                value.push('\\');
            } else if line.eat("\\t") {
                value.push('\t');
            } else if line.eat("\\n") {
                value.push('\n');
            } else if line.eat("\\") {
                self.doubt();
                value.push_str(UNKNOWN);
            } else {
                line.bump();
                return;
            }
        }
    }
}

fn copies_from_input(statement: &[Token]) -> bool {
    statement.first().is_some_and(|first| first.is("copy"))
        && Place::all(statement).any(|place| place.begins("from stdin"))
}

fn skip_space(line: &mut Cursor<'_>) {
    line.take_while(|byte| byte.is_ascii_whitespace());
}

/// The next word of a `\copy`, with its quotes.
fn copy_target<'a>(rest: &mut Cursor<'a>) -> &'a str {
    skip_space(rest);
    let start = *rest;
    while rest.eat("'") {
        rest.take_until("'");
        rest.bump();
    }
    if rest.since(start).is_empty() {
        rest.take_while(|byte| !byte.is_ascii_whitespace() && byte != b';');
    }
    rest.since(start)
}

fn unquoted(word: &str) -> String {
    let inner = word.strip_prefix('\'').map(|rest| rest.strip_suffix('\'').unwrap_or(rest));
    inner.map_or_else(|| word.to_owned(), |inner| inner.replace("''", "'"))
}

//! Cuts a text into statements, by one reading.
//!
//! Where a client and its server, or two versions of either, could see different tokens, the lexer goes on
//! with the likeliest and calls [`Lexer::doubt`], so that the text is no read.

use std::mem;

use super::reading::{Dialect, Origin, Reading};
use super::tables::Tables;
use super::token::Token;
use crate::scanners::cursor::{Cursor, is_name_byte};
use crate::scanners::finding::Finding;

/// Deeper parentheses are plain symbols, which bounds every recursion over tokens.
const DEEPEST: usize = 48;

pub(super) struct Script {
    pub reading: Reading,
    pub statements: Vec<Vec<Token>>,
    /// What the client's own commands do.
    pub findings: Vec<Finding>,
    /// The last statement has a quote that is never closed.
    pub ends_in_quotes: bool,
    /// The client runs a query's result as SQL.
    pub runs_strings: bool,
    /// The values that psql's variables are given, and whether any variable is put into a statement.
    pub variables: Vec<String>,
    pub uses_variables: bool,
}

pub(super) struct Lexer<'a, 't> {
    pub cursor: Cursor<'a>,
    pub origin: Origin,
    pub tables: Tables<'t>,
    pub script: Script,
    /// What ends a statement for `mysql`, besides a semicolon.
    pub delimiter: &'a str,
    /// Only blanks have been passed since a line began.
    pub at_line_start: bool,
    /// Within a `/*! … */` that is run.
    pub in_running_comment: bool,
    /// The rest of this line has been reported as a shell command.
    pub shell_has_line: bool,
    /// The line that ends the rows of a `COPY` may still come.
    pub may_have_rows: bool,
    /// The tokens of the innermost open group, and those of the groups around it.
    tokens: Vec<Token>,
    outer: Vec<Vec<Token>>,
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    is_name_byte(byte) || byte == b'$' || !byte.is_ascii()
}

impl<'a, 't> Lexer<'a, 't> {
    pub fn new(text: &'a str, reading: Reading, origin: Origin, tables: Tables<'t>) -> Self {
        let script = Script {
            reading,
            statements: Vec::new(),
            findings: Vec::new(),
            ends_in_quotes: false,
            runs_strings: false,
            variables: Vec::new(),
            uses_variables: false,
        };
        let mut lexer = Self {
            cursor: Cursor::new(text),
            origin,
            tables,
            script,
            delimiter: ";",
            at_line_start: true,
            in_running_comment: false,
            shell_has_line: false,
            may_have_rows: true,
            tokens: Vec::new(),
            outer: Vec::new(),
        };
        // psql and sqlite3 take an argument either for one command of their own or for SQL.
        let is_sql = match reading.dialect {
            Dialect::Postgres => !text.starts_with('\\'),
            Dialect::Sqlite => !text.starts_with('.'),
            Dialect::Mysql => false,
        };
        if origin == Origin::Argument && is_sql {
            lexer.origin = Origin::Server;
        }
        lexer
    }

    pub fn run(mut self) -> Script {
        while self.step() {}
        self.end_statement();
        self.script
    }

    /// Passes one token, comment or command. Returns false at the end of the text.
    pub fn step(&mut self) -> bool {
        let blanks = self.cursor.take_while(|byte| byte.is_ascii_whitespace());
        if blanks.contains('\n') {
            self.at_line_start = true;
            self.shell_has_line = false;
        }
        let Some(byte) = self.cursor.peek() else { return false };
        let is_for_client = self.origin != Origin::Server
            && match self.dialect() {
                Dialect::Postgres => self.psql_input(),
                Dialect::Mysql => self.mysql_input(),
                Dialect::Sqlite => self.sqlite3_input(blanks),
            };
        if !is_for_client && !self.comment() && !self.quoted() {
            self.plain(byte);
        }
        self.at_line_start = false;
        true
    }

    fn plain(&mut self, byte: u8) {
        match (byte, self.dialect()) {
            (b'0'..=b'9', _) => self.number(),
            (b'$' | b'@' | b':' | b'#', Dialect::Sqlite) => self.sqlite_parameter(),
            (b'|', Dialect::Mysql) if self.cursor.eat("||") => self.push(Token::Word("or".into())),
            _ if self.cursor.eat("\u{feff}") => self.doubt(),
            _ if is_word_byte(byte) && byte != b'$' => self.word(),
            _ => {
                self.cursor.bump();
                self.symbol(byte);
            }
        }
    }

    fn symbol(&mut self, byte: u8) {
        match byte {
            b';' => self.end_statement(),
            b'(' if self.outer.len() < DEEPEST => self.outer.push(mem::take(&mut self.tokens)),
            b')' if !self.outer.is_empty() => self.close_group(),
            _ => {
                // In MySQL, `$` may begin a name or, from 8.1 on, a string.
                let is_unclear = byte == b'$' && self.dialect() == Dialect::Mysql;
                if is_unclear || byte.is_ascii_control() || b"()\\".contains(&byte) {
                    self.doubt();
                }
                self.push(Token::Symbol(char::from(byte)));
            }
        }
    }

    fn word(&mut self) {
        let start = self.cursor;
        self.cursor.bump();
        while self.cursor.peek().is_some_and(is_word_byte) && !self.is_at_delimiter() {
            self.cursor.bump();
        }
        let word = self.cursor.since(start);
        // Read as Latin-1, a part of such a character is a blank.
        if self.dialect() == Dialect::Mysql && !word.is_ascii() {
            self.doubt();
        }
        self.push(Token::Word(word.to_ascii_lowercase()));
    }

    fn number(&mut self) {
        let start = self.cursor;
        if self.cursor.eat("0x") {
            self.cursor.take_while(|byte| byte.is_ascii_hexdigit());
        } else {
            self.cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
            if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
                self.cursor.rest()
            {
                self.cursor.bump();
                self.cursor.bump();
                self.cursor.take_while(|byte| byte.is_ascii_digit());
            }
        }
        // Servers disagree on whether `1into` is one token.
        if self.cursor.peek().is_some_and(is_word_byte) {
            self.doubt();
        }
        self.push(Token::Number(self.cursor.since(start).to_owned()));
    }

    /// A parameter may end in parentheses, within which the server sees no quotes but its client does.
    fn sqlite_parameter(&mut self) {
        self.cursor.bump();
        let name = self.cursor.take_while(|byte| is_word_byte(byte) || byte == b':');
        if !name.is_empty() && self.cursor.eat("(") {
            let index = self.cursor.take_while(|byte| byte != b')' && !byte.is_ascii_whitespace());
            let is_closed = self.cursor.eat(")");
            if !is_closed || !index.bytes().all(|byte| is_name_byte(byte) || byte == b',') {
                self.doubt();
            }
        }
        self.push(Token::Symbol('?'));
    }

    fn close_group(&mut self) {
        let inner = mem::replace(&mut self.tokens, self.outer.pop().unwrap_or_default());
        self.push(Token::Group(inner));
    }

    pub fn end_statement(&mut self) {
        while !self.outer.is_empty() {
            self.doubt();
            self.close_group();
        }
        if !self.tokens.is_empty() {
            self.script.statements.push(mem::take(&mut self.tokens));
        }
    }

    pub fn is_at_delimiter(&self) -> bool {
        self.cursor.rest().starts_with(self.delimiter.as_bytes())
    }

    pub fn is_between_statements(&self) -> bool {
        self.tokens.is_empty() && self.outer.is_empty()
    }

    /// The statement so far, unless a parenthesis is open.
    pub fn pending(&self) -> &[Token] {
        if self.outer.is_empty() { &self.tokens } else { &[] }
    }

    pub fn dialect(&self) -> Dialect {
        self.script.reading.dialect
    }

    /// The rest of a client's command. In an argument, a line feed does not end it.
    pub fn rest_of_command(&mut self) -> &'a str {
        if self.origin == Origin::Argument {
            self.cursor.take_while(|_| true)
        } else {
            self.cursor.take_line()
        }
    }

    pub fn push(&mut self, token: Token) {
        self.tokens.push(token);
    }

    pub fn find(&mut self, finding: Finding) {
        self.script.findings.push(finding);
    }

    pub fn doubt(&mut self) {
        self.find(Finding::Exec);
    }
}

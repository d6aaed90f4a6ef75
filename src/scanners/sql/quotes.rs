//! Strings, quoted names and comments.

use super::lexer::{Lexer, is_word_byte};
use super::reading::{Dialect, Origin, hides_its_end};
use super::token::Token;
use crate::model::encoding::UNKNOWN;

#[derive(Clone, Copy, PartialEq)]
enum Backslash {
    Plain,
    Escapes,
    /// It escapes by this reading, and not by another.
    MayEscape,
}

impl<'a> Lexer<'a, '_> {
    /// Passes a string or a quoted name, if one comes next.
    pub fn quoted(&mut self) -> bool {
        let reading = self.script.reading;
        let token = match (self.cursor.rest(), reading.dialect) {
            ([b'e' | b'E', b'\'', ..], Dialect::Postgres) => {
                self.cursor.bump();
                Token::Text(self.up_to(b'\'', Backslash::Escapes))
            }
            // Its escapes can spell any name.
            ([b'u' | b'U', b'&', b'"', ..], Dialect::Postgres) => {
                self.doubt();
                return false;
            }
            ([b'$', ..], Dialect::Postgres) => return self.dollar_quoted(),
            ([b'[', ..], Dialect::Sqlite) => Token::Quoted(self.up_to(b']', Backslash::Plain)),
            ([b'`', ..], Dialect::Mysql | Dialect::Sqlite) => {
                Token::Quoted(self.up_to(b'`', Backslash::Plain))
            }
            (&[quote @ (b'\'' | b'"'), ..], _) => {
                let escapes = reading.escaping_quotes.contains(&quote);
                let text = self.up_to(quote, if escapes { Backslash::MayEscape } else { Backslash::Plain });
                if quote == b'"' { Token::Quoted(text) } else { Token::Text(text) }
            }
            _ => return false,
        };
        self.push(token);
        true
    }

    /// Passes the opening quote and all up to `close`, and returns the value.
    fn up_to(&mut self, close: u8, backslash: Backslash) -> String {
        self.cursor.bump();
        let mut value = String::new();
        loop {
            let piece = self
                .cursor
                .take_while(|byte| byte != close && (byte != b'\\' || backslash == Backslash::Plain));
            value.push_str(piece);
            match self.cursor.bump() {
                None => {
                    self.left_open();
                    return value;
                }
                Some(b'\\') => {
                    // In some encodings, the backslash would be the end of the character before it.
                    let may_be_swallowed = piece.bytes().last().is_some_and(|byte| !byte.is_ascii());
                    if may_be_swallowed
                        || (backslash == Backslash::MayEscape && self.cursor.peek() == Some(close))
                    {
                        self.doubt();
                    }
                    self.escape(&mut value);
                }
                Some(_) if close != b']' && self.cursor.peek() == Some(close) => {
                    self.cursor.bump();
                    value.push(char::from(close));
                }
                Some(_) => return value,
            }
        }
    }

    fn escape(&mut self, value: &mut String) {
        let Some(byte) = self.cursor.peek().filter(u8::is_ascii) else { return };
        self.cursor.bump();
        match byte {
            b'n' => value.push('\n'),
            b'r' => value.push('\r'),
            b't' => value.push('\t'),
            b'0'..=b'7' | b'x' | b'u' | b'U' | b'b' | b'f' | b'Z' => value.push_str(UNKNOWN),
            _ => value.push(char::from(byte)),
        }
    }

    fn dollar_quoted(&mut self) -> bool {
        let (start, mut ahead) = (self.cursor, self.cursor);
        ahead.bump();
        let name = ahead.take_while(|byte| is_word_byte(byte) && byte != b'$');
        if name.starts_with(|c: char| c.is_ascii_digit()) || !ahead.eat("$") {
            return false;
        }
        let tag = ahead.since(start);
        self.cursor = ahead;
        let body = self.cursor.take_until(tag);
        if !self.cursor.eat(tag) {
            self.left_open();
        }
        self.push(Token::Text(body.to_owned()));
        true
    }

    fn left_open(&mut self) {
        self.script.ends_in_quotes = true;
        self.doubt();
    }

    /// Passes a comment, if one comes next.
    pub fn comment(&mut self) -> bool {
        match (self.cursor.rest(), self.dialect()) {
            ([b'-', b'-', ..], Dialect::Postgres) => {
                self.cursor.take_while(|byte| byte != b'\n' && byte != b'\r');
            }
            ([b'-', b'-', ..], Dialect::Sqlite)
            | ([b'#', ..] | [b'-', b'-'] | [b'-', b'-', b' ' | b'\t' | b'\r' | b'\n', ..], Dialect::Mysql) => {
                self.cursor.take_line();
            }
            // Only some clients take this for a comment.
            ([b'-', b'-', ..], Dialect::Mysql)
                if self.origin != Origin::Server && self.is_between_statements() =>
            {
                self.doubt();
                self.cursor.take_line();
            }
            ([b'/', b'*', ..], Dialect::Postgres) => self.nested_comment(),
            ([b'/', b'*', ..], Dialect::Mysql) => self.mysql_comment(),
            ([b'/', b'*', ..], Dialect::Sqlite) => {
                self.cursor.eat("/*");
                self.rest_of_comment();
            }
            ([b'*', b'/', ..], _) if self.in_running_comment => {
                self.in_running_comment = false;
                self.cursor.eat("*/");
            }
            _ => return false,
        }
        true
    }

    fn nested_comment(&mut self) {
        let mut depth = 0_usize;
        loop {
            if self.cursor.eat("/*") {
                depth += 1;
            } else if self.cursor.eat("*/") {
                depth = depth.saturating_sub(1);
            } else if self.cursor.bump().is_none() {
                return self.doubt();
            }
            if depth == 0 {
                return;
            }
        }
    }

    fn mysql_comment(&mut self) {
        self.cursor.eat("/*");
        if self.cursor.eat("!") || self.cursor.eat("M!") {
            // With several versions, a server may run some and skip others, which no reading does.
            self.doubt();
            if self.script.reading.runs_comments {
                self.cursor.take_while(|byte| byte.is_ascii_digit());
                self.in_running_comment = true;
                return;
            }
        }
        let mut body = self.rest_of_comment();
        // The client sees quotes and commands in a hint, and loses track of a comment in which another opens.
        let is_odd_hint = body.starts_with('+') && body.contains(['\'', '"', '`', '\\', ';', '#', '-']);
        if is_odd_hint || body.contains("/*") || body.ends_with('/') {
            self.doubt();
        }
        while self.script.reading.strips_comments && hides_its_end(body) {
            body = self.rest_of_comment();
        }
    }

    fn rest_of_comment(&mut self) -> &'a str {
        let body = self.cursor.take_until("*/");
        if !self.cursor.eat("*/") {
            self.doubt();
        }
        body
    }
}

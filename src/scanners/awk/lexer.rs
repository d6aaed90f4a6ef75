//! Splits an awk program into tokens, and notes where another awk might split it differently.

use crate::scanners::cursor::{Cursor, is_name_byte};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name or a keyword.
    Word(&'a str),
    /// What stands between the quotes, with its escapes.
    String(&'a str),
    Number,
    Regex,
    Symbol(&'a str),
    /// A line feed that may end a statement.
    Newline,
    /// The start or the end of the program.
    Edge,
    Invalid,
}

impl Token<'_> {
    pub fn separates_statements(self) -> bool {
        matches!(self, Token::Newline | Token::Edge | Token::Symbol(";" | "{" | "}"))
    }

    /// Whether a `/` after this token divides.
    fn ends_operand(self) -> bool {
        match self {
            Token::Word(word) => {
                !matches!(word, "print" | "printf" | "return" | "exit" | "else" | "do" | "case")
            }
            Token::Symbol(symbol) => matches!(symbol, ")" | "]" | "++" | "--"),
            Token::String(_) | Token::Number | Token::Regex => true,
            Token::Newline | Token::Edge | Token::Invalid => false,
        }
    }
}

const PAIRS: [&str; 16] =
    ["&&", "||", "|&", ">>", ">=", "<=", "==", "!=", "++", "--", "+=", "-=", "*=", "/=", "%=", "^="];

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    cursor: Cursor<'a>,
    previous: Token<'a>,
    /// The text from the first token on which the dialects may disagree.
    disputed: Option<&'a [u8]>,
    token_start: Cursor<'a>,
}

impl<'a> Lexer<'a> {
    pub fn new(program: &'a str) -> Self {
        let cursor = Cursor::new(program);
        Self { cursor, previous: Token::Edge, disputed: None, token_start: cursor }
    }

    pub fn disputed(&self) -> Option<&'a [u8]> {
        self.disputed
    }

    /// Notes that another awk may read the latest token, and so all after it, differently.
    pub fn dispute(&mut self) {
        self.disputed.get_or_insert(self.token_start.rest());
    }

    /// The next tokens, without moving.
    pub fn peek<const N: usize>(&self) -> [Token<'a>; N] {
        let mut ahead = *self;
        std::array::from_fn(|_| ahead.next_token())
    }

    pub fn next_token(&mut self) -> Token<'a> {
        self.skip_space();
        self.token_start = self.cursor;
        self.previous = self.token().unwrap_or(Token::Invalid);
        self.previous
    }

    fn skip_space(&mut self) {
        let continues = matches!(self.previous, Token::Symbol(_)) && !self.previous.ends_operand();
        loop {
            self.cursor.take_while(|byte| b" \t\r".contains(&byte) || (continues && byte == b'\n'));
            if self.cursor.eat("#") {
                self.cursor.take_line();
            } else if !self.cursor.eat("\\\n") {
                return;
            }
        }
    }

    fn token(&mut self) -> Option<Token<'a>> {
        let Some(first) = self.cursor.peek() else { return Some(Token::Edge) };
        match first {
            b'0'..=b'9' | b'.' => Some(self.number()),
            _ if is_name_byte(first) => Some(Token::Word(self.cursor.take_while(is_name_byte))),
            b'/' if !self.previous.ends_operand() => self.regex(),
            b'"' => self.string(),
            _ if PAIRS.iter().any(|pair| self.cursor.eat(pair)) => {
                Some(Token::Symbol(self.cursor.since(self.token_start)))
            }
            _ => match self.cursor.bump()? {
                b'\n' => Some(Token::Newline),
                byte if b"{}()[];,+-*/%^!<>|?:~$=@".contains(&byte) => {
                    Some(Token::Symbol(self.cursor.since(self.token_start)))
                }
                _ => None,
            },
        }
    }

    fn number(&mut self) -> Token<'a> {
        self.cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
        // An exponent or hexadecimal digits may run into a name, which then starts at an uncertain place.
        let mut ahead = self.cursor;
        let suffix = ahead.take_while(is_name_byte);
        if suffix.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'x') {
            self.cursor = ahead;
        } else {
            self.dispute();
        }
        Token::Number
    }

    fn string(&mut self) -> Option<Token<'a>> {
        self.cursor.bump();
        let start = self.cursor;
        loop {
            self.cursor.take_while(|byte| !b"\"\\\n".contains(&byte));
            let content = self.cursor.since(start);
            match self.cursor.bump()? {
                b'"' => return Some(Token::String(content)),
                b'\\' => self.cursor.bump()?,
                _ => return None,
            };
        }
    }

    fn regex(&mut self) -> Option<Token<'a>> {
        self.cursor.bump();
        let mut odd_brackets = false;
        loop {
            match self.cursor.bump()? {
                b'/' => return Some(Token::Regex),
                b'\n' => return None,
                b'\\' => self.escape()?,
                b'[' => self.bracket(&mut odd_brackets)?,
                _ => {}
            }
        }
    }

    fn escape(&mut self) -> Option<()> {
        if self.cursor.bump()? == b'\n' {
            self.dispute();
        }
        Some(())
    }

    /// An awk that ends the regex at a `/` in a bracket is left with an open bracket, and refuses the
    /// program. That does not hold after `odd` forms, in which it may have seen the bracket close.
    fn bracket(&mut self, odd: &mut bool) -> Option<()> {
        self.cursor.eat("^");
        *odd |= self.cursor.eat("]");
        loop {
            match (self.cursor.bump()?, self.cursor.peek()) {
                (b']', _) => return Some(()),
                (b'\n', _) => return None,
                (b'/', _) if *odd => self.dispute(),
                (b'\\', next) => {
                    *odd |= next == Some(b']');
                    self.escape()?;
                }
                (b'[', Some(b':')) => {
                    self.cursor.bump();
                    let name = self.cursor.take_while(|byte| byte.is_ascii_lowercase());
                    if !self.cursor.eat(":]") || name.is_empty() {
                        self.dispute();
                    }
                }
                (b'[', Some(b'.' | b'=' | b']' | b'^')) | (b'^', Some(b']')) => self.dispute(),
                _ => {}
            }
        }
    }
}

/// The value of a string, unless it has an escape that is rare or that the dialects read differently.
pub(super) fn unescape(content: &str) -> Option<String> {
    let mut value = String::with_capacity(content.len());
    let mut characters = content.chars();
    while let Some(character) = characters.next() {
        value.push(match character {
            '\\' => match characters.next()? {
                'n' => '\n',
                't' => '\t',
                same @ ('"' | '\\') => same,
                _ => return None,
            },
            _ => character,
        });
    }
    Some(value)
}

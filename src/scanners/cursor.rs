//! A position in a text that moves forward byte by byte.

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn bump(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.at += 1;
        Some(byte)
    }

    /// Steps over `prefix` if it comes next.
    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix.as_bytes());
        if found {
            self.at += prefix.len();
        }
        found
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = *self;
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        self.since(start)
    }

    /// Moves up to the next `end`, but not over it. Without one, moves to the end of the text.
    pub fn take_until(&mut self, end: &str) -> &'a str {
        let rest = self.text.get(self.at..).unwrap_or_default();
        let taken = rest.split(end).next().unwrap_or(rest);
        self.at += taken.len();
        taken
    }

    /// The text passed since `start`. Both ends must lie between characters, as they do beside ASCII.
    pub fn since(&self, start: Self) -> &'a str {
        self.text.get(start.at..self.at).unwrap_or_default()
    }

    pub fn skip_blanks(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
    }

    /// Moves up to the next line feed, but not over it.
    pub fn take_line(&mut self) -> &'a str {
        self.take_while(|byte| byte != b'\n')
    }
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

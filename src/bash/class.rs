//! Sets of bytes, as tables for the scanning loops.

/// What the cursor reads past the last byte. The input holds no NUL.
pub(super) const END: u8 = 0;

pub(super) struct Class([bool; 256]);

/// Bytes that end an unquoted word.
pub(super) static BREAK: Class = Class::of(b"\0 \t\n|&;()<>");
/// Bytes that end a run of unquoted text.
pub(super) static WORD_SPECIAL: Class = Class::of(b"\0 \t\n|&;()<>\\'\"$`");
/// Bytes that end a run of text between double quotes.
pub(super) static QUOTED_SPECIAL: Class = Class::of(b"\0\\\"$`");
/// Bytes that end a run of text between brackets of any kind.
pub(super) static BRACKETED_SPECIAL: Class = Class::of(b"\0\\'\"$`()[]}<>/:;?#");
pub(super) static NAME: Class = Class::of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

impl Class {
    const fn of(mut members: &[u8]) -> Self {
        let mut table = [false; 256];
        while let [first, rest @ ..] = members {
            table[*first as usize] = true;
            members = rest;
        }
        Self(table)
    }

    #[inline]
    pub(super) fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

pub(super) fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

/// What follows the variable name that `text` starts with, if it starts with one.
pub(super) fn after_name(text: &str) -> Option<&str> {
    text.bytes().next().filter(|&first| starts_name(first))?;
    text.get(text.bytes().take_while(|&byte| NAME.has(byte)).count()..)
}

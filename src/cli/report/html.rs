//! Values as they go into a page.

use std::fmt::{self, Formatter, Write};

use crate::model::is_unprintable;

/// Text that stays text, in an element or a quoted attribute. It keeps its lines and tabs, and whatever else
/// would be invisible or reorder its neighbours is spelled out, as in the terminal.
pub struct Escaped<'t>(pub &'t str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            '\n' | '\t' => f.write_char(c),
            _ if is_unprintable(c) => write!(f, "{}", c.escape_default()),
            _ => f.write_char(c),
        })
    }
}

/// A sentence of tollgate's, with what it quotes in backticks as code. If there are more, some are a user's,
/// and all stay.
pub fn prose(text: &str) -> String {
    if text.matches('`').count() != 2 {
        return Escaped(text).to_string();
    }
    Escaped(text).to_string().replacen('`', "<code>", 1).replacen('`', "</code>", 1)
}

/// A count with its thousands set apart.
pub struct Number(pub u64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 / 1000 {
            0 => write!(f, "{}", self.0),
            thousands => write!(f, "{},{:03}", Self(thousands), self.0 % 1000),
        }
    }
}

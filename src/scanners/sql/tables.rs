//! The scanner's view of the tables in `rules/sql*.policy`.

use super::token::Token;

/// Gives the entries of a built-in table by its name. An entry that ends in `*` is a prefix.
#[derive(Clone, Copy)]
pub struct Tables<'t>(pub &'t dyn Fn(&str) -> &'t [String]);

impl<'t> Tables<'t> {
    pub(super) fn entries(self, table: &str) -> &'t [String] {
        self.0(table)
    }

    pub(super) fn has(self, table: &str, name: &str) -> bool {
        let matches =
            |entry: &String| entry.strip_suffix('*').map_or(entry == name, |start| name.starts_with(start));
        self.entries(table).iter().any(matches)
    }

    /// Whether the token is an unquoted word in the table.
    pub(super) fn has_word(self, table: &str, token: &Token) -> bool {
        token.word().is_some_and(|word| self.has(table, word))
    }
}

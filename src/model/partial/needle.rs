//! What can be searched for in partly known text.

use crate::model::search;

/// The patterns of `str`'s own methods, whose trait cannot be named. Closures are left out, since they
/// would be shown the holes as if those were characters.
pub trait Needle: Copy {
    fn is_in(self, text: &str) -> bool;
    fn strip_from_start(self, text: &str) -> Option<&str>;
    fn strip_from_end(self, text: &str) -> Option<&str>;
    fn split_first(self, text: &str) -> Option<(&str, &str)>;
    fn split_last(self, text: &str) -> Option<(&str, &str)>;
    fn split_all(self, text: &str) -> impl Iterator<Item = &str> + Clone;
}

macro_rules! by_str_methods {
    () => {
        #[inline]
        fn strip_from_start(self, text: &str) -> Option<&str> {
            text.strip_prefix(self)
        }

        #[inline]
        fn strip_from_end(self, text: &str) -> Option<&str> {
            text.strip_suffix(self)
        }

        #[inline]
        fn split_first(self, text: &str) -> Option<(&str, &str)> {
            text.split_once(self)
        }

        #[inline]
        fn split_last(self, text: &str) -> Option<(&str, &str)> {
            text.rsplit_once(self)
        }

        #[inline]
        fn split_all(self, text: &str) -> impl Iterator<Item = &str> + Clone {
            text.split(self)
        }
    };
}

impl Needle for char {
    #[inline]
    fn is_in(self, text: &str) -> bool {
        [self].is_in(text)
    }

    by_str_methods!();
}

impl Needle for &str {
    #[inline]
    fn is_in(self, text: &str) -> bool {
        text.contains(self)
    }

    by_str_methods!();
}

impl Needle for &[char] {
    #[inline]
    fn is_in(self, text: &str) -> bool {
        text.contains(self)
    }

    by_str_methods!();
}

impl<const N: usize> Needle for [char; N] {
    #[inline]
    fn is_in(self, text: &str) -> bool {
        if self.iter().all(char::is_ascii) {
            search::has_any_of(text, self.map(|c| c as u8))
        } else {
            (self.iter().any(char::is_ascii) || !text.is_ascii()) && text.contains(self)
        }
    }

    by_str_methods!();
}

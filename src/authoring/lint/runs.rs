//! Whether one `run` pattern's words include another's, or have nothing in common with them.

use crate::authoring::extent::{any_of_includes, word_includes, words_are_apart};
use crate::automaton::{OptionPattern, RunWords};

fn option_includes(wide: &OptionPattern, narrow: &OptionPattern) -> bool {
    (&wide.spelling, wide.local) == (&narrow.spelling, narrow.local)
        && (wide.values.is_empty()
            || (!narrow.values.is_empty() && any_of_includes(&wide.values, &narrow.values)))
}

/// With `in_order`, operands count from the first, as in an `allow`.
pub fn run_includes(wide: &RunWords, narrow: &RunWords, in_order: bool) -> bool {
    let has_option = |wide: &Vec<OptionPattern>| {
        narrow
            .options
            .iter()
            .any(|any_of| any_of.iter().all(|option| wide.iter().any(|wide| option_includes(wide, option))))
    };
    let has_operand = |(index, wide): (usize, &Vec<String>)| {
        narrow
            .operands
            .iter()
            .enumerate()
            .any(|(at, narrow)| (at == index || !in_order) && any_of_includes(wide, narrow))
    };
    wide.commands.len() <= narrow.commands.len()
        && wide.commands.iter().zip(&narrow.commands).all(|(wide, narrow)| word_includes(wide, narrow))
        && wide.options.iter().all(has_option)
        && wide.operands.iter().enumerate().all(has_operand)
}

pub fn runs_are_apart(one: &RunWords, other: &RunWords) -> bool {
    one.commands.iter().zip(&other.commands).any(|(one, other)| words_are_apart(one, other))
}

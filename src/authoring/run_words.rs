//! Whether one `run` pattern's words include another's, or have nothing in common with them.

use super::extent::{any_of_includes, word_includes, words_are_apart};
use crate::automaton::{OptionPattern, RunWords};

pub fn is_same_option(one: &OptionPattern, other: &OptionPattern) -> bool {
    one.spelling == other.spelling && one.local == other.local
}

fn option_includes(wide: &OptionPattern, narrow: &OptionPattern) -> bool {
    is_same_option(wide, narrow)
        && (wide.values.is_empty()
            || (!narrow.values.is_empty() && any_of_includes(&wide.values, &narrow.values)))
}

/// Whether each call with the `narrow` subcommands and options has the `wide` ones.
pub fn commands_and_options_include(wide: &RunWords, narrow: &RunWords) -> bool {
    let has_option = |wide: &Vec<OptionPattern>| {
        let is_among = |option: &OptionPattern| wide.iter().any(|wide| option_includes(wide, option));
        narrow.options.iter().any(|any_of| any_of.iter().all(is_among))
    };
    wide.commands.len() <= narrow.commands.len()
        && wide.commands.iter().zip(&narrow.commands).all(|(wide, narrow)| word_includes(wide, narrow))
        && wide.options.iter().all(has_option)
}

/// The same for the operands too. With `in_order`, they count from the first, as in an `allow`.
pub fn run_includes(wide: &RunWords, narrow: &RunWords, in_order: bool) -> bool {
    let has_operand = |(index, wide): (usize, &Vec<String>)| {
        narrow
            .operands
            .iter()
            .enumerate()
            .any(|(at, narrow)| (at == index || !in_order) && any_of_includes(wide, narrow))
    };
    commands_and_options_include(wide, narrow) && wide.operands.iter().enumerate().all(has_operand)
}

/// Whether they are about different subcommands.
pub fn runs_are_apart(one: &RunWords, other: &RunWords) -> bool {
    one.commands.iter().zip(&other.commands).any(|(one, other)| words_are_apart(one, other))
}

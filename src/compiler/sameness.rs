//! Whether two texts differ only in comments and layout.

use super::limits::{Budget, WordLimits};
use super::problem::Report;
use super::syntax::{self, File};

/// Whether both parse, and have the same statements in the same order.
pub fn say_the_same(one: &str, other: &str) -> bool {
    parsed(one).zip(parsed(other)).is_some_and(|(one, other)| one.statements == other.statements)
}

fn parsed(text: &str) -> Option<File> {
    let mut report = Report::default();
    let file = parse_alone(text, &mut report);
    report.is_clean().then_some(file)
}

/// Parses one file by itself, within the limits of a layer.
pub(super) fn parse_alone(text: &str, report: &mut Report) -> File {
    if syntax::most_words(text.len(), 1) > WordLimits::POLICY.written {
        report.attempt(|_| syntax::count_words(text, 0, &Budget::written(WordLimits::POLICY)));
    }
    syntax::parse(text, 0, report)
}

//! The text of `rules/`, which the build script keeps beside the compiled form.

use crate::compiler::Source;

static SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.txt"));

/// The files in the order of the built-in layer's, then the starter policy.
pub fn sources() -> Vec<Source> {
    let mut pieces = SOURCES.split('\0');
    std::iter::from_fn(|| Some(Source::new(pieces.next()?, pieces.next()?))).collect()
}

//! The text of `rules/`, which the build script keeps beside the compiled form.

static SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.txt"));

/// Each file's name and text, in the order of the built-in layer's files, then the starter policy.
pub fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut pieces = SOURCES.split('\0');
    std::iter::from_fn(move || pieces.next().zip(pieces.next()))
}

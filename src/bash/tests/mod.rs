//! Tests by feature. Each reads as an input and the tree that `print` shows for it.

mod commands;
mod expansions;
mod heredocs;
mod limits;
mod print;
mod spans;
mod words;

use bumpalo::Bump;

use super::parse;

fn printed(text: &str) -> Result<String, &'static str> {
    parse(text, &Bump::new(), 0).map(|script| print::script(&script)).map_err(|error| error.message)
}

#[track_caller]
fn reads(text: &str, tree: &str) {
    assert_eq!(printed(text).as_deref(), Ok(tree), "{text:?}");
}

/// `text` as a command's argument.
#[track_caller]
fn word(text: &str, tree: &str) {
    reads(&format!(": {text}"), &format!("[:, {tree}]"));
}

#[track_caller]
fn fails(text: &str, message: &str) {
    assert_eq!(printed(text), Err(message), "{text:?}");
}

#[track_caller]
fn unreadable(text: &str) {
    let tree = printed(text);
    assert!(tree.as_ref().is_ok_and(|tree| tree.contains("<unreadable")), "{text:?} gave {tree:?}");
}

//! From a word of the line to the arguments that it stands for.

pub(super) mod arithmetic;
pub(super) mod braces;
pub(super) mod expand;
pub(super) mod fields;
pub(super) mod globs;
pub(super) mod glue;
mod marks;
pub(super) mod odd_names;
pub(super) mod parameter;
pub(super) mod tilde;

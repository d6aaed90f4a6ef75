//! A policy file's text, however it was saved.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::CompileError;
use super::limits::LAYER_BYTES;

#[derive(Clone, Debug)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Where its imports start from.
    pub path: Option<PathBuf>,
    pub text: String,
}

impl Source {
    /// Text that comes from no file, and so cannot import.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), path: None, text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self, CompileError> {
        let name = path.display().to_string();
        match read_text(path) {
            Ok(text) => Ok(Self { name, path: Some(path.to_owned()), text }),
            Err(cause) => Err(CompileError::in_file(&name, format_args!("cannot read this policy: {cause}"))),
        }
    }
}

pub(super) fn too_much_text() -> String {
    format!("a layer may hold at most {} MiB of text", LAYER_BYTES >> 20)
}

pub(super) fn read_text(path: &Path) -> io::Result<String> {
    // Asked before opening, because opening a pipe waits for its writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let most = LAYER_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len().min(most)).unwrap_or(0));
    File::open(path)?.take(most).read_to_end(&mut bytes)?;
    if bytes.len() > LAYER_BYTES {
        return Err(io::Error::other(too_much_text()));
    }
    decode(bytes).map_err(io::Error::other)
}

fn decode(mut bytes: Vec<u8>) -> Result<String, String> {
    if bytes.starts_with(b"\x89TOLLGATE") {
        return Err("it is a compiled artifact; give the policy text that it was made from".to_owned());
    }
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or(match bytes.as_slice() {
        [1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    bytes.drain(..mark);
    if encoding != UTF_8 {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        return text
            .map(String::from)
            .ok_or_else(|| "it starts as UTF-16 but is not valid UTF-16".to_owned());
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
        format!(
            "line {} is not valid UTF-8; save the file as UTF-8",
            valid.filter(|byte| **byte == b'\n').count() + 1
        )
    })
}

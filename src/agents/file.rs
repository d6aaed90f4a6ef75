//! Reading an agent's files. A repository can put anything in their place, so no read may wait or grow
//! without bound.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::paths::FileSystem;
use crate::policy::RealFileSystem;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";
const MOST_BYTES: u64 = 1 << 20;
const MOST_ENTRIES_SEARCHED: usize = 500_000;

/// The file's text; empty if there is no such file. An error starts with the file's name.
pub fn read(file: &Path) -> Result<String, String> {
    let why = match RealFileSystem.read(file, MOST_BYTES).map(String::from_utf8) {
        Ok(Ok(text)) => return Ok(text),
        Ok(Err(_)) => "it is not UTF-8".to_owned(),
        Err(cause) => match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => return Ok(String::new()),
            ErrorKind::InvalidInput => "it is not a regular file".to_owned(),
            ErrorKind::FileTooLarge => format!("it is larger than {} MiB", MOST_BYTES >> 20),
            _ => cause.to_string(),
        },
    };
    Err(format!("{}: {why}", file.display()))
}

pub fn without_mark(text: &str) -> &str {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

/// The text without white space, to compare it whatever its layout.
pub fn dense(text: &str) -> String {
    without_mark(text).split_whitespace().collect()
}

/// JSON that may have comments.
pub fn json_options() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_trailing_commas: false,
        ..ParseOptions::default()
    }
}

/// Null for a text without a value.
pub fn parse_json(text: &str, options: &ParseOptions) -> Result<Value, ParseError> {
    let parsed = parse_to_ast(without_mark(text), &CollectOptions::default(), options)?;
    Ok(parsed.value.map(Value::from).unwrap_or_default())
}

/// The content of a file of settings: null if it is empty or missing.
pub struct Document {
    pub file: PathBuf,
    pub value: Value,
}

impl Document {
    /// Reads TOML or JSON, as the name says.
    pub fn read(file: &Path) -> Result<Self, String> {
        let text = read(file)?;
        let value = if file.extension().is_some_and(|extension| extension == "toml") {
            toml::from_str(&text).map_err(|cause| format!("{}: {}", file.display(), cause.message()))?
        } else {
            parse_json(&text, &json_options()).map_err(|cause| format!("{}: {cause}", file.display()))?
        };
        Ok(Self { file: file.to_owned(), value })
    }
}

/// The value at a JSON pointer in the last of the documents that has one, and its file.
pub fn strongest<'d>(documents: &'d [Document], pointer: &str) -> Option<(&'d Path, &'d Value)> {
    documents.iter().rev().find_map(|document| Some((&*document.file, document.value.pointer(pointer)?)))
}

/// The folder's entries whose names end in `ending`, in order.
pub fn list(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = entries.filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    found.sort();
    found
}

/// The files at most `depth` levels beneath `folder`, through links, but for git's and npm's.
pub fn beneath(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_skipped = |entry: &DirEntry| {
        entry.file_type().is_dir() && [".git", "node_modules"].iter().any(|name| entry.file_name() == *name)
    };
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(depth);
    let entries =
        walk.into_iter().filter_entry(|entry| !is_skipped(entry)).flatten().take(MOST_ENTRIES_SEARCHED);
    let mut found: Vec<_> = entries.filter(|it| !it.file_type().is_dir()).map(DirEntry::into_path).collect();
    found.sort();
    found
}

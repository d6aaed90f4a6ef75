//! Where pi's settings lie, and what keeps it from loading the extension.

use std::env;
use std::path::{Path, PathBuf};

use ignore::gitignore::GitignoreBuilder;
use serde_json::Value;

use super::hook::EVENT;
use crate::agents::file::{self, Document};
use crate::agents::input::{expand_home, real_path};
use crate::agents::inspection::Inspection;
use crate::agents::plugin;
use crate::paths::own;

/// Beneath pi's folder.
pub const EXTENSION: &str = "extensions/tollgate.js";
const IGNORE_FILES: [&str; 3] = [".gitignore", ".ignore", ".fdignore"];

pub fn folder() -> Option<PathBuf> {
    match env::var("PI_CODING_AGENT_DIR") {
        Ok(folder) if !folder.is_empty() => std::path::absolute(expand_home(&folder)).ok(),
        _ => Some(own::home()?.join(".pi/agent")),
    }
}

/// pi goes on without a file that it cannot read.
fn read_json(file: &Path) -> Value {
    Document::read(file).map(|document| document.value).unwrap_or_default()
}

pub fn inspect(folder: &Path, project: &Path) -> Inspection {
    let (own_file, local) = (folder.join(EXTENSION), project.join(".pi"));
    let mut found = plugin::inspect(&own_file, EVENT);
    found.obstacles.extend(obstacle(folder));
    if is_filtered_out(&local, &own_file) {
        found.switched_off("extensions", &local.join("settings.json"));
    }
    for folder in [folder, &local] {
        let is_script =
            |entry: &PathBuf| entry.extension().is_some_and(|ending| ending == "js" || ending == "ts");
        let entries = file::list(&folder.join("extensions"), "").into_iter();
        found.other_sources.extend(entries.filter(|it| *it != own_file && (it.is_dir() || is_script(it))));
        let file = folder.join("settings.json");
        let settings = read_json(&file);
        for key in ["extensions", "packages"] {
            plugin::note_loaded(&mut found, &file, &settings, key);
        }
    }
    found.other_sources.dedup();
    found
}

/// Why pi would not load the extension in `folder`, in any project.
pub fn obstacle(folder: &Path) -> Option<String> {
    let (own_file, extensions) = (folder.join(EXTENSION), folder.join("extensions"));
    let is_manifest = |file: &PathBuf| read_json(file)["pi"]["extensions"][0].is_string();
    let index = ["index.ts", "index.js"].iter().map(|name| extensions.join(name)).find(|file| file.exists());
    if let Some(entry) = Some(extensions.join("package.json")).filter(is_manifest).or(index) {
        return Some(format!("pi takes {} for its folder's only extension", entry.display()));
    }
    let lists = IGNORE_FILES.map(|name| file::read(&extensions.join(name)).unwrap_or_default());
    if is_ignored(lists.iter().flat_map(|text| text.lines()), Path::new("tollgate.js")) {
        return Some(format!(
            "an ignore file in {} lists the extension, so pi skips it",
            extensions.display()
        ));
    }
    (is_excluded(folder, &own_file) || is_filtered_out(folder, &own_file))
        .then(|| format!("switched off by `extensions` in {}", folder.join("settings.json").display()))
}

fn is_ignored<'l>(lines: impl Iterator<Item = &'l str>, file: &Path) -> bool {
    let mut builder = GitignoreBuilder::new("");
    // A line that is no pattern lists nothing.
    lines.for_each(|line| _ = builder.add_line(None, line));
    builder.build().is_ok_and(|patterns| patterns.matched(file, false).is_ignore())
}

/// The setting `extensions` in `folder`: paths to load, and patterns that choose among them.
fn entries(folder: &Path) -> Vec<String> {
    let settings = read_json(&folder.join("settings.json"));
    let entries = settings["extensions"].as_array().into_iter().flatten();
    entries.filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Whether the user's settings have `-PATH` for the file, or `!GLOB` and no `+PATH`.
fn is_excluded(folder: &Path, own_file: &Path) -> bool {
    let entries = entries(folder);
    let marked = |mark| entries.iter().filter_map(move |entry| entry.strip_prefix(mark)).map(expand_home);
    let is_named = |mark| marked(mark).any(|path| folder.join(path) == own_file);
    let prefix = format!("{}/", folder.display());
    let globs: Vec<_> = marked('!').map(|glob| glob.trim_start_matches(&prefix).to_owned()).collect();
    is_named('-') || (!is_named('+') && is_ignored(globs.iter().map(String::as_str), Path::new(EXTENSION)))
}

/// Whether the settings in `folder` name the file or its folder, beside a pattern. Then the pattern alone decides.
fn is_filtered_out(folder: &Path, own_file: &Path) -> bool {
    let is_pattern = |entry: &String| entry.starts_with(['!', '-']) || entry.contains(['*', '?']);
    let (patterns, paths): (Vec<_>, Vec<_>) = entries(folder).into_iter().partition(is_pattern);
    let holds_file =
        |path: &String| real_path(own_file).starts_with(real_path(&folder.join(expand_home(path))));
    !patterns.is_empty() && paths.iter().any(holds_file)
}

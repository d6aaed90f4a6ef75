//! The Markdown files that Claude Code writes for itself in any mode: its plans and its memory.

use std::path::{Path, PathBuf};

use super::settings;
use crate::agents::file::{self, Document};
use crate::agents::hook::ToolCall;
use crate::agents::input::{expand_home, real_path, written_markdown};
use crate::discovery::{enclosing_workspace, main_checkout};

/// A longer name of a project's folder is cut here, and gets a hash.
const LONGEST_SLUG: usize = 200;

/// Whether the call saves a plan or a memory, and does nothing else.
pub fn is_saved_by(call: &ToolCall) -> bool {
    written_markdown(&call.requests).is_some_and(|file| is_plan(file, call) || is_memory(file, &call.project))
}

fn is_plan(file: &Path, call: &ToolCall) -> bool {
    let is_in = |folder: PathBuf| file.parent() == Some(&folder);
    let chosen_folder = || setting(&settings::files(&call.project), "/plansDirectory");
    settings::folder().is_some_and(|folder| is_in(folder.join("plans")))
        || (call.mode == "plan" && chosen_folder().is_some_and(|folder| is_in(call.project.join(folder))))
}

fn is_memory(file: &Path, project: &Path) -> bool {
    // A project could name any folder.
    let owners_files: Vec<_> = settings::user_file().into_iter().chain(settings::managed_files()).collect();
    let chosen = setting(&owners_files, "/autoMemoryDirectory");
    let chosen = chosen.map(|folder| PathBuf::from(expand_home(&folder)));
    let folder = chosen.filter(|folder| folder.is_absolute()).or_else(|| usual_memory_folder(file, project));
    folder.is_some_and(|folder| real_path(file).starts_with(real_path(&folder)))
}

/// `projects/SLUG/memory`, if `file` lies in the one of this project. A repository's worktrees share the
/// main checkout's.
fn usual_memory_folder(file: &Path, project: &Path) -> Option<PathBuf> {
    let projects = settings::folder()?.join("projects");
    let name = file.strip_prefix(&projects).ok()?.iter().next()?.to_str()?;
    let workspace = enclosing_workspace(project);
    let is_named = |folder: &Path| {
        let slug = slug(folder);
        if slug.len() > LONGEST_SLUG {
            name.get(..LONGEST_SLUG) == slug.get(..LONGEST_SLUG)
        } else {
            name == slug
        }
    };
    let is_own =
        project.ancestors().any(is_named) || main_checkout(workspace).is_some_and(|main| is_named(&main));
    is_own.then(|| projects.join(name).join("memory"))
}

/// The path with a dash for each UTF-16 unit that is no ASCII letter or digit.
pub fn slug(folder: &Path) -> String {
    let letter =
        |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    folder.to_string_lossy().encode_utf16().map(letter).collect()
}

/// A file that cannot be read sets nothing.
fn setting(files: &[PathBuf], pointer: &str) -> Option<String> {
    let documents: Vec<_> = files.iter().filter_map(|file| Document::read(file).ok()).collect();
    Some(file::strongest(&documents, pointer)?.1.as_str()?.to_owned())
}

//! Where Copilot CLI's settings lie, and what in them keeps a hook from running.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::hook::PRE_TOOL_USE;
use crate::agents::claude::{self, Claude};
use crate::agents::file;
use crate::agents::handler::Layout;
use crate::agents::hook::Agent;
use crate::agents::input::path_variable;
use crate::agents::inspection::Inspection;
use crate::discovery::enclosing_workspace;
use crate::paths::own;

pub const SYSTEM_FOLDER: &str = "/etc/github-copilot";
/// It takes the event under Claude Code's name too.
const EVENTS: &[&str] = &[PRE_TOOL_USE, claude::PRE_TOOL_USE];

pub fn folder() -> Option<PathBuf> {
    path_variable("COPILOT_HOME").or_else(|| Some(own::home()?.join(".copilot")))
}

/// Where a session keeps its plan and notes.
pub fn session_folder(id: &str) -> Option<PathBuf> {
    let is_name = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if is_name { Some(folder()?.join("session-state").join(id)) } else { None }
}

pub fn project_files(project: &Path) -> Vec<PathBuf> {
    let folder = enclosing_workspace(project).join(".github/copilot");
    vec![folder.join("settings.json"), folder.join("settings.local.json")]
}

pub fn inspect(project: &Path) -> Inspection {
    let mut found = Inspection::default();
    let (system, user, root) = (Path::new(SYSTEM_FOLDER), folder(), enclosing_workspace(project));
    let in_user = |name: &str| user.as_ref().map(|folder| folder.join(name));
    let hook_folders = [Some(system.join("policy.d")), in_user("hooks"), Some(root.join(".github/hooks"))];
    let hook_files = hook_folders.iter().flatten().flat_map(|folder| file::list(folder, ".json"));
    found.read_as(Layout::Flat, hook_files, EVENTS);
    let user_files = ["config.json", "settings.json"].into_iter().filter_map(in_user);
    let settings = found.read_as(Layout::Flat, user_files.chain(project_files(project)), EVENTS);
    let managed = found.read_as(Layout::Flat, [system.join("managed-settings.json")], EVENTS);

    if !found.own_handlers("copilot").iter().any(|handler| handler.file.starts_with(system)) {
        for (documents, key) in [(&settings, "disableAllHooks"), (&managed, "allowManagedHooksOnly")] {
            for document in documents.iter().filter(|it| it.value.get(key) == Some(&Value::Bool(true))) {
                found.switched_off(key, &document.file);
            }
        }
    }
    find_claudes_hooks(&mut found, root);
    let plugin_files = in_user("installed-plugins").map(|folder| file::beneath(&folder, 4));
    found.other_sources.extend(plugin_files.into_iter().flatten().filter(|it| it.ends_with("hooks.json")));
    let extension_folders = in_user("extensions").into_iter().chain([root.join(".github/extensions")]);
    found.other_sources.extend(extension_folders.flat_map(|folder| file::list(&folder, "")));
    found
}

/// Copilot CLI also runs the hooks in a repository's settings for Claude Code.
fn find_claudes_hooks(found: &mut Inspection, root: &Path) {
    if own::home().is_some_and(|home| home == root) {
        return;
    }
    let mut claudes = Inspection::default();
    claudes.read(Claude.project_settings(root), EVENTS);
    for handler in claudes.handlers {
        if handler.invocation(Claude.name()).is_some() {
            found.obstacles.push(format!(
                "Copilot CLI also runs Claude Code's hook in {}, which blocks each of its calls: take it out \
                 there, and run `tollgate install claude`",
                handler.file.display()
            ));
        } else {
            found.other_sources.push(handler.file);
        }
    }
}

//! Where Claude Code's settings lie, and what in them keeps a hook from running.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{EVENTS, setting_types};
use crate::agents::file::{self, Document};
use crate::agents::handler::Handler;
use crate::agents::input::path_variable;
use crate::agents::inspection::{Inspection, Variable, is_on};
use crate::discovery::{enclosing_workspace, main_checkout};
use crate::paths::own;

pub const MANAGED_FOLDERS: [&str; 2] = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];
const LOCAL_FILE: &str = ".claude/settings.local.json";

/// Under these Claude Code runs only managed hooks, as under `--bare` and `--safe-mode`.
const SKIPPING_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
pub const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

fn moved_folder() -> Option<PathBuf> {
    path_variable(FOLDER_VARIABLE)
}

pub fn folder() -> Option<PathBuf> {
    moved_folder().or_else(|| Some(own::home()?.join(".claude")))
}

pub fn user_file() -> Option<PathBuf> {
    Some(folder()?.join("settings.json"))
}

pub fn project_files(project: &Path) -> Vec<PathBuf> {
    vec![project.join(".claude/settings.json"), project.join(LOCAL_FILE)]
}

/// The organisation's files, and the copy of those that it keeps on a server.
pub fn managed_files() -> Vec<PathBuf> {
    let on_disk = MANAGED_FOLDERS.iter().flat_map(|folder| managed_files_in(Path::new(folder)));
    on_disk.chain(folder().map(|folder| folder.join("remote-settings.json"))).collect()
}

fn managed_files_in(folder: &Path) -> Vec<PathBuf> {
    let is_hidden =
        |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
    let drop_ins = file::list(&folder.join("managed-settings.d"), ".json");
    [folder.join("managed-settings.json")]
        .into_iter()
        .chain(drop_ins.into_iter().filter(|it| !is_hidden(it)))
        .collect()
}

/// The user's and the project's, from the weakest to the strongest. The local file of a repository's main
/// checkout holds in all its folders and worktrees.
fn unmanaged_files(project: &Path) -> Vec<PathBuf> {
    let workspace = enclosing_workspace(project);
    let root = main_checkout(workspace).unwrap_or_else(|| workspace.to_owned());
    user_file().into_iter().chain(project_files(project)).chain([root.join(LOCAL_FILE)]).collect()
}

/// From the weakest to the strongest.
pub fn files(project: &Path) -> Vec<PathBuf> {
    [unmanaged_files(project), managed_files()].concat()
}

pub fn rejection(text: &str) -> Option<String> {
    let text = Some(file::without_mark(text)).filter(|text| !text.trim().is_empty())?;
    let why = match serde_json::from_str(text) {
        Ok(settings) => setting_types::first_fault(&settings)?,
        Err(cause) => format!("it reads plain JSON, without comments ({cause})"),
    };
    Some(format!("Claude Code loads nothing from this file, since {why}"))
}

pub fn inspect(project: &Path) -> Inspection {
    let managed_files = managed_files();
    let mut found = Inspection::default();
    let mut unmanaged = found.read(unmanaged_files(project), EVENTS);
    let managed = found.read(managed_files.iter().cloned(), EVENTS);
    let own = found.own_handlers("claude");
    for document in unmanaged.extract_if(.., |document| file_rejection(&document.file).is_some()) {
        let is_needed = own.iter().all(|handler| handler.file == document.file);
        let lines = if is_needed { &mut found.obstacles } else { &mut found.notes };
        lines.extend(file_rejection(&document.file));
    }
    found.obstacles.extend(managed.iter().filter_map(|document| file_rejection(&document.file)));

    if let Some((file, Value::Bool(true))) = file::strongest(&managed, "/disableAllHooks") {
        found.switched_off("disableAllHooks", file);
    }
    read_variables(&mut found, unmanaged.iter().chain(&managed), &managed_files);
    if !own.iter().any(|handler| managed_files.contains(&handler.file)) {
        find_switches(&mut found, &unmanaged, &managed);
    }
    if own.iter().all(|handler| handler.uses_shell()) {
        let prefix = found.origin_of(SHELL_PREFIX, |value| !value.is_empty());
        let mend = "runs in the hook's place: run `tollgate install claude`";
        found.obstacles.extend(prefix.map(|origin| format!("{origin} {mend}")));
    }
    let confines = |handler: &Handler| {
        handler.invocation("claude").is_some_and(|hook| hook.arguments.iter().any(|word| word == "--confine"))
    };
    let sandbox =
        [&managed, &unmanaged].into_iter().find_map(|files| file::strongest(files, "/sandbox/enabled"));
    if let Some((file, Value::Bool(true))) = sandbox.filter(|_| own.iter().any(confines)) {
        let file = file.display();
        found
            .obstacles
            .push(format!("no command can be confined inside the sandbox that {file} switches on"));
    }
    find_other_hooks(&mut found, project);
    found
}

fn file_rejection(file: &Path) -> Option<String> {
    Some(format!("{}: {}", file.display(), rejection(&file::read(file).ok()?)?))
}

/// Claude Code does not let a project move folders or change how it starts.
fn read_variables<'d>(
    found: &mut Inspection,
    documents: impl Iterator<Item = &'d Document>,
    managed: &[PathBuf],
) {
    let is_owners_alone = |name: &str| {
        name.starts_with("XDG_")
            || ["HOME", FOLDER_VARIABLE].contains(&name)
            || SKIPPING_VARIABLES.contains(&name)
    };
    for Document { file, value } in documents {
        let is_owners = managed.contains(file) || user_file().as_ref() == Some(file);
        let variables = Variable::all_in(value, file).into_iter();
        found.variables.extend(variables.filter(|variable| is_owners || !is_owners_alone(&variable.name)));
    }
}

/// What switches off every hook that is not the organisation's.
fn find_switches(found: &mut Inspection, unmanaged: &[Document], managed: &[Document]) {
    if let Some((file, Value::Bool(true))) = file::strongest(unmanaged, "/disableAllHooks")
        && file::strongest(managed, "/disableAllHooks").is_none()
    {
        found.switched_off("disableAllHooks", file);
    }
    for key in ["allowManagedHooksOnly", "strictPluginOnlyCustomization"] {
        if let Some((file, value)) = file::strongest(managed, &format!("/{key}"))
            && (value == true || value.as_array().is_some_and(|kinds| kinds.contains(&"hooks".into())))
        {
            found.switched_off(key, file);
        }
    }
    let is_elsewhere = |value: &str| folder().is_some_and(|folder| folder != Path::new(value));
    let skipping = SKIPPING_VARIABLES.iter().filter_map(|name| found.origin_of(name, is_on));
    let moving = found.variables.iter().filter(|it| it.name == FOLDER_VARIABLE && is_elsewhere(&it.value));
    let origins: Vec<_> = skipping.chain(moving.map(Variable::origin)).collect();
    found.obstacles.extend(origins.iter().map(|origin| format!("switched off by {origin}")));
}

/// Plugins have hooks, and so has the front matter of skills, agents and commands.
fn find_other_hooks(found: &mut Inspection, project: &Path) {
    const DEEPEST: usize = 4;
    let plugins = path_variable("CLAUDE_CODE_PLUGIN_CACHE_DIR").or_else(|| Some(folder()?.join("plugins")));
    // The rest of that folder is the marketplaces' catalogues.
    let installed = plugins.map(|plugins| plugins.join("cache"));
    let folders: Vec<_> = folder().into_iter().chain([project.join(".claude")]).collect();
    let within =
        |names: &'static [&str]| folders.iter().flat_map(move |it| names.iter().map(|name| it.join(name)));
    for plugins in within(&["skills"]).chain(installed.clone()) {
        found.read_plugins(&plugins, EVENTS);
    }
    let loose = within(&["agents", "commands", "skills"]).flat_map(|folder| file::beneath(&folder, DEEPEST));
    let in_plugins = installed.iter().flat_map(|folder| file::beneath(folder, DEEPEST + 2));
    found.read_front_matter(loose.chain(in_plugins), EVENTS);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(clippy::unwrap_used, reason = "a test")]
    fn drop_ins_follow_the_managed_file_in_order_of_their_names() {
        let folder = tempfile::tempdir().unwrap();
        let drop_ins = folder.path().join("managed-settings.d");
        std::fs::create_dir(&drop_ins).unwrap();
        for name in ["50-b.json", "10-a.json", ".hidden.json", "notes.txt"] {
            std::fs::write(drop_ins.join(name), "{}").unwrap();
        }
        let expected = [
            folder.path().join("managed-settings.json"),
            drop_ins.join("10-a.json"),
            drop_ins.join("50-b.json"),
        ];
        assert_eq!(managed_files_in(folder.path()), expected);
    }
}

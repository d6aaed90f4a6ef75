//! Where Qwen Code's settings lie, and what in them keeps a hook from running or makes it prompt.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Request;
use crate::agents::claude::{EVENTS, slug};
use crate::agents::file::{self, Document};
use crate::agents::input::{expand_home, path_variable};
use crate::agents::inspection::{Inspection, Variable, is_on};
use crate::discovery::enclosing_workspace;
use crate::paths::own;

pub const SYSTEM_FOLDERS: [&str; 2] = ["/etc/qwen-code", "/Library/Application Support/QwenCode"];
/// Under these it runs no hook, as under `--bare` and `--safe-mode`.
const SKIPPING_VARIABLES: [&str; 2] = ["QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"];

/// The folder that a variable names, which may start with `~`.
fn moved_by(name: &str) -> Option<PathBuf> {
    std::path::absolute(expand_home(&env::var(name).ok()?)).ok()
}

pub fn folder() -> Option<PathBuf> {
    moved_by("QWEN_HOME").or_else(|| Some(own::home()?.join(".qwen")))
}

pub fn user_file() -> Option<PathBuf> {
    Some(folder()?.join("settings.json"))
}

pub fn project_file(project: &Path) -> PathBuf {
    project.join(".qwen/settings.json")
}

/// From the weakest to the strongest.
fn files(project: &Path) -> Vec<PathBuf> {
    let system = |variable: &str, name: &str| {
        let usual = || SYSTEM_FOLDERS.iter().map(|folder| Path::new(folder).join(name)).collect();
        path_variable(variable).map_or_else(usual, |file| vec![file])
    };
    [
        system("QWEN_CODE_SYSTEM_DEFAULTS_PATH", "system-defaults.json"),
        user_file().into_iter().chain([project_file(project)]).collect(),
        system("QWEN_CODE_SYSTEM_SETTINGS_PATH", "settings.json"),
    ]
    .concat()
}

/// The files from which it may take variables, the strongest first.
pub fn dotenv_files(project: &Path) -> Vec<PathBuf> {
    let around = project.ancestors().flat_map(|folder| [folder.join(".qwen"), folder.to_owned()]);
    around.chain(folder()).chain(own::home()).map(|folder| folder.join(".env")).collect()
}

/// The user's memory, and this project's.
pub fn memory_folders(project: &Path) -> Vec<PathBuf> {
    let Some(base) = moved_by("QWEN_RUNTIME_DIR").or_else(folder) else { return Vec::new() };
    vec![base.join("memories"), base.join("projects").join(slug(enclosing_workspace(project))).join("memory")]
}

/// Whether a rule in `permissions.ask` may be why Qwen Code prompts for these requests.
pub fn may_ask(requests: &[Request], project: &Path) -> bool {
    let may_match = |rule: &Value| {
        match rule.as_str().and_then(program_of_rule) {
        Some(program) => requests.iter().any(|request| {
            matches!(request, Request::Command(line) if line.replace(['\'', '"', '\\'], "").contains(program))
        }),
        None => true,
    }
    };
    files(project).iter().any(|file| match Document::read(file) {
        Ok(document) => {
            let rules = document.value.pointer("/permissions/ask").and_then(Value::as_array);
            rules.is_some_and(|rules| rules.iter().any(may_match))
        }
        Err(_) => true,
    })
}

/// The `git` of `Bash(git push *)`. A rule of any other form may hold for any call, since rules about files and
/// hosts hold for commands too.
fn program_of_rule(rule: &str) -> Option<&str> {
    let (tool, pattern) = rule.split_once('(')?;
    let program = pattern.split([' ', ':', ')']).next()?;
    let is_plain = program.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (is_plain && ["Bash", "Shell", "run_shell_command"].contains(&tool)).then_some(program)
}

pub fn inspect(project: &Path) -> Inspection {
    let mut found = Inspection::default();
    let documents = found.read(files(project), EVENTS);
    if let Some(folder) = folder() {
        found.read_plugins(&folder.join("extensions"), EVENTS);
    }
    for skills in folder().into_iter().chain([project.join(".qwen")]).map(|folder| folder.join("skills")) {
        found.read_front_matter(file::beneath(&skills, 2), EVENTS);
    }
    if let Some((file, Value::Bool(true))) = file::strongest(&documents, "/disableAllHooks") {
        found.switched_off("disableAllHooks", file);
    }
    // A project cannot choose the sandbox.
    let sandboxes = |document: &&Document| {
        document.file != project_file(project)
            && document.value.pointer("/tools/executionSandbox").is_some_and(Value::is_object)
    };
    for document in documents.iter().filter(sandboxes) {
        found.switched_off("tools.executionSandbox", &document.file);
    }
    read_variables(&mut found, &documents, project);
    found
}

fn read_variables(found: &mut Inspection, documents: &[Document], project: &Path) {
    found.variables.extend(documents.iter().flat_map(|it| Variable::all_in(&it.value, &it.file)));
    for file in dotenv_files(project).iter().rev().filter(|file| file.is_file()) {
        found.read_dotenv(file);
    }
    // What is set already stays.
    found.variables.retain(|variable| env::var_os(&variable.name).is_none_or(|value| value.is_empty()));
    for name in SKIPPING_VARIABLES {
        let origin = found.origin_of(name, is_on);
        found.obstacles.extend(origin.map(|origin| format!("switched off by {origin}")));
    }
}

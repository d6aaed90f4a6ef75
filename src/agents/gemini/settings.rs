//! Where Gemini CLI's settings lie, and what in them keeps a hook from running.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::hook::EVENTS;
use super::trust;
use crate::agents::file::{self, Document};
use crate::agents::handler::Handler;
use crate::agents::input::path_variable;
use crate::agents::inspection::Inspection;
use crate::paths::own;

pub const SYSTEM_SETTINGS_FOLDERS: [&str; 2] = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli"];
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const SYSTEM_SETTINGS: &str = "GEMINI_CLI_SYSTEM_SETTINGS_PATH";
const SYSTEM_DEFAULTS: &str = "GEMINI_CLI_SYSTEM_DEFAULTS_PATH";
const EXTENSION: &str = "tollgate";

/// Where editors say which agents they start over the Agent Client Protocol, beneath the home folder.
const EDITOR_SETTINGS: [&str; 2] = [".config/zed/settings.json", ".jetbrains/acp.json"];

fn home() -> Option<PathBuf> {
    path_variable(HOME_VARIABLE).or_else(own::home)
}

pub fn folder() -> Option<PathBuf> {
    Some(home()?.join(".gemini"))
}

pub fn user_file() -> Option<PathBuf> {
    Some(folder()?.join("settings.json"))
}

fn extension_folder() -> Option<PathBuf> {
    Some(folder()?.join("extensions").join(EXTENSION))
}

/// In a folder that it does not trust, Gemini CLI runs its extensions' hooks and no others. A handler that
/// it finds twice runs once.
pub fn extension_files(handler: &Value) -> Vec<(PathBuf, Value)> {
    let Some(folder) = extension_folder() else { return Vec::new() };
    vec![
        (folder.join("gemini-extension.json"), json!({"name": EXTENSION, "version": "1.0.0"})),
        (
            folder.join("hooks/hooks.json"),
            json!({"hooks": {"BeforeTool": [{"matcher": "*", "hooks": [handler]}]}}),
        ),
    ]
}

/// The files from which Gemini CLI may take variables. It loads the first that exists.
pub fn dotenv_files(project: &Path) -> Vec<PathBuf> {
    let folders = project.ancestors().map(Path::to_owned).chain(home());
    folders.flat_map(|folder| [folder.join(".gemini/.env"), folder.join(".env")]).collect()
}

pub fn rejection(text: &str) -> Option<String> {
    let why = "Gemini CLI cannot read this file, since it starts with a byte order mark";
    text.starts_with(file::BYTE_ORDER_MARK).then(|| why.to_owned())
}

fn system_files(variable: &str, name: &str) -> Vec<PathBuf> {
    let usual = || SYSTEM_SETTINGS_FOLDERS.iter().map(|folder| Path::new(folder).join(name)).collect();
    path_variable(variable).map_or_else(usual, |file| vec![file])
}

pub fn inspect(project: &Path) -> Inspection {
    let mut found = Inspection::default();
    let project_file = project.join(".gemini/settings.json");
    let files = system_files(SYSTEM_DEFAULTS, "system-defaults.json")
        .into_iter()
        .chain(user_file())
        .chain([project_file.clone()])
        .chain(system_files(SYSTEM_SETTINGS, "settings.json"));
    let documents = found.read(files, EVENTS);
    if let Some(folder) = folder() {
        found.read_plugins(&folder.join("extensions"), EVENTS);
    }
    if let Some(file) = dotenv_files(project).into_iter().find(|file| file.exists()) {
        found.read_dotenv(&file);
    }
    // What is set already stays.
    found.variables.retain(|variable| env::var_os(&variable.name).is_none());
    // Gemini CLI starts itself again, with these variables.
    let steering = [HOME_VARIABLE, SYSTEM_SETTINGS, SYSTEM_DEFAULTS, "NODE_OPTIONS"];
    let moving = found.variables.iter().filter(|variable| {
        steering.contains(&variable.name.as_str()) && !is_only_a_memory_limit(&variable.value)
    });
    found.obstacles.extend(moving.map(|it| format!("{} can start Gemini CLI without the hook", it.origin())));

    let own = found.own_handlers("gemini");
    for handler in &own {
        let why = file::read(&handler.file).ok().and_then(|text| rejection(&text));
        found.obstacles.extend(why.map(|why| format!("{}: {why}", handler.file.display())));
    }
    find_switches(&mut found, &documents, &own);
    if !has_active_extension(&documents, &own, project) {
        let mend = "run `tollgate install gemini`, and keep its extension enabled";
        let skipped = |why| format!("{why}, so Gemini CLI runs no hook of its settings here: {mend}");
        found.obstacles.extend(trust::distrust(project, &documents, &found.variables).map(skipped));
    }
    find_editors(&mut found);
    found
}

fn is_only_a_memory_limit(value: &str) -> bool {
    value.split_whitespace().all(|option| option.starts_with("--max-") || option.starts_with("--max_"))
}

fn find_switches(found: &mut Inspection, documents: &[Document], own: &[Handler]) {
    if let Some((file, Value::Bool(false))) = file::strongest(documents, "/hooksConfig/enabled") {
        found.switched_off("hooksConfig.enabled", file);
    }
    let is_ours = |name: &Value| {
        own.iter().any(|handler| ["name", "command"].iter().any(|key| handler.fields.get(key) == Some(name)))
    };
    // The lists of all the files are joined.
    for Document { file, value } in documents {
        let names = value.pointer("/hooksConfig/disabled").and_then(Value::as_array);
        if names.is_some_and(|names| names.iter().any(is_ours)) {
            found.switched_off("hooksConfig.disabled", file);
        }
    }
}

fn has_active_extension(documents: &[Document], own: &[Handler], project: &Path) -> bool {
    let Some(folder) = extension_folder() else { return false };
    let setting = |pointer| file::strongest(documents, pointer).map(|(_, value)| value);
    let is_barred = setting("/admin/extensions/enabled").is_some_and(|enabled| enabled == false)
        || setting("/security/allowedExtensions").and_then(Value::as_array).is_some_and(|it| !it.is_empty());
    own.iter().any(|handler| handler.file.starts_with(&folder))
        && folder.join("gemini-extension.json").is_file()
        && !is_barred
        && Document::read(&folder.with_file_name("extension-enablement.json"))
            .is_ok_and(|enablement| is_enabled(&enablement.value, project))
}

/// The last override that names `project` counts: `/a/` is that folder, `/a/*` also those in it, and a
/// leading `!` disables.
fn is_enabled(enablement: &Value, project: &Path) -> bool {
    let overrides = enablement.pointer(&format!("/{EXTENSION}/overrides")).and_then(Value::as_array);
    let names_project = |rule: &&str| {
        let folder = rule.trim_start_matches('!');
        folder.strip_suffix('*').map_or(project == Path::new(folder), |folder| project.starts_with(folder))
    };
    let last = overrides.into_iter().flatten().filter_map(Value::as_str).rfind(names_project);
    last.is_none_or(|rule| !rule.starts_with('!'))
}

/// `gemini --acp` runs no hook before a tool, and nothing in its settings changes that.
fn find_editors(found: &mut Inspection) {
    let starts_gemini = |file: &PathBuf| {
        let text = file::read(file).unwrap_or_default();
        let settings = file::parse_json(&text, &jsonc_parser::ParseOptions::default()).unwrap_or_default();
        settings
            .get("agent_servers")
            .is_some_and(|servers| servers.to_string().to_lowercase().contains("gemini"))
    };
    let Some(home) = own::home() else { return };
    let editors: Vec<_> = EDITOR_SETTINGS.iter().map(|file| home.join(file)).filter(starts_gemini).collect();
    if editors.is_empty() {
        found.notes.push("`gemini --acp`, as editors start it, runs no hook".to_owned());
    }
    let unhooked = |file: &PathBuf| format!("{} starts `gemini --acp`, which runs no hook", file.display());
    found.obstacles.extend(editors.iter().map(unhooked));
}

//! Where Codex's settings lie, and what in them keeps a hook from running.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::hooks_file;
use crate::agents::claude::{EVENTS, PRE_TOOL_USE};
use crate::agents::file::{self, Document};
use crate::agents::handler::Handler;
use crate::agents::input::path_variable;
use crate::agents::inspection::Inspection;
use crate::discovery::{enclosing_workspace, main_checkout};
use crate::paths::own;

/// The organisation's settings. Hooks there need no trust.
pub const SYSTEM_FOLDER: &str = "/etc/codex";
pub const REQUIREMENTS: &str = "requirements.toml";
const PROFILE_ENDING: &str = ".config.toml";

/// The seconds that Codex gives a hook without a `timeout`.
const DEFAULT_TIMEOUT: u64 = 600;

fn moved_folder() -> Option<PathBuf> {
    path_variable("CODEX_HOME")
}

pub fn folder() -> Option<PathBuf> {
    moved_folder().or_else(|| Some(own::home()?.join(".codex")))
}

/// The `.codex` folders that count in `project`, from the weakest to the strongest.
pub fn project_folders(project: &Path) -> Vec<PathBuf> {
    let workspace = enclosing_workspace(project);
    let inner = project.ancestors().take_while(|folder| folder.starts_with(workspace)).map(Path::to_owned);
    let mut folders: Vec<_> = inner.chain(main_checkout(workspace)).map(|it| it.join(".codex")).collect();
    folders.reverse();
    folders
}

pub fn inspect(project: &Path) -> Inspection {
    let mut found = Inspection::default();
    let (system, user) = (Path::new(SYSTEM_FOLDER), folder());
    let folders = [system.to_owned()].into_iter().chain(user.clone()).chain(project_folders(project));
    let files = folders.flat_map(|folder| ["hooks.json", "config.toml"].map(|name| folder.join(name)));
    let managed = ["managed_config.toml", REQUIREMENTS].map(|name| system.join(name));
    let documents = found.read(files.chain(managed), EVENTS);
    find_obstacles(&mut found, &documents, user.as_deref());
    if let Some(user) = user {
        found.read_dotenv(&user.join(".env"));
        found.read_plugins(&user.join("plugins/cache"), EVENTS);
        for profile in file::list(&user, PROFILE_ENDING) {
            let documents = found.read([profile], EVENTS);
            let off = |(key, file): (_, &Path)| {
                format!("switched off by `{key}` in {}, when Codex is given that profile", file.display())
            };
            found.obstacles.extend(switch(&documents).map(off));
        }
    }
    found
}

/// `documents` go from the weakest to the strongest.
fn find_obstacles(found: &mut Inspection, documents: &[Document], user: Option<&Path>) {
    if let Some((key, file)) = switch(documents) {
        found.switched_off(key, file);
    }
    let own = found.own_handlers("codex");
    for handler in own.iter().filter(|handler| handler.file.ends_with("hooks.json")) {
        let why = file::read(&handler.file).ok().and_then(|text| hooks_file::rejection(&text));
        found.obstacles.extend(why.map(|why| format!("{}: {why}", handler.file.display())));
    }
    if own.iter().any(|handler| handler.file.starts_with(SYSTEM_FOLDER)) {
        return;
    }
    let find = |file: PathBuf| documents.iter().find(|document| document.file == file);
    if let Some(required) = find(Path::new(SYSTEM_FOLDER).join(REQUIREMENTS))
        && required.value.get("allow_managed_hooks_only").is_some_and(|only| only == true)
    {
        found.switched_off("allow_managed_hooks_only", &required.file);
    }
    if let Some(config) = user.and_then(|user| find(user.join("config.toml"))) {
        found.obstacles.extend(own.iter().filter_map(|handler| distrust(handler, &config.value)));
    }
}

/// The key that switches all hooks off, and its file.
fn switch(documents: &[Document]) -> Option<(&'static str, &Path)> {
    let settings = documents.iter().rev().find_map(|document| {
        let value = |key: &str| document.value.pointer(&format!("/{}", key.replace('.', "/")))?.as_bool();
        let keys = ["features.hooks", "features.codex_hooks"];
        keys.into_iter().find_map(|key| Some((key, &*document.file, value(key)?)))
    });
    settings.and_then(|(key, file, is_on)| (!is_on).then_some((key, file)))
}

/// The key under `hooks.state` for a hook, and the hash that Codex records there when it is trusted.
fn trust_record(hook: &Handler) -> (String, String) {
    let event = if hook.event == PRE_TOOL_USE { "pre_tool_use" } else { "permission_request" };
    let mut handler =
        Map::from_iter([("async".into(), json!(false)), ("timeout".into(), json!(DEFAULT_TIMEOUT))]);
    handler.extend(hook.fields.as_object().cloned().unwrap_or_default());
    let mut identity =
        Map::from_iter([("event_name".into(), json!(event)), ("hooks".into(), json!([handler]))]);
    identity.extend(hook.matcher.iter().map(|matcher| ("matcher".to_owned(), json!(matcher))));
    let mut identity = Value::Object(identity);
    identity.sort_all_objects();
    let key = format!("{}:{event}:{}:{}", hook.file.display(), hook.group, hook.index);
    (key, format!("sha256:{:x}", Sha256::digest(identity.to_string())))
}

fn distrust(hook: &Handler, config: &Value) -> Option<String> {
    let (key, hash) = trust_record(hook);
    let state = |field| config.pointer("/hooks/state")?.get(&key)?.get(field);
    let fault = match state("trusted_hash") {
        _ if state("enabled").is_some_and(|enabled| enabled == false) => "is switched off",
        Some(trusted) if *trusted == *hash => return None,
        Some(_) => "has changed and is not trusted",
        None => "is not trusted",
    };
    Some(format!("the {} hook {fault}, so Codex skips it: review it with /hooks in Codex", hook.event))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::handler::Layout;

    /// The obstacles, with the hook in `hook_file` and these requirements.
    fn obstacles(hook_file: &str, required: Value) -> Vec<String> {
        let hooks = json!({"hooks": {"PreToolUse": [{"hooks": [{"command": "tollgate hook codex"}]}]}});
        let documents = [
            Document { file: hook_file.into(), value: hooks },
            Document { file: "/etc/codex/requirements.toml".into(), value: required },
        ];
        let mut found =
            Inspection { handlers: Handler::all_in(&documents[0], Layout::Grouped), ..Inspection::default() };
        find_obstacles(&mut found, &documents, None);
        found.obstacles
    }

    #[test]
    fn the_organisation_can_switch_off_the_users_hook_or_all() {
        let (users, managed) = ("/home/dev/.codex/config.toml", "/etc/codex/config.toml");
        let only_managed = json!({"allow_managed_hooks_only": true});
        assert!(obstacles(users, only_managed.clone())[0].contains("`allow_managed_hooks_only`"));
        assert!(obstacles(managed, only_managed).is_empty());
        assert!(obstacles(managed, json!({"features": {"hooks": false}}))[0].contains("`features.hooks`"));
        assert!(obstacles(users, json!({"allow_managed_hooks_only": false})).is_empty());
    }
}

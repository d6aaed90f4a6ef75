//! Whether Gemini CLI trusts a folder.

use std::env;
use std::path::Path;

use serde_json::Value;

use super::settings;
use crate::agents::file::Document;
use crate::agents::input::{path_variable, real_path};
use crate::agents::inspection::Variable;

pub const FILE_VARIABLE: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

/// Why Gemini CLI would run in `project` without trusting it. About a folder that it does not know, it
/// asks first.
pub fn distrust(project: &Path, documents: &[Document], variables: &[Variable]) -> Option<String> {
    let is = |name: &str, value: &str| {
        env::var(name).is_ok_and(|set| set == value)
            || variables.iter().any(|variable| variable.name == name && variable.value == value)
    };
    for (name, value) in [("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false")] {
        if is(name, value) {
            return Some(format!("this folder is not trusted under `{name}={value}`"));
        }
    }
    // A project cannot vouch for itself.
    let owners =
        documents.iter().rev().filter(|document| document.file != project.join(".gemini/settings.json"));
    let is_checked =
        owners.filter_map(|it| it.value.pointer("/security/folderTrust/enabled")?.as_bool()).next();
    if is_checked == Some(false) || env::var("GEMINI_CLI_TRUST_WORKSPACE").is_ok_and(|set| set == "true") {
        return None;
    }
    let file =
        path_variable(FILE_VARIABLE).or_else(|| Some(settings::folder()?.join("trustedFolders.json")))?;
    let levels = Document::read(&file).ok()?.value;
    let project = real_path(project);
    let covers = |(named, level): &(&String, &Value)| {
        let named = Path::new(named);
        let folder = if *level == "TRUST_PARENT" { named.parent().unwrap_or(named) } else { named };
        project.starts_with(real_path(folder))
    };
    let (_, level) = levels.as_object()?.iter().filter(covers).max_by_key(|(named, _)| named.len())?;
    (level == "DO_NOT_TRUST").then(|| format!("this folder is not trusted in {}", file.display()))
}

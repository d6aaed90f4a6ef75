//! OpenCode's plugin. It can stop a call and answer a prompt, but cannot cause one, so what must be asked is denied.

use std::env;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::tools;
use crate::agents::answer::{Answer, Prompt};
use crate::agents::hook::{Agent, ToolCall};
use crate::agents::input::{Envelope, optional, path_variable, required};
use crate::agents::inspection::Inspection;
use crate::agents::managed::{Loader, Managed, system_folder};
use crate::agents::registration::{Form, Registration};
use crate::agents::{file, plugin};
use crate::paths::own;
use crate::{Caller, Request, Verdict};

const EVENT: &str = "tool.execute.before";
const SETTINGS_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/opencode", "/Library/Application Support/opencode"];
/// With it, OpenCode loads no plugin.
const PURE_VARIABLE: &str = "OPENCODE_PURE";

pub struct OpenCode;

/// The names that the other agents would give `tool`, if it is one of these servers'.
fn mcp_names(tool: &str, servers: &Value) -> Vec<String> {
    let name = |server: &str| {
        let is_kept = |unit: &u8| unit.is_ascii_alphanumeric() || *unit == b'-';
        let tidy = |unit| u8::try_from(unit).ok().filter(is_kept).map_or('_', char::from);
        let prefix: String = server.encode_utf16().map(tidy).chain(['_']).collect();
        Some(format!("mcp__{server}__{}", tool.strip_prefix(&prefix)?))
    };
    servers.as_array().into_iter().flatten().filter_map(Value::as_str).filter_map(name).collect()
}

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(
            path_variable("XDG_CONFIG_HOME").or_else(|| Some(own::home()?.join(".config")))?.join("opencode"),
        )
    }

    fn sessions(&self) -> Option<PathBuf> {
        let data = path_variable("XDG_DATA_HOME").or_else(|| Some(own::home()?.join(".local/share")))?;
        Some(data.join("opencode/opencode.db"))
    }

    fn decode(&self, message: &Value, _chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let (tool, cwd) = (required(&message["input"], "tool")?, required(message, "directory")?);
        let input = message.pointer("/output/args").ok_or("`output.args` is missing")?;
        let envelope = Envelope::new(tool, input, Path::new(cwd))?;
        let worktree = envelope.cwd.join(optional(message, "worktree")?.unwrap_or_default());
        let mut call = ToolCall::from(tools::map_in(&envelope, &worktree)?);
        let names = mcp_names(tool, &message["servers"]);
        if !names.is_empty() {
            call.requests.retain(|request| !matches!(request, Request::Tool { .. }));
            call.requests.extend(names.into_iter().map(|name| Request::tool(name, input.clone())));
        }
        Ok(ToolCall { project: cwd.into(), shell: plugin::shell(message)?, ..call })
    }

    fn caller(&self, message: &Value) -> Caller {
        let id = |key| message["input"][key].as_str().map(str::to_owned);
        Caller { agent: Some(self.name().to_owned()), session: id("sessionID"), call: id("callID") }
    }

    fn prompt(&self, _message: &Value, _verdicts: &[Verdict]) -> Prompt {
        Prompt::never("OpenCode")
    }

    fn content(&self, message: &Value) -> Option<Value> {
        message.pointer("/output/args").cloned()
    }

    fn command_variable(&self) -> &'static str {
        "OPENCODE_PID"
    }

    fn has_plugin(&self) -> bool {
        true
    }

    fn encode(&self, _message: &Value, answer: &Answer) -> Option<Value> {
        Some(plugin::reply(answer))
    }

    fn encode_notice(&self, _message: &Value, notice: &str) -> Option<Value> {
        Some(serde_json::json!({"decision": "none", "reason": notice}))
    }

    fn registration(&self) -> Registration {
        Registration {
            file: self.folder().map(|folder| folder.join("plugins/tollgate.js")),
            events: &[EVENT],
            form: Form::OwnFile(|words| plugin::text(include_str!("plugin.mjs"), words)),
            next_step: Some("OpenCode loads the plugin when it next starts."),
        }
    }

    fn managed(&self) -> Option<Managed> {
        Some(Managed {
            folder: system_folder(SYSTEM_FOLDERS),
            file: "tollgate.js",
            switches: &[],
            loader: Some(Loader { file: "opencode.json", key: "plugin" }),
            gap: Some("OpenCode skips a managed plugin under --pure, and a project's own plugin can undo it"),
        })
    }

    fn project_settings(&self, _project: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn inspect(&self, project: &Path) -> Inspection {
        let Some(own_file) = self.registration().file else { return Inspection::default() };
        let mut found = plugin::inspect(&own_file, EVENT);
        if let Some(managed) = self.managed().filter(|managed| managed.path().exists()) {
            let script = plugin::inspect(&managed.path(), EVENT);
            found.handlers.extend(script.handlers);
            found.unreadable.extend(script.unreadable);
            found.obstacles.extend(managed.unlisted_in().map(|settings| {
                let mend = "run `tollgate install opencode --system` as root";
                format!("{} does not list the managed plugin: {mend}", settings.display())
            }));
        }
        if env::var(PURE_VARIABLE).is_ok_and(|value| !matches!(&*value, "" | "0" | "false" | "no" | "off")) {
            found.obstacles.push(format!("switched off by the variable `{PURE_VARIABLE}`"));
        }
        let around = project.ancestors().map(Path::to_owned).chain(own::home());
        let folders = around.map(|folder| folder.join(".opencode"));
        let folders: Vec<_> =
            folders.chain(self.folder()).chain(path_variable("OPENCODE_CONFIG_DIR")).collect();
        for folder in folders.iter().flat_map(|folder| [folder.join("plugin"), folder.join("plugins")]) {
            let scripts = [file::list(&folder, ".js"), file::list(&folder, ".ts")].concat();
            found.other_sources.extend(scripts.into_iter().filter(|script| *script != own_file));
        }
        let holders = folders.iter().map(PathBuf::as_path).chain(project.ancestors());
        let files = holders.flat_map(|folder| SETTINGS_NAMES.map(|name| folder.join(name)));
        for settings in files.chain(path_variable("OPENCODE_CONFIG")) {
            // Settings that cannot be read keep OpenCode from starting, and not the plugin from loading.
            let text = file::read(&settings).unwrap_or_default();
            let value = file::parse_json(&text, &ParseOptions::default()).unwrap_or_default();
            plugin::note_loaded(&mut found, &settings, &value, "plugin");
        }
        found.other_sources.sort();
        found.other_sources.dedup();
        found
    }
}

//! An agent's JSON settings: finding tollgate's hook in them, adding it and taking it out.
//!
//! Edits go through a concrete syntax tree, so comments, order, indentation and line ends are kept.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::atomic_file;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Where and how an agent's hook is registered.
pub struct Registration {
    /// The user's settings; `None` without a home folder.
    pub file: Option<PathBuf>,
    /// Where a project may register it instead.
    pub project_files: &'static [&'static str],
    /// A project's other files that can switch it off.
    pub project_switches: &'static [&'static str],
    pub events: &'static [&'static str],
    /// The handler's fields besides `type` and `command`.
    pub flags: Value,
    pub command_suffix: &'static str,
    /// What the user must still do after `install`.
    pub next_step: Option<&'static str>,
}

impl Registration {
    /// The files in `project` that decide whether the hook runs.
    pub fn files_in(&self, project: &Path) -> Vec<PathBuf> {
        self.project_files.iter().chain(self.project_switches).map(|file| project.join(file)).collect()
    }
}

/// A handler in a settings file that runs tollgate.
pub struct Registered {
    pub file: PathBuf,
    pub event: String,
    /// Its group's place among the event's, and its own in that group.
    pub group: usize,
    pub place: usize,
    pub matcher: Option<String>,
    pub handler: Value,
    /// The command, from the program on, as the shell splits it.
    pub words: Vec<String>,
    node: CstNode,
    siblings: CstArray,
}

impl Registered {
    /// The command as it is written.
    pub fn command(&self) -> &str {
        self.handler.get("command").and_then(Value::as_str).unwrap_or_default()
    }

    pub fn covers_every_tool(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*" | ".*"))
    }
}

pub struct Settings {
    file: PathBuf,
    /// Empty if there was no file.
    original: String,
    root: CstRootNode,
}

impl Settings {
    pub fn read(file: &Path) -> Result<Self, String> {
        let fault = |cause: &dyn std::fmt::Display| format!("{}: {cause}", file.display());
        let original = match fs::read_to_string(file) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|cause| fault(&cause))?,
        };
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_trailing_commas: false,
            ..ParseOptions::default()
        };
        let text = original.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&original);
        let root = CstRootNode::parse(text, &options).map_err(|cause| fault(&cause))?;
        Ok(Self { file: file.to_owned(), original, root })
    }

    pub fn text(&self) -> String {
        let mark = if self.original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        format!("{mark}{}", self.root)
    }

    pub fn has_changed(&self) -> bool {
        self.text() != self.original
    }

    /// The handlers that run `tollgate hook AGENT`.
    pub fn hooks(&self, agent: &str) -> Vec<Registered> {
        let mut found = Vec::new();
        let events = self.root.object_value().and_then(|root| root.object_value("hooks"));
        for event in events.iter().flat_map(CstObject::properties) {
            for (group, entry) in event.array_value().iter().flat_map(CstArray::elements).enumerate() {
                let Some(entry) = entry.as_object() else { continue };
                let Some(siblings) = entry.array_value("hooks") else { continue };
                let matcher = entry.get("matcher").and_then(|matcher| matcher.value()?.as_string_lit());
                found.extend(siblings.elements().into_iter().enumerate().filter_map(|(place, node)| {
                    let handler = node.to_serde_value()?;
                    Some(Registered {
                        file: self.file.clone(),
                        event: event.decoded_name()?,
                        group,
                        place,
                        matcher: matcher.as_ref().and_then(|matcher| matcher.decoded_value().ok()),
                        words: tollgate_words(&handler, agent)?,
                        handler,
                        node,
                        siblings: siblings.clone(),
                    })
                }));
            }
        }
        found
    }

    /// Leaves exactly one handler of tollgate's for each event, which sees every tool. One that is there
    /// already keeps its place, on which Codex's trust in the others depends.
    pub fn register(&self, agent: &str, events: &[&str], handler: &Value) -> Result<(), String> {
        let misshapen = |what: &str, kind| format!("{}: {what} is not {kind}", self.file.display());
        let root = self.root.object_value_or_create().ok_or_else(|| misshapen("its content", "an object"))?;
        self.require_single(&root, "hooks")?;
        let all = root.object_value_or_create("hooks").ok_or_else(|| misshapen("`hooks`", "an object"))?;
        for event in events {
            self.require_single(&all, event)?;
            let groups = all
                .array_value_or_create(event)
                .ok_or_else(|| misshapen(&format!("`hooks.{event}`"), "a list"))?;
            let mut is_registered = false;
            for hook in self.hooks(agent).into_iter().filter(|hook| hook.event == *event) {
                if is_registered || !hook.covers_every_tool() {
                    remove(hook);
                    continue;
                }
                is_registered = true;
                if let Some(object) = hook.node.as_object().filter(|_| hook.handler != *handler) {
                    object.replace_with(input_value(handler));
                }
            }
            if !is_registered {
                let handlers = CstInputValue::Array(vec![input_value(handler)]);
                groups.append(CstInputValue::Object(vec![
                    ("matcher".into(), "*".into()),
                    ("hooks".into(), handlers),
                ]));
            }
        }
        Ok(())
    }

    /// An agent reads the last of two equal keys, and an edit would go to the first.
    fn require_single(&self, object: &CstObject, key: &str) -> Result<(), String> {
        let count =
            object.properties().iter().filter(|field| field.decoded_name().as_deref() == Some(key)).count();
        if count > 1 { Err(format!("{}: `{key}` appears twice", self.file.display())) } else { Ok(()) }
    }

    /// Takes tollgate's handlers out, with the lists and objects that held nothing else.
    pub fn unregister(&self, agent: &str) {
        let Some(field) = self.root.object_value().and_then(|root| root.get("hooks")) else { return };
        let (Some(all), hooks) = (field.object_value(), self.hooks(agent)) else { return };
        let had_any = !hooks.is_empty();
        for hook in hooks {
            let event = all.get(&hook.event);
            remove(hook);
            if let Some(event) =
                event.filter(|event| event.array_value().is_some_and(|groups| groups.elements().is_empty()))
            {
                event.remove();
            }
        }
        if had_any && all.properties().is_empty() {
            field.remove();
        }
    }

    /// Replaces the file in one step, through any link and with its permissions.
    pub fn save(&self) -> Result<(), String> {
        let write = || {
            fs::create_dir_all(atomic_file::folder_of(&atomic_file::follow_links(&self.file)?)?)?;
            atomic_file::write(&self.file, self.text().as_bytes(), atomic_file::PRIVATE)
        };
        write().map_err(|cause| format!("{}: {cause}", self.file.display()))
    }
}

/// The value at a JSON pointer in the last of the files that has one.
pub fn strongest<'f>(files: &'f [PathBuf], pointer: &str) -> Option<(&'f Path, Value)> {
    files.iter().rev().find_map(|file| {
        Some((&**file, Settings::read(file).ok()?.root.to_serde_value()?.pointer_mut(pointer)?.take()))
    })
}

fn remove(hook: Registered) {
    hook.node.remove();
    let group = hook.siblings.parent().and_then(|field| field.parent());
    if let Some(group) = group.filter(|_| hook.siblings.elements().is_empty()) {
        group.remove();
    }
}

fn tollgate_words(handler: &Value, agent: &str) -> Option<Vec<String>> {
    let command = handler.get("command")?.as_str()?;
    let words = match handler.get("args").and_then(Value::as_array) {
        Some(args) => {
            [command].into_iter().chain(args.iter().filter_map(Value::as_str)).map(String::from).collect()
        }
        None => shlex::split(command)?,
    };
    let [program, subcommand, rest @ ..] = words.as_slice() else { return None };
    let is_tollgate = Path::new(program).file_name()?.to_str()?.starts_with("tollgate")
        || std::env::current_exe().is_ok_and(|own| own == Path::new(program));
    (is_tollgate && subcommand == "hook" && rest.iter().any(|word| word == agent)).then_some(words)
}

fn input_value(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input_value).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input_value(value))).collect(),
        ),
    }
}

//! Adding tollgate's hook to an agent's JSON settings, and taking it out.
//!
//! Edits go through a concrete syntax tree, so comments, order, indentation and line ends are kept.

use std::fs;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::file::{self, BYTE_ORDER_MARK, Document};
use super::handler::{Handler, Layout};
use crate::atomic_file;

/// A handler that runs tollgate, and its place in the syntax tree.
struct Registered {
    handler: Handler,
    node: CstNode,
    /// Its group, which goes with the last of its handlers, and those handlers.
    group: Option<(CstNode, CstArray)>,
}

pub struct Settings {
    file: PathBuf,
    /// Empty if there was no file.
    original: String,
    root: CstRootNode,
}

impl Settings {
    pub fn read(file: &Path) -> Result<Self, String> {
        Self::parse(file, &file::read(file)?)
    }

    pub fn parse(file: &Path, text: &str) -> Result<Self, String> {
        let root = CstRootNode::parse(file::without_mark(text), &file::json_options())
            .map_err(|cause| format!("{}: {cause}", file.display()))?;
        Ok(Self { file: file.to_owned(), original: text.to_owned(), root })
    }

    pub fn text(&self) -> String {
        let mark = if self.original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        format!("{mark}{}", self.root)
    }

    pub fn has_changed(&self) -> bool {
        self.text() != self.original
    }

    /// The handlers that run `tollgate hook AGENT`.
    fn hooks(&self, agent: &str, layout: Layout) -> Vec<Registered> {
        let document =
            Document { file: self.file.clone(), value: self.root.to_serde_value().unwrap_or_default() };
        let own = Handler::all_in(&document, layout)
            .into_iter()
            .filter(|handler| handler.invocation(agent).is_some());
        own.filter_map(|handler| self.locate(handler, layout)).collect()
    }

    fn locate(&self, handler: Handler, layout: Layout) -> Option<Registered> {
        let entries = self.root.object_value()?.object_value("hooks")?.array_value(&handler.event)?;
        let entry = entries.elements().get(handler.group)?.clone();
        let (node, group) = match layout {
            Layout::Grouped => {
                let handlers = entry.as_object()?.array_value("hooks")?;
                (handlers.elements().get(handler.index)?.clone(), Some((entry, handlers)))
            }
            Layout::Flat => (entry, None),
        };
        // With a key given twice, the value is the last one's and the tree finds the first.
        (node.to_serde_value()? == handler.fields).then_some(Registered { handler, node, group })
    }

    /// Leaves exactly one handler of tollgate's for each event, which sees every tool. One that is there
    /// already keeps its place, on which Codex's trust in the others depends.
    pub fn register(
        &self,
        agent: &str,
        layout: Layout,
        events: &[&str],
        handler: &Value,
    ) -> Result<(), String> {
        let misshapen = |what: &str, kind| format!("{}: {what} is not {kind}", self.file.display());
        let root = self.root.object_value_or_create().ok_or_else(|| misshapen("its content", "an object"))?;
        if layout == Layout::Flat && root.get("version").is_none() {
            root.append("version", CstInputValue::Number("1".to_owned()));
        }
        self.require_single(&root, "hooks")?;
        let all = root.object_value_or_create("hooks").ok_or_else(|| misshapen("`hooks`", "an object"))?;
        for event in events {
            self.require_single(&all, event)?;
            let groups = all
                .array_value_or_create(event)
                .ok_or_else(|| misshapen(&format!("`hooks.{event}`"), "a list"))?;
            let mut is_registered = false;
            for hook in self.hooks(agent, layout).into_iter().filter(|hook| hook.handler.event == *event) {
                if is_registered || !hook.handler.covers_every_tool() {
                    remove(hook);
                    continue;
                }
                is_registered = true;
                if let Some(object) = hook.node.as_object().filter(|_| hook.handler.fields != *handler) {
                    object.replace_with(input_value(handler));
                }
            }
            if !is_registered {
                groups.append(match layout {
                    Layout::Grouped => CstInputValue::Object(vec![
                        ("matcher".into(), "*".into()),
                        ("hooks".into(), CstInputValue::Array(vec![input_value(handler)])),
                    ]),
                    Layout::Flat => input_value(handler),
                });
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
    pub fn unregister(&self, agent: &str, layout: Layout) -> Result<(), String> {
        let Some(root) = self.root.object_value() else { return Ok(()) };
        self.require_single(&root, "hooks")?;
        let Some(field) = root.get("hooks") else { return Ok(()) };
        let Some(all) = field.object_value() else { return Ok(()) };
        for event in all.properties().iter().filter_map(|event| event.decoded_name()) {
            self.require_single(&all, &event)?;
        }
        let hooks = self.hooks(agent, layout);
        let had_any = !hooks.is_empty();
        for hook in hooks {
            let event = all.get(&hook.handler.event);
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
        Ok(())
    }

    /// Sets a dotted key unless it has a value. It is an error if that is another.
    pub fn require(&self, dotted: &str, wanted: bool) -> Result<(), String> {
        let unfit = || format!("{}: `{dotted}` must be {wanted}, or no hook runs", self.file.display());
        let mut keys = dotted.split('.');
        let last = keys.next_back().unwrap_or_default();
        let mut object = self.root.object_value_or_create().ok_or_else(unfit)?;
        for key in keys {
            self.require_single(&object, key)?;
            object = object.object_value_or_create(key).ok_or_else(unfit)?;
        }
        self.require_single(&object, last)?;
        let field = object.get(last).unwrap_or_else(|| object.append(last, wanted.into()));
        let value = field.value().and_then(|value| value.to_serde_value());
        if value == Some(wanted.into()) { Ok(()) } else { Err(unfit()) }
    }

    /// Has the list `key` hold this text.
    pub fn add_entry(&self, key: &str, entry: &str) -> Result<(), String> {
        let misshapen = || format!("{}: `{key}` is not a list in an object", self.file.display());
        let root = self.root.object_value_or_create().ok_or_else(misshapen)?;
        self.require_single(&root, key)?;
        let list = root.array_value_or_create(key).ok_or_else(misshapen)?;
        if !list.elements().iter().any(|node| node.to_serde_value() == Some(entry.into())) {
            list.append(entry.into());
        }
        Ok(())
    }

    /// Takes the text out of the list `key`, and the list too if that held nothing else.
    pub fn remove_entry(&self, key: &str, entry: &str) -> Result<(), String> {
        let Some(root) = self.root.object_value() else { return Ok(()) };
        self.require_single(&root, key)?;
        let Some((field, list)) = root.get(key).zip(root.array_value(key)) else { return Ok(()) };
        let mut entries = list.elements().into_iter();
        let Some(node) = entries.find(|node| node.to_serde_value() == Some(entry.into())) else {
            return Ok(());
        };
        node.remove();
        if list.elements().is_empty() {
            field.remove();
        }
        Ok(())
    }

    /// The text that `env` gives the variable.
    pub fn variable(&self, name: &str) -> Option<String> {
        Some(self.root.to_serde_value()?.get("env")?.get(name)?.as_str()?.to_owned())
    }

    pub fn set_variable(&self, name: &str, value: &str) -> Result<(), String> {
        let misshapen = |what: &str| format!("{}: {what} is not an object", self.file.display());
        let root = self.root.object_value_or_create().ok_or_else(|| misshapen("its content"))?;
        self.require_single(&root, "env")?;
        let variables = root.object_value_or_create("env").ok_or_else(|| misshapen("`env`"))?;
        self.require_single(&variables, name)?;
        match variables.get(name) {
            Some(_) if self.variable(name).as_deref() == Some(value) => {}
            Some(field) => field.set_value(value.into()),
            None => _ = variables.append(name, value.into()),
        }
        Ok(())
    }

    /// Takes the variable out, and `env` too if that held nothing else.
    pub fn remove_variable(&self, name: &str) -> Result<(), String> {
        let Some(root) = self.root.object_value() else { return Ok(()) };
        self.require_single(&root, "env")?;
        let Some((field, variables)) = root.get("env").zip(root.object_value("env")) else { return Ok(()) };
        self.require_single(&variables, name)?;
        variables.get(name).into_iter().for_each(|variable| variable.remove());
        if variables.properties().is_empty() {
            field.remove();
        }
        Ok(())
    }
}

/// Replaces a file in one step, through any link and with its permissions.
pub fn replace_file(named: &Path, text: &str) -> Result<(), String> {
    let write = || {
        fs::create_dir_all(atomic_file::folder_of(&atomic_file::follow_links(named)?)?)?;
        atomic_file::write(named, text.as_bytes(), atomic_file::PRIVATE)
    };
    write().map_err(|cause| format!("{}: {cause}", named.display()))
}

fn remove(hook: Registered) {
    hook.node.remove();
    if let Some((group, handlers)) = hook.group
        && handlers.elements().is_empty()
    {
        group.remove();
    }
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

//! The hooks that a file of settings registers.

use std::path::{Path, PathBuf};
use std::{env, slice};

use serde_json::{Value, json};

use super::file::Document;

/// What the list of an event under `hooks` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Groups, each with a matcher and a list of handlers.
    Grouped,
    /// Handlers, each with its own matcher. The file has `"version": 1`.
    Flat,
}

/// One hook, tollgate's or another.
#[derive(Clone)]
pub struct Handler {
    pub file: PathBuf,
    pub event: String,
    /// Its group's place among the event's, and its own in that group. In a flat list each is a group.
    pub group: usize,
    pub index: usize,
    pub matcher: Option<String>,
    pub fields: Value,
}

/// A command line that runs `tollgate hook`.
#[derive(PartialEq)]
pub struct Invocation {
    /// What the line sets before the program.
    pub variables: Vec<(String, String)>,
    pub program: String,
    /// From `hook` on.
    pub arguments: Vec<String>,
}

impl Invocation {
    /// `None` if the command line does not run `tollgate hook AGENT`.
    pub fn parse(line: &str, agent: &str) -> Option<Self> {
        let words = shlex::split(line)?;
        let mut words = words.into_iter().take_while(|word| word != "||").peekable();
        words.next_if(|word| matches!(word.as_str(), "env" | "/usr/bin/env"));
        let mut variables = Vec::new();
        while let Some(variable) = words.peek().and_then(|word| assignment(word)) {
            variables.push(variable);
            words.next();
        }
        let program = words.next().filter(|program| is_tollgate(Path::new(program)))?;
        let arguments: Vec<_> = words.collect();
        let is_hook = arguments.first()? == "hook" && arguments.iter().any(|word| word == agent);
        is_hook.then_some(Self { variables, program, arguments })
    }

    pub fn words(&self) -> Vec<String> {
        [&self.program].into_iter().chain(&self.arguments).cloned().collect()
    }
}

impl Handler {
    pub fn all_in(document: &Document, layout: Layout) -> Vec<Self> {
        let mut found = Vec::new();
        for (event, groups) in document.value.get("hooks").and_then(Value::as_object).into_iter().flatten() {
            for (group, entry) in groups.as_array().into_iter().flatten().enumerate() {
                let handlers = match layout {
                    Layout::Grouped => entry.get("hooks").and_then(Value::as_array).map_or(&[][..], |it| it),
                    Layout::Flat => slice::from_ref(entry),
                };
                found.extend(handlers.iter().enumerate().map(|(index, fields)| Self {
                    file: document.file.clone(),
                    event: event.clone(),
                    group,
                    index,
                    matcher: entry.get("matcher").and_then(Value::as_str).map(str::to_owned),
                    fields: fields.clone(),
                }));
            }
        }
        found
    }

    /// The hook of a script, if its `text` runs tollgate's.
    pub fn in_script(file: &Path, text: &str, event: &str) -> Option<Self> {
        let words = words_in_script(text)?;
        let (program, arguments) = words.split_first()?;
        Some(Self {
            file: file.to_owned(),
            event: event.to_owned(),
            group: 0,
            index: 0,
            matcher: None,
            fields: json!({"command": program, "args": arguments}),
        })
    }

    pub fn covers_every_tool(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*" | ".*"))
    }

    /// Whether a shell starts it.
    pub fn uses_shell(&self) -> bool {
        self.fields.get("args").is_none()
    }

    /// Its command line, or what kind of hook it is if it has none.
    pub fn command(&self) -> String {
        command_line(&self.fields)
    }

    /// How it runs `tollgate hook AGENT`, if it does.
    pub fn invocation(&self, agent: &str) -> Option<Invocation> {
        Invocation::parse(&self.command(), agent)
    }
}

/// The command of a handler with these fields, as a shell would be given it. `exec` and `bash` are Copilot CLI's.
pub fn command_line(fields: &Value) -> String {
    let text = |key| fields.get(key).and_then(Value::as_str);
    let Some(command) = ["exec", "bash", "command"].into_iter().find_map(text) else {
        return format!("a hook of type {}", text("type").unwrap_or("unknown"));
    };
    let Some(arguments) = fields.get("args").and_then(Value::as_array) else { return command.to_owned() };
    let words = [command].into_iter().chain(arguments.iter().filter_map(Value::as_str));
    shlex::try_join(words).unwrap_or_else(|_| command.to_owned())
}

/// tollgate's command line, which a script has as a JSON list of words.
pub fn words_in_script(text: &str) -> Option<Vec<String>> {
    let list_at = |(start, _)| {
        let mut values = serde_json::Deserializer::from_str(text.get(start..)?).into_iter::<Vec<String>>();
        values.next()?.ok()
    };
    let is_hook = |words: &Vec<String>| words.get(1).is_some_and(|word| word == "hook");
    text.match_indices('[').filter_map(list_at).find(is_hook)
}

fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.to_owned(), value.to_owned()))
}

fn is_tollgate(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("tollgate"))
        || env::current_exe().is_ok_and(|own| own == program)
}

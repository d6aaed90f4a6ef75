//! What an agent's settings mean for the hook, as `doctor` reports it.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::file::{self, Document};
use super::handler::{Handler, Layout};

#[derive(Default)]
pub struct Inspection {
    /// Every hook that sees a call before it runs, tollgate's included.
    pub handlers: Vec<Handler>,
    /// Files that may add such a hook in a form that is not read here.
    pub other_sources: Vec<PathBuf>,
    /// What the agent adds to its hooks' environment, the strongest last.
    pub variables: Vec<Variable>,
    /// Why files of settings could not be read.
    pub unreadable: Vec<String>,
    /// What keeps tollgate's hook from running, if it is registered.
    pub obstacles: Vec<String>,
    /// What else its owner should know, if it is registered.
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub value: String,
    pub file: PathBuf,
}

impl Variable {
    /// Those in the `env` object of `holder`, which stands in `file`.
    pub fn all_in(holder: &Value, file: &Path) -> Vec<Self> {
        let variable = |(name, value): (&String, &Value)| Self {
            name: name.clone(),
            value: value.as_str().map_or_else(|| value.to_string(), str::to_owned),
            file: file.to_owned(),
        };
        holder.get("env").and_then(Value::as_object).into_iter().flatten().map(variable).collect()
    }

    /// Its name and file. The value may be a secret.
    pub fn origin(&self) -> String {
        format!("`{}` in {}", self.name, self.file.display())
    }
}

/// Whether agents take a variable with this value for a switch that is on.
pub fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&value.trim().to_ascii_lowercase().as_str())
}

impl Inspection {
    /// Reads files of settings, and takes their hooks for these events.
    pub fn read(&mut self, files: impl IntoIterator<Item = PathBuf>, events: &[&str]) -> Vec<Document> {
        self.read_as(Layout::Grouped, files, events)
    }

    pub fn read_as(
        &mut self,
        layout: Layout,
        files: impl IntoIterator<Item = PathBuf>,
        events: &[&str],
    ) -> Vec<Document> {
        let mut documents: Vec<Document> = Vec::new();
        for file in files {
            // In the home folder, a project's settings are the user's.
            if documents.iter().any(|document| document.file == file) {
                continue;
            }
            match Document::read(&file) {
                Ok(document) => documents.push(document),
                Err(why) => self.unreadable.push(why),
            }
        }
        let handlers = documents.iter().flat_map(|document| Handler::all_in(document, layout));
        self.handlers.extend(handlers.filter(|handler| events.contains(&handler.event.as_str())));
        documents
    }

    /// Takes the hooks of the plugins or extensions beneath `folder`.
    pub fn read_plugins(&mut self, folder: &Path, events: &[&str]) {
        const DEEPEST: usize = 6;
        let may_hold_hooks = |file: &PathBuf| file.ends_with("hooks.json") || file.ends_with("plugin.json");
        for file in file::beneath(folder, DEEPEST).into_iter().filter(may_hold_hooks) {
            match Document::read(&file) {
                // A manifest may name other files in place of hooks.
                Ok(document) if document.value.get("hooks").is_some_and(|hooks| !hooks.is_object()) => {
                    self.other_sources.push(file);
                }
                Ok(_) => drop(self.read([file], events)),
                Err(_) => self.other_sources.push(file),
            }
        }
    }

    /// Takes the Markdown files whose front matter has a hook for one of these events.
    pub fn read_front_matter(&mut self, files: impl IntoIterator<Item = PathBuf>, events: &[&str]) {
        let has_hook = |file: &PathBuf| {
            let text = file::read(file).unwrap_or_default();
            let front =
                file::without_mark(&text).strip_prefix("---").and_then(|rest| rest.split("\n---").next());
            front.is_some_and(|front| {
                front.contains("hooks") && events.iter().any(|event| front.contains(event))
            })
        };
        let is_markdown = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "md");
        self.other_sources.extend(files.into_iter().filter(is_markdown).filter(has_hook));
    }

    /// Where a variable gets a value that `matters`.
    pub fn origin_of(&self, name: &str, matters: impl Fn(&str) -> bool) -> Option<String> {
        match self.variables.iter().rfind(|variable| variable.name == name) {
            Some(variable) => matters(&variable.value).then(|| variable.origin()),
            None => matters(&env::var(name).ok()?).then(|| format!("`{name}` in the environment")),
        }
    }

    /// Takes the variables that a `.env` file sets.
    pub fn read_dotenv(&mut self, file: &Path) {
        match file::read(file) {
            Ok(text) => self.variables.extend(file::without_mark(&text).lines().filter_map(|line| {
                let line = line.trim();
                let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once(['=', ':'])?;
                let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
                Some(Variable {
                    name: name.trim().to_owned(),
                    value: value.to_owned(),
                    file: file.to_owned(),
                })
            })),
            Err(why) => self.notes.push(format!("its variables are not checked: {why}")),
        }
    }

    /// The handlers that run tollgate for `agent`.
    pub fn own_handlers(&self, agent: &str) -> Vec<Handler> {
        self.handlers.iter().filter(|handler| handler.invocation(agent).is_some()).cloned().collect()
    }

    pub fn switched_off(&mut self, key: &str, file: &Path) {
        self.obstacles.push(format!("switched off by `{key}` in {}", file.display()));
    }
}

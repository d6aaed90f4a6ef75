//! Where and how an agent's hook is registered. The hook's command line is a list of words throughout: the
//! program, `hook`, the agent's name and the options.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::file::{self, Document};
use super::handler::{Handler, Layout, words_in_script};

/// The option by which a hook only judges and logs.
pub const SHADOW: &str = "--shadow";
/// The fields by which a handler asks its agent to block the call when it fails.
pub const FAILURE_FLAGS: [&str; 2] = ["failClosed", "onFailure"];

pub struct Registration {
    /// `None` without a home folder.
    pub file: Option<PathBuf>,
    pub events: &'static [&'static str],
    pub form: Form,
    /// What the user must still do after `install`.
    pub next_step: Option<&'static str>,
}

pub enum Form {
    /// The file is JSON that holds other things too, and each event gets a handler in it.
    Shared(HandlerTemplate),
    /// The file is tollgate's alone, and this gives its text for a command line. The text must have the
    /// arguments in a JSON list, by which `install`, `uninstall` and `doctor` know it.
    OwnFile(fn(&[String]) -> String),
}

/// A handler, but for its command line.
pub struct HandlerTemplate {
    pub layout: Layout,
    /// Its fields besides `type`, `command` and `args`.
    pub flags: Value,
    pub start: Start,
}

/// How an agent starts the hook.
#[derive(Clone, Copy)]
pub enum Start {
    /// The program is `command`, and its arguments are `args`.
    Direct,
    /// A shell runs `command`, which ends in `suffix`.
    Shell { suffix: &'static str },
}

impl Form {
    /// Whether `file` registers a hook of tollgate's for `agent` that is no shadow.
    pub fn enforces(&self, agent: &str, file: &Path) -> bool {
        match self {
            Self::Shared(template) => Document::read(file).is_ok_and(|document| {
                let handlers = Handler::all_in(&document, template.layout);
                handlers.iter().filter_map(|it| it.invocation(agent)).any(|hook| !is_shadow(&hook.arguments))
            }),
            Self::OwnFile(_) => file::read(file).is_ok_and(|text| {
                names_hook(&text, agent) && !words_in_script(&text).is_some_and(|words| is_shadow(&words))
            }),
        }
    }
}

impl HandlerTemplate {
    /// A shadow's handler does not fail closed, so that neither its silence nor a missing binary stops a call.
    pub fn handler(&self, words: &[String]) -> Result<Value, String> {
        let mut fields = self.flags.as_object().cloned().unwrap_or_default();
        if is_shadow(words) {
            fields.retain(|name, _| !FAILURE_FLAGS.contains(&name.as_str()));
        }
        fields.insert("type".to_owned(), "command".into());
        match self.start {
            Start::Direct => {
                fields.insert("command".to_owned(), words.first().cloned().into());
                fields.insert("args".to_owned(), words.iter().skip(1).cloned().collect());
            }
            Start::Shell { suffix } => {
                let line = shlex::try_join(words.iter().map(String::as_str)).map_err(|it| it.to_string())?;
                let suffix = if is_shadow(words) { " || true" } else { suffix };
                fields.insert("command".to_owned(), (line + suffix).into());
            }
        }
        Ok(fields.into())
    }
}

pub fn is_shadow(words: &[String]) -> bool {
    words.iter().any(|word| word == SHADOW)
}

/// The `env` for a handler whose shell gets a project's `.env`. These would make it run other code, or none.
pub fn emptied_variables() -> Value {
    let names =
        ["BASH_ENV", "DYLD_INSERT_LIBRARIES", "LD_AUDIT", "LD_LIBRARY_PATH", "LD_PRELOAD", "SHELLOPTS"];
    names.into_iter().map(|name| (name, "")).collect()
}

/// Whether a [`Form::OwnFile`] with this text is empty or tollgate's, so that nothing is lost with it.
pub fn is_replaceable(text: &str, agent: &str) -> bool {
    text.trim().is_empty() || names_hook(text, agent)
}

fn names_hook(text: &str, agent: &str) -> bool {
    file::dense(text).contains(&format!(r#""hook","{agent}""#))
}

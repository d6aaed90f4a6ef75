//! What the agents share whose hook is JavaScript that they load: OpenCode and pi.
//!
//! `install` writes one file, which is `hook.mjs` followed by the agent's own script. That starts `tollgate hook`
//! for each call, and always gets a decision, so that silence too is a failure. Under `--confine` it also makes
//! the wrapper the agent's shell, and tells the hook with each call whether it still is.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::answer::Answer;
use super::file;
use super::handler::{self, Handler};
use super::input::optional;
use super::inspection::Inspection;
use super::wrapper::Wrapper;

/// What the script sets for the wrapper: the agent's session, and lines to run before a confined command.
pub const SESSION_VARIABLE: &str = "TOLLGATE_SESSION";
pub const PRELUDE_VARIABLE: &str = "TOLLGATE_PRELUDE";

const HEADER: &str =
    "// Written by `tollgate install`, which replaces it. `tollgate uninstall` removes it.\n";
const SHARED: &str = include_str!("hook.mjs");
const PLACEHOLDER: &str = "{ hook: [], shell: null }";

/// The file that joins an agent's `script` to the hook with these words.
pub fn text(script: &str, words: &[String]) -> String {
    let shell = wrapper(words).map(|wrapper| wrapper.path().to_string_lossy().into_owned());
    let installed = format!("{{ hook: {}, shell: {} }}", json!(words), json!(shell));
    // OpenCode takes every export for a plugin.
    let shared = SHARED.replace("\nexport ", "\n").replacen(PLACEHOLDER, &installed, 1);
    let own: String =
        script.split_inclusive('\n').filter(|line| !line.contains("/plugin/hook.mjs")).collect();
    format!("{HEADER}{shared}\n{own}")
}

/// The wrapper that a plugin with this text uses, if it has one.
pub fn wrapper_in(text: &str) -> Option<Wrapper> {
    wrapper(&handler::words_in_script(text)?)
}

fn wrapper(words: &[String]) -> Option<Wrapper> {
    let [_, _, agent, options @ ..] = words else { return None };
    let state_folder = options.iter().skip_while(|word| *word != "--state-dir").nth(1)?;
    options.iter().any(|word| word == "--confine").then(|| Wrapper::shell(Path::new(state_folder), agent))
}

pub fn reply(answer: &Answer) -> Value {
    let (decision, reason) = match answer {
        Answer::NoOpinion | Answer::Rewrite(_) => ("none", ""),
        Answer::Allow(reason) => ("allow", reason.as_str()),
        Answer::Ask(reason) => ("ask", reason.as_str()),
        Answer::Deny(reason) => ("deny", reason.as_str()),
    };
    json!({"decision": decision, "reason": reason})
}

/// The shell in which, by the script's word, the call's command would run.
pub fn shell(message: &Value) -> Result<Option<PathBuf>, String> {
    Ok(optional(message, "shell")?.map(PathBuf::from))
}

/// The hook that tollgate's `file` registers.
pub fn inspect(file: &Path, event: &str) -> Inspection {
    let mut found = Inspection::default();
    match file::read(file) {
        Ok(text) => found.handlers.extend(Handler::in_script(file, &text, event)),
        Err(why) => found.unreadable.push(why),
    }
    found
}

/// Notes what the list `key` of a file of settings has the agent load.
pub fn note_loaded(found: &mut Inspection, file: &Path, settings: &Value, key: &str) {
    if settings.get(key).and_then(Value::as_array).is_some_and(|entries| !entries.is_empty()) {
        found.other_sources.push(file.to_owned());
    }
}

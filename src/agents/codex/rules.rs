//! Codex's own rules about commands. Its hook is not told when one of them causes a prompt.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings::{self, REQUIREMENTS, SYSTEM_FOLDER};
use super::starlark::{self, FunctionCall, Literal};
use crate::Decision;
use crate::agents::file::{self, Document};

/// A rule about one of these may be about the shell that Codex puts around every command.
const SHELLS: [&str; 3] = ["bash", "sh", "zsh"];

pub fn decision_of(call: &FunctionCall) -> Option<Decision> {
    match call.argument("decision", 1).map_or(Some("allow"), Literal::as_text)? {
        "allow" => Some(Decision::Allow),
        "prompt" => Some(Decision::Ask),
        "forbidden" => Some(Decision::Deny),
        _ => None,
    }
}

/// The alternatives for each word.
pub fn pattern_of(call: &FunctionCall) -> Option<Vec<Vec<&str>>> {
    let Literal::List(words) = call.argument("pattern", 0)? else { return None };
    let pattern: Option<Vec<Vec<_>>> = words
        .iter()
        .map(|word| match word {
            Literal::Text(word) => Some(vec![word.as_str()]),
            Literal::List(any_of) => any_of.iter().map(Literal::as_text).collect(),
        })
        .collect();
    let is_known =
        |key: &String| ["pattern", "decision", "justification", "match", "not_match"].contains(&key.as_str());
    pattern.filter(|pattern| {
        !pattern.is_empty() && !pattern.iter().any(Vec::is_empty) && call.named.keys().all(is_known)
    })
}

/// Whether a `prompt` rule may be about `command`. What cannot be read or understood may be.
pub fn may_prompt(command: &str, project: &Path) -> bool {
    let unquoted = command.replace("\\\n", "").replace(['\'', '"', '\\'], "");
    let words: Vec<_> = split(&unquoted).collect();
    let system = PathBuf::from(SYSTEM_FOLDER);
    let folders =
        [system.clone()].into_iter().chain(settings::folder()).chain(settings::project_folders(project));
    let mut files = folders.flat_map(|folder| file::list(&folder.join("rules"), ".rules"));
    files.any(|file| file::read(&file).ok().is_none_or(|text| text_may_prompt(&text, &words)))
        || Document::read(&system.join(REQUIREMENTS)).ok().is_none_or(|it| requires_prompt(&it.value, &words))
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ";&|()".contains(c)).filter(|word| !word.is_empty())
}

fn text_may_prompt(text: &str, words: &[&str]) -> bool {
    if !text.contains("prompt") {
        return false;
    }
    let Ok(statements) = starlark::statements(file::without_mark(text)) else { return true };
    statements.iter().any(|statement| match &statement.call {
        Some(call) if call.name == "prefix_rule" => {
            decision_of(call).is_none_or(|decision| decision == Decision::Ask)
                && pattern_of(call).is_none_or(|pattern| may_match(&pattern, words))
        }
        Some(call) => call.name != "host_executable",
        None => true,
    })
}

fn requires_prompt(requirements: &Value, words: &[&str]) -> bool {
    fn items(list: Option<&Value>) -> impl Iterator<Item = &Value> {
        list.and_then(Value::as_array).into_iter().flatten()
    }
    fn alternatives(word: &Value) -> Vec<&str> {
        word.get("token").into_iter().chain(items(word.get("any_of"))).filter_map(Value::as_str).collect()
    }
    items(requirements.pointer("/rules/prefix_rules")).any(|rule| {
        let pattern: Vec<_> = items(rule.get("pattern")).map(alternatives).collect();
        rule.get("decision").is_some_and(|decision| decision == "prompt") && may_match(&pattern, words)
    })
}

/// Whether the pattern's words follow each other anywhere in the command's.
fn may_match(pattern: &[Vec<&str>], words: &[&str]) -> bool {
    fn name(path: &str) -> &str {
        path.rsplit('/').next().unwrap_or(path)
    }
    // From a word that `split` would not leave whole, the rest is not compared.
    let is_plain = |word: &&str| split(word).eq([*word]) && !word.contains(['\'', '"', '\\']);
    let compared: Vec<_> = pattern.iter().take_while(|any_of| any_of.iter().all(is_plain)).collect();
    let Some(programs) = compared.first() else { return true };
    let fits = |(any_of, word): (&&Vec<&str>, &&str)| any_of.iter().any(|wanted| name(wanted) == name(word));
    programs.iter().any(|program| SHELLS.contains(&name(program)))
        || words.windows(compared.len()).any(|run| compared.iter().zip(run).all(fits))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_organisations_rule_can_prompt() {
        let pattern = json!([{"token": "git"}, {"any_of": ["log", "show"]}]);
        let required = json!({"rules": {"prefix_rules": [{"pattern": pattern, "decision": "prompt"}]}});
        assert!(requires_prompt(&required, &["git", "show", "HEAD"]));
        assert!(!requires_prompt(&required, &["git", "status"]));
    }
}

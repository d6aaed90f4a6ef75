//! The `permissions` in Claude Code's settings.

use std::path::Path;

use serde_json::{Value, json};

use super::globs::{self, Scope};
use super::prefix::{self, Extent};
use super::{Carried, Entry};
use crate::agents::claude;
use crate::model::policy_word::quoted;
use crate::model::{Partial, wildcard};
use crate::{Decision, Policy};

/// The tools whose calls are judged by what they do, and not by their name.
#[rustfmt::skip]
const OWN_TOOLS: [&str; 14] = [
    "Bash", "Monitor", "PowerShell", "Read", "Glob", "Grep", "LS", "LSP", "NotebookRead", "Edit", "Write",
    "MultiEdit", "NotebookEdit", "WebFetch",
];

/// The parameters that a rule of the form `Tool(param:value)` can name.
#[rustfmt::skip]
const PARAMETERS: [&str; 14] = [
    "command", "description", "timeout", "run_in_background", "dangerouslyDisableSandbox", "file_path", "offset",
    "limit", "pages", "content", "old_string", "new_string", "replace_all", "notebook_path",
];

/// What makes a line more than one plain command.
const SHELL_SYNTAX: [char; 12] = ['|', '&', ';', '<', '>', '(', ')', '$', '`', '{', '\n', '#'];

pub fn entries(base: &Policy, text: &str, file: &Path) -> Result<Vec<Entry>, String> {
    let settings: Value =
        serde_json::from_str(text).map_err(|cause| format!("it is not valid JSON: {cause}"))?;
    let permissions = settings.get("permissions").and_then(Value::as_object);
    let permissions = permissions.ok_or("it has no `permissions` object, so there is nothing to import")?;
    let importer = Importer { base, scope: scope_of(file) };
    let mut entries = Vec::new();
    for (key, value) in permissions {
        let decision =
            [Decision::Allow, Decision::Ask, Decision::Deny].into_iter().find(|it| it.as_str() == key);
        let Some(decision) = decision else {
            let outcome = Err("it is a setting, and no rule".to_owned());
            entries.push(Entry {
                source: format!("{key} {value}"),
                decision: Decision::Allow,
                is_unknown: false,
                outcome,
            });
            continue;
        };
        for rule in value.as_array().ok_or_else(|| format!("`permissions.{key}` is not a list"))? {
            let text = rule.as_str().map_or_else(|| rule.to_string(), str::to_owned);
            let outcome = match rule.as_str().and_then(split) {
                Some((tool, specifier)) => importer.rule(decision, tool, specifier),
                None => Err("it is not of the form `Tool` or `Tool(specifier)`".to_owned()),
            };
            entries.push(Entry {
                source: format!("{decision} {text}"),
                decision,
                is_unknown: false,
                outcome,
            });
        }
    }
    Ok(entries)
}

fn scope_of(file: &Path) -> Scope {
    let named = std::path::absolute(file).ok().and_then(|file| Some(file.parent()?.to_owned()));
    let real = |folder: Option<std::path::PathBuf>| folder?.canonicalize().ok();
    match named {
        Some(_) if real(named.clone()).is_some_and(|it| Some(it) == real(claude::folder())) => Scope::User,
        Some(folder) if folder.ends_with(".claude") => Scope::Project,
        _ => Scope::Unknown,
    }
}

/// The tool, and the specifier unless that is `*`.
fn split(rule: &str) -> Option<(&str, Option<&str>)> {
    let (tool, specifier) = match rule.trim().split_once('(') {
        Some((tool, rest)) => (tool, Some(rest.strip_suffix(')')?.trim())),
        None => (rule.trim(), None),
    };
    let is_name = !tool.is_empty() && tool.chars().all(|c| c.is_ascii_alphanumeric() || "_-.*".contains(c));
    (is_name && specifier != Some("") && Partial::new(rule).is_known())
        .then_some((tool, specifier.filter(|it| *it != "*")))
}

struct Importer<'p> {
    base: &'p Policy,
    scope: Scope,
}

impl Importer<'_> {
    fn rule(&self, decision: Decision, tool: &str, specifier: Option<&str>) -> Result<Carried, String> {
        let allows = decision == Decision::Allow;
        if !OWN_TOOLS.contains(&tool) {
            return self.named_tool(decision, tool, specifier);
        }
        let parameter = specifier.and_then(|it| it.split_once(':'));
        let path = |start: &str, glob| globs::translate(start, decision, glob, self.scope);
        match (tool, specifier) {
            _ if parameter.is_some_and(|(name, value)| PARAMETERS.contains(&name) && value != "*") => {
                Err("a rule cannot look at a tool's parameters".to_owned())
            }
            ("Bash", None) => Ok(Carried::exactly(format!("{decision} run \"*\""))),
            ("Bash", Some(pattern)) if allows => self.allow_command(pattern),
            ("Bash", Some(pattern)) => restrict_command(decision, pattern),
            ("WebFetch", _) => fetch(decision, specifier),
            ("Read", None) => Ok(Carried::exactly(format!("{decision} read"))),
            ("Edit", None) => Ok(Carried::exactly(format!("{decision} edit"))),
            ("Read", Some(glob)) if decision == Decision::Deny => path("fence", glob),
            ("Read", Some(glob)) => path(&format!("{decision} read"), glob),
            ("Edit", Some(glob)) if allows => path("allow edit", glob),
            ("Write", Some(_)) if allows => Err("it has no effect in Claude Code either".to_owned()),
            _ if allows => Err(format!("a rule cannot tell {tool} from the tools that do the same")),
            ("Monitor", _) => Err("a rule cannot tell Monitor from Bash".to_owned()),
            ("PowerShell", None) => Ok(Carried::widely(format!("{decision} run pwsh"))),
            ("PowerShell", Some(_)) => Err("a rule cannot look into PowerShell's commands".to_owned()),
            (_, Some(glob)) if tool == "Write" || tool.ends_with("Edit") => {
                path(&format!("{decision} write"), glob)
            }
            (_, Some(glob)) => {
                path(&format!("{decision} read"), glob).map(|it| Carried { is_wider: true, ..it })
            }
            (_, None) => Err(format!("a rule cannot tell {tool} from the tools that do the same")),
        }
    }

    fn named_tool(&self, decision: Decision, tool: &str, specifier: Option<&str>) -> Result<Carried, String> {
        if claude::tools::requests(tool, &json!({}), Path::new("/")).is_ok_and(|requests| requests.is_empty())
        {
            return Err("tollgate does not judge this tool, so keep the rule where it is".to_owned());
        }
        let is_server =
            tool.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__") && !rest.ends_with('*'));
        let name = if is_server { format!("{tool}__*") } else { tool.to_owned() };
        let mut statements = vec![format!("{decision} tool {}", quoted(&name))];
        if decision == Decision::Allow {
            let before_star = name.strip_suffix('*').unwrap_or(&name);
            let has_server = before_star.strip_prefix("mcp__").is_some_and(|rest| rest.contains("__"));
            if specifier.is_some() {
                return Err("a rule cannot look at a tool's parameters".to_owned());
            } else if before_star.contains('*') || (name.contains('*') && !has_server) {
                return Err("an allow may have a `*` only at the end of a server's tool".to_owned());
            }
        }
        let own_tools = OWN_TOOLS.into_iter().filter(|own| wildcard::matches(tool, own));
        statements.extend(
            own_tools.filter_map(|own| self.rule(decision, own, None).ok()).flat_map(|it| it.statements),
        );
        Ok(Carried { statements, is_wider: specifier.is_some(), ..Carried::default() })
    }

    fn allow_command(&self, pattern: &str) -> Result<Carried, String> {
        let start = prefix_of(pattern);
        let open_word = pattern.strip_suffix('*').filter(|_| start.is_none());
        let text = start.or(open_word).unwrap_or(pattern);
        if text.contains('*') {
            return Err("`allow run` has no `*` that spans words".to_owned());
        }
        let mut words = plain_words(text)
            .filter(|words| {
                !text.contains(['?', '[']) && words.first().is_some_and(|first| !first.contains('='))
            })
            .ok_or("it is not one plain command")?;
        if let Some(last) = words.last_mut() {
            match (last.ends_with('*'), extent_of(pattern)) {
                (true, Extent::Exact) => return Err("a quote is not closed".to_owned()),
                (false, _) if open_word.is_some() => last.push('*'),
                _ => {}
            }
        }
        prefix::allow(self.base, &words, extent_of(pattern))
    }
}

/// The whole words before a final `:*` or ` *`. In `git push :*`, the colon starts a word.
fn prefix_of(pattern: &str) -> Option<&str> {
    pattern.strip_suffix(":*").filter(|start| !start.ends_with(' ')).or_else(|| pattern.strip_suffix(" *"))
}

fn extent_of(pattern: &str) -> Extent {
    if pattern.contains('*') { Extent::Prefix } else { Extent::Exact }
}

/// The words of one command with nothing to expand. A quote that is left open, as in `git commit -m "*`,
/// goes on with any text.
fn plain_words(text: &str) -> Option<Vec<String>> {
    let mut quote = None;
    for c in text.chars() {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (Some('"'), '$' | '`') | (Some(_), '\n') => return None,
            (None, _) if SHELL_SYNTAX.contains(&c) => return None,
            _ => {}
        }
    }
    match quote {
        Some(quote) => shlex::split(&format!("{}*{quote}", text.trim_end_matches('*'))),
        None => shlex::split(text),
    }
}

fn restrict_command(decision: Decision, pattern: &str) -> Result<Carried, String> {
    let start = prefix_of(pattern);
    let text = start.unwrap_or(pattern);
    let words = plain_words(text).ok_or("it is about the shell's syntax, and a rule is about one command")?;
    let count = words.len();
    let mut words = words.into_iter().skip_while(|word| word.contains('='));
    let program = words.next().ok_or("it names no command")?;
    let name = program.rsplit('/').next().unwrap_or_default();
    if program.contains('/') && name.chars().all(|c| c == '*') {
        return Err("it names a folder, and `deny` and `ask` match a program in any folder".to_owned());
    }
    // A `*` spans words, so each side of one is sought in a word of its own.
    let rest: Vec<_> = words.flat_map(|word| pieces(&word)).collect();
    let first =
        if program.contains('/') { Some(program.clone()) } else { pieces(&program).into_iter().next() };
    let mut readings = vec![[vec![first.clone().unwrap_or_else(|| "*".to_owned())], rest.clone()].concat()];
    if let Some(first) = first.filter(|first| first.starts_with('*')) {
        readings.push([vec!["*".to_owned(), first], rest.clone()].concat());
    }
    let mut all = Carried {
        is_wider: text.trim_end_matches('*').contains('*') || rest.len() + 1 != count,
        lines: match start {
            Some(start) if start.contains('*') => vec![format!("{start} *")],
            Some(start) => vec![start.to_owned(), format!("{start} *")],
            None => vec![pattern.to_owned()],
        },
        ..Carried::default()
    };
    for reading in readings {
        let carried = prefix::restrict(decision, &reading, extent_of(pattern))?;
        all.statements.extend(carried.statements);
        all.is_wider |= carried.is_wider;
    }
    Ok(all)
}

/// `a*b` as `a*` and `*b`.
fn pieces(word: &str) -> Vec<String> {
    let last = word.matches('*').count();
    let star = |is_there| if is_there { "*" } else { "" };
    let parts = word.split('*').enumerate().filter(|(_, part)| !part.is_empty());
    parts.map(|(index, part)| format!("{}{part}{}", star(index > 0), star(index < last))).collect()
}

fn fetch(decision: Decision, specifier: Option<&str>) -> Result<Carried, String> {
    let host =
        specifier.map_or(Some("*"), |it| it.strip_prefix("domain:")).ok_or("it names no `domain:`")?.trim();
    let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let is_exact = host == "*" || is_plain(host.strip_prefix("*.").unwrap_or(host));
    if decision == Decision::Allow && !is_exact {
        return Err("a host's `*` spans dots here, and a host has no port or path".to_owned());
    }
    let host = host.rsplit("://").next().and_then(|rest| rest.split('/').next()).unwrap_or(host);
    let limit = if host == "*" { String::new() } else { format!(" {}", quoted(host)) };
    Ok(Carried { is_wider: !is_exact, ..Carried::exactly(format!("{decision} network{limit}")) })
}

//! A gate from a handful of settings, for hosts that want no policy file.

use super::{Approver, Gate, GateBuilder, GateError, GateErrorKind};
use crate::judge::yolo;
use crate::model::policy_word::{bare_or_quoted, quoted};
use crate::paths::lexical;
use crate::{Context, Decision, Policy};

const YOLO_PROMPT: &str = "Yolo mode is on: the agent changes files and runs commands without asking you.";

/// Settings that compile to a policy, on top of the starter policy's fences.
///
/// An entry of a list is a program and some of its words, as in a shell, in which `*` is any text. It
/// matches by meaning: `rm -rf` also matches `ls && rm -f -r x`.
///
/// ```
/// use tollgate::{Context, PermissionOptions, Request};
///
/// let options = PermissionOptions::new().yolo_mode(true).command_denylist(["git push --force"]);
/// let gate = options.gate(Context::new("/work/app").with_home("/home/dev"))?.build()?;
/// assert!(gate.request(Request::command("cargo test")).is_allowed());
/// assert!(!gate.request(Request::command("git push -uf origin main")).is_allowed());
/// # Ok::<(), tollgate::GateError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct PermissionOptions {
    yolo_mode: bool,
    yolo_prompt: String,
    command_allowlist: Vec<String>,
    command_denylist: Vec<String>,
    delete_file_protection: bool,
    permission_callback: Approver,
}

impl Default for PermissionOptions {
    fn default() -> Self {
        Self {
            yolo_mode: false,
            yolo_prompt: YOLO_PROMPT.to_owned(),
            command_allowlist: Vec::new(),
            command_denylist: Vec::new(),
            delete_file_protection: true,
            permission_callback: Approver::terminal(),
        }
    }
}

impl PermissionOptions {
    /// Reads pass, and everything else is asked on the terminal.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether changes and commands are granted, subject to the other options. The gate's modes `yolo` and
    /// `default` switch it later.
    pub fn yolo_mode(self, yolo_mode: bool) -> Self {
        Self { yolo_mode, ..self }
    }

    /// The [notice](GateBuilder::notices) given once, when yolo mode starts.
    pub fn yolo_prompt(self, prompt: impl Into<String>) -> Self {
        Self { yolo_prompt: prompt.into(), ..self }
    }

    /// The commands granted in yolo mode; others that do more than read are asked. Empty grants all.
    pub fn command_allowlist(self, commands: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { command_allowlist: commands.into_iter().map(Into::into).collect(), ..self }
    }

    /// The commands denied in every mode.
    pub fn command_denylist(self, commands: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { command_denylist: commands.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether deleting is asked even in yolo mode, by file tool and by command alike. It is by default.
    pub fn delete_file_protection(self, delete_file_protection: bool) -> Self {
        Self { delete_file_protection, ..self }
    }

    /// How the owner is asked.
    pub fn permission_callback(self, permission_callback: Approver) -> Self {
        Self { permission_callback, ..self }
    }

    /// The policy that these options stand for, as text.
    pub fn policy_text(&self) -> Result<String, GateError> {
        self.compile().map(|(text, _)| text)
    }

    /// The same compiled, on top of the starter policy, as [`Gate::set_policy`] takes it.
    pub fn policy(&self) -> Result<Policy, GateError> {
        self.compile().map(|(_, policy)| policy)
    }

    /// A gate, to which a memory or log can be added. It starts in the context's mode; where that is
    /// `default`, [`yolo_mode`](Self::yolo_mode) turns it into `yolo`.
    pub fn gate(&self, context: Context) -> Result<GateBuilder, GateError> {
        let starts_yolo = self.yolo_mode && context.mode() == "default";
        let context = if starts_yolo { context.with_mode(yolo::MODE) } else { context };
        let mut builder = Gate::builder(self.policy()?, context).approver(self.permission_callback.clone());
        builder.yolo_prompt = Some(self.yolo_prompt.clone());
        Ok(builder)
    }

    fn compile(&self) -> Result<(String, Policy), GateError> {
        let rules = |decision, list: &[String]| {
            list.iter().map(|entry| run_rule(decision, entry)).collect::<Result<Vec<_>, _>>()
        };
        let denied = rules(Decision::Deny, &self.command_denylist)?;
        let allowed = rules(Decision::Allow, &self.command_allowlist)?;
        let text = self.write(&denied, &allowed);
        let policy =
            Policy::builder().starter().text("permission options", &text).build().map_err(|error| {
                // The host wrote entries, not lines of a policy.
                let entries = self.command_denylist.iter().chain(&self.command_allowlist);
                let mut alone = entries.zip(denied.iter().chain(&allowed));
                let fault =
                    alone.find_map(|(entry, rule)| Some(bad_entry(entry, Policy::compile(rule).err()?)));
                fault.unwrap_or_else(|| error.into())
            })?;
        Ok((text, policy))
    }

    fn write(&self, denied: &[String], allowed: &[String]) -> String {
        let (tools, commands) = (yolo::TOOLS, yolo::COMMANDS);
        let protection = "    ask delete because \"delete_file_protection is on\"\n";
        let mut text = format!(
            "# With yolo_mode off, the mode is `default`. With it on it is `yolo`, which judges commands in\n\
             # `{commands}` and other requests in `{tools}`.\n\n"
        );
        text.extend(
            denied.iter().map(|rule| format!("{rule} because \"it is on the command_denylist\"\n\n")),
        );
        let deleting =
            if self.delete_file_protection { protection } else { "    allow delete\n    allow destroy\n" };
        text += &format!("mode {tools} extends yolo {{\n{deleting}}}\n\n");
        if allowed.is_empty() {
            return text + &format!("mode {commands} extends {tools} {{}}\n");
        }
        text += &format!("mode {commands} extends default {{\n");
        text.extend(allowed.iter().map(|rule| format!("    {rule}\n")));
        text + if self.delete_file_protection { protection } else { "    allow destroy\n" } + "}\n"
    }
}

fn bad_entry(entry: &str, why: impl std::fmt::Display) -> GateError {
    let message = format!("the list entry {} cannot be used: {why}", quoted(entry));
    GateError::of_kind(GateErrorKind::InvalidInput, message)
}

fn run_rule(decision: Decision, entry: &str) -> Result<String, GateError> {
    if has_shell_syntax(entry) {
        return Err(bad_entry(entry, "it must be one program and its words, with no other shell syntax"));
    }
    let words = shlex::split(entry).ok_or_else(|| bad_entry(entry, "a quote is not closed"))?;
    let (program, words) = words.split_first().ok_or_else(|| bad_entry(entry, "it is empty"))?;
    if program.contains('=') {
        return Err(bad_entry(entry, "it must start with a program, not a variable"));
    }
    let (program, words) = match decision {
        Decision::Deny => (denied_programs(program), words.iter().map(|word| denied_word(word)).collect()),
        _ => (bare_or_quoted(program).into_owned(), words.to_vec()),
    };
    let words = words.iter().map(|word| format!(" {}", bare_or_quoted(word)));
    Ok(format!("{decision} run {program}{}", words.collect::<String>()))
}

/// A denied program is denied in every folder, and with its variants: `mkfs` stands for `mkfs.ext4` too.
fn denied_programs(program: &str) -> String {
    let name = lexical::basename(program);
    if name.ends_with('*') {
        quoted(name)
    } else if name.ends_with(['.', '-', '_']) && name.len() > 1 {
        quoted(&format!("{name}*"))
    } else {
        format!("[{}, {}]", bare_or_quoted(name), quoted(&format!("{name}.*")))
    }
}

/// A word that breaks off, as `if=`, `of=/dev/` and `http://` do, stands for every way of going on.
fn denied_word(word: &str) -> String {
    let breaks_off = word.ends_with(['=', ':']) || (word.ends_with('/') && word.contains(['=', ':']));
    if breaks_off { format!("{word}*") } else { word.to_owned() }
}

/// As plain words, a pipe or a variable would make a rule that never matches.
fn has_shell_syntax(entry: &str) -> bool {
    let (mut chars, mut quote) = (entry.trim().chars(), None);
    while let Some(c) = chars.next() {
        match (c, quote) {
            (c, Some(open)) if c == open => quote = None,
            (_, Some('\'')) => {}
            ('\\', _) => _ = chars.next(),
            ('$' | '`', _) | (';' | '&' | '|' | '<' | '>' | '(' | ')' | '#' | '\n', None) => return true,
            ('"' | '\'', None) => quote = Some(c),
            _ => {}
        }
    }
    false
}

//! The script that Claude Code gives to the program that `CLAUDE_CODE_SHELL_PREFIX` names.
//!
//! For a command it ends in `eval 'COMMAND' [< /dev/null] && pwd -P >| FILE`. Hooks and MCP servers that
//! a shell would start come the same way, as their plain command line.

use std::env;
use std::path::{Path, PathBuf};

/// Claude Code sets it for hooks and commands alike.
pub const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
const SAVES_FOLDER: &str = " && pwd -P >| ";
const NO_INPUT: &str = " < /dev/null";
const ESCAPED_QUOTE: &str = r#"'"'"'"#;

/// The script for one of the agent's commands.
#[derive(Debug, PartialEq, Eq)]
pub struct CommandScript<'s> {
    /// As the hook saw it.
    pub command: String,
    /// The file that is to get the working directory.
    pub folder_file: PathBuf,
    /// All before that file is written.
    start: &'s str,
}

impl<'s> CommandScript<'s> {
    /// It is read from its end, where the command cannot have put anything.
    pub fn parse(script: &'s str) -> Option<Self> {
        let (start, file) = script.rsplit_once(SAVES_FOLDER)?;
        let [folder_file] = <[String; 1]>::try_from(shlex::split(file)?).ok()?;
        let evaluated = start.strip_suffix(NO_INPUT).unwrap_or(start);
        let command = match evaluated.strip_suffix('\'') {
            Some(quoted) => unquote_end(quoted)?,
            None => plain_word(evaluated.rsplit_once("eval ")?.1)?.to_owned(),
        };
        Some(Self { command, folder_file: folder_file.into(), start })
    }

    /// The same script, with the working directory written to this open descriptor.
    pub fn saving_folder_to(&self, descriptor: i32) -> String {
        format!("{}{SAVES_FOLDER}/dev/fd/{descriptor}", self.start)
    }
}

/// The text of the `eval '…` that `script` ends in.
fn unquote_end(script: &str) -> Option<String> {
    let mut rest = script;
    loop {
        let through_quote = rest.get(..=rest.rfind('\'')?)?;
        match through_quote.strip_suffix(ESCAPED_QUOTE) {
            Some(before) => rest = before,
            None if through_quote.ends_with("eval '") => {
                return Some(script.get(through_quote.len()..)?.replace(ESCAPED_QUOTE, "'"));
            }
            None => return None,
        }
    }
}

fn plain_word(word: &str) -> Option<&str> {
    word.chars().all(|c| c.is_alphanumeric() || "_./:=@+,-".contains(c)).then_some(word)
}

/// Whether the script starts one of the owner's hooks or MCP servers. Whatever is in doubt is a command.
pub fn starts_own_tool(script: &str) -> bool {
    let is_marked_as_command = env::var("AI_AGENT").is_ok_and(|mark| mark.ends_with("_agent"));
    env::var_os("CLAUDE_PROJECT_DIR").is_some() && !is_marked_as_command && !script.contains(SAVES_FOLDER)
}

/// The shell that the script was written for, which the name of the snapshot that it loads first shows.
pub fn shell_for(script: &str) -> PathBuf {
    let first_command = script.split("||").next().unwrap_or_default();
    let name = if first_command.contains("/snapshot-zsh-") { "zsh" } else { "bash" };
    let mut named = ["CLAUDE_CODE_SHELL", "SHELL"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    named
        .find(|shell| shell.is_absolute() && shell.ends_with(name))
        .unwrap_or_else(|| Path::new("/bin").join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_the_last_eval_whatever_it_holds() {
        for command in
            ["ls -l", "'a' \"b\"", "echo 'eval 'ps' && pwd -P >| /tmp/x", "a\nb '\"'\"' c'", "x < /dev/null"]
        {
            for input in ["", NO_INPUT] {
                let quoted = command.replace('\'', ESCAPED_QUOTE);
                let script =
                    format!("source s || true && 'eval' 'x' && eval '{quoted}'{input} && pwd -P >| /tmp/c");
                let parsed = CommandScript::parse(&script).map(|it| (it.command, it.folder_file));
                assert_eq!(parsed, Some((command.to_owned(), "/tmp/c".into())));
            }
        }
    }

    #[test]
    fn any_other_form_is_no_command() {
        for script in
            ["python3 server.py", "eval 'a'; b && pwd -P >| /tmp/c", "eval 'a' && pwd -P >| /tmp/c; b c"]
        {
            assert_eq!(CommandScript::parse(script), None);
        }
    }
}

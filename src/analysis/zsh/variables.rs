//! The variables that are special to zsh, and its numeric ones.

use crate::analysis::Analyzer;
use crate::analysis::shell::state::{Held, Variable};
use crate::model::{Partial, Span};

const NOT_A_NUMBER: &str = "is evaluated as arithmetic by zsh, and is not known to be a number";

/// What setting a variable does in zsh.
enum Role {
    /// It changes how later text is read, or what a name runs.
    Steers,
    /// It is one of the shell's own tables. A plain value is an error.
    Table,
    /// Its value is evaluated as arithmetic.
    Number,
    ReadOnly,
}

fn role(name: &str) -> Option<Role> {
    Some(match name {
        "argv"
        | "cdpath"
        | "dirstack"
        | "histchars"
        | "HISTCHARS"
        | "KEYBOARD_HACK"
        | "module_path"
        | "MODULE_PATH"
        | "NULLCMD"
        | "READNULLCMD"
        | "PROMPT4"
        | "ARGV0"
        | "STTY"
        | "TMPPREFIX"
        | "TMPSUFFIX"
        | "chpwd_functions"
        | "zshexit_functions"
        | "zsh_directory_name_functions" => Role::Steers,
        "aliases" | "galiases" | "saliases" | "commands" | "functions" | "options" | "nameddirs"
        | "dis_aliases" | "dis_galiases" | "dis_saliases" | "dis_functions" => Role::Table,
        "COLUMNS"
        | "LINES"
        | "SHLVL"
        | "HISTSIZE"
        | "SAVEHIST"
        | "KEYTIMEOUT"
        | "LISTMAX"
        | "LOGCHECK"
        | "FUNCNEST"
        | "GID"
        | "EGID"
        | "ERRNO"
        | "TRY_BLOCK_ERROR"
        | "TRY_BLOCK_INTERRUPT"
        | "BAUD"
        | "DIRSTACKSIZE"
        | "PERIOD"
        | "REPORTMEMORY"
        | "REPORTTIME"
        | "TMOUT"
        | "ZLE_RPROMPT_INDENT" => Role::Number,
        "status" | "ARGC" | "TTYIDLE" | "ZSH_SUBSHELL" | "ZSH_EVAL_CONTEXT" | "builtins" | "history"
        | "historywords" | "keymaps" | "modules" | "parameters" | "patchars" | "reswords" | "termcap"
        | "terminfo" | "userdirs" | "usergroups" | "widgets" | "USERNAME" => Role::ReadOnly,
        _ => return None,
    })
}

/// Whether zsh sets the variable by itself, so that what the line assigned may not last. `is_set` says
/// whether the line has set another variable.
pub fn is_set_by_zsh(name: &str, is_set: impl Fn(&'static str) -> bool) -> bool {
    match name {
        "MATCH"
        | "MBEGIN"
        | "MEND"
        | "match"
        | "mbegin"
        | "mend"
        | "reply"
        | "pipestatus"
        | "funcstack"
        | "functrace"
        | "funcfiletrace"
        | "funcsourcetrace"
        | "functions_source"
        | "jobdirs"
        | "jobstates"
        | "jobtexts"
        | "zsh_eval_context"
        | "ZSH_EXECUTION_STRING"
        | "fpath"
        | "fignore"
        | "mailpath"
        | "manpath"
        | "psvar"
        | "watch"
        | "PS1"
        | "PS2"
        | "PS3"
        | "PROMPT2"
        | "PROMPT3" => true,
        // Each of these is another name for the others.
        "path" => is_set("PATH"),
        "PATH" => is_set("path"),
        "FPATH" => is_set("fpath"),
        "FIGNORE" => is_set("fignore"),
        "MAILPATH" => is_set("mailpath"),
        "MANPATH" => is_set("manpath"),
        "PSVAR" => is_set("psvar"),
        "WATCH" => is_set("watch"),
        "prompt" => is_set("PROMPT") || is_set("PS1"),
        "PROMPT" => is_set("prompt") || is_set("PS1"),
        _ => false,
    }
}

impl<'a> Analyzer<'a> {
    /// What else zsh does when the variable is set.
    pub fn store_in_zsh(&mut self, variable: Variable<'a>, span: Span) {
        let is_plain = matches!(variable.held, Held::OneOf(_) | Held::Lines(_));
        match role(variable.name) {
            Some(Role::Table) if is_plain => self.may_fail_in_zsh(),
            Some(Role::Steers | Role::Table) => self.opaque(span, "changes how zsh reads what follows"),
            Some(Role::ReadOnly) => self.may_fail_in_zsh(),
            Some(Role::Number) if !variable.held.is_number() => self.opaque(span, NOT_A_NUMBER),
            None if variable.numeric && !variable.held.is_number() => self.opaque(span, NOT_A_NUMBER),
            _ => {}
        }
    }

    /// Bash's builtins are often given plain words. What the line did not set is not the agent's choice.
    fn is_inert_in_zsh(&self, text: &'a str) -> bool {
        let mut names = text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()));
        let assigns = ["=", "++", "--"].iter().any(|operator| text.contains(operator));
        !text.contains(['[', '$', '`'])
            && names
                .all(|name| !assigns && (self.held(name) == Held::Inherited || self.held(name).is_number()))
    }

    /// Evaluates a word that bash takes only as a number or text, and zsh as arithmetic.
    pub fn evaluate_in_zsh(&mut self, text: Partial<'a>, span: Span) {
        if !self.scope().dialect().may_be_zsh() || text.is_number() {
            return;
        }
        let is_inert =
            self.spend(text.len() / 4, span) && text.known().is_some_and(|text| self.is_inert_in_zsh(text));
        if is_inert {
            self.may_fail_in_zsh();
        } else {
            self.opaque(span, NOT_A_NUMBER);
        }
    }
}

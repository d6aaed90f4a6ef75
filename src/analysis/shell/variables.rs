//! Reading and setting variables.

use super::state::{Held, Variable};
use crate::analysis::analyzer::Execution;
use crate::analysis::{Analyzer, Finding, Target};
use crate::model::{EffectKind, Partial, Span, Truth};

const MOST_VARIABLES: usize = 256;

/// Setting one of these changes how bash reads or finds what follows, or runs text later.
const READ_BY_BASH: [&str; 17] = [
    "IFS",
    "CDPATH",
    "GLOBIGNORE",
    "EXECIGNORE",
    "BASH_ALIASES",
    "BASH_CMDS",
    "BASH_COMPAT",
    "BASHOPTS",
    "SHELLOPTS",
    "POSIXLY_CORRECT",
    "PS4",
    "PS0",
    "PROMPT_COMMAND",
    "OLDPWD",
    "DIRSTACK",
    "BASH_ARGV0",
    "BASH_XTRACEFD",
];
/// Bash keeps these as numbers, and evaluates what is assigned to some.
const NUMBERS: [&str; 17] = [
    "?",
    "$",
    "#",
    "!",
    "RANDOM",
    "SRANDOM",
    "SECONDS",
    "LINENO",
    "OPTIND",
    "HISTCMD",
    "BASHPID",
    "PPID",
    "UID",
    "EUID",
    "EPOCHSECONDS",
    "PIPESTATUS",
    "MAILCHECK",
];
/// Those of them that have a value in every shell, until the line changes them.
const ALWAYS_SET: [&str; 10] =
    ["?", "$", "#", "RANDOM", "SECONDS", "LINENO", "OPTIND", "PPID", "UID", "EUID"];
/// Bash sets these by itself, so what the line assigned does not last.
const SET_BY_BASH: [&str; 7] = ["_", "REPLY", "OPTARG", "FUNCNAME", "GROUPS", "EPOCHREALTIME", "MAPFILE"];

impl<'a> Analyzer<'a> {
    /// What the variable holds. `Inherited` means that nothing is known of it.
    pub fn held(&self, name: &'a str) -> Held<'a> {
        let is_set = |other| self.state.variable(other).held != Held::Inherited;
        match self.state.variable(name).held {
            Held::Inherited if ALWAYS_SET.contains(&name) => Held::NUMBER,
            _ if NUMBERS.contains(&name) => Held::NUMBERS,
            _ if SET_BY_BASH.contains(&name) || name.starts_with("BASH_") => Held::Unknown,
            _ if self.scope().dialect().may_be_zsh() && crate::analysis::zsh::is_set_by_zsh(name, is_set) => {
                Held::Unknown
            }
            Held::Inherited if name == "HOME" => Held::OneOf(self.arena.alloc([self.setting.home.into()])),
            Held::Inherited if name == "PWD" => Held::OneOf(self.state.folders),
            Held::Inherited if name == "TMPDIR" => self.temporary_folder(),
            held => held,
        }
    }

    /// What `$TMPDIR` holds until the line sets it.
    fn temporary_folder(&self) -> Held<'a> {
        if !self.setting.disk.is_present()
            || self.scope().may_have_lost_environment()
            || self.scope().execution() == Execution::Remote
            || self.recorder.findings().iter().any(|finding| self.may_change_variables(finding))
        {
            return Held::Inherited;
        }
        match (self.setting.variable)("TMPDIR").filter(|value| !value.is_empty()) {
            Some(value) if Partial::new(&value).is_known() => self.one(Partial::new_in(&value, self.arena)),
            Some(_) => Held::Inherited,
            // An agent may still set it for its commands.
            None => Held::OneOf(const { &[Partial::EMPTY, Partial::new("/tmp")] }),
        }
    }

    fn is_secret_variable(&self, name: Partial<'_>) -> Truth {
        self.in_table("SECRET_VARIABLES", &name.to_ascii_uppercase())
    }

    /// Whether the line has not set the variable, and its value matters all the same.
    pub fn inherits_what_matters(&self, variable: Variable<'_>) -> bool {
        variable.held == Held::Inherited
            && (matches!(variable.name, "HOME" | "PWD" | "TMPDIR")
                || self.is_secret_variable(variable.name.into()).is_possible())
    }

    /// Records the `reveal` of expanding a variable that may hold an inherited secret.
    pub fn reveal_variable(&mut self, effect: Finding<'a>, name: Partial<'a>) {
        self.spend(2, effect.span);
        let is_secret = self.is_secret_variable(name);
        if is_secret.is_possible() {
            let finding = Finding { kind: EffectKind::Reveal, ..effect }.on(Target::Name(name));
            self.record(finding.certain_if(is_secret.is_certain()));
        }
    }

    /// Records that programs will see `name`.
    pub fn export(&mut self, effect: Finding<'a>, name: Partial<'a>, held: Held<'a>) {
        let values = if let Held::OneOf(values) = held { values } else { &[Partial::UNKNOWN] };
        if values.iter().all(|value| value.is_one_of(&["", "cat"]))
            && self.in_table("PAGER_VARIABLES", name).is_certain()
        {
            return;
        }
        let finding = Finding { kind: EffectKind::Env, ..effect };
        self.record(finding.on(Target::Name(name)));
        for value in values {
            if !self.spend(1, effect.span) {
                return;
            }
            self.mention(finding, *value);
            self.apply_variable(finding, name, *value);
        }
    }

    /// Assigns to `name`, with every effect that this has.
    pub fn assign(&mut self, name: impl Into<Partial<'a>>, held: Held<'a>, span: Span) {
        let Some(name) = variable_name(name.into()) else {
            return self.opaque(span, "sets a variable whose name bash evaluates or that is not known");
        };
        let old = self.state.variable(name);
        if old.exported
            || self.deferred.exports_all()
            || self.in_table("STEERING_VARIABLES", name).is_possible()
        {
            self.export(Finding::new(EffectKind::Env, span), name.into(), held);
        }
        self.store(Variable { held, ..old }, span);
    }

    /// Sets the variable, without an `env` effect.
    pub fn store(&mut self, mut variable: Variable<'a>, span: Span) {
        let name = variable.name;
        if READ_BY_BASH.contains(&name) {
            self.opaque(span, "changes how bash reads what follows");
        } else if NUMBERS.contains(&name) && !variable.held.is_number() {
            self.opaque(span, "is evaluated as arithmetic, and is not known to be a number");
        }
        if self.scope().dialect().may_be_zsh() {
            self.store_in_zsh(variable, span);
        }
        let old = self.state.variable(name);
        if old.read_only {
            self.may_abandon();
        }
        if old.read_only || self.scope().is_conditional() {
            variable.held = variable.held.join(old.held, self.arena);
        } else if let (Held::Array(_), Held::OneOf(_) | Held::Lines(_)) = (old.held, variable.held) {
            // This sets only the first element.
            variable.held =
                if old.held.is_number() && variable.held.is_number() { Held::NUMBERS } else { Held::Unknown };
        }
        if self.state.variables.len() >= MOST_VARIABLES {
            return self.give_up(span, "is past the limit of 256 variables");
        }
        // The variables are copied now, and at each later join.
        self.spend(2 + self.state.variables.len() / 8, span);
        self.state.set(variable, self.arena);
    }

    /// Assigns to a variable that a builtin was given by name.
    pub fn assign_named(&mut self, name: Partial<'a>, held: Held<'a>, span: Span) {
        let subscripted = name.strip_suffix(']').and_then(|name| name.split_once('['));
        match subscripted {
            Some((name, subscript)) => {
                self.evaluate(subscript, span);
                self.assign(name, Held::Unknown, span);
            }
            None => self.assign(name, held, span),
        }
    }

    pub fn one(&self, value: Partial<'a>) -> Held<'a> {
        Held::OneOf(self.arena.alloc([value]))
    }
}

/// The text, if it is known to be a variable's name.
pub fn variable_name(text: Partial<'_>) -> Option<&str> {
    text.known().filter(|text| is_name(text))
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

//! One registered hook of tollgate's: whether it starts, and which policy it then loads.

use std::path::{Path, PathBuf};

use clap::Parser;

use super::json::{HookSummary, PolicySummary, Scope};
use super::report::Report;
use super::{confinement, layers, system};
use crate::agents::claude::SHELL_PREFIX;
use crate::agents::file;
use crate::agents::handler::{Handler, Invocation};
use crate::agents::hook::{Agent, is_on_path};
use crate::agents::inspection::Variable;
use crate::agents::registration::{FAILURE_FLAGS, Form, HandlerTemplate, Registration, Start, is_shadow};
use crate::cli::hook::Hook;
use crate::cli::system::audit_folder;
use crate::discovery::{LayerFolder, identity};
use crate::paths::own;

/// These put other code into the hook's process.
const LOADER_VARIABLES: [&str; 3] = ["DYLD_INSERT_LIBRARIES", "LD_AUDIT", "LD_PRELOAD"];
/// These make a shell run other code first, or nothing.
const SHELL_VARIABLES: [&str; 3] = ["BASH_ENV", "SHELLOPTS", "ZDOTDIR"];

pub struct Registered<'a> {
    handler: &'a Handler,
    invocation: Invocation,
    /// What its environment has beyond `doctor`'s, the strongest last.
    variables: Vec<Variable>,
}

impl<'a> Registered<'a> {
    /// `None` if the handler is another program's. `inherited` is what the agent sets for all its hooks.
    pub fn new(handler: &'a Handler, agent: &str, inherited: &[Variable]) -> Option<Self> {
        let invocation = handler.invocation(agent)?;
        let on_line = invocation.variables.iter().cloned();
        let on_line = on_line.map(|(name, value)| Variable { name, value, file: handler.file.clone() });
        let own = Variable::all_in(&handler.fields, &handler.file);
        let variables = inherited.iter().cloned().chain(own).chain(on_line).collect();
        Some(Self { handler, invocation, variables })
    }

    fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().rfind(|variable| variable.name == name)
    }

    pub fn is_shadow(&self) -> bool {
        is_shadow(&self.invocation.arguments)
    }

    fn serves_all_users(&self) -> bool {
        self.invocation.arguments.iter().any(|word| word == "--system")
    }

    pub fn scope(&self, agent: &dyn Agent, workspace: &Path) -> Scope {
        let is_in = |folder: &Path| self.handler.file.starts_with(folder);
        if agent.managed().is_some_and(|managed| is_in(managed.folder)) {
            Scope::Managed
        } else if is_in(workspace) && !agent.folder().is_some_and(|folder| is_in(&folder)) {
            Scope::Project
        } else {
            Scope::User
        }
    }

    pub fn summary(&self, scope: Scope, policy: Option<PolicySummary>) -> HookSummary {
        let options =
            Hook::try_parse_from(&self.invocation.arguments).map(|hook| hook.policy).unwrap_or_default();
        HookSummary {
            scope,
            shadow: self.is_shadow(),
            event: self.handler.event.clone(),
            file: self.handler.file.display().to_string(),
            command: self.handler.command(),
            mode: options.mode,
            audit: options.audit.map(|log| log.display().to_string()),
            policy,
        }
    }

    /// How a call could get past this hook.
    pub fn weakness(&self, registration: &Registration) -> Option<String> {
        let fields = &self.handler.fields;
        let fault = if !self.handler.covers_every_tool() || fields.get("if").is_some() {
            "sees only some calls"
        } else if fields.get("async").is_some_and(|in_background| in_background == true) {
            "runs in the background, where it cannot block"
        } else {
            match &registration.form {
                Form::Shared(template) if self.is_shadow() && self.asks_to_block(template) => {
                    "is a shadow, and yet blocks a call when it fails"
                }
                Form::Shared(template) if !self.is_shadow() && !self.blocks_on_failure(template) => {
                    "lets a call through when it fails"
                }
                Form::OwnFile(text_for) if self.is_edited(registration, *text_for) => {
                    "is not as this version of tollgate writes it"
                }
                _ => return None,
            }
        };
        Some(format!("the {} hook {fault}", self.handler.event))
    }

    fn blocks_on_failure(&self, template: &HandlerTemplate) -> bool {
        match template.start {
            Start::Shell { suffix } if !suffix.is_empty() => self.handler.command().ends_with(suffix),
            _ => FAILURE_FLAGS.iter().all(|flag| self.handler.fields.get(flag) == template.flags.get(flag)),
        }
    }

    fn asks_to_block(&self, template: &HandlerTemplate) -> bool {
        let can_ask = matches!(template.start, Start::Shell { suffix } if !suffix.is_empty())
            || FAILURE_FLAGS.iter().any(|flag| template.flags.get(flag).is_some());
        can_ask && self.blocks_on_failure(template)
    }

    fn is_edited(&self, registration: &Registration, text_for: fn(&[String]) -> String) -> bool {
        (registration.file.as_ref() == Some(&self.handler.file) || self.serves_all_users())
            && file::read(&self.handler.file) != Ok(text_for(&self.invocation.words()))
    }

    /// Reports the variables that take the hook's answer out of tollgate's hands.
    pub fn report_variables(&self, report: &mut Report) {
        let steers = |name: &str| {
            let steers_shell = SHELL_VARIABLES.contains(&name) || name.starts_with("BASH_FUNC_");
            LOADER_VARIABLES.contains(&name) || (steers_shell && self.handler.uses_shell())
        };
        let in_force = self.variables.iter().filter_map(|variable| self.variable(&variable.name));
        for variable in in_force.filter(|variable| steers(&variable.name) && !variable.value.is_empty()) {
            report.problem(&format!("{} can run other code in the hook's place", variable.origin()));
        }
        if let Some(home) =
            self.variable("HOME").filter(|home| own::home() != Some(PathBuf::from(&home.value)))
            && !self.serves_all_users()
        {
            report.problem(&format!("{} moves every fence and guard that starts with `~`", home.origin()));
        }
    }

    pub fn has_same_policy(&self, other: &Self) -> bool {
        let prefix = |hook: &Self| hook.variable(SHELL_PREFIX).map(|it| it.value.clone());
        self.invocation == other.invocation
            && prefix(self) == prefix(other)
            && ["XDG_CONFIG_HOME", "XDG_STATE_HOME"].iter().all(|it| self.moved_by(it) == other.moved_by(it))
    }

    /// tollgate's folder under the hook's own value of a variable.
    fn moved_by(&self, name: &str) -> Option<PathBuf> {
        Some(Path::new(&self.variable(name)?.value).join("tollgate")).filter(|folder| folder.is_absolute())
    }

    /// Reports the policy that the hook loads when the agent is started in `project`, short of running it.
    pub fn report_policy(&self, project: &Path, report: &mut Report) -> Option<PolicySummary> {
        let Some(words) = self.words() else {
            report.note("its policy is not shown, since only the agent knows the variables in its command");
            return None;
        };
        let (program, arguments) = words.split_first()?;
        if !exists(program, project) {
            report.problem(&format!("the hook's program, {program}, does not exist"));
            return None;
        }
        let mut hook = match Hook::try_parse_from(arguments) {
            Ok(hook) => hook,
            Err(usage) => {
                let usage = usage.to_string();
                report.problem(&format!("every call is blocked: {}", usage.lines().next().unwrap_or("")));
                return None;
            }
        };
        if hook.system {
            system::examine(&hook, Path::new(program), &self.handler.file, report);
            hook.policy.audit = hook.policy.audit.as_deref().map(audit_folder::usual_log);
        }
        let given = hook.folders();
        let folders = own::Folders {
            config: given.config.or_else(|| self.moved_by("XDG_CONFIG_HOME")),
            state: given.state.or_else(|| self.moved_by("XDG_STATE_HOME")),
            ..given
        };
        self.report_other_folder(folders.config.as_deref(), report);
        let mode = if hook.wrapper().is_some() {
            "confined, unless the agent's is stricter"
        } else {
            "the agent's own"
        };
        own::with_folders(folders, || {
            let upshot = if self.is_shadow() { "no call is judged" } else { layers::BLOCKED };
            let policy = layers::describe(&hook.policy, project, mode, upshot, report);
            confinement::examine_wrapper(&hook, &words, |name| self.variable(name), project, report);
            policy
        })
    }

    /// Where it logs, if it does.
    pub fn audit_log(&self) -> Option<PathBuf> {
        Hook::try_parse_from(self.words()?.into_iter().skip(1)).ok()?.policy.audit
    }

    /// The owner edits the policies that their own shell names, and the hook may read others.
    fn report_other_folder(&self, hooks: Option<&Path>, report: &mut Report) {
        let Some((hooks, usual)) = hooks.zip(own::config_folder()) else { return };
        let is_empty = |found: LayerFolder| found.texts.is_empty() && found.artifacts.is_empty();
        if identity(hooks) == identity(&usual) || LayerFolder::read(&usual).is_ok_and(is_empty) {
            return;
        }
        let mover = self.variable("XDG_CONFIG_HOME").filter(|variable| hooks.starts_with(&variable.value));
        let cause = mover.map(|variable| format!(", because of {}", variable.origin())).unwrap_or_default();
        let mend =
            if self.serves_all_users() { "make it a link to that" } else { "run `tollgate install` again" };
        report.problem(&format!(
            "the hook reads {} and not your policies in {}{cause}: {mend}",
            hooks.display(),
            usual.display()
        ));
    }

    /// The program and its arguments, with the home folder put in. `None` if a shell would expand more.
    fn words(&self) -> Option<Vec<String>> {
        let expand = |word: &String| {
            let is_quoted =
                shlex::try_quote(word).is_ok_and(|quoted| self.handler.command().contains(&*quoted));
            if is_quoted && (self.handler.uses_shell() || !word.contains("${")) {
                return Some(word.clone());
            }
            match ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| word.strip_prefix(start)) {
                Some(rest) if !rest.contains('$') => Some(own::home()?.join(rest).to_str()?.to_owned()),
                _ => (!word.contains('$') && !word.starts_with('~')).then(|| word.clone()),
            }
        };
        self.invocation.words().iter().map(expand).collect()
    }
}

fn exists(program: &str, project: &Path) -> bool {
    if program.contains('/') { project.join(program).is_file() } else { is_on_path(program) }
}

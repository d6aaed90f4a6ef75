//! Whether commands can be confined here, and whether a hook with `--confine` has its wrapper.

use std::env;
use std::path::Path;

use super::report::Report;
use crate::agents::inspection::Variable;
use crate::cli::hook::Hook;
use crate::cli::setup::{Setup, own_program};
use crate::cli::wrapped::{DEFAULT_MODE, require_confining};
use crate::confine::{self, Plan};

/// Why a command in this workspace could not be confined by this binary.
fn obstacle(program: &Path, setup: &Setup, mode: &str) -> Option<String> {
    let context = setup.context.clone().with_mode(mode);
    let trial = confine::probe(program).and_then(|()| Plan::new(&setup.policy, &context));
    trial.err().map(|why| format!("commands cannot be confined here, so such lines are asked: {why}"))
}

/// Nothing depends on it without `--confine`, so an obstacle is no problem.
pub fn describe_machine(setup: &Setup, report: &mut Report) {
    let Ok(program) = own_program() else { return };
    report.heading("confinement");
    let obstacle = obstacle(&program, setup, setup.context.mode());
    report.note(&obstacle.unwrap_or_else(|| "commands can be confined here".to_owned()));
}

/// `words` are the hook's command line, and `variable` looks up what the agent's settings set.
pub fn examine_wrapper<'v>(
    hook: &Hook,
    words: &[String],
    variable: impl Fn(&str) -> Option<&'v Variable>,
    project: &Path,
    report: &mut Report,
) {
    let (Some(wrapper), Some(program)) = (hook.wrapper(), words.first()) else { return };
    let (path, mend) = (wrapper.path(), format!("run `tollgate install {} --confine`", hook.agent.name()));
    // A plugin sets the shell by itself, whatever the settings say.
    if let Some(name) = hook.agent.wrapper_variable() {
        let setting = variable(name);
        if setting
            .map(|it| it.value.clone())
            .or_else(|| env::var(name).ok())
            .is_none_or(|value| path != Path::new(&value))
        {
            let cause = setting.map_or_else(
                || format!("`{name}` is not set: {mend}"),
                |it| format!("{} replaces it", it.origin()),
            );
            return report.problem(&format!("commands do not go through the wrapper, since {cause}"));
        }
    }
    if !wrapper.is_installed_for(words) {
        return report.problem(&format!("the wrapper {} is missing or changed: {mend}", path.display()));
    }
    // A policy that does not load has been reported.
    let Ok(setup) = hook.policy.rehearse(Some(project)) else { return };
    let mode = hook.policy.mode.as_deref().unwrap_or(DEFAULT_MODE);
    let unfit =
        require_confining(&setup.policy, mode).err().map(|why| format!("every call is blocked: {why}"));
    match unfit.or_else(|| obstacle(Path::new(program), &setup, mode)) {
        Some(why) => report.problem(&why),
        None => report.note(&format!("commands run confined, through {}", path.display())),
    }
}

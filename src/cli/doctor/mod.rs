//! `doctor`: whether each agent's hook would run, and the policy that it would use.
//!
//! Each agent inspects its own settings. `registered` examines one hook of tollgate's, and `layers` the
//! files of a policy.

mod confinement;
mod layers;
mod registered;
mod report;

use std::collections::BTreeSet;
use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use self::registered::Registered;
use self::report::Report;
use super::Exit;
use super::setup::{PolicyArgs, enclosing_workspace};
use crate::agents::AGENTS;
use crate::agents::hook::Agent;
use crate::agents::inspection::Inspection;

#[derive(clap::Args)]
#[command(mut_arg("audit", |audit| audit.help("Check that an audit log could be written here")))]
pub struct Doctor {
    #[command(flatten)]
    policy: PolicyArgs,
}

impl Doctor {
    pub fn run(self) -> Exit {
        let cwd = env::current_dir()?;
        let given = self.policy.workspace.as_ref().map(|workspace| cwd.join(workspace));
        let workspace = given.as_deref().unwrap_or_else(|| enclosing_workspace(&cwd));
        // An agent reads the settings of the folder that it is started in.
        let folders = BTreeSet::from([workspace, &cwd]);
        let mut report = Report::default();
        let mut has_hook = false;
        for agent in AGENTS {
            report.heading(agent.name());
            has_hook |= examine(*agent, workspace, &folders, &mut report);
        }
        let PolicyArgs { policy, no_starter, mode, audit, .. } = &self.policy;
        if !has_hook || !policy.is_empty() || *no_starter || mode.is_some() || audit.is_some() {
            report.heading("tollgate check");
            layers::describe(&self.policy, &cwd, "default", layers::BLOCKED, &mut report);
        }
        if let Ok(setup) = (PolicyArgs { quiet: true, ..self.policy.clone() }).rehearse(Some(&cwd)) {
            confinement::describe_machine(&setup, &mut report);
        }
        write!(io::stdout(), "{report}")?;
        Ok(if report.problems() > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// Reports on an agent that is started in any of `folders`. Returns whether it has the hook.
fn examine(agent: &dyn Agent, workspace: &Path, folders: &BTreeSet<&Path>, report: &mut Report) -> bool {
    let problems_before = report.problems();
    let inspections: Vec<_> = folders.iter().map(|folder| agent.inspect(folder)).collect();
    inspections.iter().flat_map(|found| &found.unreadable).for_each(|why| report.problem(why));
    let mut described: Vec<Registered<'_>> = Vec::new();
    for found in &inspections {
        let hooks = examine_hooks(agent, found, report);
        if hooks.is_empty() {
            continue;
        }
        for hook in hooks {
            if !described.iter().any(|known| known.has_same_policy(&hook)) {
                hook.report_policy(workspace, report);
                described.push(hook);
            }
        }
        found.obstacles.iter().for_each(|obstacle| report.problem(obstacle));
        found.notes.iter().for_each(|note| report.note(note));
        list_other_hooks(agent, found, report);
    }
    if described.is_empty() {
        report.note(&format!("not registered: run `tollgate install {}`", agent.name()));
    } else if report.problems() == problems_before {
        report.note("ok: nothing in its settings keeps the hook from running");
    }
    !described.is_empty()
}

/// Reports where tollgate is registered and how that falls short, and returns those hooks.
fn examine_hooks<'f>(agent: &dyn Agent, found: &'f Inspection, report: &mut Report) -> Vec<Registered<'f>> {
    let (registration, mend) = (agent.registration(), format!("run `tollgate install {}`", agent.name()));
    let (mut hooks, mut missing) = (Vec::new(), registration.events.to_vec());
    for handler in
        found.handlers.iter().filter(|handler| registration.events.contains(&handler.event.as_str()))
    {
        let Some(hook) = Registered::new(handler, agent.name(), &found.variables) else { continue };
        report.note(&format!(
            "{} is registered in {}: {}",
            handler.event,
            handler.file.display(),
            handler.command()
        ));
        if hook.is_shadow() {
            report.note("it is only a shadow: it judges and logs, and stops nothing");
        }
        if let Some(weakness) = hook.weakness(&registration) {
            let again = if hook.is_shadow() { " with --shadow" } else { "" };
            report.problem(&format!("{weakness}: {mend}{again}"));
        }
        hook.report_variables(report);
        missing.retain(|event| *event != handler.event);
        hooks.push(hook);
    }
    if !hooks.is_empty() {
        missing.iter().for_each(|event| report.problem(&format!("there is no {event} hook: {mend}")));
    }
    hooks
}

/// tollgate judges a call as the model made it, and is not shown what another hook makes of it.
fn list_other_hooks(agent: &dyn Agent, found: &Inspection, report: &mut Report) {
    for other in found.handlers.iter().filter(|handler| handler.invocation(agent.name()).is_none()) {
        let (event, file, command) = (&other.event, other.file.display(), other.command());
        report.note(&format!("another {event} hook, in {file}, could rewrite a call unjudged: {command}"));
    }
    for file in &found.other_sources {
        report.note(&format!("{} may add a hook that could rewrite a call unjudged", file.display()));
    }
}

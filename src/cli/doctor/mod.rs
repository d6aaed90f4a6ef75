//! `doctor`: whether each agent's hook would run, and the policy that it would use.
//!
//! Each agent inspects its own settings. `registered` examines one hook of tollgate's, `system` what a managed one
//! depends on, and `layers` the files of a policy.

mod confinement;
mod json;
mod layers;
mod registered;
mod report;
mod system;

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use self::json::{AgentSummary, HookSummary, PolicySummary, Scope, Summary};
use self::registered::Registered;
use self::report::Report;
use super::setup::{PolicyArgs, enclosing_workspace};
use super::{Exit, output};
use crate::agents::AGENTS;
use crate::agents::hook::Agent;
use crate::agents::inspection::Inspection;
use crate::gate::account;

#[derive(clap::Args)]
#[command(mut_arg("audit", |audit| audit.help("Check that an audit log could be written here")))]
pub struct Doctor {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Print one JSON object, with each agent's hooks, each layer's hash and the problems
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self) -> Exit {
        let cwd = env::current_dir()?;
        let given = self.policy.workspace.as_ref().map(|workspace| cwd.join(workspace));
        let workspace = given.as_deref().unwrap_or_else(|| enclosing_workspace(&cwd));
        // An agent reads the settings of the folder that it is started in.
        let folders = BTreeSet::from([workspace, &cwd]);
        let mut report = Report::default();
        let mut agents = Vec::new();
        for agent in AGENTS {
            report.heading(agent.name());
            let hooks = examine(*agent, workspace, &folders, &mut report);
            agents.push(AgentSummary { name: agent.name(), present: agent.is_present(), hooks });
        }
        let has_hook = agents.iter().any(|agent| !agent.hooks.is_empty());
        let PolicyArgs { policy, no_starter, mode, audit, .. } = &self.policy;
        if !has_hook || !policy.is_empty() || *no_starter || mode.is_some() || audit.is_some() {
            report.heading("tollgate check");
            layers::describe(&self.policy, &cwd, "default", layers::BLOCKED, &mut report);
        }
        let setup = (PolicyArgs { quiet: true, ..self.policy.clone() }).rehearse(Some(&cwd)).ok();
        let ok = report.problems().is_empty();
        if self.json {
            let summary = Summary {
                version: json::VERSION,
                tollgate: env!("CARGO_PKG_VERSION"),
                user: &account::USER,
                host: &account::HOST,
                workspace: workspace.display().to_string(),
                ok,
                policy: setup.and_then(|setup| PolicySummary::new(&setup.policy, policy).ok()),
                agents,
                problems: report.problems(),
            };
            output::print_json(&summary)?;
        } else {
            setup.iter().for_each(|setup| confinement::describe_machine(setup, &mut report));
            output::print(report.to_string())?;
        }
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// The audit logs of the hooks that agents run when they are started in `project`.
pub fn audit_logs(project: &Path) -> BTreeSet<PathBuf> {
    let mut logs = BTreeSet::new();
    for agent in AGENTS {
        let found = agent.inspect(project);
        let hooks =
            found.handlers.iter().filter_map(|it| Registered::new(it, agent.name(), &found.variables));
        logs.extend(hooks.filter_map(|hook| hook.audit_log()).map(|log| project.join(log)));
    }
    logs
}

/// Reports on an agent that is started in any of `folders`, and returns its hooks of tollgate's.
fn examine(
    agent: &dyn Agent,
    workspace: &Path,
    folders: &BTreeSet<&Path>,
    report: &mut Report,
) -> Vec<HookSummary> {
    let problems_before = report.problems().len();
    let inspections: Vec<_> = folders.iter().map(|folder| agent.inspect(folder)).collect();
    inspections.iter().flat_map(|found| &found.unreadable).for_each(|why| report.problem(why));
    let mut described: Vec<(Registered<'_>, Option<PolicySummary>)> = Vec::new();
    let mut summaries: Vec<HookSummary> = Vec::new();
    for found in &inspections {
        let hooks = examine_hooks(agent, found, workspace, report);
        if hooks.is_empty() {
            continue;
        }
        for hook in hooks {
            let known = described.iter().find(|(known, _)| known.has_same_policy(&hook));
            let policy =
                known.map_or_else(|| hook.report_policy(workspace, report), |(_, policy)| policy.clone());
            let summary = hook.summary(hook.scope(agent, workspace), policy.clone());
            if !summaries.contains(&summary) {
                summaries.push(summary);
            }
            described.push((hook, policy));
        }
        found.obstacles.iter().for_each(|obstacle| report.problem(obstacle));
        found.notes.iter().for_each(|note| report.note(note));
        list_other_hooks(agent, found, report);
    }
    if described.is_empty() {
        report.note(&format!("not registered: run `tollgate install {}`", agent.name()));
    } else if report.problems().len() == problems_before {
        report.note("ok: nothing in its settings keeps the hook from running");
    }
    summaries
}

/// Reports where tollgate is registered and how that falls short, and returns those hooks.
fn examine_hooks<'f>(
    agent: &dyn Agent,
    found: &'f Inspection,
    workspace: &Path,
    report: &mut Report,
) -> Vec<Registered<'f>> {
    let registration = agent.registration();
    let mend = |hook: &Registered<'_>| match hook.scope(agent, workspace) {
        Scope::Managed => format!("run `tollgate install {} --system` as root", agent.name()),
        Scope::User | Scope::Project => format!("run `tollgate install {}`", agent.name()),
    };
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
            report.problem(&format!("{weakness}: {}{again}", mend(&hook)));
        }
        hook.report_variables(report);
        missing.retain(|event| *event != handler.event);
        hooks.push(hook);
    }
    if let Some(mend) = hooks.first().map(mend) {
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

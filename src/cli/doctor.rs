//! `doctor`: the policies in force, and whether each agent's hook would run.

use std::collections::BTreeSet;
use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use super::Exit;
use super::hook::Hook;
use super::setup::{PolicyArgs, Setup, enclosing_workspace};
use crate::agents::AGENTS;
use crate::agents::hook::Agent;
use crate::agents::settings::{Registered, Registration, Settings};
use crate::automaton::Origin;
use crate::model::printable;

#[derive(clap::Args)]
#[command(mut_arg("audit", |audit| audit.help("Check that an audit log could be written here")))]
pub struct Doctor {
    #[command(flatten)]
    policy: PolicyArgs,
}

#[derive(Default)]
struct Report {
    lines: Vec<String>,
    has_problem: bool,
}

impl Report {
    fn heading(&mut self, text: &str) {
        self.lines.push(printable(text).into_owned());
    }

    fn note(&mut self, text: &str) {
        self.lines.push(format!("  {}", printable(text)));
    }

    fn problem(&mut self, text: &str) {
        self.has_problem = true;
        self.note(&format!("problem: {text}"));
    }
}

impl Doctor {
    pub fn run(self) -> Exit {
        let cwd = env::current_dir()?;
        let workspace = self.policy.workspace.as_deref().unwrap_or_else(|| enclosing_workspace(&cwd));
        let mut report = Report::default();
        report.heading(&format!("Policies in force in {}", workspace.display()));
        match (PolicyArgs { quiet: true, ..self.policy.clone() }).rehearse(None) {
            Ok(setup) => describe_policy(&setup, &mut report),
            Err(failure) => report.problem(&format!("every call is blocked: {failure}")),
        }
        // An agent reads the settings of the folder that it is started in.
        let folders = BTreeSet::from([workspace, &cwd]);
        for agent in AGENTS {
            report.heading(agent.name());
            examine(*agent, &folders, &mut report);
        }
        writeln!(io::stdout(), "{}", report.lines.join("\n"))?;
        Ok(if report.has_problem { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn describe_policy(setup: &Setup, report: &mut Report) {
    report.note("the built-in specs and modes");
    for (place, layer) in setup.policy.layers().iter().enumerate().skip(1) {
        let Some(text) = setup.policy.texts().iter().find(|text| text.layer == place) else {
            report.note(&format!("{} (compiled)", layer.file(Origin::default())));
            continue;
        };
        text.sources.iter().for_each(|source| report.note(&source.name));
    }
    setup.notices.iter().flat_map(|notice| notice.lines()).for_each(|line| report.note(line));
}

fn examine(agent: &dyn Agent, folders: &BTreeSet<&Path>, report: &mut Report) {
    let registration = agent.registration();
    let in_project =
        folders.iter().flat_map(|folder| registration.project_files.iter().map(|file| folder.join(file)));
    let files: BTreeSet<_> = registration.file.iter().cloned().chain(in_project).collect();
    let mut hooks = Vec::new();
    for file in &files {
        match Settings::read(file) {
            Ok(settings) => hooks.extend(settings.hooks(agent.name())),
            Err(why) => report.problem(&why),
        }
    }
    hooks.retain(|hook| registration.events.contains(&hook.event.as_str()));
    let mend = format!("run `tollgate install {}`", agent.name());
    if hooks.is_empty() {
        return report.note(&format!("not registered: {mend}"));
    }
    let mut problems = BTreeSet::new();
    for hook in &hooks {
        report.note(&format!("{} is registered in {}: {}", hook.event, hook.file.display(), hook.command()));
        problems.extend(
            weakness(hook, &registration).map(|fault| format!("the {} hook {fault}: {mend}", hook.event)),
        );
        problems.extend(folders.iter().filter_map(|folder| start_failure(hook, folder)));
    }
    let missing = registration.events.iter().filter(|event| !hooks.iter().any(|hook| hook.event == **event));
    problems.extend(missing.map(|event| format!("there is no {event} hook: {mend}")));
    problems.extend(folders.iter().flat_map(|folder| agent.obstacles(&hooks, folder)));
    if problems.is_empty() {
        report.note("ok: nothing in its settings keeps the hook from running");
    }
    problems.iter().for_each(|problem| report.problem(problem));
}

/// How a call could get past this hook.
fn weakness(hook: &Registered, registration: &Registration) -> Option<&'static str> {
    let mut flags = registration.flags.as_object().into_iter().flatten().filter(|(key, _)| *key != "timeout");
    if !hook.covers_every_tool() || hook.handler.get("if").is_some() {
        Some("sees only some calls")
    } else if hook.handler.get("async").is_some_and(|in_background| in_background == true) {
        Some("runs in the background, where it cannot block")
    } else if flags.any(|(key, value)| hook.handler.get(key) != Some(value))
        || !hook.command().ends_with(registration.command_suffix)
    {
        Some("lets a call through when it fails")
    } else {
        None
    }
}

/// Why the hook's command would fail in `folder`, short of running it.
fn start_failure(hook: &Registered, folder: &Path) -> Option<String> {
    // Only the agent's shell knows what a variable holds.
    if hook.words.iter().any(|word| word.contains('$') || word.starts_with('~')) {
        return None;
    }
    let (program, arguments) = hook.words.split_first()?;
    let is_on_path = || {
        env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .any(|folder| folder.join(program).is_file())
    };
    if !(if program.contains('/') { folder.join(program).is_file() } else { is_on_path() }) {
        return Some(format!("the hook's program, {program}, does not exist"));
    }
    let why = match Hook::try_parse_from(arguments.iter().take_while(|word| *word != "||")) {
        Ok(hook) => PolicyArgs { quiet: true, ..hook.policy }.rehearse(Some(folder)).err()?.to_string(),
        Err(usage) => usage.to_string().lines().next()?.to_owned(),
    };
    Some(format!("the hook blocks every call: {why}"))
}

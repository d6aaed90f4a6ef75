//! Making a plan from a policy.

use std::path::{Path, PathBuf};

use super::line::{self, Line};
use super::resolve::resolve;
use super::search::Search;
use super::{ConfineError, HostRule, Origin, Plan};
use crate::automaton::{Layer, Rule, Subject};
use crate::git::Repositories;
use crate::judge::ActiveMode;
use crate::paths::{Disk, FileSystem};
use crate::{Context, Decision, EffectKind, Policy, Request, Verdict};

/// A rule that holds while the command runs.
#[derive(Clone, Copy)]
pub struct ActiveRule<'a> {
    pub rule: &'a Rule,
    pub layer: &'a Layer,
    pub is_built_in: bool,
}

/// What the parts of a plan are made from. `walls`, `openings` and `repository` each add theirs.
pub struct Planner<'a> {
    pub policy: &'a Policy,
    pub context: &'a Context,
    pub file_system: &'a dyn FileSystem,
    pub mode: &'a ActiveMode,
    pub line: Line,
    pub rules: Vec<ActiveRule<'a>>,
    pub home: PathBuf,
    /// The workspace, and then the other worktrees of its repository.
    pub worktrees: Vec<PathBuf>,
    /// The folders that only claim to be worktrees. `./` covers them in a restriction.
    pub claimed: Vec<PathBuf>,
    /// The projects around the workspace. `./` covers them in a restriction that is not a project's.
    pub outer: Vec<PathBuf>,
    pub search: Search<'a>,
    pub plan: Plan,
}

impl Plan {
    /// The plan for a command of which nothing is known. It walks the workspace.
    pub fn new(policy: &Policy, context: &Context) -> Result<Self, ConfineError> {
        Planner::new(policy, context, Line::UNKNOWN)?.finish()
    }

    /// The plan for one line. It can change the repository's data if it visibly calls git to do so, and reach
    /// the hosts that its verdict allows.
    pub fn for_line(
        policy: &Policy,
        context: &Context,
        request: &Request,
        verdict: &Verdict,
    ) -> Result<Self, ConfineError> {
        let mut plan = Planner::new(policy, context, Line::analyze(policy, context, request)?)?.finish()?;
        line::allow_named_hosts(verdict, &mut plan.hosts);
        Ok(plan)
    }
}

impl<'a> Planner<'a> {
    fn new(policy: &'a Policy, context: &'a Context, line: Line) -> Result<Self, ConfineError> {
        let fault = |why: &str| ConfineError::Plan(why.to_owned());
        let folders = context.folders().map_err(fault)?;
        let file_system = context.file_system().ok_or_else(|| fault("a plan needs a file system"))?;
        let mode = policy.command_mode(context.mode());
        let mode = mode.ok_or_else(|| fault(&format!("there is no mode `{}`", context.mode())))?;
        let workspace = resolve(file_system, Path::new(folders.workspace), Path::new("/")).path;
        let mut planner = Self {
            policy,
            context,
            file_system,
            mode,
            line,
            rules: active_rules(policy, context).ok_or_else(|| fault("a rule of the policy is damaged"))?,
            home: resolve(file_system, Path::new(folders.home), &workspace).path,
            worktrees: vec![workspace.clone()],
            claimed: Vec::new(),
            outer: Vec::new(),
            search: Search::within_budget(file_system),
            plan: Plan { version: Plan::VERSION, workspace, ..Plan::default() },
        };
        planner.find_other_roots(folders.workspace, folders.home)?;
        Ok(planner)
    }

    fn find_other_roots(&mut self, workspace: &str, home: &str) -> Result<(), ConfineError> {
        let disk = Disk::new(Some(self.file_system), &[]);
        let mut repositories = Repositories::new(&disk, home);
        for worktree in repositories.other_worktrees(workspace) {
            let list = if worktree.is_verified { &mut self.worktrees } else { &mut self.claimed };
            list.push(worktree.folder.into());
        }
        for project in repositories.projects_around(workspace) {
            let real = self.real(Path::new(&project));
            if !self.worktrees.contains(&real) {
                let others = repositories.other_worktrees(&project);
                self.outer.extend(others.into_iter().map(|worktree| worktree.folder.into()));
                self.outer.push(real);
            }
        }
        if repositories.is_in_doubt() {
            return Err(ConfineError::Plan(
                "git's files cannot be read, so the worktrees are unknown".into(),
            ));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Plan, ConfineError> {
        self.add_walls();
        self.add_openings()?;
        self.add_repository()?;
        self.add_hosts();
        let removed = self.table("SECRET_VARIABLES").iter().chain(self.table("CONFINED_REMOVED_VARIABLES"));
        self.plan.removed_variables = removed.cloned().collect();
        self.search.fill_walls(&mut self.plan)?;
        self.add_placeholders();
        self.add_caches();
        Ok(self.plan)
    }

    fn add_hosts(&mut self) {
        for active in &self.rules {
            if let Subject::Named { kind: EffectKind::Network, names, except } = &active.rule.subject {
                let rule = HostRule { origin: active.origin(), hosts: names.clone(), except: except.clone() };
                let hosts = &mut self.plan.hosts;
                let allows = active.rule.decision == Decision::Allow;
                if allows { &mut hosts.allowed } else { &mut hosts.refused }.push(rule);
            }
        }
    }

    pub fn table(&self, name: &str) -> &'a [String] {
        self.policy.names().built_in_table(name).unwrap_or_default()
    }

    pub fn real(&self, path: &Path) -> PathBuf {
        resolve(self.file_system, path, &self.home).path
    }

    /// A table's path, which may start with `~/`.
    pub fn expand_home(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| path.into(), |rest| self.home.join(rest))
    }
}

impl ActiveRule<'_> {
    pub fn origin(&self) -> Origin {
        let place = (self.layer.file(self.rule.origin).to_owned(), self.rule.origin.line);
        Origin { text: self.rule.text.clone(), because: self.rule.because.clone(), place: Some(place) }
    }
}

/// `None` if a rule is damaged.
fn active_rules<'a>(policy: &'a Policy, context: &Context) -> Option<Vec<ActiveRule<'a>>> {
    let mode = policy.command_mode(context.mode())?;
    let named_mode = policy.active_mode(context.mode())?;
    let mut rules = Vec::new();
    for (place, layer) in policy.layers_with_guards().iter().enumerate() {
        for id in 0..layer.rule_count() {
            let (rule, is_built_in) = (layer.rule(id)?, place == 0);
            let holds = match (rule.decision, rule.mode.as_deref()) {
                (Decision::Allow, None) => !mode.read_only && !named_mode.read_only,
                (Decision::Allow, Some(name)) => mode.includes(name),
                (_, None) => true,
                // What runs later is read-only in every mode.
                (_, Some("default")) if is_built_in => true,
                (_, Some(name)) => mode.includes(name) || named_mode.includes(name),
            };
            if holds {
                rules.push(ActiveRule { rule, layer, is_built_in });
            }
        }
    }
    Some(rules)
}

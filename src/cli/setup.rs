//! The arguments that every deciding subcommand shares, and the policy and context that they give.

use std::env;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use rustix::io::Errno;

use super::{Failure, output};
pub use crate::discovery::enclosing_workspace;
use crate::{Context, Discovered, Discovery, Gate, GateBuilder, Policy};

#[derive(clap::Args, Clone, Default)]
pub struct PolicyArgs {
    /// Use this policy, on top of the starter, instead of the user's and the project's; may be repeated
    #[arg(long, value_name = "FILE")]
    pub policy: Vec<PathBuf>,
    /// Leave out the starter policy, and so its fences around credentials
    #[arg(long)]
    pub no_starter: bool,
    /// The mode to judge in [default: default]
    #[arg(long, value_name = "NAME")]
    pub mode: Option<String>,
    /// The folder that `./` means in a policy [default: the enclosing repository, else the working directory]
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Append a line of JSON to this file for each request; if that fails, the request is denied
    #[arg(long, value_name = "FILE")]
    pub audit: Option<PathBuf>,
    /// Do not say on the error stream what was left out of a project's policy.
    #[arg(skip)]
    pub quiet: bool,
    /// Take compiled text from the cache. Its layers have no `expect` lines.
    #[arg(skip)]
    pub uses_cache: bool,
    /// More files that are never changed unasked.
    #[arg(skip)]
    pub guarded: Vec<PathBuf>,
}

pub struct Setup {
    pub policy: Policy,
    pub context: Context,
    /// Every request is decided here, so that remembered approvals count and the audit log is kept.
    pub gate: Gate,
    /// What was left out of a project's policy, and why.
    pub notices: Vec<String>,
}

/// The gate's context, with the working directory and mode that one request names for itself.
pub fn request_context(gate: &Gate, cwd: Option<PathBuf>, mode: Option<String>) -> Context {
    let context = cwd.iter().fold(gate.context(), Context::with_cwd);
    mode.iter().fold(context, |context, mode| context.with_mode(mode))
}

pub fn own_program() -> Result<PathBuf, Failure> {
    env::current_exe().map_err(|cause| Failure::new(format_args!("cannot find this program's path: {cause}")))
}

impl PolicyArgs {
    /// The workspace and working directory alone, for which no policy is read.
    pub fn context(&self, cwd: Option<&Path>) -> Result<Context, Failure> {
        Ok(self.discovery(cwd)?.context()?)
    }

    fn discovery(&self, cwd: Option<&Path>) -> Result<Discovery, Failure> {
        let cwd =
            cwd.map_or_else(env::current_dir, std::path::absolute).map_err(Failure::no_working_directory)?;
        let discovery = self.workspace.iter().fold(Discovery::new(cwd), Discovery::workspace);
        let discovery = self.policy.iter().fold(discovery, Discovery::policy);
        let discovery = if self.uses_cache { discovery.with_cache() } else { discovery };
        Ok(if self.no_starter { discovery.without_starter() } else { discovery })
    }

    /// Reads the layers for requests made in `cwd`, and says what was left out of them.
    pub fn discover(&self, cwd: Option<&Path>) -> Result<Discovered, Failure> {
        let found = self.discovery(cwd)?.load()?;
        for notice in found.notices.iter().filter(|_| !self.quiet) {
            format!("tollgate: {notice}").lines().for_each(output::remark);
        }
        Ok(Discovered { policy: found.policy.guarding_agents(&self.guarded), ..found })
    }

    /// The policy in force for requests made in `cwd`, which defaults to this process's own.
    pub fn load(&self, cwd: Option<&Path>) -> Result<Setup, Failure> {
        self.load_with(cwd, |gate| gate)
    }

    /// The same where commands are confined by this binary, if their verdict says so.
    pub fn load_confining(&self, cwd: Option<&Path>) -> Result<Setup, Failure> {
        let program = own_program()?;
        self.load_with(cwd, |gate| gate.confining(program))
    }

    /// What a hook with these arguments would load, or why it would block every call. Nothing is logged.
    pub fn rehearse(&self, cwd: Option<&Path>) -> Result<Setup, Failure> {
        if let Some(given) = &self.audit {
            let log = cwd.map_or(given.clone(), |cwd| cwd.join(given));
            let folder = log.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            // With the dot, a file in the folder's place is refused.
            let written = if log.is_file() { log.clone() } else { folder.join(".") };
            let access =
                if log.is_dir() { Err(Errno::ISDIR) } else { rustix::fs::access(written, Access::WRITE_OK) };
            access
                .map_err(|cause| Failure::at(given, format_args!("cannot write the audit log: {cause}")))?;
        }
        Self { audit: None, ..self.clone() }.load(cwd)
    }

    /// The same as [`Self::load`], for a subcommand that asks the owner and so has more to say about its gate.
    pub fn load_with(
        &self,
        cwd: Option<&Path>,
        adjust: impl FnOnce(GateBuilder) -> GateBuilder,
    ) -> Result<Setup, Failure> {
        let Discovered { policy, mut context, notices } = self.discover(cwd)?;
        if let Some(mode) = &self.mode {
            context = context.with_mode(mode);
        }
        let gate = Gate::builder(policy, context).default_memory();
        let gate = adjust(self.audit.iter().fold(gate, GateBuilder::audit)).build()?;
        Ok(Setup { policy: gate.policy(), context: gate.context(), gate, notices })
    }
}

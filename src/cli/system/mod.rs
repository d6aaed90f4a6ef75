//! `install --system` and `uninstall --system`: one registration for every user of the machine.
//!
//! Everything is checked before the first file is written. `organisation` has the policy, `audit_folder` the
//! users' logs, and `ownership` says whether a user could replace any part.

pub mod audit_folder;
pub mod organisation;
pub mod ownership;

use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io, str};

use rustix::fs::Mode;

use self::ownership::{EXECUTE, READ, require_roots};
use super::setup::PolicyArgs;
use super::target::{TargetArgs, say, would_be, would_become};
use super::{Exit, Failure, output};
use crate::agents::AGENTS;
use crate::agents::hook::Agent;
use crate::agents::managed::{Edit, Managed};
use crate::agents::registration::is_shadow;
use crate::atomic_file;
use crate::paths::own::{CANDIDATE_POLICY, INSTALLED_POLICY, ORGANISATION_FOLDER};

/// One file's new content, which is empty if the file is to go.
struct Change {
    file: PathBuf,
    content: Vec<u8>,
    /// What to say once it is made.
    done: String,
}

/// Registers the hook whose command line `words_for` gives.
pub fn install(
    targets: &TargetArgs,
    arguments: &PolicyArgs,
    is_shadow: bool,
    words_for: impl Fn(&dyn Agent) -> Result<Vec<String>, Failure>,
) -> Exit {
    let agents = managed_agents(targets)?;
    let mut changes = policy_changes(arguments, is_shadow).map_err(untouched)?;
    let audit = arguments.audit.as_ref().map(path::absolute).transpose()?;
    audit.as_deref().map_or(Ok(()), audit_folder::check).map_err(Failure::new).map_err(untouched)?;
    for (agent, managed) in &agents {
        changes.extend(registration(*agent, managed, &words_for(*agent)?).map_err(untouched)?);
    }
    // Every user must be able to read what is written, whatever root's own umask is.
    rustix::process::umask(Mode::from_raw_mode(0o022));
    if let Some(folder) = audit.filter(|folder| !folder.exists()) {
        if !targets.dry_run {
            audit_folder::create(&folder).map_err(|cause| Failure::at(&folder, cause))?;
        }
        say(&folder, if targets.dry_run { "would be made" } else { "made, for each user's log" })?;
    }
    changes.iter().try_for_each(|change| change.apply(targets.dry_run))?;
    let mut status = ExitCode::SUCCESS;
    for (agent, managed) in agents.iter().filter(|_| !targets.dry_run) {
        managed.gap.into_iter().for_each(output::warn);
        for obstacle in obstacles(*agent, managed) {
            output::warn(&format!("the hook will not run until this is mended: {obstacle}"));
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

pub fn uninstall(targets: &TargetArgs) -> Exit {
    let mut changes = Vec::new();
    for (agent, managed) in managed_agents(targets)? {
        let edits = managed.unregister(agent).map_err(Failure::new).map_err(untouched)?;
        changes.extend(changes_of(edits, &managed, "removed the hook", "the hook is not registered")?);
    }
    changes.iter().try_for_each(|change| change.apply(targets.dry_run))?;
    let policies = Path::new(ORGANISATION_FOLDER);
    if policies.exists() && !targets.dry_run {
        say(policies, "kept, and still in force for every other hook")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The named agent, or all that have machine-wide settings: a user can bring any of them later.
fn managed_agents(targets: &TargetArgs) -> Result<Vec<(&'static dyn Agent, Managed)>, Failure> {
    if !targets.dry_run && !rustix::process::geteuid().is_root() {
        return Err(Failure::new("--system changes the whole machine's settings, so run it as root"));
    }
    let Some(agent) = targets.agent else {
        return Ok(AGENTS.iter().filter_map(|agent| Some((*agent, agent.managed()?))).collect());
    };
    let name = agent.name();
    let why = format!("{name} has no machine-wide settings, so each user must run `tollgate install {name}`");
    Ok(vec![(agent, agent.managed().ok_or_else(|| Failure::new(why))?)])
}

/// Checks the organisation's layers, and returns the changes that install the given policy among them.
fn policy_changes(arguments: &PolicyArgs, is_shadow: bool) -> Result<Vec<Change>, Failure> {
    let (installed, candidate) = (Path::new(INSTALLED_POLICY), Path::new(CANDIDATE_POLICY));
    let mut artifact = organisation::compile(&arguments.policy)?;
    // A hook that was only told to stop being a shadow must not be left without the policy that it tried.
    if artifact.is_none() && candidate.exists() && (is_shadow || !installed.exists()) {
        artifact = Some(fs::read(candidate).map_err(|cause| Failure::at(candidate, cause))?);
    }
    let policy = organisation::load(artifact.as_deref())?;
    if let Some(mode) = arguments.mode.as_deref().filter(|mode| policy.mode_named(mode).is_none()) {
        return Err(Failure::new(policy.no_such_mode(mode)));
    }
    let Some(content) = artifact else {
        if candidate.exists() {
            output::warn(&format!(
                "{INSTALLED_POLICY} stays in force; give --policy to enforce the one that was tried"
            ));
        }
        return Ok(Vec::new());
    };
    require_roots(candidate, READ).map_err(Failure::new)?;
    let (file, done) = if is_shadow {
        (candidate, "written, with the policy that shadows try")
    } else {
        (installed, "written, with the organisation's policy")
    };
    let mut changes = Vec::new();
    if fs::read(file).ok().as_ref() != Some(&content) {
        changes.push(Change { file: file.to_owned(), content, done: done.to_owned() });
    }
    if !is_shadow && candidate.exists() {
        changes.push(Change { file: candidate.to_owned(), content: Vec::new(), done: "removed".to_owned() });
    }
    Ok(changes)
}

/// The changes that register the hook.
fn registration(agent: &dyn Agent, managed: &Managed, words: &[String]) -> Result<Vec<Change>, Failure> {
    require_roots(Path::new(words.first().map_or("", String::as_str)), EXECUTE).map_err(|why| {
        Failure::new(format!("{why}: copy tollgate to a folder such as /usr/local/bin, and run that copy"))
    })?;
    if is_shadow(words) && managed.enforces(agent) {
        let why = "the hook here enforces, and a shadow would switch it off. To try new rules, put `trial` before \
                   them. To stop enforcing, run `tollgate uninstall --system` first";
        return Err(Failure::at(&managed.path(), why));
    }
    let edits = managed.register(agent, words).map_err(Failure::new)?;
    edits.iter().try_for_each(|edit| require_roots(&edit.file, READ)).map_err(Failure::new)?;
    let line = shlex::try_join(words.iter().map(String::as_str)).map_err(Failure::new)?;
    Ok(changes_of(edits, managed, &format!("registered `{line}`"), "the hook is registered already")?)
}

/// The edits that change anything. If none does, it says that they are `needless`.
fn changes_of(
    mut edits: Vec<Edit>,
    managed: &Managed,
    done: &str,
    needless: &str,
) -> io::Result<Vec<Change>> {
    edits.retain(Edit::changes);
    if edits.is_empty() {
        say(&managed.path(), needless)?;
    }
    let change = |edit: Edit| Change { file: edit.file, content: edit.after.into(), done: done.to_owned() };
    Ok(edits.into_iter().map(change).collect())
}

/// What in the agent's other machine-wide settings keeps the hook from running. Root's own are beside the point.
fn obstacles(agent: &dyn Agent, managed: &Managed) -> Vec<String> {
    let (found, folder) = (agent.inspect(Path::new("/")), managed.folder.to_string_lossy());
    found.obstacles.into_iter().chain(found.unreadable).filter(|why| why.contains(&*folder)).collect()
}

fn untouched(why: Failure) -> Failure {
    match why {
        Failure::Message(why) => Failure::Message(format!("{why}; nothing was changed")),
        other => other,
    }
}

impl Change {
    fn apply(&self, dry_run: bool) -> Result<(), Failure> {
        if dry_run {
            return Ok(self.show()?);
        }
        let write = || {
            if self.content.is_empty() {
                return fs::remove_file(&self.file);
            }
            fs::create_dir_all(atomic_file::folder_of(&self.file)?)?;
            atomic_file::write(&self.file, &self.content, atomic_file::ORDINARY)
        };
        write().map_err(|cause| Failure::at(&self.file, cause))?;
        Ok(say(&self.file, &self.done)?)
    }

    fn show(&self) -> io::Result<()> {
        match str::from_utf8(&self.content) {
            Ok("") => would_be(&self.file, "removed"),
            Ok(text) => would_become(&self.file, text)?,
            Err(_) => would_be(&self.file, &self.done),
        }
        Ok(())
    }
}

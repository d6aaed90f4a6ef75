//! `trust`: lets all of a project's policy count, for as long as its files say the same.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::setup::PolicyArgs;
use super::{Exit, Failure, output};
use crate::automaton::Origin;
use crate::compiler::{self, Compiled};
use crate::discovery::{self, Pins, Project, TrustStore};
use crate::model::printable;
use crate::{Decision, Policy, PolicyError};

#[derive(clap::Args)]
pub struct Trust {
    /// The project's folder [default: the enclosing repository, else the working directory]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Only show what trusting would grant
    #[arg(long, conflicts_with = "revoke")]
    dry_run: bool,
    /// Stop trusting the project
    #[arg(long)]
    revoke: bool,
}

impl Trust {
    pub fn run(self) -> Exit {
        let context = PolicyArgs { workspace: self.workspace, ..PolicyArgs::default() }.context(None)?;
        let (workspace, store) = (context.workspace(), TrustStore::of_user()?);
        let said =
            if self.revoke { revoke(workspace, &store)? } else { trust(workspace, &store, self.dry_run)? };
        output::print(said)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn revoke(workspace: &Path, store: &TrustStore) -> Result<String, Failure> {
    let checkouts = discovery::checkouts(workspace);
    let was_trusted =
        store.update(&[], |trusted| checkouts.filter_map(|it| trusted.remove(&it)).count() > 0)?;
    let state = if was_trusted { "is no longer trusted" } else { "was not trusted" };
    Ok(format!("{} {state}. Its policy can only tighten.\n", printable(&workspace.to_string_lossy())))
}

fn trust(workspace: &Path, store: &TrustStore, dry_run: bool) -> Result<String, Failure> {
    let Project { folder, sources, .. } = Project::read(workspace)?;
    if sources.is_empty() {
        return Err(Failure::at(&folder, "there is no *.policy file to trust"));
    }
    let builder = discovery::up_to_user(true, None, &mut Vec::new())?;
    let compiled = builder.compile(sources, compiler::Trust::Full);
    let earlier = builder.build()?;
    let compiled = compiled.map_err(PolicyError::compile)?;
    let pins = Pins::of(&compiled.sources, &folder);
    let mut said = format!("The policy in {} is made of:\n", printable(&folder.to_string_lossy()));
    said.extend(pins.files().map(|file| format!("  {}\n", printable(&file.to_string_lossy()))));
    said += &grants(&compiled, &earlier, &folder);
    if dry_run {
        return Ok(said + "\nNothing was changed.\n");
    }
    store.update(&compiled.sources, |trusted| trusted.insert(discovery::identity(workspace), pins))?;
    Ok(said
        + "
It is trusted, in the repository's other worktrees too, until a file is added or removed, or changes in more
\
           than comments and layout. `tollgate trust --revoke` ends that.
")
}

/// Every statement that counts only with trust, whole, since a spec can make a program pass for harmless.
fn grants(Compiled { data, sources, .. }: &Compiled, earlier: &Policy, folder: &Path) -> String {
    let modes = data.modes.iter().filter(|mode| earlier.mode_named(&mode.name).is_none());
    let rules = data.rules.iter().filter(|rule| rule.decision == Decision::Allow && rule.mode.is_none());
    let mut origins: Vec<Origin> = modes.map(|mode| mode.origin).collect();
    origins.extend(rules.map(|rule| rule.origin).chain(data.programs.iter().map(|program| program.origin)));
    if origins.is_empty() {
        return "\nIt grants nothing: it only tightens, with or without trust.\n".to_owned();
    }
    origins.sort_by_key(|origin| (origin.file, origin.span));
    origins.dedup();
    let mut said = "\nWith trust, these count too. None can lift a fence, deny or ask of yours.\n".to_owned();
    for excerpt in compiler::excerpts(&sources.iter().collect::<Vec<_>>(), &origins) {
        let name = Path::new(&excerpt.source.name);
        let name = name.strip_prefix(folder).unwrap_or(name).to_string_lossy();
        said +=
            &format!("\n# {}:{}\n{}", printable(&name), excerpt.line, output::printable_lines(excerpt.text));
    }
    said
}

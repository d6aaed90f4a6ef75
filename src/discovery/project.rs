//! The projects' layers.
//!
//! The workspace's own counts in full while the user's trust holds, and else only tightens. Those of the
//! projects around it, and of its repository's main checkout, always only tighten.

use std::path::{Path, PathBuf};

use super::folder::LayerFolder;
use super::trust::Trusted;
use super::trust_store::Pins;
use crate::automaton::{Origin, Subject};
use crate::compiler::{CompileError, Compiled, Source, Trust};
use crate::git::{Repositories, Worktree};
use crate::model::printable;
use crate::paths::{Anchor, Disk, Link, PathPattern, own};
use crate::policy::TextLayer;
use crate::{Context, PolicyBuilder, PolicyError};

/// Of the statements that were left out, how many a notice quotes.
const MOST_QUOTED: usize = 5;

pub struct Project {
    root: PathBuf,
    pub folder: PathBuf,
    /// The files in the folder itself, read once, so that what is hashed is what is compiled.
    pub sources: Vec<Source>,
}

/// What a workspace is known by in the trust store.
pub fn identity(workspace: &Path) -> PathBuf {
    workspace.canonicalize().unwrap_or_else(|_| workspace.to_owned())
}

/// How the workspace's own layer is compiled if its trust has lapsed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lapsed {
    Tightening,
    /// In full, to learn which prompts the lapse causes. Such a policy must decide nothing.
    AsIfRenewed,
}

/// Adds the layers of the projects that hold in the workspace, and a notice if a part of its own does not
/// count. Each is compiled on `base` alone, so that no project's names clash with another's. It also returns
/// whether a lapse of trust left something out.
pub(super) fn add_layers(
    base: PolicyBuilder,
    context: &Context,
    lapsed: Lapsed,
    notices: &mut Vec<String>,
) -> Result<(PolicyBuilder, bool), PolicyError> {
    let own = Project::read(context.workspace())?;
    let others = other_projects(context)?;
    if own.sources.is_empty() && others.is_empty() {
        return Ok((base, false));
    }
    let trusted = Trusted::read(notices)?;
    let own_folder = own.folder.clone();
    let own = (!own.sources.is_empty()).then(|| own.compile(&base, &trusted, lapsed, notices));
    let has_lapsed = own.iter().flatten().any(|own| !own.left_out.is_empty())
        && trusted.versions(context.workspace()).next().is_some();
    let own_pins = own.iter().flatten().map(|own| Pins::of(&own.sources, &own_folder)).next();
    let mut layers = Vec::new();
    for (project, relation) in others {
        // A worktree's policy is, as a rule, a copy of the main checkout's.
        if matches!(relation, Relation::MainCheckout)
            && own_pins.as_ref().is_some_and(|pins| project.has(pins))
        {
            continue;
        }
        layers.push(project.restrictions(&base, &trusted).map(|mut compiled| {
            if let Relation::Around(roots) = &relation {
                anchor_at(&mut compiled, roots);
            }
            compiled.into()
        }));
    }
    Ok((layers.into_iter().chain(own).fold(base, PolicyBuilder::project), has_lapsed))
}

/// What another project is to the workspace.
enum Relation {
    /// The workspace is one of its worktrees, so `./` means the same in both.
    MainCheckout,
    /// The workspace lies in it, and its `./` means these folders.
    Around(Vec<Worktree>),
}

/// The other projects that have a policy.
fn other_projects(context: &Context) -> Result<Vec<(Project, Relation)>, PolicyError> {
    // In a context without these, every request is denied.
    let Ok(folders) = context.folders() else { return Ok(Vec::new()) };
    // The workspace is resolved once, since this runs before every call of the hook.
    let real =
        Disk::new(context.file_system(), &[]).resolve(folders.workspace).ok().filter(|real| real.path != "/");
    let settled = real.map(|real| Link { named: folders.workspace.to_owned(), real: real.path });
    let disk = Disk::new(context.file_system(), settled.as_slice());
    let mut repositories = Repositories::new(&disk, folders.home);
    let main = repositories.main_checkout(folders.workspace);
    let around = repositories.projects_around(folders.workspace);
    let mut projects: Vec<(Project, Relation)> = Vec::new();
    for root in main.iter().chain(&around) {
        let project = Project::read(Path::new(root))?;
        let is_repeated = |(other, _): &(Project, _)| identity(&other.root) == identity(&project.root);
        if project.sources.is_empty() || projects.iter().any(is_repeated) {
            continue;
        }
        let relation = if main.as_ref() == Some(root) {
            Relation::MainCheckout
        } else {
            let real = disk.resolve(root).map(|real| real.path).ok().filter(|real| real != root);
            let own =
                [root.clone()].into_iter().chain(real).map(|folder| Worktree { folder, is_verified: true });
            let roots = own.chain(repositories.other_worktrees(root)).collect();
            Relation::Around(roots)
        };
        projects.push((project, relation));
    }
    if repositories.is_in_doubt() {
        let cause = "cannot tell which projects lie around it, since a `.git` here or above cannot be read";
        return Err(PolicyError::load(folders.workspace, cause));
    }
    Ok(projects)
}

/// Makes `./` in the layer's rules mean these worktrees. One that is only claimed gets no exception.
fn anchor_at(compiled: &mut Compiled, roots: &[Worktree]) {
    let verified = roots.iter().filter(|root| root.is_verified);
    for rule in compiled.data.rules.iter_mut().chain(&mut compiled.data.trials) {
        if let Subject::Paths { paths, except, .. } = &mut rule.subject {
            *paths = paths.iter().flat_map(|pattern| anchored(pattern, roots.iter())).collect();
            *except = except.iter().flat_map(|pattern| anchored(pattern, verified.clone())).collect();
        }
    }
}

fn anchored<'r>(pattern: &PathPattern, roots: impl Iterator<Item = &'r Worktree>) -> Vec<PathPattern> {
    if pattern.anchor != Anchor::Workspace {
        return vec![pattern.clone()];
    }
    roots.map(|root| PathPattern::beneath(&root.folder, &pattern.components)).collect()
}

impl Project {
    pub fn read(root: &Path) -> Result<Self, PolicyError> {
        let folder = root.join(own::PROJECT_FOLDER);
        let files = LayerFolder::read(&folder)?;
        if let Some(artifact) = files.artifacts.first() {
            let cause = "a project's policy must be text, which its users can read before they trust it; \
                         move this artifact out of the folder, and put its text here";
            return Err(PolicyError::load(artifact.display(), cause));
        }
        let sources: Result<_, _> = files.texts.iter().map(|file| Source::read(file)).collect();
        Ok(Self { root: root.to_owned(), folder, sources: sources.map_err(PolicyError::compile)? })
    }

    /// The layer as far as it is trusted, and a notice for the user if a part of it does not count.
    fn compile(
        self,
        base: &PolicyBuilder,
        trusted: &Trusted,
        lapsed: Lapsed,
        notices: &mut Vec<String>,
    ) -> Result<TextLayer, CompileError> {
        if let Some(compiled) = self.compile_if_trusted(base, trusted) {
            return compiled;
        }
        let was_trusted = trusted.versions(&self.root).next().is_some();
        let state = if was_trusted { "has changed since it was trusted" } else { "is not trusted" };
        let state = format!("the policy in {} {state}", printable(&self.folder.to_string_lossy()));
        let compiled = base.text_layer(self.sources, Trust::Untrusted { folder: &self.folder })?;
        // Its imports are now known to lie inside its folder.
        if lapsed == Lapsed::AsIfRenewed {
            return base.text_layer(compiled.sources, Trust::Full);
        }
        notices.extend(left_out(&state, &compiled));
        Ok(compiled)
    }

    /// Only what tightens. Trust still lets its imports lie outside its folder.
    fn restrictions(self, base: &PolicyBuilder, trusted: &Trusted) -> Result<Compiled, CompileError> {
        let is_trusted = self.compile_if_trusted(base, trusted).is_some();
        let folder = if is_trusted { Path::new("/") } else { &self.folder };
        let mut compiled = base.compile(self.sources, Trust::Untrusted { folder })?;
        compiled.data.tables.clear();
        Ok(compiled)
    }

    /// Whether its files are exactly these.
    fn has(&self, pins: &Pins) -> bool {
        pins.cover(&Pins::of(&self.sources, &self.folder))
            && Pins::of(&self.current(pins), &self.folder) == *pins
    }

    /// The files that `pins` names, as they are in this project now.
    fn current(&self, pins: &Pins) -> Vec<Source> {
        pins.files().filter_map(|file| Source::read(&self.folder.join(file)).ok()).collect()
    }

    fn compile_if_trusted(
        &self,
        builder: &PolicyBuilder,
        trusted: &Trusted,
    ) -> Option<Result<TextLayer, CompileError>> {
        trusted.versions(&self.root).find_map(|pins| self.compile_if_unchanged(builder, trusted, pins))
    }

    fn compile_if_unchanged(
        &self,
        builder: &PolicyBuilder,
        trusted: &Trusted,
        pins: &Pins,
    ) -> Option<Result<TextLayer, CompileError>> {
        let pins_of = |sources: &[Source]| trusted.pins_like(pins, sources, &self.folder);
        // A file that nobody has trusted must not have its imports opened.
        if !pins.cover(&pins_of(&self.sources)) {
            return None;
        }
        let compiled = builder.text_layer(self.sources.clone(), Trust::Full);
        let current = match &compiled {
            Ok(compiled) => pins_of(&compiled.sources),
            // The trusted text itself may have come to clash with an earlier layer, which is an error.
            Err(_) => pins_of(&self.current(pins)),
        };
        (current == *pins).then_some(compiled)
    }
}

fn left_out(state: &str, compiled: &TextLayer) -> Option<String> {
    let count = Some(compiled.left_out.len()).filter(|count| *count > 0)?;
    let mut lines = vec![format!("{state}, so it only tightens. Left out:")];
    lines.extend(compiled.left_out.iter().take(MOST_QUOTED).map(|origin| quote(&compiled.sources, *origin)));
    if count > MOST_QUOTED {
        lines.push(format!("  and {} more", count - MOST_QUOTED));
    }
    lines.push(
        "`tollgate trust --dry-run` shows what it would grant, and `tollgate trust` grants it.".to_owned(),
    );
    Some(lines.join("\n"))
}

/// The statement's first line and where it stands, safe to print.
fn quote(sources: &[Source], origin: Origin) -> String {
    let Some(source) = sources.get(origin.file as usize) else { return String::new() };
    let first = source.text.get(origin.span.range()).and_then(|text| text.lines().next()).unwrap_or_default();
    let name = Path::new(&source.name).file_name().unwrap_or_default().display();
    printable(&format!("  {name}:{}: {first:.100}", origin.line)).into_owned()
}

//! The files that `test`, `lint` and `fmt` work on. This machine's own layers are never among them.

use std::env;
use std::path::{Path, PathBuf};

use super::Failure;
use super::setup::enclosing_workspace;
use crate::Policy;
use crate::authoring::Draft;
use crate::compiler::{Source, Trust};
use crate::discovery::LayerFolder;
use crate::paths::own;

#[derive(clap::Args)]
pub struct UnderReview {
    /// Policy files, or folders of them, that make one layer [default: the project's .tollgate]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// An earlier layer that they build on, such as the organisation's; may be repeated
    #[arg(long, value_name = "FILE")]
    base: Vec<PathBuf>,
    /// Take this folder as tollgate's own rules, and examine those
    #[arg(long, value_name = "DIR", conflicts_with_all = ["paths", "base"])]
    built_in: Option<PathBuf>,
}

impl UnderReview {
    /// Compiles the files, and gives `examine` each layer that is under review.
    pub fn each_draft(&self, examine: impl FnMut(Draft) -> Result<(), Failure>) -> Result<(), Failure> {
        if let Some(folder) = &self.built_in {
            let policy = Policy::builder_on(folder).files([folder.join("starter.policy")]).build()?;
            return Draft::all(&policy).try_for_each(examine);
        }
        let mut builder = Policy::builder();
        for base in &self.base {
            builder = builder.files(files(std::slice::from_ref(base), |folder| {
                LayerFolder::read(folder).map(|found| [found.artifacts, found.texts].concat())
            })?);
        }
        // A folder's text lies on its artifacts, as it does when it is in force.
        for folder in self.paths.iter().filter(|path| path.is_dir()) {
            builder = LayerFolder::read(folder)?.add_artifacts(builder);
        }
        // An artifact has neither tests nor text, so it must not pass for a policy without faults.
        let texts = files(&self.paths, |folder| LayerFolder::read(folder).map(|found| found.texts))?;
        let sources = texts.iter().map(|file| Source::read(file)).collect();
        let policy = builder.sources(sources, Trust::Full).build()?;
        Draft::all(&policy).next_back().into_iter().try_for_each(examine)
    }
}

/// The given files and what `list` finds in the given folders; with none, in the project's.
pub fn files<E>(
    given: &[PathBuf],
    list: fn(&Path) -> Result<Vec<PathBuf>, E>,
) -> Result<Vec<PathBuf>, Failure>
where
    Failure: From<E>,
{
    if given.is_empty() {
        return files(&[project_folder()?], list);
    }
    let mut files = Vec::new();
    for path in given {
        let found = if path.is_dir() { list(path)? } else { vec![path.clone()] };
        if found.is_empty() {
            return Err(Failure::at(path, "this folder holds no .policy file"));
        }
        files.extend(found);
    }
    Ok(files)
}

/// The project's policy folder, from the working directory.
fn project_folder() -> Result<PathBuf, Failure> {
    let cwd = env::current_dir().map_err(Failure::no_working_directory)?;
    let depth = cwd.strip_prefix(enclosing_workspace(&cwd)).map_or(0, |below| below.components().count());
    let folder: PathBuf = std::iter::repeat_n("..", depth).chain([own::PROJECT_FOLDER]).collect();
    if folder.is_dir() {
        Ok(folder)
    } else {
        Err(Failure::new(format!(
            "name a policy file, since this project has no {} folder",
            own::PROJECT_FOLDER
        )))
    }
}

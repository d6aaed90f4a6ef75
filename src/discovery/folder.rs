//! What a layer's folder holds: policy text, artifacts, or both.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::model::printable;
use crate::{PolicyBuilder, PolicyError};

/// These lie among the policies where `XDG_STATE_HOME` and `XDG_CONFIG_HOME` name the same folder.
const STATE_FILES: [&str; 3] = ["approvals.ron", "trust.ron", "waiting.ron"];

/// The files that count in a folder, each list in order of their names.
#[derive(Default)]
pub struct LayerFolder {
    pub artifacts: Vec<PathBuf>,
    pub texts: Vec<PathBuf>,
    /// Artifacts with the name of a text beside them, as `team.bin` has with `team.policy`. Together the
    /// two would define each spec twice, and the artifact may be stale, so only the text counts.
    pub copies: Vec<PathBuf>,
}

impl LayerFolder {
    /// Lists the folder, and opens no file. One that does not exist is empty.
    pub fn read(folder: &Path) -> Result<Self, PolicyError> {
        let (texts, others): (Vec<_>, Vec<_>) = list(folder)?.into_iter().partition(|file| is_policy(file));
        let has_text = |file: &PathBuf| texts.iter().any(|text| text.file_stem() == file.file_stem());
        let (copies, artifacts) = others.into_iter().filter(|file| is_artifact(file)).partition(has_text);
        Ok(Self { artifacts, texts, copies })
    }

    /// Adds each artifact as a layer. Text can use an artifact's names, so it belongs on top of these.
    pub fn add_artifacts(&self, builder: PolicyBuilder) -> PolicyBuilder {
        self.artifacts.iter().fold(builder, |builder, file| builder.artifact_file(file))
    }

    /// Adds the artifacts, and then the texts as one more layer.
    pub fn add_to(&self, builder: PolicyBuilder) -> PolicyBuilder {
        self.add_artifacts(builder).files(&self.texts)
    }

    /// What the owner should know about the artifacts that are not read, safe to print.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.copies.iter().map(|file| {
            let file = file.display();
            printable(&format!("{file} is not read, since the policy text of that name lies beside it"))
                .into_owned()
        })
    }
}

fn list(folder: &Path) -> Result<Vec<PathBuf>, PolicyError> {
    let listed = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    match listed {
        Ok(mut files) => {
            files.sort();
            Ok(files)
        }
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(PolicyError::load(folder.display(), format_args!("cannot list the policies here: {cause}")))
        }
        Err(_) if folder.is_symlink() => {
            Err(PolicyError::load(folder.display(), "this link to a folder of policies leads nowhere"))
        }
        Err(_) => Ok(Vec::new()),
    }
}

pub fn is_policy(file: &Path) -> bool {
    has_extension(file, "policy")
}

fn is_artifact(file: &Path) -> bool {
    has_extension(file, "bin")
        || (has_extension(file, "ron") && !STATE_FILES.iter().any(|name| file.ends_with(name)))
}

fn has_extension(file: &Path, wanted: &str) -> bool {
    // Emacs and macOS keep a lock and attributes beside a file, under its name with these prefixes.
    let is_litter =
        matches!(file.file_name().unwrap_or_default().as_encoded_bytes(), [b'.', b'#' | b'_', ..]);
    !is_litter && file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

//! What `doctor --json` prints. Programs read it, so a field never changes its meaning within a version.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::Policy;
use crate::cli::Failure;
use crate::paths::own::ORGANISATION_FOLDER;

pub const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Summary<'a> {
    pub version: u32,
    pub tollgate: &'static str,
    pub user: &'a str,
    pub host: &'a str,
    pub workspace: String,
    pub ok: bool,
    pub policy: Option<PolicySummary>,
    pub agents: Vec<AgentSummary>,
    pub problems: &'a [Problem],
}

#[derive(Serialize)]
pub struct AgentSummary {
    pub name: &'static str,
    pub present: bool,
    pub hooks: Vec<HookSummary>,
}

#[derive(PartialEq, Eq, Serialize)]
pub struct HookSummary {
    pub scope: Scope,
    pub shadow: bool,
    pub event: String,
    pub file: String,
    pub command: String,
    pub mode: Option<String>,
    pub audit: Option<String>,
    pub policy: Option<PolicySummary>,
}

/// Whose settings register a hook.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Managed,
    User,
    Project,
}

#[derive(PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The heading that it stands under in the text: an agent's name, or `tollgate check`.
    pub subject: String,
    pub message: String,
}

#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct PolicySummary {
    hash: String,
    layers: Vec<LayerSummary>,
}

#[derive(Clone, PartialEq, Eq, Serialize)]
struct LayerSummary {
    owner: &'static str,
    hash: String,
    files: Vec<FileSummary>,
}

#[derive(Clone, PartialEq, Eq, Serialize)]
struct FileSummary {
    path: String,
    sha256: String,
}

impl PolicySummary {
    /// `given` are the files of `--policy`.
    pub fn new(policy: &Policy, given: &[impl AsRef<Path>]) -> Result<Self, Failure> {
        let layers = policy.layers().iter().enumerate().map(|(index, layer)| {
            let paths = policy.files_of(index);
            let owner = match paths.first() {
                None if index == 0 => "built_in",
                None => "starter",
                Some(_) if layer.is_project => "project",
                Some(first) if first.starts_with(ORGANISATION_FOLDER) => "organisation",
                Some(first) if given.iter().any(|file| file.as_ref() == *first) => "given",
                Some(_) => "user",
            };
            let files = paths.into_iter().map(FileSummary::read).collect::<Result<Vec<_>, _>>()?;
            // Paths stay out of it, so that the same files give the same hash in every home.
            let hash = if files.is_empty() {
                Sha256::digest(
                    layer.opened_from.clone().unwrap_or_else(|| layer.encode().unwrap_or_default().into()),
                )
            } else {
                Sha256::digest(String::from_iter(files.iter().map(|file| format!("{}\n", file.sha256))))
            };
            Ok(LayerSummary { owner, hash: format!("{hash:x}"), files })
        });
        Ok(Self { hash: policy.hash(), layers: layers.collect::<Result<_, Failure>>()? })
    }
}

impl FileSummary {
    fn read(path: &Path) -> Result<Self, Failure> {
        let mut hasher = Sha256::new();
        File::open(path)
            .and_then(|mut file| io::copy(&mut file, &mut hasher))
            .map_err(|cause| Failure::at(path, cause))?;
        Ok(Self { path: path.display().to_string(), sha256: format!("{:x}", hasher.finalize()) })
    }
}

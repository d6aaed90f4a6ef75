//! `compile`: a policy and its imports as one artifact.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{Exit, Failure};
use crate::{ArtifactForm, Policy, atomic_file};

#[derive(clap::Args)]
pub struct Compile {
    /// The policy, which is compiled with its imports on top of the built-in rules alone
    policy: PathBuf,
    /// Where to write the artifact
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The artifact's form
    #[arg(long, value_name = "FORM", default_value = "binary")]
    emit: Form,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Binary,
    Ron,
}

impl Compile {
    pub fn run(self) -> Exit {
        let policy = Policy::builder().files([&self.policy]).build()?;
        let target = self.output.canonicalize().unwrap_or_else(|_| self.output.clone());
        let mut sources =
            policy.texts().iter().flat_map(|text| &text.sources).flat_map(|source| &source.path);
        if sources.any(|source| source.canonicalize().is_ok_and(|source| source == target)) {
            let name = self.output.display();
            return Err(Failure::new(format!("{name} is part of the policy; write the artifact elsewhere")));
        }
        let bytes = policy.to_artifact(match self.emit {
            Form::Binary => ArtifactForm::Binary,
            Form::Ron => ArtifactForm::Ron,
        })?;
        replace(&target, &bytes).map_err(|cause| Failure::at(&self.output, cause))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Writes so that a hook which loads the file meanwhile sees the old artifact or the new one.
fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    // A pipe or a device, such as /dev/stdout, cannot be replaced.
    if fs::metadata(target).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(target, bytes);
    }
    atomic_file::write(target, bytes, atomic_file::ORDINARY)
}

//! `fmt`: policy files in the standard layout.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use walkdir::WalkDir;

use super::{Exit, Failure, discovery, output, under_review};
use crate::PolicyError;
use crate::authoring::format::{format, replace};
use crate::compiler::Source;
use crate::model::printable;

#[derive(clap::Args)]
pub struct Fmt {
    /// Policy files, or folders to search for them [default: the project's .tollgate]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Change nothing; list the files that would change, and exit 1 if there are any
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(self) -> Exit {
        let (mut differs, mut failed) = (false, None);
        for path in under_review::files(&self.paths, files_beneath)? {
            match self.format_file(&path) {
                Ok(None) => {}
                Ok(Some(remark)) => {
                    differs = true;
                    output::print(format!("{}\n", printable(&remark)))?;
                }
                Err(failure) => failed = Some(failure.report()),
            }
        }
        Ok(failed.unwrap_or(ExitCode::from(u8::from(self.check && differs))))
    }

    /// What to say of the file, unless it was in the standard layout.
    fn format_file(&self, path: &Path) -> Result<Option<String>, Failure> {
        let source = Source::read(path).map_err(PolicyError::compile)?;
        let formatted = format(&source).map_err(PolicyError::compile)?;
        if formatted == source.text {
            return Ok(None);
        }
        if self.check {
            let pairs = source.text.split_inclusive('\n').zip(formatted.split_inclusive('\n'));
            let line = pairs.take_while(|(old, new)| old == new).count() + 1;
            return Ok(Some(format!("{}:{line}: not formatted; run `tollgate fmt`", source.name)));
        }
        replace(path, &formatted)
            .map_err(|cause| Failure::new(format!("cannot write {}: {cause}", source.name)))?;
        Ok(Some(format!("formatted {}", source.name)))
    }
}

/// The policy files at any depth, since imports lie in folders too. Links to folders are not followed.
fn files_beneath(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder) {
        let entry = entry.map_err(Failure::new)?;
        if discovery::is_policy(entry.path()) && !entry.path().is_dir() {
            files.push(entry.into_path());
        }
    }
    files.sort();
    Ok(files)
}

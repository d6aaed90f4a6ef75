//! A project's layer: all of it while the user's trust holds, else only what tightens.

use std::path::{Path, PathBuf};

use super::trust_store::{Pins, TrustStore};
use super::{Failure, discovery};
use crate::automaton::Origin;
use crate::compiler::{CompileError, Compiled, Source, Trust};
use crate::model::printable;
use crate::paths::own;
use crate::{PolicyBuilder, PolicyError};

/// Of the statements that were left out, how many a notice quotes.
const MOST_QUOTED: usize = 5;

pub struct Project {
    pub folder: PathBuf,
    /// The files in the folder itself, read once, so that what is hashed is what is compiled.
    pub sources: Vec<Source>,
}

/// What a workspace is known by in the trust store.
pub fn identity(workspace: &Path) -> PathBuf {
    workspace.canonicalize().unwrap_or_else(|_| workspace.to_owned())
}

impl Project {
    pub fn read(workspace: &Path) -> Result<Self, Failure> {
        let folder = workspace.join(own::PROJECT_FOLDER);
        let sources: Result<_, _> =
            discovery::policy_files(&folder)?.iter().map(|file| Source::read(file)).collect();
        Ok(Self { folder, sources: sources.map_err(PolicyError::compile)? })
    }

    /// Adds the layer, and a notice for the user if a part of it does not count.
    pub fn add_to(
        self,
        builder: PolicyBuilder,
        workspace: &Path,
        notices: &mut Vec<String>,
    ) -> PolicyBuilder {
        if self.sources.is_empty() {
            return builder;
        }
        let trusted = TrustStore::of_user().and_then(|store| store.read());
        let trusted = trusted.inspect_err(|fault| notices.push(fault.to_string())).unwrap_or_default();
        let pins = trusted.get(&identity(workspace));
        if let Some(compiled) = pins.and_then(|pins| self.compile_if_unchanged(&builder, pins)) {
            return builder.compiled(compiled);
        }
        let state = if pins.is_some() { "has changed since it was trusted" } else { "is not trusted" };
        let state = format!("the policy in {} {state}", printable(&self.folder.to_string_lossy()));
        let compiled = builder.compile(self.sources, Trust::Untrusted { folder: &self.folder });
        notices.extend(compiled.as_ref().ok().and_then(|compiled| left_out(&state, compiled)));
        builder.compiled(compiled)
    }

    fn compile_if_unchanged(
        &self,
        builder: &PolicyBuilder,
        pins: &Pins,
    ) -> Option<Result<Compiled, CompileError>> {
        // A file that nobody has trusted must not have its imports opened.
        if !pins.cover(&Pins::of(&self.sources, &self.folder)) {
            return None;
        }
        let compiled = builder.compile(self.sources.clone(), Trust::Full);
        let current = match &compiled {
            Ok(compiled) => Pins::of(&compiled.sources, &self.folder),
            // The trusted text itself may have come to clash with an earlier layer, which is an error.
            Err(_) => {
                let read = pins.files().filter_map(|file| Source::read(&self.folder.join(file)).ok());
                Pins::of(&read.collect::<Vec<_>>(), &self.folder)
            }
        };
        (current == *pins).then_some(compiled)
    }
}

fn left_out(state: &str, compiled: &Compiled) -> Option<String> {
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

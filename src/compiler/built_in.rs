//! Compiles the `rules/` folder.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::limits::WordLimits;
use super::{CompileError, Compiled, Source, Trust, compile_within};

/// With those of [`SHARED`], the only built-in tables whose names a policy sees.
const PUBLIC_TABLES: [&str; 3] =
    ["GIT_MUTATING_CAPABLE_COMMANDS", "FIND_MUTATING_PREDICATES", "TOLLGATE_MOVED_PLACES"];
const RELEASED: &str = include_str!("released.names");
const SHARED: [&str; 8] = [
    "rules/shared.policy",
    "rules/runners.policy",
    "rules/import.policy",
    "rules/losses.policy",
    "rules/confinement.policy",
    "rules/searches.policy",
    "rules/sql.policy",
    "rules/sql-functions.policy",
];
const STARTER: &str = "rules/starter.policy";

/// Compiles every policy beneath `folder`, but for the starter policy, as the first layer.
pub fn compile_built_in(folder: &Path) -> Result<Compiled, CompileError> {
    let mut found =
        find_policies(folder).map_err(|cause| CompileError::in_file(&folder.display().to_string(), cause))?;
    found.retain(|(name, _)| name != STARTER);
    found.sort();
    let sources = found.into_iter().map(|(name, path)| Ok(Source { name, ..Source::read(&path)? }));
    let mut compiled = compile_within(
        sources.collect::<Result<_, CompileError>>()?,
        &[],
        Trust::Full,
        WordLimits::BUILT_IN,
    )?;
    let data = &mut compiled.data;
    data.tables.retain(|table| {
        PUBLIC_TABLES.contains(&table.name.as_str())
            || data.files.get(table.origin.file as usize).is_some_and(|file| SHARED.contains(&file.as_str()))
    });
    super::released::mark_newer_names(data, RELEASED);
    Ok(compiled)
}

/// Each policy beneath `folder`, after its name in the repository.
fn find_policies(folder: &Path) -> walkdir::Result<Vec<(String, PathBuf)>> {
    let mut found = Vec::new();
    for entry in WalkDir::new(folder) {
        let path = entry?.into_path();
        let name = format!("rules/{}", path.strip_prefix(folder).unwrap_or(&path).display());
        if name.ends_with(".policy") && !path.is_dir() {
            found.push((name, path));
        }
    }
    Ok(found)
}

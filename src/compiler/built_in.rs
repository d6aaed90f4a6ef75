//! Compiles the `rules/` folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::limits::WordLimits;
use super::{CompileError, Compiled, Source, Trust, compile_within};

/// With those of [`SHARED`], the only built-in tables whose names a policy sees.
const PUBLIC_TABLES: [&str; 3] =
    ["GIT_MUTATING_CAPABLE_COMMANDS", "FIND_MUTATING_PREDICATES", "TOLLGATE_MOVED_PLACES"];
const RELEASED: &str = include_str!("released.names");
const SHARED: [&str; 3] = ["rules/shared.policy", "rules/losses.policy", "rules/confinement.policy"];
const STARTER: &str = "rules/starter.policy";

/// Compiles every policy beneath `folder`, but for the starter policy, as the first layer.
pub fn compile_built_in(folder: &Path) -> Result<Compiled, CompileError> {
    let mut found = Vec::new();
    find_policies(folder, "rules", &mut found)
        .map_err(|cause| CompileError::in_file(&folder.display().to_string(), cause))?;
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

fn find_policies(folder: &Path, name: &str, found: &mut Vec<(String, PathBuf)>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{name}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            find_policies(&entry.path(), &name, found)?;
        } else if name.ends_with(".policy") {
            found.push((name, entry.path()));
        }
    }
    Ok(())
}

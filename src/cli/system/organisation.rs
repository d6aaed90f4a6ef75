//! The organisation's layers, and the artifact that `install --system --policy` adds to them.

use std::path::{Path, PathBuf};

use super::ownership::{EXECUTE, READ, require_roots, require_roots_files};
use crate::cli::Failure;
use crate::discovery::{LayerFolder, identity};
use crate::paths::own::{INSTALLED_POLICY, ORGANISATION_FOLDER};
use crate::{ArtifactForm, Policy};

/// The `given` files as one artifact, which needs none of them or their imports afterwards. `None` if they
/// are all in the organisation's folder, and so in force as they are.
pub fn compile(given: &[PathBuf]) -> Result<Option<Vec<u8>>, Failure> {
    let folder = LayerFolder::read(Path::new(ORGANISATION_FOLDER))?;
    let in_force: Vec<_> = folder.artifacts.iter().chain(&folder.texts).map(|file| identity(file)).collect();
    let outside: Vec<_> = given.iter().filter(|file| !in_force.contains(&identity(file))).collect();
    if outside.is_empty() {
        return Ok(None);
    }
    if let Some(text) =
        folder.texts.iter().find(|text| text.file_stem() == Path::new(INSTALLED_POLICY).file_stem())
    {
        return Err(Failure::at(text, "this would hide the policy that --policy installs, so rename it"));
    }
    let policy = Policy::builder().files(outside).build()?;
    if policy.layers().len() > 2 {
        return Err(Failure::new(format!(
            "--system takes policy texts or one artifact; copy further artifacts to {ORGANISATION_FOLDER}"
        )));
    }
    Ok(Some(policy.to_artifact(ArtifactForm::Binary)?))
}

/// The organisation's layers, as they would be with this `artifact` installed. It is an error if a user could
/// change them, or could not read them.
pub fn load(artifact: Option<&[u8]>) -> Result<Policy, Failure> {
    let (path, installed) = (Path::new(ORGANISATION_FOLDER), Path::new(INSTALLED_POLICY));
    require_roots(path, READ | EXECUTE).map_err(Failure::new)?;
    let mut folder = LayerFolder::read(path)?;
    let mut builder = Policy::builder();
    if let Some(artifact) = artifact {
        require_roots(installed, READ).map_err(Failure::new)?;
        let earlier = folder.artifacts.extract_if(.., |file| file.as_path() < installed);
        builder =
            earlier.fold(builder, |builder, file| builder.artifact_file(&file)).artifact(artifact.to_vec());
        folder.artifacts.retain(|file| file != installed);
    }
    let policy = folder.add_to(builder).build()?;
    require_roots_files(&policy).map_err(Failure::new)?;
    Ok(policy)
}

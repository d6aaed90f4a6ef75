//! `uninstall`: taking the hook out of an agent's user settings.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use serde_json::Value;

use super::Exit;
use super::install::Target;
use crate::agents::settings::Settings;

#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    target: Target,
}

impl Uninstall {
    pub fn run(self) -> Exit {
        let agent = self.target.agent;
        let mut wrapper = None;
        let change = |settings: &Settings| {
            settings.unregister(agent.name())?;
            wrapper = self.target.name_wrapper(settings, None)?;
            Ok(())
        };
        self.target.edit(change, "removed the hook", "the hook is not registered")?;
        self.target.remove_wrapper(wrapper)?;
        for (file, _) in agent.own_files(&Value::Null).into_iter().filter(|(file, _)| file.exists()) {
            self.target.change_own_file(&file, || remove(&file), "removed")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Removes the file, and the two folders above it if they held nothing else.
fn remove(file: &Path) -> Result<(), String> {
    fs::remove_file(file).map_err(|cause| format!("{}: {cause}", file.display()))?;
    for folder in file.ancestors().skip(1).take(2) {
        // One that holds more stays.
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

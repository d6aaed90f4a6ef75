//! `uninstall`: taking the hook out of an agent's user settings.

use std::process::ExitCode;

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
        let change = |settings: &Settings| {
            settings.unregister(self.target.agent.name());
            Ok(())
        };
        self.target.edit(change, "removed the hook", "the hook is not registered")?;
        Ok(ExitCode::SUCCESS)
    }
}

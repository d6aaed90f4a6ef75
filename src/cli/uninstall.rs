//! `uninstall`: taking the hook out of an agent's user settings.

use std::process::ExitCode;

use serde_json::Value;

use super::target::{Target, TargetArgs, say};
use super::{Exit, Failure, system};
use crate::agents::handler::Layout;
use crate::agents::plugin;
use crate::agents::registration::Form;
use crate::agents::settings::Settings;

const NOT_REGISTERED: &str = "the hook is not registered";

#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    targets: TargetArgs,
}

impl Uninstall {
    pub fn run(self) -> Exit {
        if self.targets.system {
            return system::uninstall(&self.targets);
        }
        self.targets.for_each(|target| {
            match &target.registration.form {
                Form::Shared(template) => remove_handlers(target, template.layout)?,
                Form::OwnFile(_) => remove_file(target)?,
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}

fn remove_file(target: &Target) -> Result<(), Failure> {
    let text = target.read_own_file()?;
    if text.is_empty() {
        return Ok(say(target.file()?, NOT_REGISTERED)?);
    }
    target.remove_own_file(target.file()?, 0)?;
    target.remove_wrapper(plugin::wrapper_in(&text))
}

fn remove_handlers(target: &Target, layout: Layout) -> Result<(), Failure> {
    let mut wrapper = None;
    let change = |settings: &Settings| {
        settings.unregister(target.agent.name(), layout)?;
        wrapper = target.name_wrapper(settings, None)?;
        Ok(())
    };
    target.edit(change, "removed the hook", NOT_REGISTERED)?;
    target.remove_wrapper(wrapper)?;
    for (file, _) in target.agent.own_files(&Value::Null).into_iter().filter(|(file, _)| file.exists()) {
        target.remove_own_file(&file, 2)?;
    }
    Ok(())
}

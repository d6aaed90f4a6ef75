//! An agent's machine-wide settings, and their text with and without tollgate's hook.

use std::path::{Path, PathBuf};

use super::codex::requirements;
use super::file;
use super::hook::Agent;
use super::registration::{Form, HandlerTemplate, is_replaceable};
use super::settings::Settings;

/// Where an organisation registers an agent's hook. The hook has the same form there as in a user's settings.
pub struct Managed {
    /// Only root can write here.
    pub folder: &'static Path,
    /// The file that holds the hook, from that folder.
    pub file: &'static str,
    /// The settings in that file, by their dotted keys, that overrule a user or project who switches hooks off.
    pub switches: &'static [(&'static str, bool)],
    /// How a user or project can still get past the hook.
    pub gap: Option<&'static str>,
}

/// The one of the two that this system uses.
pub fn system_folder([linux, macos]: [&'static str; 2]) -> &'static Path {
    Path::new(if cfg!(target_os = "macos") { macos } else { linux })
}

impl Managed {
    pub fn path(&self) -> PathBuf {
        self.folder.join(self.file)
    }

    /// What the file's `text` becomes with a hook of these words.
    pub fn with_hook(&self, agent: &dyn Agent, text: &str, words: &[String]) -> Result<String, String> {
        let registration = agent.registration();
        match &registration.form {
            Form::OwnFile(text_for) => self.require_own(agent, text).map(|()| text_for(words)),
            Form::Shared(template) if self.is_toml() => {
                requirements::register(text, self.switches, registration.events, &template.handler(words)?)
                    .map_err(|why| self.fault(&why))
            }
            Form::Shared(template) => {
                let settings = Settings::parse(&self.path(), text)?;
                settings.register(
                    agent.name(),
                    template.layout,
                    registration.events,
                    &template.handler(words)?,
                )?;
                self.switches.iter().try_for_each(|(key, value)| settings.require(key, *value))?;
                Ok(settings.text())
            }
        }
    }

    pub fn has_hook(&self, agent: &dyn Agent, text: &str) -> bool {
        self.without_hook(agent, text).is_ok_and(|rest| rest != text)
    }

    /// What the file's `text` becomes without the hook. It is empty if nothing of the organisation's is left.
    pub fn without_hook(&self, agent: &dyn Agent, text: &str) -> Result<String, String> {
        match &agent.registration().form {
            Form::OwnFile(_) => self.require_own(agent, text).map(|()| String::new()),
            Form::Shared(_) if self.is_toml() => {
                requirements::unregister(text).map_err(|why| self.fault(&why))
            }
            Form::Shared(template) => {
                let rest = self.unregistered(agent, template, text)?;
                let words = ["tollgate", "hook", agent.name()].map(str::to_owned);
                let leftovers = self.unregistered(agent, template, &self.with_hook(agent, "", &words)?)?;
                let dense = |text: &str| String::from_iter(file::without_mark(text).split_whitespace());
                Ok(if rest != text && dense(&rest) == dense(&leftovers) { String::new() } else { rest })
            }
        }
    }

    fn unregistered(
        &self,
        agent: &dyn Agent,
        template: &HandlerTemplate,
        text: &str,
    ) -> Result<String, String> {
        let settings = Settings::parse(&self.path(), text)?;
        settings.unregister(agent.name(), template.layout)?;
        Ok(settings.text())
    }

    fn is_toml(&self) -> bool {
        self.file.ends_with(".toml")
    }

    fn require_own(&self, agent: &dyn Agent, text: &str) -> Result<(), String> {
        if is_replaceable(text, agent.name()) {
            return Ok(());
        }
        Err(self.fault("tollgate did not write this, so move it out of the way"))
    }

    fn fault(&self, why: &str) -> String {
        format!("{}: {why}", self.path().display())
    }
}

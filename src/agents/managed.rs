//! An agent's machine-wide settings, and their text with and without tollgate's hook.

use std::path::{Path, PathBuf};

use super::codex::requirements;
use super::file::{self, dense};
use super::hook::Agent;
use super::registration::{Form, HandlerTemplate, SHADOW, is_replaceable, is_shadow};
use super::settings::Settings;

/// Where an organisation registers an agent's hook. The hook has the same form there as in a user's settings.
pub struct Managed {
    /// Only root can write here.
    pub folder: &'static Path,
    /// The file that holds the hook, from that folder.
    pub file: &'static str,
    /// The settings in that file, by their dotted keys, that overrule a user or project who switches hooks off.
    pub switches: &'static [(&'static str, bool)],
    /// For a hook that is a script, which the agent does not find by itself.
    pub loader: Option<Loader>,
    /// How a user or project can still get past the hook.
    pub gap: Option<&'static str>,
}

/// The JSON settings in the same folder whose list `key` names the script by its URL.
pub struct Loader {
    pub file: &'static str,
    pub key: &'static str,
}

/// A file's text before and after a change. It is empty if there is no such file.
pub struct Edit {
    pub file: PathBuf,
    pub before: String,
    pub after: String,
}

/// The one of the two that this system uses.
pub fn system_folder([linux, macos]: [&'static str; 2]) -> &'static Path {
    Path::new(if cfg!(target_os = "macos") { macos } else { linux })
}

impl Managed {
    pub fn path(&self) -> PathBuf {
        self.folder.join(self.file)
    }

    /// The edits that register a hook of these words, in the order in which to make them.
    pub fn register(&self, agent: &dyn Agent, words: &[String]) -> Result<Vec<Edit>, String> {
        let hook = Edit::new(self.path(), |text| self.with_hook(agent, text, words))?;
        let listing = self.edit_loader(Settings::add_entry)?;
        Ok([hook].into_iter().chain(listing).collect())
    }

    /// The same for taking the hook out.
    pub fn unregister(&self, agent: &dyn Agent) -> Result<Vec<Edit>, String> {
        let hook = Edit::new(self.path(), |text| self.without_hook(agent, text))?;
        let listing = self.edit_loader(Settings::remove_entry)?;
        Ok(listing.into_iter().chain([hook]).collect())
    }

    /// Whether the hook's file has a hook of tollgate's.
    pub fn has_hook(&self, agent: &dyn Agent) -> bool {
        Edit::new(self.path(), |text| self.without_hook(agent, text)).is_ok_and(|edit| edit.changes())
    }

    /// Whether it has one that is no shadow.
    pub fn enforces(&self, agent: &dyn Agent) -> bool {
        agent.registration().form.enforces(agent.name(), &self.path())
    }

    /// The loader's file, if it does not name the script.
    pub fn unlisted_in(&self) -> Option<PathBuf> {
        let is_listed = matches!(self.edit_loader(Settings::add_entry), Ok(Some(edit)) if !edit.changes());
        self.loader.as_ref().filter(|_| !is_listed).map(|loader| self.folder.join(loader.file))
    }

    /// `change` gets the settings, the list's key and the script's URL.
    fn edit_loader(
        &self,
        change: impl Fn(&Settings, &str, &str) -> Result<(), String>,
    ) -> Result<Option<Edit>, String> {
        let Some(loader) = &self.loader else { return Ok(None) };
        let (file, url) = (self.folder.join(loader.file), format!("file://{}", self.path().display()));
        let edit = Edit::new(file.clone(), |text| {
            let settings = Settings::parse(&file, text)?;
            change(&settings, loader.key, &url.replace(' ', "%20"))?;
            Ok(if settings.has_changed() && dense(&settings.text()) == "{}" {
                String::new()
            } else {
                settings.text()
            })
        });
        edit.map(Some)
    }

    /// What the file's `text` becomes with a hook of these words.
    fn with_hook(&self, agent: &dyn Agent, text: &str, words: &[String]) -> Result<String, String> {
        let registration = agent.registration();
        // They would also revive the other hooks that a user has switched off, and a shadow changes nothing.
        let switches = if is_shadow(words) { &[] } else { self.switches };
        match &registration.form {
            Form::OwnFile(text_for) => self.require_own(agent, text).map(|()| text_for(words)),
            Form::Shared(template) if self.is_toml() => {
                requirements::register(text, switches, registration.events, &template.handler(words)?)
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
                switches.iter().try_for_each(|(key, value)| settings.require(key, *value))?;
                Ok(settings.text())
            }
        }
    }

    /// What the file's `text` becomes without the hook. It is empty if nothing of the organisation's is left.
    fn without_hook(&self, agent: &dyn Agent, text: &str) -> Result<String, String> {
        match &agent.registration().form {
            Form::OwnFile(_) => self.require_own(agent, text).map(|()| String::new()),
            Form::Shared(_) if self.is_toml() => {
                requirements::unregister(text).map_err(|why| self.fault(&why))
            }
            Form::Shared(template) => {
                let rest = self.unregistered(agent, template, text)?;
                // What an install into no file leaves behind, as a shadow and enforcing.
                let words = ["tollgate", "hook", agent.name(), SHADOW].map(str::to_owned);
                let [enforcing @ .., _] = &words;
                for words in [&words[..], enforcing] {
                    let leftovers = self.unregistered(agent, template, &self.with_hook(agent, "", words)?)?;
                    if rest != text && dense(&rest) == dense(&leftovers) {
                        return Ok(String::new());
                    }
                }
                Ok(rest)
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

impl Edit {
    fn new(file: PathBuf, change: impl FnOnce(&str) -> Result<String, String>) -> Result<Self, String> {
        let before = file::read(&file)?;
        Ok(Self { after: change(&before)?, before, file })
    }

    pub fn changes(&self) -> bool {
        self.before != self.after
    }
}

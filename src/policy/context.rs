use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock, RwLock};
use std::time::{Duration, Instant};

use super::Caller;
use super::real_file_system::RealFileSystem;
use crate::judge::{Layers, Move, Surroundings, Surveys, Variables};
use crate::model::Partial;
use crate::paths::{FileSystem, lexical};

/// How long the places that a policy's own paths lead to are taken as known. A path that a fence comes
/// to point at was not fenced a moment before, so the delay opens nothing. The time spent waiting for a slow
/// disk is added, or each request would start the look-ups again.
const FRESH_FOR: Duration = Duration::from_secs(1);

/// Where and in which mode requests are judged. Clones are cheap, and share what was looked up.
///
/// ```
/// let context = tollgate::Context::new("/work/app").with_cwd("/work/app/src").with_mode("plan");
/// assert_eq!(context.mode(), "plan");
/// ```
#[derive(Clone)]
pub struct Context {
    workspace: Folder,
    cwd: Folder,
    home: Option<Folder>,
    /// Another folder that `~` in a rule stands for, while `~` in a request does not.
    second_home: Option<Arc<str>>,
    /// Whether rules are being read with that one.
    is_at_second_home: bool,
    mode: Arc<str>,
    file_system: Option<Arc<dyn FileSystem>>,
    variables: Variables,
    caller: Arc<Caller>,
    pub(super) surveys: Option<Arc<Surveys>>,
    looked_up: Arc<Memo>,
    pub(super) marks_defaults: bool,
    /// What a test says of the surroundings.
    pub(super) stated: Option<Arc<[(String, String)]>>,
    pub(super) confinement: Confinement,
    /// Commands are placed even in a mode that does not confine.
    pub(super) places_every_line: bool,
}

/// Whether a command will be confined if its verdict says so.
#[derive(Clone)]
pub(super) enum Confinement {
    Undeclared,
    Declared,
    /// It was declared, and cannot be done for this reason.
    Impossible(Arc<str>),
}

/// An absolute path, and the same as normalised text if it is usable.
#[derive(Clone)]
struct Folder {
    path: Arc<Path>,
    text: Option<Arc<str>>,
}

#[derive(Default)]
struct Memo {
    latest: RwLock<Option<LookedUp>>,
    /// See [`Context::aside`].
    aside: OnceLock<Arc<Memo>>,
}

struct LookedUp {
    at: Instant,
    surroundings: Arc<Surroundings>,
}

impl Folder {
    fn new(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        // Only the kernel knows where `..` leads after a link.
        let climbs = path.to_str().is_some_and(lexical::climbs);
        let path = if climbs { path.canonicalize().unwrap_or(path) } else { path };
        let text = path
            .to_str()
            .filter(|text| text.starts_with('/') && Partial::new(text).is_known() && !text.contains('\0'));
        Self { text: text.map(|text| lexical::normalize(text).into()), path: path.into() }
    }
}

/// The context's folders as text.
pub(crate) struct Folders<'a> {
    pub home: &'a str,
    pub workspace: &'a str,
    pub cwd: &'a str,
}

impl Context {
    /// Requests come from `workspace`, in the mode `default`, on this machine's file system. Home is
    /// `$HOME`.
    pub fn new(workspace: impl AsRef<Path>) -> Self {
        let workspace = Folder::new(workspace.as_ref());
        let home = crate::paths::own::home();
        Self {
            cwd: workspace.clone(),
            workspace,
            home: home.as_deref().map(Folder::new),
            second_home: None,
            is_at_second_home: false,
            mode: "default".into(),
            file_system: Some(Arc::new(RealFileSystem)),
            variables: Variables::Inherited,
            caller: Arc::default(),
            surveys: None,
            looked_up: Arc::default(),
            marks_defaults: false,
            stated: None,
            confinement: Confinement::Undeclared,
            places_every_line: false,
        }
    }

    /// Sets the working directory. A relative one starts from the workspace.
    #[must_use]
    pub fn with_cwd(self, cwd: impl AsRef<Path>) -> Self {
        Self { cwd: Folder::new(&self.workspace.path.join(cwd)), ..self }
    }

    /// Sets the mode. In one that the policy lacks, every request is denied.
    #[must_use]
    pub fn with_mode(self, mode: &str) -> Self {
        Self { mode: mode.into(), ..self }
    }

    /// Sets the agent, session and call that the audit log names.
    #[must_use]
    pub fn with_caller(self, caller: Caller) -> Self {
        Self { caller: Arc::new(caller), ..self }
    }

    /// Has verdicts tell what only a built-in mode allows outside the workspace, which takes more look-ups.
    #[cfg(feature = "cli")]
    pub(crate) fn marking_defaults(self) -> Self {
        Self { marks_defaults: true, ..self }
    }

    /// Declares that you run a command under its [plan](crate::confine::Plan::for_line) whenever its verdict
    /// [says so](crate::Verdict::is_confined), or else not at all. Without this, `allow confined` grants nothing.
    #[must_use]
    pub fn with_confinement(self) -> Self {
        Self { confinement: Confinement::Declared, ..self }
    }

    pub(crate) fn unable_to_confine(self, why: &str) -> Self {
        Self { confinement: Confinement::Impossible(why.into()), ..self }
    }

    /// Has verdicts say in every mode whether a command can run confined, for a wrapper that is always there.
    #[cfg(feature = "cli")]
    pub(crate) fn placing_every_line(self) -> Self {
        Self { places_every_line: true, ..self }
    }

    /// Sets the folder that `~` stands for.
    #[must_use]
    pub fn with_home(self, home: impl AsRef<Path>) -> Self {
        Self { home: Some(Folder::new(home.as_ref())), looked_up: Arc::default(), ..self }
    }

    /// Has rules hold for the user's real `home` as well, so that changing `HOME` moves no fence away from it.
    #[cfg(feature = "cli")]
    pub(crate) fn with_real_home(self, home: &Path) -> Self {
        let usual = self.home.as_ref().and_then(|usual| usual.text.as_ref());
        Self { second_home: Folder::new(home).text.filter(|home| Some(home) != usual), ..self }
    }

    /// The context in which each request is judged once more, if there is a second home.
    pub(super) fn at_second_home(&self) -> Option<Self> {
        let moved = || Self { is_at_second_home: true, looked_up: Arc::default(), ..self.clone() };
        self.second_home.is_some().then(moved)
    }

    /// Sets the agent's environment, if it is not this process's. Variables such as `CODEX_HOME` move the
    /// places that restrictions name.
    #[must_use]
    pub fn with_variables(
        self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { variables: Variables::Given(Arc::new(variables)), looked_up: Arc::default(), ..self }
    }

    /// Looks links, globs and trees up in another file system.
    #[must_use]
    pub fn with_file_system(self, file_system: Arc<dyn FileSystem>) -> Self {
        Self { file_system: Some(file_system), looked_up: Arc::default(), ..self }
    }

    /// Looks nothing up: paths are taken to hold no links, and a glob or tree that may reach a fence is asked.
    #[must_use]
    pub fn without_file_system(self) -> Self {
        Self { file_system: None, looked_up: Arc::default(), ..self }
    }

    /// The folder that `./` stands for in a policy, as do the other worktrees of its repository.
    pub fn workspace(&self) -> &Path {
        &self.workspace.path
    }

    /// The working directory.
    pub fn cwd(&self) -> &Path {
        &self.cwd.path
    }

    /// The folder that `~` stands for. Without one, every request is denied.
    pub fn home(&self) -> Option<&Path> {
        self.home.as_ref().map(|home| &*home.path)
    }

    /// The mode's name, as it was given.
    pub fn mode(&self) -> &str {
        &self.mode
    }

    /// Who makes the requests, as far as that was said.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub(crate) fn file_system(&self) -> Option<&dyn FileSystem> {
        self.file_system.as_deref()
    }

    #[cfg(any(feature = "cli", all(feature = "compiler", feature = "unstable")))]
    pub(super) fn stating(self, facts: &[(String, String)]) -> Self {
        Self { stated: Some(facts.into()), ..self }
    }

    /// A variable of the agent's environment.
    pub(crate) fn variable(&self, name: &str) -> Option<OsString> {
        self.variables.get(name)
    }

    /// The places that the agent's variables move.
    pub(crate) fn moves<'p>(&self, policy: &'p super::Policy) -> Vec<Move<'p>> {
        let (Some(built_in), Ok(folders)) = (policy.layers().first(), self.folders()) else {
            return Vec::new();
        };
        self.variables.moves(built_in, folders.home, folders.workspace)
    }

    pub(crate) fn folders(&self) -> Result<Folders<'_>, &'static str> {
        let home = self.home.as_ref().ok_or("HOME is not set to an absolute path, so `~` has no meaning")?;
        Ok(Folders {
            home: home.text.as_deref().ok_or("the home folder is not an absolute path in UTF-8")?,
            workspace: self
                .workspace
                .text
                .as_deref()
                .ok_or("the workspace is not an absolute path in UTF-8")?,
            cwd: self.cwd.text.as_deref().ok_or("the working directory is not an absolute path in UTF-8")?,
        })
    }

    /// Takes the disk to stand still for as long as `surveys` lives, which one policy's requests may share.
    #[cfg(feature = "cli")]
    pub(crate) fn with_surveys(self, surveys: Arc<Surveys>) -> Self {
        Self { surveys: Some(surveys), ..self }
    }

    /// The same for judging by a second policy, whose look-ups must not displace the first one's.
    pub(super) fn aside(&self) -> Self {
        Self { looked_up: self.looked_up.aside.get_or_init(Arc::default).clone(), ..self.clone() }
    }

    pub(super) fn surroundings(&self, layers: &Layers, folders: &Folders<'_>) -> Arc<Surroundings> {
        let is_fresh = |known: &&LookedUp| {
            Arc::ptr_eq(&known.surroundings.layers, layers)
                && (self.file_system.is_none()
                    || known.at.elapsed() < FRESH_FOR + known.surroundings.waited())
        };
        let known = self
            .looked_up
            .latest
            .read()
            .ok()
            .and_then(|known| Some(known.as_ref().filter(is_fresh)?.surroundings.clone()));
        known.unwrap_or_else(|| {
            let surroundings = Arc::new(Surroundings::new(
                layers.clone(),
                self.second_home.as_deref().filter(|_| self.is_at_second_home).unwrap_or(folders.home),
                folders.workspace,
                self.file_system.clone(),
                self.variables.clone(),
            ));
            if let Ok(mut known) = self.looked_up.latest.write() {
                *known = Some(LookedUp { at: Instant::now(), surroundings: surroundings.clone() });
            }
            surroundings
        })
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Context");
        fields.field("workspace", &self.workspace()).field("cwd", &self.cwd()).field("home", &self.home());
        fields.field("mode", &self.mode).finish_non_exhaustive()
    }
}

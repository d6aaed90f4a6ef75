//! The public [`Policy`]: layers, compiled or loaded, that decide requests.

mod arena;
mod artifact;
mod builder;
#[cfg(feature = "compiler")]
mod cache;
mod caller;
mod context;
mod error;
#[cfg(any(feature = "cli", all(feature = "compiler", feature = "unstable")))]
mod expectations;
mod huge_pages;
mod identity;
mod lapse;
mod outline;
mod real_file_system;
#[cfg(feature = "compiler")]
mod text_layer;
mod trial;

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub use artifact::ArtifactForm;
pub use builder::PolicyBuilder;
pub use caller::Caller;
pub use context::Context;
pub use error::{PolicyError, PolicyFault};
pub(crate) use outline::Outline;
#[cfg(feature = "compiler")]
pub(crate) use {
    cache::Cache,
    real_file_system::RealFileSystem,
    text_layer::{Text, TextLayer},
};

use self::arena::Arena;
use self::context::Confinement;
use crate::analysis::{self, Analysis, Setting};
use crate::automaton::{Layer, Names};
use crate::judge::{
    ActiveMode, Effort, Judge, Layers, Losses, Modes, Placement, Remembered, Rules, Surroundings, Verdict,
};
use crate::model::{Decision, Request};
use crate::paths::Disk;

/// A compiled policy. It is immutable, cheap to clone, and can be shared between threads.
///
/// ```
/// use tollgate::{Context, Decision, Policy, Request};
///
/// let policy = Policy::builder().starter().build()?;
/// let context = Context::new("/work/app").with_home("/home/dev");
/// let verdict = policy.decide(&Request::command("ls && cat ~/.ssh/id_rsa"), &context);
/// assert_eq!(verdict.decision(), Decision::Deny);
/// # Ok::<(), tollgate::PolicyError>(())
/// ```
#[derive(Clone)]
pub struct Policy {
    layers: Layers,
    modes: Arc<Modes>,
    /// How many layers there are without the last ones, which only guard the files in force.
    own_layers: usize,
    /// The policy with its rules on trial in force, if it has any.
    trial: Option<Arc<Policy>>,
    /// Only if a project's grants were left out because its files have changed.
    lapse: Option<Arc<lapse::Lapse>>,
    #[cfg(feature = "compiler")]
    texts: Arc<[Text]>,
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `doctor` reads it"))]
    artifact_files: Arc<[(usize, std::path::PathBuf)]>,
}

impl Policy {
    /// Starts from the built-in specs and modes, with no fences.
    pub fn builder() -> PolicyBuilder {
        PolicyBuilder::new()
    }

    /// Compiles policy text on top of the built-in specs and modes.
    #[cfg(feature = "compiler")]
    pub fn compile(text: &str) -> Result<Self, PolicyError> {
        Self::builder().text("policy", text).build()
    }

    /// Loads an artifact on top of the built-in specs and modes. See [`PolicyBuilder::artifact`].
    pub fn load(artifact: impl Into<Cow<'static, [u8]>>) -> Result<Self, PolicyError> {
        Self::builder().artifact(artifact).build()
    }

    /// The names of its modes, without their other spellings.
    pub fn modes(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        self.layers
            .iter()
            .flat_map(|layer| &layer.modes)
            .map(|mode| mode.name.as_str())
            .filter(|name| seen.insert(*name))
            .collect()
    }

    /// The name of the mode spelled `mode`, if there is one.
    pub fn mode_named(&self, mode: &str) -> Option<&str> {
        self.modes.get(&self.layers, mode).map(|mode| mode.name.as_str())
    }

    /// Judges a request. Whatever goes wrong in doing so gives a deny that says why.
    pub fn decide(&self, request: &Request, context: &Context) -> Verdict {
        self.decide_remembering(request, context, Remembered::default())
    }

    /// The same, where `remembered` answers the mode's `otherwise ask`.
    pub(crate) fn decide_remembering(
        &self,
        request: &Request,
        context: &Context,
        remembered: Remembered<'_>,
    ) -> Verdict {
        let mut verdict = self.decide_in_force(request, context, remembered);
        if let Some(trial) = &self.trial {
            verdict.try_out(|| trial.decide_in_force(request, &context.aside(), remembered));
        }
        if let Some(lapse) = self.lapse.as_ref().filter(|_| verdict.decision() != Decision::Allow) {
            // The look-ups of the rules on trial are kept one step aside, so these go two.
            let renewed = lapse.renewed.decide_in_force(request, &context.aside().aside(), remembered);
            verdict.lapse = (renewed.decision() < verdict.decision()).then(|| lapse.notice.clone());
        }
        verdict
    }

    fn decide_in_force(&self, request: &Request, context: &Context, remembered: Remembered<'_>) -> Verdict {
        let text = request.text();
        let modes = self.modes.judging(&self.layers, context.mode(), request);
        let mut verdict = Verdict::new(
            self.layers.clone(),
            &text,
            modes.as_ref().map_or(context.mode(), |it| &it.mode.name),
        );
        let Some(modes) = modes else {
            verdict.fail(&format!(
                "there is no mode `{}`; the modes are {}",
                context.mode(),
                self.modes().join(", ")
            ));
            return verdict;
        };
        // An embedder's file system may panic.
        let judged = catch_unwind(AssertUnwindSafe(|| {
            let judge = |verdict: &mut Verdict| {
                let mut modes = std::iter::once(modes.mode).chain(modes.tightened);
                let second = context.at_second_home();
                modes.try_for_each(|mode| {
                    let mut contexts = std::iter::once(context).chain(&second);
                    contexts.try_for_each(|context| {
                        self.judge(request, &text, context, mode, remembered, verdict)
                    })
                })
            };
            if is_placed(request, context, modes.mode) {
                verdict.placement = Placement::Confined;
                judge(&mut verdict)?;
                if matches!(verdict.placement, Placement::Confined) {
                    verdict.placement = match &context.confinement {
                        Confinement::Declared => return Ok(()),
                        Confinement::Undeclared => {
                            Placement::Unconfinable("nothing here confines commands".into())
                        }
                        Confinement::Impossible(why) => Placement::Unconfinable(why.clone()),
                    };
                }
                verdict.clear();
            }
            judge(&mut verdict)
        }));
        if let Err(why) = judged.unwrap_or(Err("judging the request panicked")) {
            verdict.fail(why);
        }
        verdict
    }

    /// Whether the verdict on the request will say where it runs.
    pub(crate) fn places(&self, request: &Request, context: &Context) -> bool {
        self.command_mode(context.mode()).is_some_and(|mode| is_placed(request, context, mode))
    }

    /// Denies what is not even a request.
    #[cfg(feature = "cli")]
    pub(crate) fn refuse(&self, why: &str, context: &Context) -> Verdict {
        let mut verdict = Verdict::new(self.layers.clone(), "", context.mode());
        verdict.fail(why);
        verdict
    }

    fn judge(
        &self,
        request: &Request,
        text: &str,
        context: &Context,
        mode: &ActiveMode,
        remembered: Remembered<'_>,
        verdict: &mut Verdict,
    ) -> Result<(), &'static str> {
        let folders = context.folders()?;
        let surroundings = context.surroundings(&self.layers, &folders);
        let disk = Disk::new(context.file_system(), &surroundings.settled);
        let (arena, damaged) = (Arena::take(), Cell::new(false));
        let confinement = mode.confinement.filter(|_| matches!(verdict.placement, Placement::Confined));
        let mut judge_with = |layers: &[Arc<Layer>], restrictions_only| {
            let setting =
                Setting { spec_layers: layers.len(), ..self.setting(context, &folders, &disk, &arena) };
            let analysis = &*arena.alloc(effects(request, text, setting, &surroundings));
            let rules = Rules {
                layers,
                mode,
                surroundings: &surroundings,
                disk: &disk,
                own_only: false,
                skips_built_in: false,
                confinement,
                damaged: &damaged,
                effort: &Effort::default(),
                surveys: context.surveys.as_deref(),
            };
            let marks_defaults = context.marks_defaults;
            Judge { rules, remembered, restrictions_only, marks_defaults, verdict }.judge(analysis);
            analysis.layers_used
        };
        let mut used = judge_with(&self.layers, false);
        // A later layer's spec must not talk a program out of an earlier layer's rules. Without
        // that spec, the line may come to use the specs of yet other layers.
        for layer in (1..self.layers.len()).rev() {
            if used & 1 << layer.min(63) != 0 {
                used |= judge_with(self.layers.get(..layer).unwrap_or_default(), true);
            }
        }
        if damaged.get() { Err("a rule of the compiled policy is damaged") } else { Ok(()) }
    }

    /// Gives `look` the request's effects and calls, without judging them.
    pub(crate) fn analyze<T>(
        &self,
        request: &Request,
        context: &Context,
        look: impl FnOnce(&Analysis<'_>) -> T,
    ) -> Result<T, &'static str> {
        let (folders, text) = (context.folders()?, request.text());
        let (disk, arena) = (Disk::new(context.file_system(), &[]), Arena::take());
        let surroundings = context.surroundings(&self.layers, &folders);
        Ok(look(&effects(request, &text, self.setting(context, &folders, &disk, &arena), &surroundings)))
    }

    /// The setting for an analysis with the specs of every layer.
    fn setting<'a>(
        &'a self,
        context: &'a Context,
        folders: &context::Folders<'a>,
        disk: &'a Disk<'a>,
        arena: &'a bumpalo::Bump,
    ) -> Setting<'a> {
        let context::Folders { home, workspace, cwd } = *folders;
        let variable = arena.alloc(|name: &str| Some(context.variable(name)?.to_string_lossy().into_owned()));
        let stated = context.stated.as_deref().unwrap_or_default();
        Setting {
            layers: &self.layers,
            spec_layers: self.layers.len(),
            home,
            workspace,
            cwd,
            disk,
            arena,
            variable,
            stated,
        }
    }

    /// The built-in layer and those that were added, without the one that guards the files in force.
    pub(crate) fn layers(&self) -> &[Arc<Layer>] {
        self.layers.get(..self.own_layers).unwrap_or_default()
    }

    /// The same with the layers that guard the files in force.
    pub(crate) fn layers_with_guards(&self) -> &[Arc<Layer>] {
        &self.layers
    }

    /// The mode spelled `mode`.
    pub(crate) fn active_mode(&self, mode: &str) -> Option<&ActiveMode> {
        self.modes.get(&self.layers, mode)
    }

    /// The mode in which commands are then judged, which for yolo may be the policy's own.
    pub(crate) fn command_mode(&self, mode: &str) -> Option<&ActiveMode> {
        Some(self.modes.judging(&self.layers, mode, &Request::command(""))?.mode)
    }

    pub(crate) fn names(&self) -> Names<'_, Arc<Layer>> {
        Names::new(self.layers())
    }

    /// Starts from all of this policy's layers.
    #[cfg(feature = "cli")]
    pub(crate) fn extended(&self) -> PolicyBuilder {
        PolicyBuilder::on(&self.layers)
    }

    /// The same policy without the guard on the files that it was read from, and without its rules on trial.
    #[cfg(feature = "cli")]
    pub(crate) fn without_guard(&self) -> Self {
        Self { layers: self.layers().into(), trial: None, ..self.clone() }
    }

    /// The sources and expectations of the layers that were compiled from text.
    #[cfg(feature = "compiler")]
    pub(crate) fn texts(&self) -> &[Text] {
        &self.texts
    }

    /// The file that the layer at this index was loaded from, if that is an artifact.
    #[cfg(feature = "cli")]
    pub(crate) fn artifact_file(&self, layer: usize) -> Option<&std::path::Path> {
        self.artifact_files.iter().find(|(index, _)| *index == layer).map(|(_, file)| file.as_path())
    }

    /// The files that the layer at this index was read from: its artifact, or its texts and their imports.
    #[cfg(feature = "cli")]
    pub(crate) fn files_of(&self, layer: usize) -> Vec<&std::path::Path> {
        let sources = self.texts.iter().filter(|text| text.layer == layer).flat_map(|text| &text.sources);
        sources.filter_map(|source| source.path.as_deref()).chain(self.artifact_file(layer)).collect()
    }

    /// Starts from the rules in `folder` instead of the embedded ones.
    #[cfg(any(feature = "cli", all(feature = "compiler", feature = "unstable")))]
    pub(crate) fn builder_on(folder: &std::path::Path) -> PolicyBuilder {
        PolicyBuilder::empty().compiled(crate::compiler::compile_built_in(folder).map(TextLayer::from))
    }
}

fn is_placed(request: &Request, context: &Context, mode: &ActiveMode) -> bool {
    (mode.confinement.is_some() || context.places_every_line)
        && matches!(request, Request::Command(_) | Request::Argv(_))
}

/// What the request does, with the losses among its deletions.
fn effects<'a>(
    request: &'a Request,
    text: &'a str,
    setting: Setting<'a>,
    surroundings: &'a Surroundings,
) -> Analysis<'a> {
    let mut analysis = analysis::analyze(request, text, setting);
    if let Some(built_in) = setting.layers.first() {
        Losses { built_in, surroundings, disk: setting.disk, arena: setting.arena }.add_to(&mut analysis);
    }
    analysis
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy")
            .field("layers", &self.own_layers)
            .field("modes", &self.modes())
            .finish_non_exhaustive()
    }
}

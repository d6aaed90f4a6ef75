//! Stacking layers on the built-in one.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::lapse::Lapse;
#[cfg(feature = "compiler")]
use super::{Cache, Text, TextLayer};
use super::{Policy, PolicyError, artifact};
use crate::automaton::{self, Access, Layer, LayerData, Names, Origin, Program, Rule, Subject};
#[cfg(feature = "compiler")]
use crate::compiler::{self, Source, Trust};
use crate::model::Decision;
use crate::paths::{PathPattern, lexical};

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/built_in.layer"));
const STARTER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/starter.layer"));

/// Builds a [`Policy`] layer by layer, on top of the built-in specs and modes. No layer can loosen a
/// fence, `deny` or `ask` of an earlier one.
#[derive(Debug)]
pub struct PolicyBuilder {
    layers: Vec<Arc<Layer>>,
    guarded: Vec<PathBuf>,
    #[cfg(feature = "compiler")]
    texts: Vec<Text>,
    #[cfg(feature = "compiler")]
    cache: Option<Cache>,
    /// The files of the layers that were loaded as artifacts, by each layer's index.
    artifact_files: Vec<(usize, PathBuf)>,
    /// The first failure; later layers would only repeat it.
    error: Option<PolicyError>,
}

impl PolicyBuilder {
    pub(super) fn new() -> Self {
        Self::empty().embedded(BUILT_IN)
    }

    #[cfg(feature = "cli")]
    pub(super) fn on(layers: &[Arc<Layer>]) -> Self {
        Self { layers: layers.to_vec(), ..Self::empty() }
    }

    pub(super) fn empty() -> Self {
        Self {
            layers: Vec::new(),
            guarded: Vec::new(),
            #[cfg(feature = "compiler")]
            texts: Vec::new(),
            #[cfg(feature = "compiler")]
            cache: None,
            artifact_files: Vec::new(),
            error: None,
        }
    }

    fn embedded(self, encoded: &'static [u8]) -> Self {
        self.layer(
            Layer::embedded(encoded)
                .ok_or_else(|| PolicyError::load("the built-in rules", "they are damaged")),
        )
    }

    pub(crate) fn layer(mut self, layer: Result<Layer, PolicyError>) -> Self {
        match layer {
            Ok(layer) => self.layers.push(Arc::new(layer)),
            Err(error) => self.error = self.error.or(Some(error)),
        }
        self
    }

    /// Adds the built-in starter policy, which fences the usual credential folders.
    #[must_use]
    pub fn starter(self) -> Self {
        self.embedded(STARTER)
    }

    /// Adds a layer of policy text, which cannot import. `name` stands for it in reasons and errors.
    #[cfg(feature = "compiler")]
    #[must_use]
    pub fn text(self, name: &str, text: &str) -> Self {
        self.sources(Ok(vec![Source::new(name, text)]), Trust::Full)
    }

    /// Adds a layer that `tollgate compile` or [`Policy::to_artifact`] wrote, in either form. The bytes,
    /// a `Vec` or a `'static` slice, are not copied.
    ///
    /// It is an error if the artifact is damaged or of a later format, or would redefine a spec or mode.
    #[must_use]
    pub fn artifact(self, artifact: impl Into<Cow<'static, [u8]>>) -> Self {
        let bytes = match artifact.into() {
            Cow::Borrowed(bytes) => Bytes::from_static(bytes),
            Cow::Owned(bytes) => bytes.into(),
        };
        self.named_artifact("cannot load the policy", &bytes)
    }

    fn named_artifact(mut self, name: impl std::fmt::Display, bytes: &Bytes) -> Self {
        let layer = artifact::open(bytes).and_then(|layer| {
            // Only the few programs that the built-in layer has too are worth decoding.
            let earlier = self.earlier();
            let built_in = Names::new(earlier.get(..1).unwrap_or_default());
            let may_take = |program: &&Program| {
                let mut specs = program.names.iter().flat_map(|name| built_in.specs(&name.word));
                specs.any(|spec| spec.has_newer_words)
            };
            let programs: Vec<_> = layer.programs().filter(may_take).filter_map(Program::to_data).collect();
            let built_in = automaton::give_way(&earlier, &programs, &layer.modes);
            self.replace_built_in(built_in.map(|(built_in, _)| built_in));
            automaton::admit(layer, &self.earlier())
        });
        self.layer(layer.map_err(|cause| PolicyError::load(name, cause)))
    }

    /// Replaces the built-in layer, if some of its names gave way.
    fn replace_built_in(&mut self, built_in: Option<Layer>) {
        if let (Some(built_in), Some(first)) = (built_in, self.layers.first_mut()) {
            *first = Arc::new(built_in);
        }
    }

    fn earlier(&self) -> Vec<&Layer> {
        self.layers.iter().map(|layer| &**layer).collect()
    }

    /// Adds these files, and guards them all. Each artifact among them is a layer. The policy texts and
    /// their imports are one more, after those, and need the `compiler` feature.
    #[must_use]
    pub fn files(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut texts = Vec::new();
        for given in paths {
            let path = given.as_ref();
            match read_artifact(path) {
                Ok(Some(bytes)) => self = self.artifact_from(path, &bytes),
                Ok(None) => texts.push(given),
                Err(error) => return self.layer(Err(error)),
            }
        }
        self.text_files(&texts)
    }

    /// Adds a file that must be an artifact, and guards it.
    #[cfg(feature = "compiler")]
    pub(crate) fn artifact_file(self, path: &Path) -> Self {
        let cause = "it is no artifact, or its first bytes are damaged; policy text needs a name that ends in .policy";
        match read_artifact(path) {
            Ok(Some(bytes)) => self.artifact_from(path, &bytes),
            Ok(None) => self.layer(Err(PolicyError::load(path.display(), cause))),
            Err(error) => self.layer(Err(error)),
        }
    }

    fn artifact_from(mut self, path: &Path, bytes: &Bytes) -> Self {
        self.artifact_files.push((self.layers.len(), path.to_owned()));
        self.named_artifact(path.display(), bytes).guard(path)
    }

    #[cfg(feature = "compiler")]
    fn text_files(self, paths: &[impl AsRef<Path>]) -> Self {
        self.sources(paths.iter().map(|path| Source::read(path.as_ref())).collect(), Trust::Full)
    }

    #[cfg(not(feature = "compiler"))]
    fn text_files(self, paths: &[impl AsRef<Path>]) -> Self {
        let Some(path) = paths.first() else { return self };
        let cause = "it is not an artifact, and policy text needs the `compiler` feature";
        self.layer(Err(PolicyError::load(path.as_ref().display(), cause)))
    }

    #[cfg(feature = "compiler")]
    pub(crate) fn sources(
        self,
        sources: Result<Vec<Source>, compiler::CompileError>,
        trust: Trust<'_>,
    ) -> Self {
        if self.error.is_some() || sources.as_ref().is_ok_and(Vec::is_empty) {
            return self;
        }
        let compiled = sources.and_then(|sources| self.text_layer(sources, trust));
        self.compiled(compiled)
    }

    /// Takes the layers of text that are added from now on from this cache, and keeps them there.
    #[cfg(feature = "compiler")]
    pub(crate) fn caching(self, cache: Option<Cache>) -> Self {
        Self { cache, ..self }
    }

    /// The same as [`Self::compile`], through the cache if there is one.
    #[cfg(feature = "compiler")]
    pub(crate) fn text_layer(
        &self,
        sources: Vec<Source>,
        trust: Trust<'_>,
    ) -> Result<TextLayer, compiler::CompileError> {
        let earlier = self.earlier();
        let cache = self.cache.as_ref().filter(|_| self.error.is_none());
        let entry = cache.and_then(|cache| cache.entry(&sources, trust, &earlier, &self.texts));
        if let Some(layer) = entry.as_ref().and_then(|entry| entry.read(&sources, &earlier)) {
            return Ok(layer);
        }
        let compiled = self.compile(sources, trust)?;
        if let Some(entry) = entry {
            entry.write(&compiled);
        }
        Ok(compiled.into())
    }

    /// What the sources would be as the next layer.
    #[cfg(feature = "compiler")]
    pub(crate) fn compile(
        &self,
        sources: Vec<Source>,
        trust: Trust<'_>,
    ) -> Result<compiler::Compiled, compiler::CompileError> {
        compiler::compile(sources, &self.earlier(), trust)
    }

    #[cfg(feature = "compiler")]
    pub(crate) fn compiled(mut self, compiled: Result<TextLayer, compiler::CompileError>) -> Self {
        let layer = compiled.map_err(PolicyError::compile).map(
            |TextLayer { layer, expectations, sources, built_in, taken, .. }| {
                self.replace_built_in(built_in);
                self.guarded.extend(sources.iter().filter_map(|source| source.path.clone()));
                self.texts.push(Text { layer: self.layers.len(), sources, expectations, taken });
                layer
            },
        );
        self.layer(layer)
    }

    /// Adds a project's layer, whose `./` is never a project around the workspace.
    #[cfg(feature = "compiler")]
    pub(crate) fn project(self, compiled: Result<TextLayer, compiler::CompileError>) -> Self {
        let index = self.layers.len();
        let mut builder = self.compiled(compiled);
        if let Some(layer) = builder.layers.get_mut(index).and_then(Arc::get_mut) {
            layer.is_project = true;
        }
        builder
    }

    /// Never allows a change to this file or folder unasked, as for an audit log or the host's own binary.
    #[must_use]
    pub fn guard(mut self, path: impl AsRef<Path>) -> Self {
        self.guarded.push(path.as_ref().to_owned());
        self
    }

    /// The policy, or the first layer's error. A layer that does not compile is never skipped.
    pub fn build(mut self) -> Result<Policy, PolicyError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let own_layers = self.layers.len();
        if !self.guarded.is_empty() {
            self.layers.push(Arc::new(guard_layer(&self.guarded)));
        }
        let policy = Policy {
            modes: Arc::new(crate::judge::Modes::new(&self.layers)),
            layers: self.layers.into(),
            own_layers,
            trial: None,
            lapse: None,
            #[cfg(feature = "compiler")]
            texts: self.texts.into(),
            artifact_files: self.artifact_files.into(),
        };
        Ok(policy.with_trial())
    }
}

impl Policy {
    /// The same policy, which also guards these paths.
    pub(crate) fn guarding(&self, paths: &[PathBuf]) -> Self {
        let guard = (!paths.is_empty()).then(|| Arc::new(guard_layer(paths)));
        self.adding(guard.as_ref())
    }

    /// The same policy, which asks before these settings of an agent's are changed.
    #[cfg(feature = "cli")]
    pub(crate) fn guarding_agents(&self, paths: &[PathBuf]) -> Self {
        let because = "an agent's settings can switch tollgate off";
        let added = (!paths.is_empty()).then(|| Arc::new(asking_layer(paths, Access::Write, because)));
        self.adding(added.as_ref())
    }

    fn adding(&self, guard: Option<&Arc<Layer>>) -> Self {
        let trial = self.trial.as_ref().map(|trial| Arc::new(trial.adding(guard)));
        let guarded =
            |old: &Arc<Lapse>| Lapse { renewed: old.renewed.adding(guard), notice: old.notice.clone() };
        let lapse = self.lapse.as_ref().map(guarded).map(Arc::new);
        Self { layers: self.layers.iter().chain(guard).cloned().collect(), trial, lapse, ..self.clone() }
    }
}

fn read_artifact(path: &Path) -> Result<Option<Bytes>, PolicyError> {
    artifact::read(path)
        .map_err(|cause| PolicyError::load(path.display(), format_args!("cannot read this policy: {cause}")))
}

fn guard_layer(paths: &[PathBuf]) -> Layer {
    asking_layer(paths, Access::Guard, "tollgate's own files")
}

fn asking_layer(paths: &[PathBuf], access: Access, because: &str) -> Layer {
    let pattern = |path: PathBuf| PathPattern::beneath(&lexical::normalize(&path.to_string_lossy()), &[]);
    let spellings = paths.iter().flat_map(|path| [std::path::absolute(path).ok(), path.canonicalize().ok()]);
    let mut paths: Vec<_> = spellings.flatten().map(pattern).collect();
    paths.dedup();
    let rule = Rule {
        decision: Decision::Ask,
        subject: Subject::paths(access, paths),
        mode: None,
        because: Some(because.to_owned()),
        text: "guard".to_owned(),
        origin: Origin { line: 1, ..Origin::default() },
    };
    Layer::new(LayerData {
        files: vec!["files in force".to_owned()],
        rules: vec![rule],
        ..LayerData::default()
    })
}

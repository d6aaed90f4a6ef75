//! Policy text to automaton.
//!
//! `load` parses a layer's files into [`syntax`] trees. Names are global in a layer, so the passes
//! then go by kind: `tables`, `specs`, `tools`, `modes`, `rules` and `expectation`. Each notes its problems in
//! one report and goes on, so that a run finds as many as it can.
//!
//! The build script includes this module, so it may use only `model`, `paths` and `automaton`.

mod arguments;
mod body;
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "the build script uses it"))]
mod built_in;
mod clauses;
mod definitions;
mod error;
#[cfg(feature = "cli")]
mod excerpt;
mod expectation;
mod graph;
mod limits;
mod load;
mod modes;
mod problem;
mod released;
mod rules;
mod run;
mod run_option;
mod run_words;
mod sameness;
mod scope;
mod source;
mod specs;
mod states;
pub mod syntax;
mod tables;
#[cfg(test)]
mod tests;
mod tools;
#[cfg(feature = "cli")]
mod written;

use std::path::{Path, PathBuf};

#[cfg_attr(not(feature = "cli"), allow(unused_imports, reason = "the build script uses it"))]
pub use built_in::compile_built_in;
pub use error::CompileError;
pub use expectation::Expectation;
#[cfg(any(feature = "cli", feature = "unstable"))]
pub use expectation::{ExpectedRequest, Outcome};
pub use sameness::say_the_same;
pub use source::Source;
#[cfg(feature = "cli")]
pub use {
    error::masked,
    excerpt::{Excerpt, excerpts},
    problem::{nearest, quote},
    written::Written,
};

use self::limits::WordLimits;
use self::load::Loaded;
use self::modes::Modes;
use self::problem::Report;
use self::rules::Rules;
use self::specs::Specs;
use self::syntax::{Located, Setting, Statement};
use self::tables::Tables;
use crate::automaton::{Layer, LayerData, Origin, Taken};
use crate::model::Decision;

#[derive(Clone, Copy, Debug)]
pub enum Trust<'a> {
    Full,
    /// Only what tightens is kept, and every file must lie in `folder`.
    Untrusted {
        folder: &'a Path,
    },
}

#[derive(Debug)]
pub struct Compiled {
    pub data: LayerData,
    pub expectations: Vec<Expectation>,
    /// By [`Origin::file`], imports included.
    pub sources: Vec<Source>,
    /// Each path whose links were followed, with where it led.
    pub followed: Vec<(PathBuf, PathBuf)>,
    /// The statements that do not count because the layer is not trusted.
    pub left_out: Vec<Origin>,
    /// The built-in layer as it must be beneath this one, if any of its names give way.
    pub built_in: Option<Layer>,
    pub taken: Vec<Taken>,
}

/// What every pass reads.
struct Input<'a> {
    loaded: &'a Loaded,
    earlier: &'a [&'a Layer],
    trusted: bool,
    limits: WordLimits,
}

impl<'a> Input<'a> {
    fn statements(&self) -> impl Iterator<Item = &'a Located<Statement>> + use<'a> {
        self.loaded.files.iter().flat_map(|file| &file.statements)
    }

    /// Whether a line that did not parse may have defined `name`.
    fn may_have_defined(&self, name: &str) -> bool {
        self.loaded.files.iter().flat_map(|file| &file.faulty_names).any(|faulty| faulty == name)
    }

    /// `file:line` of a statement of this layer.
    fn whereabouts(&self, origin: Origin) -> String {
        let source = self.loaded.sources.get(origin.file as usize);
        format!("{}:{}", source.map_or("?", |source| &source.name), origin.line)
    }
}

/// Compiles the sources and all that they import as one layer, on top of the `earlier` ones.
pub fn compile(sources: Vec<Source>, earlier: &[&Layer], trust: Trust) -> Result<Compiled, CompileError> {
    compile_within(sources, earlier, trust, WordLimits::POLICY)
}

fn compile_within(
    sources: Vec<Source>,
    earlier: &[&Layer],
    trust: Trust,
    limits: WordLimits,
) -> Result<Compiled, CompileError> {
    let mut report = Report::default();
    let loaded = load::load(sources, trust, limits, &mut report)?;
    let input = Input { loaded: &loaded, earlier, trusted: matches!(trust, Trust::Full), limits };
    if !loaded.complete || report.has_stopped() {
        return Err(CompileError::new(report.into_problems(), &loaded.sources));
    }
    let (built_in, taken) = definitions::take_names(&input).unzip();
    let earlier: Vec<_> =
        built_in.iter().chain(earlier.iter().copied().skip(built_in.iter().len())).collect();
    match lower(&Input { earlier: &earlier, ..input }, &mut report) {
        Some(compiled) => {
            let Loaded { sources, followed, .. } = loaded;
            Ok(Compiled { sources, followed, built_in, taken: taken.unwrap_or_default(), ..compiled })
        }
        None => Err(CompileError::new(report.into_problems(), &loaded.sources)),
    }
}

/// `None` if the report has a problem.
fn lower(input: &Input, report: &mut Report) -> Option<Compiled> {
    let mut left_out = Vec::new();
    let tables = Tables::new(input, report);
    let specs = Specs::new(input, &tables, &mut left_out, report);
    let tools = tools::lower(input, &tables, &mut left_out, report);
    let modes = Modes::new(input, &mut left_out, report);
    let left_out_modes = left_out.clone();
    let lowering = Rules { input, tables: &tables, specs: &specs };
    let (mut rules, mut trials, mut expectations) = (Vec::new(), Vec::new(), Vec::new());
    let mut add_rule = |rule: &syntax::Rule, origin, mode: Option<&str>, report: &mut Report| {
        if rule.decision == Decision::Allow && !input.trusted {
            left_out.push(origin);
        } else {
            let list = if rule.is_on_trial { &mut trials } else { &mut rules };
            list.extend(report.attempt(|_| lowering.rule(rule, origin, mode)).flatten());
        }
    };
    for Located { node, origin } in input.statements() {
        match node {
            Statement::Rule(rule) => add_rule(rule, *origin, None, report),
            Statement::Mode(mode) => {
                let Some(name) = modes.name_of(&mode.name.text) else { continue };
                if left_out_modes.contains(origin) {
                    continue;
                }
                for setting in &mode.body {
                    if let Setting::Rule(rule) = &setting.node {
                        add_rule(rule, setting.origin, Some(name), report);
                    }
                }
            }
            Statement::Expect(expect) => {
                expectations.extend(report.attempt(|_| Expectation::new(expect, *origin, &modes)).flatten());
            }
            _ => {}
        }
    }
    if !report.is_clean() {
        return None;
    }
    left_out.sort_by_key(|origin| (origin.file, origin.span));
    let files = input.loaded.sources.iter().map(|source| source.name.clone()).collect();
    let (programs, modes) = (specs.into_programs().into_iter().chain(tools).collect(), modes.into_modes());
    let data = LayerData {
        files,
        tables: tables.into_tables(),
        modes,
        rules,
        programs,
        trials,
        newer_modes: Vec::new(),
    };
    Some(Compiled {
        data,
        expectations,
        sources: Vec::new(),
        followed: Vec::new(),
        left_out,
        built_in: None,
        taken: Vec::new(),
    })
}

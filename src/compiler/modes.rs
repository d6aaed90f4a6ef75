//! Defines modes, and checks that reopening one only tightens it.

use std::collections::{BTreeMap, BTreeSet};

use super::Input;
use super::graph::{self, Reference};
use super::problem::{Fallible, Problem, Report, Site, quote};
use super::syntax::{self, Setting, Statement, Word};
use crate::automaton::{Mode, Origin};
use crate::model::Decision;

pub struct Modes<'a> {
    input: &'a Input<'a>,
    /// The name of each mode of any layer, by its name and its aliases.
    names: BTreeMap<&'a str, &'a str>,
    left_out: BTreeSet<&'a str>,
    /// This layer's blocks. Those that reopen one mode are merged.
    modes: Vec<Mode>,
}

/// What an earlier layer's mode is like, once all its blocks are read.
#[derive(Default)]
struct Earlier<'a> {
    parent: Option<&'a str>,
    otherwise: Option<Decision>,
}

impl<'a> Modes<'a> {
    pub fn new(input: &'a Input<'a>, left_out: &mut Vec<Origin>, report: &mut Report) -> Self {
        let mut modes = Self { input, names: BTreeMap::new(), left_out: BTreeSet::new(), modes: Vec::new() };
        let mut earlier = BTreeMap::<&str, Earlier>::new();
        for mode in input.earlier.iter().flat_map(|layer| &layer.modes) {
            modes.names.extend(mode.spellings().map(|word| (word.as_str(), mode.name.as_str())));
            let known = earlier.entry(&mode.name).or_default();
            known.parent = known.parent.or(mode.parent.as_deref());
            known.otherwise = known.otherwise.max(mode.otherwise);
        }
        let (mut defined, mut reopened) = (Vec::new(), BTreeMap::new());
        for statement in input.statements() {
            let (Statement::Mode(block), origin) = (&statement.node, statement.origin) else { continue };
            // A newer mode would give way to a trusted block, so one that is not trusted is no reopening either.
            let is_newer =
                input.earlier.first().is_some_and(|built_in| built_in.has_newer_mode(&block.name.text));
            let reopens = |name: &&str| earlier.contains_key(name) && (input.trusted || !is_newer);
            if let Some(name) = modes.name_of(&block.name.text).filter(reopens) {
                let mode = reopened.entry(name).or_insert_with(|| blank(name, origin));
                modes.reopen(block, mode, otherwise_of(name, &earlier), left_out, report);
            } else if !input.trusted {
                modes
                    .left_out
                    .extend(block.aliases.iter().chain([&block.name]).map(|word| word.text.as_str()));
                left_out.push(origin);
            } else if report.attempt(|_| modes.name(block)).is_some() {
                defined.push((block, origin));
            }
        }
        modes.define(&defined, report);
        modes.modes.extend(reopened.into_values());
        modes
    }

    fn name(&mut self, block: &'a syntax::Mode) -> Fallible<()> {
        for word in [&block.name].into_iter().chain(&block.aliases) {
            if self.names.contains_key(word.text.as_str()) {
                return Err(Problem::new(word.at, format!("there is already a mode {}", quote(&word.text)))
                    .help("choose another name, or put the rules in one block"));
            }
            self.names.insert(&word.text, &block.name.text);
        }
        Ok(())
    }

    fn define(&mut self, blocks: &[(&'a syntax::Mode, Origin)], report: &mut Report) {
        let indices: BTreeMap<&str, usize> =
            blocks.iter().map(|(block, _)| block.name.text.as_str()).zip(0..).collect();
        let mut references = Vec::new();
        for (from, (block, origin)) in blocks.iter().enumerate() {
            let mut mode = blank(&block.name.text, *origin);
            mode.aliases = block.aliases.iter().map(|alias| alias.text.clone()).collect();
            if let Some(word) = &block.parent {
                let parent = report.attempt(|_| self.resolve(word));
                references.extend(parent.and_then(|name| indices.get(name)).map(|&to| Reference {
                    from,
                    to,
                    at: word.at,
                }));
                mode.parent = parent.map(str::to_owned);
            }
            check_settings(block, report);
            block.body.iter().for_each(|setting| apply(&setting.node, &mut mode));
            self.modes.push(mode);
        }
        let name = |index: usize| blocks.get(index).map_or("", |(block, _)| &block.name.text);
        graph::order("modes", blocks.len(), &references, name, report);
    }

    fn reopen(
        &self,
        block: &syntax::Mode,
        mode: &mut Mode,
        least: Decision,
        left_out: &mut Vec<Origin>,
        report: &mut Report,
    ) {
        let mut refuse = |at: Site, origin: Origin, what: &str| {
            if self.input.trusted {
                let message = format!("{what}: {} is a mode of an earlier layer", quote(&block.name.text));
                let help = format!(
                    "it can only be tightened; define `mode NAME extends {} {{ … }}`",
                    block.name.text
                );
                report.add(Problem::new(at, message).help(help));
            } else {
                left_out.push(origin);
            }
        };
        if let Some(word) = block.aliases.first().or(block.parent.as_ref()) {
            let what = if block.aliases.is_empty() {
                "`extends` cannot be added"
            } else {
                "an alias cannot be added"
            };
            refuse(word.at, Origin { span: word.at.span, ..mode.origin }, what);
        }
        for setting in &block.body {
            match &setting.node {
                // The pass over rules leaves out an untrusted `allow`, wherever it stands.
                Setting::Rule(rule) if rule.decision == Decision::Allow && self.input.trusted => {
                    refuse(setting.at(), setting.origin, "an `allow` cannot be added");
                }
                Setting::Otherwise(decision) if *decision < least => {
                    refuse(setting.at(), setting.origin, &format!("`otherwise {least}` cannot be loosened"));
                }
                tightening => apply(tightening, mode),
            }
        }
        check_settings(block, report);
    }

    pub fn name_of(&self, word: &str) -> Option<&'a str> {
        self.names.get(word).copied()
    }

    pub fn was_left_out(&self, word: &str) -> bool {
        self.left_out.contains(word) && !self.names.contains_key(word)
    }

    pub fn resolve(&self, word: &Word) -> Fallible<&'a str> {
        self.name_of(&word.text).ok_or_else(|| {
            if self.input.may_have_defined(&word.text) {
                return Problem::echo(word.at);
            }
            Problem::unknown(word.at, "mode", &word.text, self.names.keys().copied())
                .help("define it with `mode NAME { … }`")
        })
    }

    pub fn into_modes(self) -> Vec<Mode> {
        self.modes
    }
}

pub fn blank(name: &str, origin: Origin) -> Mode {
    let (name, aliases) = (name.to_owned(), Vec::new());
    Mode { name, aliases, parent: None, otherwise: None, read_only: false, never_ask: false, origin }
}

fn apply(setting: &Setting, mode: &mut Mode) {
    match setting {
        Setting::Otherwise(decision) => mode.otherwise = mode.otherwise.max(Some(*decision)),
        Setting::ReadOnly => mode.read_only = true,
        Setting::NeverAsk => mode.never_ask = true,
        Setting::Rule(_) => {}
    }
}

fn check_settings(block: &syntax::Mode, report: &mut Report) {
    let mut seen = BTreeSet::new();
    for setting in &block.body {
        let name = match setting.node {
            Setting::Otherwise(_) => "otherwise",
            Setting::ReadOnly => "read only",
            Setting::NeverAsk => "never ask",
            Setting::Rule(_) => continue,
        };
        if !seen.insert(name) {
            report.add(
                Problem::new(setting.at(), format!("a mode has at most one `{name}`")).help("remove one"),
            );
        }
    }
}

fn otherwise_of(name: &str, earlier: &BTreeMap<&str, Earlier>) -> Decision {
    let lineage = std::iter::successors(earlier.get(name), |mode| earlier.get(mode.parent?));
    // Bounded, since an earlier layer may come from an artifact that no compiler checked.
    lineage.take(earlier.len()).find_map(|mode| mode.otherwise).unwrap_or(Decision::Ask)
}

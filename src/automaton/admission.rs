//! What the compiler guarantees about a layer, checked again for one that comes from an artifact.
//!
//! An artifact is compiled without the layers that it is later stacked on, and anyone can give one a
//! valid checksum. Modes and specs are checked here. Rules are many, so each is checked when it is first
//! decoded, by [`Layer::rule`].

use std::collections::{HashMap, HashSet};

use super::{Command, Layer, Mode, Names, Program, SpecName};
use crate::model::Decision;

/// How deep modes and subcommands may be nested.
const NESTING: usize = 32;
const DAMAGED: &str = "the artifact holds a spec that is damaged";

/// The layer, made safe to put on top of the `earlier` ones, or what it would loosen.
pub fn admit(mut layer: Layer, earlier: &[&Layer]) -> Result<Layer, String> {
    let own_modes = check_modes(&layer, earlier)?;
    check_specs(&layer, earlier)?;
    layer.grants_only_in = Some(own_modes);
    Ok(layer)
}

/// Returns the names of the modes that the layer defines itself.
fn check_modes(layer: &Layer, earlier: &[&Layer]) -> Result<Vec<String>, String> {
    let mut known = HashMap::<&str, &Mode>::new();
    for mode in earlier.iter().flat_map(|layer| &layer.modes) {
        for word in mode.spellings() {
            known.entry(word).or_insert(mode);
        }
    }
    let (reopened, own): (Vec<_>, Vec<_>) =
        layer.modes.iter().partition(|mode| known.contains_key(mode.name.as_str()));
    let taken = |word: &str| format!("the artifact defines the mode `{word}`, which there already is");
    let is_built_in = |name| earlier.iter().take(1).flat_map(|first| &first.modes).any(|m| m.name == name);
    for mode in reopened {
        let name = mode.name.as_str();
        let is_alias = known.get(name).is_some_and(|first| first.name != name);
        let loosest = lineage(name, &known).find_map(|mode| mode.otherwise).unwrap_or(Decision::Ask);
        let loosens = mode.otherwise.is_some_and(|otherwise| otherwise < loosest);
        // The compiler knew the built-in modes, so only another can have been defined in good faith.
        let grants = || !is_built_in(name) && has_grants(layer, name);
        if is_alias || mode.parent.is_some() || !mode.aliases.is_empty() || loosens || grants() {
            return Err(taken(name));
        }
    }
    for mode in &own {
        for word in mode.spellings() {
            if known.insert(word, mode).is_some() {
                return Err(taken(word));
            }
        }
    }
    match own.iter().find(|mode| lineage(&mode.name, &known).all(|mode| mode.parent.is_some())) {
        Some(mode) => Err(format!("the artifact's mode `{}` extends a missing mode, or itself", mode.name)),
        None => Ok(own.iter().map(|mode| mode.name.clone()).collect()),
    }
}

fn lineage<'m>(name: &str, known: &HashMap<&str, &'m Mode>) -> impl Iterator<Item = &'m Mode> {
    let parent = |mode: &&'m Mode| known.get(mode.parent.as_deref()?).copied();
    std::iter::successors(known.get(name).copied(), parent).take(4 * NESTING)
}

fn has_grants(layer: &Layer, mode: &str) -> bool {
    let mut rules = (0..layer.rule_count()).filter_map(|id| layer.rule(id));
    rules.any(|rule| rule.decision == Decision::Allow && rule.mode.as_deref() == Some(mode))
}

fn check_specs(layer: &Layer, earlier: &[&Layer]) -> Result<(), String> {
    if layer.all_specs().count() != layer.program_count() as usize {
        return Err(DAMAGED.to_owned());
    }
    let mut defined = HashSet::new();
    for program in layer.all_specs() {
        // A tool's spec only adds to earlier ones, and a server's does nothing until it is bound.
        for known in program.names.iter().filter(|name| SpecName::from_stored(&name.word).is_program()) {
            let word = known.word.as_str();
            let existing = Names::new(earlier).command(word);
            if !program.extends {
                if existing.is_some() || !defined.insert(word) {
                    return Err(format!("the artifact defines a spec for `{word}`, which already has one"));
                }
            } else if let Some(existing) = existing {
                Extension { program, reached: HashMap::new() }
                    .check(0, &existing, 0)
                    .map_err(|what| format!("the artifact's extension of `{word}` {what}"))?;
            }
        }
    }
    Ok(())
}

/// A walk through the states of an extension that stand for commands which already exist.
struct Extension<'p> {
    program: &'p Program,
    /// The state and the subcommand by which each was reached.
    reached: HashMap<u32, (u32, &'p str)>,
}

impl<'p> Extension<'p> {
    fn check(&mut self, id: u32, existing: &Command<'_>, depth: usize) -> Result<(), String> {
        let state = self.program.state(id).filter(|_| depth <= NESTING).ok_or("is damaged")?;
        // Its style does not matter, as a call is read in that of the spec.
        if !state.clauses.is_empty() || !state.operands.is_empty() {
            return Err("changes what an existing command means".to_owned());
        }
        let mut spellings = state.options.iter().flat_map(|option| &option.spellings);
        if let Some(word) = spellings.find(|word| existing.option(word).is_some()) {
            return Err(format!("declares `{word}`, which the spec already has"));
        }
        for edge in &state.edges {
            let by_word = existing.edge(&edge.word);
            let Some(known) = by_word.or_else(|| existing.edge(&edge.name)) else { continue };
            if by_word.is_none() || known.name != edge.name {
                return Err(format!("makes `{}` a spelling of another subcommand", edge.word));
            }
            match self.reached.insert(edge.target, (id, &edge.name)) {
                Some(before) if before == (id, &edge.name) => {}
                Some(_) => return Err("changes what an existing command means".to_owned()),
                None => self.check(edge.target, &existing.follow(known), depth + 1)?,
            }
        }
        Ok(())
    }
}

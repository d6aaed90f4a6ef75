//! Specs as sets of facts, so that the order of declarations and the names of slots vanish.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::atom::Side;
use crate::authoring::normal_form::Target;
use crate::automaton::{Action, Clause, Opt, Program, SpecName, State};
use crate::{Decision, EffectKind, Policy};

/// A spec with more paths of subcommands than this is taken to have changed.
const MOST_COMMANDS: usize = 50_000;

/// A command, or one of its options, whose spec differs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpecChange {
    pub program: String,
    pub commands: Vec<String>,
    pub option: Option<String>,
}

impl SpecChange {
    /// The tool that it is about, if it is not about a program.
    pub fn tool(&self) -> Option<&str> {
        if let SpecName::Tool(name) = SpecName::from_stored(&self.program) { Some(name) } else { None }
    }

    pub fn subject(&self) -> String {
        if let Some(tool) = self.tool() {
            return tool.to_owned();
        }
        let words: Vec<_> =
            [&self.program].into_iter().chain(&self.commands).chain(&self.option).cloned().collect();
        words.join(" ")
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    /// How words are read, or anything else that is not an effect.
    Shape(String),
    Effect(String),
    Unread,
}

type Facts = BTreeSet<(SpecChange, Fact)>;

/// The changes of specs from `old` to `new`, less those that only add an effect.
pub fn changes(old: &Side, new: &Side) -> Vec<SpecChange> {
    let (before, after) = (facts(&old.policy), facts(&new.policy));
    // One more effect is one more ruling, unless it makes an `allow … when` hold.
    let grants_by_effect = new.atoms.iter().any(|atom| {
        atom.decision == Decision::Allow
            && matches!(&atom.target, Target::Run(pattern) if !pattern.when.is_empty())
    });
    let added =
        after.difference(&before).filter(|(_, fact)| grants_by_effect || !matches!(fact, Fact::Effect(_)));
    let unread = after.iter().filter(|(_, fact)| *fact == Fact::Unread);
    let changed: BTreeSet<_> =
        before.difference(&after).chain(added).chain(unread).map(|(at, _)| at).collect();
    changed.into_iter().cloned().collect()
}

fn facts(policy: &Policy) -> Facts {
    let mut facts = Facts::new();
    // The first layer is built in, and so the same in both.
    let layers = policy.layers().iter().skip(1).filter(|layer| layer.has_programs()).rev();
    for (later, layer) in layers.enumerate() {
        for (unit, name) in layer.all_specs().flat_map(|unit| unit.names.iter().map(move |name| (unit, name)))
        {
            // A server counts through the tools that it is bound to.
            if matches!(SpecName::from_stored(&name.word), SpecName::Server(_)) {
                continue;
            }
            let start = SpecChange { program: name.word.clone(), commands: Vec::new(), option: None };
            facts.insert((start.clone(), Fact::Shape(json!([name.name, unit.extends, later]).to_string())));
            collect(unit, start, &mut facts);
        }
    }
    facts
}

fn collect(unit: &Program, start: SpecChange, facts: &mut Facts) {
    let mut commands = vec![(start.clone(), 0)];
    let mut states = Vec::new();
    while let Some((at, id)) = commands.pop() {
        let Some(state) = unit.state(id).filter(|_| states.len() < MOST_COMMANDS && at.commands.len() < 64)
        else {
            facts.insert((start, Fact::Unread));
            return;
        };
        for edge in &state.edges {
            let path = at.commands.iter().chain([&edge.word]).cloned().collect();
            let next = SpecChange { commands: path, ..at.clone() };
            facts.insert((next.clone(), Fact::Shape(edge.name.clone())));
            commands.push((next, edge.target));
        }
        states.push((at, state));
    }
    // Sorted, so that a state with several paths is always named by the same one.
    states.sort_by(|one, other| one.0.cmp(&other.0));
    let names = Names::of(&states);
    for (at, state) in states {
        names.describe(&at, state, facts);
    }
}

/// What the numbers of options and slots stand for.
#[derive(Default)]
struct Names {
    options: BTreeMap<u64, String>,
    slots: BTreeMap<u64, String>,
}

/// In a tool's spec, `does tool` also takes the place of other effects.
fn only_adds(clause: &Clause) -> bool {
    matches!(clause.action, Action::Does { kind, .. } if kind != EffectKind::Tool)
}

fn name_of(option: &Opt) -> String {
    option.spellings.iter().max_by_key(|spelling| (spelling.len(), *spelling)).cloned().unwrap_or_default()
}

impl Names {
    fn of(states: &[(SpecChange, &State)]) -> Self {
        let mut names = Self::default();
        for (at, state) in states {
            for option in &state.options {
                let name = format!("{:?} {}", at.commands, name_of(option));
                for (index, slot) in option.slots.iter().enumerate() {
                    names.slots.insert(slot.id.into(), format!("{name} {index}"));
                }
                names.options.insert(option.id.into(), name);
            }
            for (number, line) in state.operands.iter().enumerate() {
                for (index, slot) in line.slots.iter().chain(&line.after_dashes).enumerate() {
                    names.slots.insert(slot.id.into(), format!("{:?} {number} {index}", at.commands));
                }
            }
        }
        names
    }

    fn describe(&self, at: &SpecChange, state: &State, facts: &mut Facts) {
        let mut declare = |at: SpecChange, shape: Value, clauses: &[Clause]| {
            let shape = self.text(shape);
            let (effects, others): (Vec<_>, Vec<_>) = clauses.iter().partition(|clause| only_adds(clause));
            let effects =
                effects.into_iter().map(|clause| Fact::Effect(shape.clone() + &self.text(json!(clause))));
            let others = Fact::Shape(shape.clone() + &self.text(json!(others)));
            facts.extend(effects.chain([others]).map(|fact| (at.clone(), fact)));
        };
        declare(
            at.clone(),
            json!([state.style, state.groups.iter().collect::<BTreeSet<_>>()]),
            &state.clauses,
        );
        for (number, line) in state.operands.iter().enumerate() {
            let shape =
                json!([number, {"slots": line.slots, "after_dashes": line.after_dashes}, line.guards]);
            declare(at.clone(), shape, &line.clauses);
        }
        for option in &state.options {
            for spelling in &option.spellings {
                let shape = json!([name_of(option), {"slots": option.slots}, option.arity]);
                declare(SpecChange { option: Some(spelling.clone()), ..at.clone() }, shape, &option.clauses);
            }
        }
    }

    fn text(&self, mut value: Value) -> String {
        self.rename(&mut value, None);
        value.to_string()
    }

    /// Replaces numbers by names. The field that holds a number says whose it is.
    fn rename(&self, value: &mut Value, names: Option<&BTreeMap<u64, String>>) {
        match value {
            Value::Number(number) => {
                if let Some(name) = names.and_then(|names| names.get(&number.as_u64()?)) {
                    *value = json!(name);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.rename(item, names)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    let names = match key.as_str() {
                        "options" | "Implies" | "Cancels" => Some(&self.options),
                        "slots" | "Slots" | "id" => Some(&self.slots),
                        _ => None,
                    };
                    self.rename(field, names);
                }
            }
            _ => {}
        }
    }
}

//! Calls of named tools that are likely to show a change, with inputs made from rules and specs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::atom::Atom;
use super::words::{self, FILLER};
use crate::authoring::normal_form::Target;
use crate::automaton::{ArgumentTest, ArgumentType, Condition, SpecName, State};
use crate::model::{EffectKind, wildcard};
use crate::{Policy, Request};

/// How many inputs are tried for one tool.
const MOST_INPUTS: usize = 256;
/// How many tools are tried for one rule.
const MOST_TOOLS: usize = 16;
/// What an argument is tried with besides the paths and hosts in rules: a file, a command and a statement.
const USUAL_VALUES: [&str; 4] = [FILLER, "ls", "select 1", "drop table example"];

/// The tools that have a spec, each with its state.
pub fn specs(policy: &Policy) -> Vec<(&str, &State)> {
    let mut specs = Vec::new();
    for spec in policy.layers().iter().skip(1).flat_map(|layer| layer.all_specs()) {
        for name in &spec.names {
            if let (SpecName::Tool(name), Some(state)) = (SpecName::from_stored(&name.word), spec.state(0)) {
                specs.push((name, state));
            }
        }
    }
    specs
}

pub struct ToolProbes<'p> {
    pub policies: [&'p Policy; 2],
    pub atoms: &'p [&'p Atom],
}

impl ToolProbes<'_> {
    /// For a rule about tools, calls with inputs: of those in `plain`, and of those with a spec that it names.
    pub fn around_rule(&self, target: &Target, plain: &[Request]) -> Vec<Request> {
        let Target::Name { kind, pattern, .. } = target else { return Vec::new() };
        if !matches!(kind, EffectKind::Tool | EffectKind::Change | EffectKind::Exec) {
            return Vec::new();
        }
        let plain = plain.iter().filter_map(|probe| match probe {
            Request::Tool { name, .. } => Some(name.as_str()),
            _ => None,
        });
        let with_specs = self.policies.into_iter().flat_map(specs).map(|(name, _)| name);
        let named = with_specs.filter(|name| wildcard::matches(pattern, name));
        plain.take(MOST_TOOLS).chain(named.take(MOST_TOOLS)).flat_map(|name| self.calls(name, &[])).collect()
    }

    /// Calls of the tool. Each of `values` is tried for the arguments that its specs take a value from.
    pub fn calls(&self, name: &str, values: &[String]) -> Vec<Request> {
        let states = self.policies.into_iter().flat_map(specs).filter(|(tool, _)| *tool == name);
        let states: Vec<_> = states.map(|(_, state)| state).collect();
        let tested = self.tested_inputs(name, &states);
        let mut inputs = Vec::new();
        for value in USUAL_VALUES.into_iter().chain(values.iter().map(String::as_str)) {
            let paths = states.iter().flat_map(|state| &state.options).flat_map(|option| &option.spellings);
            let filled = paths.fold(json!({}), |input, path| with(input, path, json!(value)));
            for choice in &tested {
                inputs.push(
                    choice.iter().fold(filled.clone(), |input, (path, it)| with(input, path, it.clone())),
                );
            }
        }
        inputs.into_iter().map(|input| Request::tool(name, input)).collect()
    }

    /// Each way of giving the arguments that rules and guards test a value that one of the tests names, or another.
    fn tested_inputs<'s>(&'s self, name: &str, states: &[&'s State]) -> Vec<Vec<(&'s str, Value)>> {
        let mut choices = BTreeMap::<&str, Vec<Value>>::new();
        let mut add = |path: &'s str, values: Vec<Value>| {
            let known = choices.entry(path).or_default();
            for value in values {
                if !known.contains(&value) {
                    known.push(value);
                }
            }
        };
        for atom in self.atoms {
            if let Target::Name { pattern, when, .. } = &atom.target
                && wildcard::matches(pattern, name)
            {
                when.iter().for_each(|test| add(&test.path, instances(test)));
            }
        }
        let guards = states.iter().flat_map(|state| &state.clauses).flat_map(|clause| &clause.guards);
        for condition in guards.flat_map(|guard| &guard.conditions) {
            match condition {
                Condition::Argument(test) => add(&test.path, instances(test)),
                Condition::ArgumentGiven(path) => add(path, vec![json!(FILLER), Value::Null]),
                _ => {}
            }
        }
        let mut inputs = vec![Vec::new()];
        for (path, values) in choices {
            let extended = inputs.iter().flat_map(|input: &Vec<_>| {
                values.iter().map(move |value| [input.as_slice(), &[(path, value.clone())]].concat())
            });
            inputs = extended.take(MOST_INPUTS).collect();
        }
        inputs
    }
}

/// A value for each of the test's patterns, and one of the same type that they are unlikely to match.
fn instances(test: &ArgumentTest) -> Vec<Value> {
    let texts = test.patterns.iter().map(|pattern| words::instance(pattern, FILLER));
    match test.expected_type() {
        ArgumentType::Boolean => vec![json!(true), json!(false)],
        ArgumentType::Integer => texts.filter_map(|text| text.parse().ok()).chain([json!(49152)]).collect(),
        ArgumentType::Text => texts.map(Value::String).chain([json!("other")]).collect(),
    }
}

/// The input with `value` at the argument's path.
fn with(input: Value, path: &str, value: Value) -> Value {
    let mut fields = if let Value::Object(fields) = input { fields } else { serde_json::Map::new() };
    let (key, value) = match path.split_once('.') {
        Some((key, rest)) => (key, with(fields.remove(key).unwrap_or_default(), rest, value)),
        None => (path, value),
    };
    fields.insert(key.to_owned(), value);
    Value::Object(fields)
}

//! `graph`: a program's automaton as DOT. A node is a command, an edge a subcommand, and a loop an option.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::process::ExitCode;

use petgraph::dot::Dot;
use petgraph::graph::{DiGraph, NodeIndex};

use super::specs::{LayerArgs, spec_of};
use super::{Exit, output};
use crate::automaton::{Action, Clause, Program, State};
use crate::model::printable;

#[derive(clap::Args)]
pub struct Graph {
    #[command(flatten)]
    layers: LayerArgs,
    /// A program that has a spec
    program: String,
}

type Drawing = DiGraph<String, String>;

impl Graph {
    pub fn run(self) -> Exit {
        let policy = self.layers.load()?;
        let (mut drawing, mut first) = (Drawing::new(), None);
        for (_, program) in spec_of(&policy, &self.program)? {
            let start = draw(program, &self.program, &mut drawing);
            match first {
                Some(first) => drop(drawing.add_edge(first, start, "(extension)".to_owned())),
                None => first = Some(start),
            }
        }
        let boxed = |_, _| "shape = box".to_owned();
        let config = [petgraph::dot::Config::RankDir(petgraph::dot::RankDir::LR)];
        output::print(Dot::with_attr_getters(&drawing, &config, &|_, _| String::new(), &boxed).to_string())?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Adds every state that can be reached, and returns the start.
fn draw(program: &Program, name: &str, drawing: &mut Drawing) -> NodeIndex {
    let start = drawing.add_node(printable(name).into_owned());
    let (mut nodes, mut queue) = (HashMap::from([(0, start)]), VecDeque::from([(0, start)]));
    while let Some((id, node)) = queue.pop_front() {
        let Some(state) = program.state(id) else { continue };
        let mut words = BTreeMap::<u32, Vec<&str>>::new();
        state.edges.iter().for_each(|edge| words.entry(edge.target).or_default().push(&edge.word));
        for (target, words) in words {
            let to = *nodes.entry(target).or_insert_with(|| {
                let more = if words.len() > 1 { ", …" } else { "" };
                let to = drawing.add_node(format!("{}{more}", printable(words.first().unwrap_or(&""))));
                queue.push_back((target, to));
                to
            });
            drawing.add_edge(node, to, listed(&words));
        }
        for label in loops(state) {
            drawing.add_edge(node, node, label);
        }
        let effects = effects(state.own_clauses());
        if let Some(label) = drawing.node_weight_mut(node).filter(|_| !effects.is_empty()) {
            *label += &format!("\ndoes {effects}\n");
        }
    }
    start
}

/// The words that lead back to a state: its groups, and its options by what they do.
fn loops(state: &State) -> Vec<String> {
    let mut by_effects = BTreeMap::<String, Vec<&str>>::new();
    let options = state.options.iter().map(|option| (effects(&option.clauses), &option.spellings));
    for (effects, words) in
        options.chain([(String::new(), &state.groups)]).filter(|(_, words)| !words.is_empty())
    {
        by_effects.entry(effects).or_default().extend(words.iter().map(String::as_str));
    }
    let label = |(effects, words): (String, Vec<&str>)| match effects.as_str() {
        "" => listed(&words),
        _ => format!("{}does {effects}\n", listed(&words)),
    };
    by_effects.into_iter().map(label).collect()
}

fn listed(words: &[&str]) -> String {
    words.chunks(5).map(|line| format!("{}\n", printable(&line.join(" ")))).collect()
}

/// What the clauses do, with a `?` after what depends on a guard.
fn effects<'c>(clauses: impl IntoIterator<Item = &'c Clause>) -> String {
    let effect = |clause: &Clause| {
        let name = match &clause.action {
            Action::Does { kind, .. } | Action::Irreversible { kind, .. } => kind.as_str(),
            Action::Runs(_) => "run",
            Action::Scans { .. } => "scan",
            Action::Enters(_) => "enter",
            _ => return None,
        };
        Some(format!("{name}{}", if clause.guards.is_empty() { "" } else { "?" }))
    };
    Vec::from_iter(clauses.into_iter().filter_map(effect).collect::<BTreeSet<_>>()).join(", ")
}

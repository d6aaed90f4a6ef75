//! The specs of tools, the servers that gather them, and the lines that bind a server to a name.

use std::collections::{BTreeMap, BTreeSet};

use super::Input;
use super::arguments::Arguments;
use super::body::Body;
use super::clauses::Clauses;
use super::limits::cost;
use super::problem::{Fallible, Problem, Report, quote};
use super::scope::{Ids, Scope};
use super::syntax::{self, Action, Located, Set, Statement, Word};
use super::tables::{Member, Tables};
use crate::automaton::{Edge, LazyList, Names, Origin, ProgramData, ProgramName, SpecName, State};
use crate::model::{EffectKind, wildcard};

struct Tools<'t, 'a> {
    input: &'a Input<'a>,
    tables: &'t Tables<'a>,
    specs: Vec<ProgramData>,
    /// Where each stored name was defined.
    defined: BTreeMap<String, Origin>,
    /// The tools that a `server … is …` line gave a spec.
    bound: BTreeSet<String>,
}

/// The layer's specs of tools and servers. A layer that is not trusted has none.
pub fn lower<'a>(
    input: &'a Input<'a>,
    tables: &Tables<'a>,
    left_out: &mut Vec<Origin>,
    report: &mut Report,
) -> Vec<ProgramData> {
    let mut tools =
        Tools { input, tables, specs: Vec::new(), defined: BTreeMap::new(), bound: BTreeSet::new() };
    let mut bindings = Vec::new();
    for Located { node, origin } in input.statements() {
        match node {
            Statement::Tool(_) | Statement::Server { .. } | Statement::Binding { .. } if !input.trusted => {
                left_out.push(*origin);
            }
            Statement::Tool(tool) => _ = report.attempt(|report| tools.add_tool(tool, *origin, report)),
            Statement::Server { name, tools: members } => {
                report.attempt(|report| tools.add_server(name, members, *origin, report));
            }
            Statement::Binding { names, server } => bindings.push((names, server, *origin)),
            _ => {}
        }
    }
    for (names, server, origin) in bindings {
        report.attempt(|_| tools.bind(names, server, origin));
    }
    tools.specs
}

impl<'a> Tools<'_, 'a> {
    fn add_tool(&mut self, tool: &'a syntax::Tool, origin: Origin, report: &mut Report) -> Fallible<()> {
        let names = self.names(&tool.names)?;
        let stored = names.into_iter().map(|name| self.define(SpecName::Tool(name.text), name, origin));
        let stored = stored.collect::<Fallible<_>>()?;
        let state = self.state(tool, report)?;
        self.push(stored, vec![state], origin);
        Ok(())
    }

    fn add_server(
        &mut self,
        name: &'a Word,
        tools: &'a [Located<syntax::Tool>],
        origin: Origin,
        report: &mut Report,
    ) -> Fallible<()> {
        let stored = self.define(SpecName::Server(&name.text), name.into(), origin)?;
        let (mut states, mut edges, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (target, tool) in (1..).zip(tools) {
            for name in self.names(&tool.node.names)? {
                if !seen.insert(name.text) {
                    report.add(
                        Problem::new(name.at, format!("{} is named twice", quote(name.text)))
                            .help("remove one"),
                    );
                }
                edges.push(Edge { word: name.text.to_owned(), name: name.text.to_owned(), target });
            }
            states.push(self.state(&tool.node, report)?);
        }
        states.insert(0, State { edges: LazyList::new(edges), ..State::default() });
        self.push(vec![stored], states, origin);
        Ok(())
    }

    /// Gives the server's specs to its tools under each name, but for the tools that the layer describes itself.
    fn bind(&mut self, names: &'a [Set], server: &Word, origin: Origin) -> Fallible<()> {
        let states = self.server(server)?;
        let mut by_state = BTreeMap::<u32, Vec<String>>::new();
        for name in self.names(names)? {
            for edge in states.iter().take(1).flat_map(|start| &start.edges) {
                for spelling in spellings(name.text, &edge.word) {
                    self.tables.budget.spend(cost(&spelling), name.at)?;
                    let stored = SpecName::Tool(&spelling).stored();
                    if self.defined.contains_key(&stored) && !self.bound.contains(&stored) {
                        continue;
                    }
                    by_state.entry(edge.target).or_default().push(self.define(
                        SpecName::Tool(&spelling),
                        name,
                        origin,
                    )?);
                    self.bound.insert(stored);
                }
            }
        }
        for (target, stored) in by_state {
            let state = states.get(target as usize).ok_or_else(|| damaged(server))?;
            self.tables.budget.spend(4 * state.clauses.len(), server.at)?;
            self.push(stored, vec![state.clone()], origin);
        }
        Ok(())
    }

    /// The states of the server of that name. As with tables, the latest layer's hides the others.
    fn server(&self, name: &Word) -> Fallible<Vec<State>> {
        let stored = SpecName::Server(&name.text).stored();
        if let Some(own) = self.specs.iter().find(|spec| spec.names.iter().any(|own| own.word == stored)) {
            return Ok(own.states.clone());
        }
        if self.defined.contains_key(&stored) || self.input.may_have_defined(&name.text) {
            return Err(Problem::echo(name.at));
        }
        if let Some((_, spec)) = Names::new(self.input.earlier).specs_by_layer(&stored).last() {
            return spec.to_data().map(|data| data.states).ok_or_else(|| damaged(name));
        }
        let earlier =
            self.input.earlier.iter().flat_map(|layer| layer.all_specs()).flat_map(|spec| &spec.names);
        let known = earlier.map(|name| &name.word).chain(self.defined.keys());
        let known: Vec<_> = known
            .filter_map(|word| {
                if let SpecName::Server(name) = SpecName::from_stored(word) { Some(name) } else { None }
            })
            .collect();
        Err(Problem::unknown(name.at, "server", &name.text, known.iter().copied())
            .help(format!("define it with `server NAME {{ … }}`, or use one of: {}", known.join(", "))))
    }

    fn names(&self, sets: &'a [Set]) -> Fallible<Vec<Member<'a>>> {
        let names = self.tables.expand_all(sets)?;
        match names.iter().find(|name| name.text.is_empty() || !wildcard::is_literal(name.text)) {
            Some(name) => Err(Problem::new(name.at, format!("{} cannot be given a spec", quote(name.text)))
                .help("write each whole name, without `*`, with commas between them")),
            None => Ok(names),
        }
    }

    /// Takes the name for the statement at `origin`, and returns it as it is stored.
    fn define(&mut self, name: SpecName<'_>, written: Member, origin: Origin) -> Fallible<String> {
        let stored = name.stored();
        match self.defined.insert(stored.clone(), origin) {
            Some(first) => {
                let (name, first) = (quote(written.text), self.input.whereabouts(first));
                Err(Problem::new(written.at, format!("{name} already has a spec at {first}"))
                    .help("remove one"))
            }
            None => Ok(stored),
        }
    }

    fn state(&self, tool: &'a syntax::Tool, report: &mut Report) -> Fallible<State> {
        for clause in &tool.clauses {
            report.attempt(|_| check_clause(clause));
        }
        let (mut ids, arguments) = (Ids::default(), Arguments::default());
        let scope = Scope::new(&Body::default(), None, false, self.tables, &mut ids)?;
        let lowering =
            Clauses { scope: &scope, ids: &ids, own: &[], holder: None, arguments: Some(&arguments) };
        let clauses = lowering.all(tool.clauses.iter().filter(|clause| check_clause(clause).is_ok()), report);
        Ok(State { clauses, options: LazyList::new(arguments.into_options()), ..State::default() })
    }

    fn push(&mut self, stored: Vec<String>, mut states: Vec<State>, origin: Origin) {
        states.iter_mut().for_each(State::seal);
        let names = stored.into_iter().map(|word| ProgramName { name: word.clone(), word }).collect();
        self.specs.push(ProgramData { names, extends: false, origin, states, newer: Vec::new() });
    }
}

/// Refuses the clauses that are about a command's words or output, which would do nothing here.
fn check_clause(clause: &Located<syntax::Clause>) -> Fallible<()> {
    match &clause.node.action {
        Action::Does { kind: EffectKind::Tool, value: Some(_), .. } => {
            Err(Problem::new(clause.at(), "in a tool's spec, `does tool` takes no name")
                .help("it means the tool itself"))
        }
        Action::Does { .. } | Action::Irreversible { .. } | Action::Recoverable | Action::NeverShown => {
            Ok(())
        }
        Action::Enters(_) | Action::Expands(_) | Action::Scans { .. } | Action::Runs(_) => Ok(()),
        Action::Filter { .. } | Action::Follows => Ok(()),
        _ => Err(Problem::new(clause.at(), "a tool's spec cannot have this clause")
            .help("it is about a command's options, operands or output")),
    }
}

/// What agents call a server's tool. They put `_` for the characters that a model's API refuses, Codex for `-` too.
fn spellings(server: &str, tool: &str) -> BTreeSet<String> {
    let name = format!("mcp__{server}__{tool}");
    let keeping = |kept: &str| name.replace(|c: char| !c.is_ascii_alphanumeric() && !kept.contains(c), "_");
    BTreeSet::from([keeping("-"), keeping(""), name.clone()])
}

fn damaged(server: &Word) -> Problem {
    Problem::new(server.at, format!("the compiled spec of {} is damaged", quote(&server.text)))
}

//! Turns a command and its subcommands into the states of an automaton.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::body::{Body, Named, Templates};
use super::limits::{NESTING, cost};
use super::problem::{Fallible, Problem, Report, Site, quote};
use super::scope::{Ids, Scope};
use super::syntax::{self, Word};
use super::tables::{Member, Tables, texts};
use crate::automaton::{Action, Command, Edge, LazyList, SlotId, State, Step, Style};

pub fn new_spelling(word: Member, name: &str) -> Problem {
    Problem::new(
        word.at,
        format!("an extension cannot make {} a spelling of {}", quote(word.text), quote(name)),
    )
    .help("declare it as a command of its own")
}

/// What surrounds a command.
#[derive(Clone, Copy)]
struct Context<'c, 'p, 'a> {
    at: Site,
    depth: usize,
    style: Style,
    scope: Option<&'c Scope<'c, 'a>>,
    /// The command as it already is, if this extends it.
    existing: Option<&'c Command<'p>>,
}

/// Builds the states of one program.
pub struct Builder<'b, 'a> {
    pub tables: &'b Tables<'a>,
    templates: &'b Templates<'b, 'a>,
    states: Vec<State>,
    ids: Ids<'a>,
}

impl<'b, 'a> Builder<'b, 'a> {
    pub fn new(tables: &'b Tables<'a>, templates: &'b Templates<'b, 'a>) -> Self {
        Self { tables, templates, states: Vec::new(), ids: Ids::default() }
    }

    /// The states of a spec, or of an extension of the `existing` program.
    pub fn build(
        mut self,
        command: &'a syntax::Command,
        at: Site,
        existing: Option<&Command>,
        report: &mut Report,
    ) -> Fallible<Vec<State>> {
        self.state(
            command,
            Context { at, depth: 0, style: Style::default(), scope: None, existing },
            report,
        )?;
        mark_slots_that_run(&mut self.states);
        Ok(self.states)
    }

    fn state(
        &mut self,
        command: &'a syntax::Command,
        context: Context<'_, '_, 'a>,
        report: &mut Report,
    ) -> Fallible<u32> {
        if context.depth > NESTING {
            return Err(Problem::limit(
                context.at,
                format!("subcommands may be nested at most {NESTING} deep"),
            ));
        }
        self.tables.budget.spend(4 + command.body.len(), context.at)?;
        let body = self.templates.gather(&command.body, report)?;
        let mut style = Style { local: false, ..context.style };
        match context.existing {
            Some(existing) => {
                check_extension(&body, existing, report);
                style = existing.style();
            }
            None => {
                for word in &body.styles {
                    report.attempt(|_| set_style(&mut style, word));
                }
            }
        }
        let index = self.states.len();
        self.states.push(State::default());
        let scope = Scope::new(&body, context.scope, style.local, self.tables, &mut self.ids)?;
        let inner = Context { depth: context.depth + 1, style, scope: Some(&scope), ..context };
        let (mut shared, mut edges) = (HashMap::new(), Vec::new());
        for subcommand in &body.commands {
            let found = report.attempt(|report| self.edges(subcommand, inner, &mut shared, report));
            edges.extend(found.into_iter().flatten());
        }
        // After the subcommands, since this command's clauses hold there and see their slots.
        let mut state = State {
            style,
            edges: LazyList::new(edges),
            groups: texts(&body.groups),
            ..scope.lower(&body, &self.ids, report)
        };
        state.seal();
        if let Some(reserved) = self.states.get_mut(index) {
            *reserved = state;
        }
        Ok(u32::try_from(index).unwrap_or(u32::MAX))
    }

    /// `shared` holds the state of each declaration so far, for the commands that share its body.
    fn edges(
        &mut self,
        subcommand: &Named<'a, syntax::Command>,
        context: Context<'_, '_, 'a>,
        shared: &mut HashMap<Site, u32>,
        report: &mut Report,
    ) -> Fallible<Vec<Edge>> {
        let Named { spellings, declared, origin } = subcommand;
        let Some(first) = spellings.first() else { return Ok(Vec::new()) };
        let known = context
            .existing
            .and_then(|parent| Some((parent, spellings.iter().find_map(|w| parent.edge(w.text))?)));
        if let Some((parent, known @ Edge { name, .. })) = known {
            if let Some(new) =
                spellings.iter().find(|w| parent.edge(w.text).is_none_or(|edge| edge.name != *name))
            {
                return Err(new_spelling(*new, name));
            }
            if declared.body.is_empty() {
                return Err(already_there("subcommand", *first));
            }
            self.tables.budget.spend(parent.size() / 8, first.at)?;
            let existing = parent.follow(known);
            let target =
                self.state(declared, Context { at: first.at, existing: Some(&existing), ..context }, report)?;
            let same = parent.edges().filter(|edge| edge.name == *name).map(|edge| (&edge.word, edge));
            return Ok(same
                .collect::<BTreeMap<_, _>>()
                .into_values()
                .map(|edge| Edge { target, ..edge.clone() })
                .collect());
        }
        let target = match shared.get(&(*origin).into()) {
            Some(target) => *target,
            None => self.state(declared, Context { at: first.at, existing: None, ..context }, report)?,
        };
        shared.insert((*origin).into(), target);
        self.tables.budget.spend(spellings.len() * cost(first.text), first.at)?;
        Ok(spellings
            .iter()
            .map(|word| Edge { word: word.text.into(), name: first.text.into(), target })
            .collect())
    }
}

fn already_there(what: &str, word: Member) -> Problem {
    Problem::new(word.at, format!("the spec already has the {what} {}", quote(word.text)))
        .help("an extension adds only what a spec lacks")
}

/// An extension may not change what an existing command means.
fn check_extension(body: &Body, existing: &Command, report: &mut Report) {
    let clauses = body.clauses.iter().map(|clause| (clause.at(), "a clause"));
    let styles = body.styles.iter().map(|style| (style.at, "a style"));
    let operands = body.operands.iter().map(|(_, origin)| ((*origin).into(), "operands"));
    for (at, what) in clauses.chain(styles).chain(operands) {
        report.add(
            Problem::new(at, format!("an extension cannot add {what} to an existing command"))
                .help("it can add options and subcommands, with clauses of their own"),
        );
    }
    let options = body.options.iter().flat_map(|option| &option.spellings);
    for word in options.filter(|word| existing.option(word.text).is_some()) {
        report.add(already_there("option", *word));
    }
    let groups: HashSet<_> = existing.groups().collect();
    let commands = body.commands.iter().flat_map(|command| &command.spellings);
    for word in commands.chain(&body.groups).filter(|word| groups.contains(word.text)) {
        report.add(already_there("group", *word));
    }
    for word in body.groups.iter().filter(|word| existing.edge(word.text).is_some()) {
        report.add(already_there("subcommand", *word));
    }
}

fn set_style(style: &mut Style, word: &Word) -> Fallible<()> {
    let switches = [
        ("abbreviations", &mut style.abbreviations),
        ("ordered", &mut style.ordered),
        ("words", &mut style.words),
        ("bare_first", &mut style.bare_first),
        ("negatable", &mut style.negatable),
        ("booleans", &mut style.booleans),
        ("open", &mut style.open),
        ("local", &mut style.local),
        ("expression", &mut style.expression),
    ];
    let names = switches.each_ref().map(|(name, _)| *name);
    let (_, switch) = switches.into_iter().find(|(name, _)| *name == word.text).ok_or_else(|| {
        Problem::unknown(word.at, "style", &word.text, names)
            .help(format!("use one of: {}", names.join(", ")))
    })?;
    *switch = true;
    Ok(())
}

fn mark_slots_that_run(states: &mut [State]) {
    let clauses = states.iter().flat_map(State::all_clauses);
    let mut run = HashSet::<SlotId>::new();
    for value in
        clauses.filter(|clause| matches!(clause.action, Action::Runs(_))).filter_map(|c| c.action.value())
    {
        run.extend(value.source.slots());
        for step in &value.steps {
            if let Step::Or(fallback) = step {
                run.extend(fallback.slots());
            }
        }
    }
    for line in states.iter_mut().flat_map(|state| &mut state.operands) {
        line.slots
            .iter_mut()
            .chain(&mut line.after_dashes)
            .for_each(|slot| slot.runs = run.contains(&slot.id));
    }
}

//! Gathers a command's declarations with those of the templates that it uses.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Input;
use super::graph::{self, Reference};
use super::limits::cost;
use super::problem::{Fallible, Problem, Report, Site, quote};
use super::syntax::{Clause, Command, Declaration, Located, Operands, Options, Spellings, Statement, Word};
use super::tables::{Member, Tables};
use crate::automaton::Origin;

/// One option or subcommand. A spelling that is overridden is taken out, so none may be left.
pub struct Named<'a, T> {
    pub spellings: Vec<Member<'a>>,
    pub declared: &'a T,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Body<'a> {
    pub options: Vec<Named<'a, Options>>,
    pub commands: Vec<Named<'a, Command>>,
    /// The lines with guards, then at most one without.
    pub operands: Vec<(&'a Operands, Origin)>,
    pub clauses: Vec<&'a Located<Clause>>,
    pub styles: Vec<&'a Word>,
    pub groups: Vec<Member<'a>>,
}

pub struct Templates<'t, 'a> {
    input: &'a Input<'a>,
    tables: &'t Tables<'a>,
    /// `None` for one that is faulty.
    bodies: BTreeMap<&'a str, Option<Body<'a>>>,
}

/// The spellings of each thing that `names` declares.
pub fn things<'a>(names: &'a [Spellings], tables: &Tables<'a>) -> Fallible<Vec<Vec<Member<'a>>>> {
    let mut things: Vec<Vec<Member>> = Vec::new();
    for name in names {
        match name {
            Spellings::Of(words) => things.push(words.iter().map(Member::from).collect()),
            Spellings::Each(set) => things.extend(tables.expand(set)?.into_iter().map(|word| vec![word])),
        }
    }
    for spelling in things.iter().flatten() {
        tables.budget.spend(cost(spelling.text), spelling.at)?;
        if spelling.text.is_empty() {
            return Err(Problem::new(spelling.at, "a spelling cannot be empty"));
        }
    }
    Ok(things)
}

fn uses<'a>(declarations: &'a [Located<Declaration>], found: &mut Vec<&'a Word>) {
    for declaration in declarations {
        match &declaration.node {
            Declaration::Use(names) => found.extend(names),
            Declaration::Command(command) => uses(&command.body, found),
            _ => {}
        }
    }
}

impl<'t, 'a> Templates<'t, 'a> {
    pub fn new(input: &'a Input<'a>, tables: &'t Tables<'a>, report: &mut Report) -> Self {
        let (mut indices, mut defined) =
            (BTreeMap::new(), Vec::<(&Word, &[Located<Declaration>], Origin)>::new());
        for statement in input.statements() {
            let Statement::Template { name, body } = &statement.node else { continue };
            match defined.get(*indices.entry(name.text.as_str()).or_insert(defined.len())) {
                Some((_, _, first)) => {
                    let (name, at, first) = (quote(&name.text), name.at, input.whereabouts(*first));
                    let problem =
                        Problem::new(at, format!("the template {name} is already defined at {first}"));
                    report.add(problem.help("choose another name"));
                }
                None => defined.push((name, body, statement.origin)),
            }
        }
        let mut references = Vec::new();
        for (from, (_, body, _)) in defined.iter().enumerate() {
            let mut used = Vec::new();
            uses(body, &mut used);
            let reference =
                |word: &Word| Some(Reference { from, to: *indices.get(word.text.as_str())?, at: word.at });
            references.extend(used.into_iter().filter_map(reference));
        }
        let mut templates =
            Self { input, tables, bodies: indices.keys().map(|name| (*name, None)).collect() };
        let name = |index: usize| defined.get(index).map_or("", |(name, ..)| &name.text);
        for index in graph::order("templates", defined.len(), &references, name, report) {
            if let Some((name, declarations, _)) = defined.get(index) {
                let body = report.attempt(|report| templates.gather(declarations, report));
                templates.bodies.insert(&name.text, body);
            }
        }
        templates
    }

    fn template(&self, name: &Word) -> Fallible<&Body<'a>> {
        match self.bodies.get(name.text.as_str()) {
            Some(Some(body)) => Ok(body),
            None if !self.input.may_have_defined(&name.text) => {
                Err(Problem::unknown(name.at, "template", &name.text, self.bodies.keys().copied())
                    .help("define it with `template NAME { … }` in this layer"))
            }
            _ => Err(Problem::echo(name.at)),
        }
    }

    pub fn gather(
        &self,
        declarations: &'a [Located<Declaration>],
        report: &mut Report,
    ) -> Fallible<Body<'a>> {
        let (mut body, mut used) = (Body::default(), Vec::new());
        let (mut own_default, mut used_defaults) = (None, Vec::new());
        for Located { node, origin } in declarations {
            let origin = *origin;
            match node {
                Declaration::Option(declared) => {
                    body.options.extend(self.named(&declared.names, declared, origin)?)
                }
                Declaration::Command(declared) => {
                    body.commands.extend(self.named(&declared.names, declared, origin)?)
                }
                Declaration::Operands(line) if line.guards.is_empty() => {
                    if let Some((_, first)) = own_default.replace((line, origin)) {
                        report.add(self.second_operands(origin, first));
                    }
                }
                Declaration::Operands(line) => body.operands.push((line, origin)),
                Declaration::Clauses(clauses) => body.clauses.extend(clauses),
                Declaration::Style(styles) => body.styles.extend(styles),
                Declaration::Groups(sets) => body.groups.extend(self.tables.expand_all(sets)?),
                Declaration::Use(names) => {
                    for name in names {
                        let template = self.template(name)?;
                        self.tables.budget.spend(template.size(), name.at)?;
                        for line in &template.operands {
                            if line.0.guards.is_empty() { &mut used_defaults } else { &mut body.operands }
                                .push(*line);
                        }
                        body.clauses.extend(&template.clauses);
                        body.styles.extend(&template.styles);
                        body.groups.extend(&template.groups);
                        used.push(template);
                    }
                }
            }
        }
        let alike =
            |a: &Options, b: &Options| (&a.slots, &a.until, &a.clauses) == (&b.slots, &b.until, &b.clauses);
        self.merge("option", &mut body.options, used.iter().flat_map(|t| &t.options), alike, report);
        let alike = |a: &Command, b: &Command| a.body == b.body;
        self.merge("subcommand", &mut body.commands, used.iter().flat_map(|t| &t.commands), alike, report);
        if let (None, [first, others @ ..]) = (own_default, used_defaults.as_slice())
            && let Some(other) = others.iter().find(|other| other.0 != first.0)
        {
            report.add(self.second_operands(other.1, first.1));
        }
        body.operands.extend(own_default.or(used_defaults.first().copied()));
        if used.len() > 1 {
            body.drop_repeats();
        }
        Ok(body)
    }

    fn named<T>(
        &self,
        names: &'a [Spellings],
        declared: &'a T,
        origin: Origin,
    ) -> Fallible<Vec<Named<'a, T>>> {
        Ok(things(names, self.tables)?
            .into_iter()
            .map(|spellings| Named { spellings, declared, origin })
            .collect())
    }

    fn second_operands(&self, second: Origin, first: Origin) -> Problem {
        let message = format!(
            "this line never counts: the `operands` at {} has no guard",
            self.input.whereabouts(first)
        );
        Problem::new(second.into(), message).help("give one of them a `when` or `unless` before its clauses")
    }

    /// Adds what came through `use` to the `own` declarations, which override it spelling by spelling.
    fn merge<'b, T>(
        &self,
        what: &str,
        own: &mut Vec<Named<'a, T>>,
        used: impl Iterator<Item = &'b Named<'a, T>>,
        alike: impl Fn(&T, &T) -> bool,
        report: &mut Report,
    ) where
        'a: 'b,
    {
        let own_count = own.len();
        own.extend(used.map(|named| Named { spellings: named.spellings.clone(), ..*named }));
        let mut firsts = HashMap::<&str, (&T, Origin, bool)>::with_capacity(own.len() * 2);
        for (index, Named { spellings, declared, origin }) in own.iter_mut().enumerate() {
            let is_own = index < own_count;
            spellings.retain(|spelling| {
                let Some(&(first, first_origin, first_is_own)) = firsts.get(spelling.text) else {
                    firsts.insert(spelling.text, (declared, *origin, is_own));
                    return true;
                };
                let yields = || first_is_own || std::ptr::eq(first, *declared) || alike(first, declared);
                if !report.has_stopped() && (is_own || !yields()) {
                    let (word, first) = (quote(spelling.text), self.input.whereabouts(first_origin));
                    let help = if is_own {
                        "remove one"
                    } else {
                        "declare it in the command that uses both templates"
                    };
                    let message = format!("the {what} {word} is already declared at {first}");
                    report.add(Problem::new(spelling.at, message).help(help));
                }
                false
            });
        }
    }
}

impl Body<'_> {
    fn size(&self) -> usize {
        let spellings = self.options.iter().map(|option| &option.spellings);
        let spellings =
            spellings.chain(self.commands.iter().map(|command| &command.spellings)).chain([&self.groups]);
        let words: usize =
            spellings.map(|words| 1 + words.iter().map(|word| cost(word.text)).sum::<usize>()).sum();
        words + self.operands.len() + self.clauses.len() + self.styles.len()
    }

    /// A template that is reached in two ways counts once.
    fn drop_repeats(&mut self) {
        let mut seen = HashSet::<Site>::new();
        self.operands.retain(|(_, origin)| seen.insert((*origin).into()));
        self.clauses.retain(|clause| seen.insert(clause.at()));
        self.styles.retain(|style| seen.insert(style.at));
        let mut seen = HashSet::new();
        self.groups.retain(|group| seen.insert(group.text));
    }
}

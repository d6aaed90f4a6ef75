//! Builds clauses, with their values and guards.

use super::fault::block;
use super::node::{Kind, Node};
use super::statement::effect;
use super::word::{set, word};
use super::{Action, Clause, Condition, Destination, Guard, Located, Runs, Step, Value};
use crate::automaton::{Expansion, FilterRole, Join, Language, Manner, Output};
use crate::compiler::problem::{Fallible, Problem, Report};
use crate::model::EffectKind;

pub const OUTPUTS: [(&str, Output); 18] = [
    ("number", Output::Number),
    ("numbered", Output::Numbered),
    ("digits", Output::Digits),
    ("before", Output::Before),
    ("hash", Output::Hash),
    ("word", Output::Word),
    ("ref", Output::Ref),
    ("stdin", Output::Stdin),
    ("input", Output::Input),
    ("path", Output::Path),
    ("absolute", Output::Absolute),
    ("basename", Output::Basename),
    ("dirname", Output::Dirname),
    ("tree", Output::Tree),
    ("entries", Output::Entries),
    ("workspace", Output::Workspace),
    ("nothing", Output::Nothing),
    ("unknown", Output::Unknown),
];

pub const JOINS: [(&str, Join); 6] = [
    ("and", Join::And),
    ("or", Join::Or),
    ("not", Join::Not),
    ("open", Join::Open),
    ("close", Join::Close),
    ("then", Join::Then),
];

pub const EXPANSIONS: [(&str, Expansion); 3] =
    [("nothing", Expansion::Nothing), ("variables", Expansion::Variables), ("globs", Expansion::Globs)];

pub const LANGUAGES: [(&str, Language); 7] = [
    ("sed", Language::Sed),
    ("awk", Language::Awk),
    ("graphql", Language::Graphql),
    ("postgres", Language::Postgres),
    ("mysql", Language::Mysql),
    ("sqlite", Language::Sqlite),
    ("sql", Language::Sql),
];

const MANNERS: [(&str, Manner); 7] = [
    ("names", Manner::Names),
    ("tree", Manner::Tree),
    ("beneath", Manner::Beneath),
    ("link", Manner::Link),
    ("tracked", Manner::Tracked),
    ("untracked", Manner::Untracked),
    ("ignored", Manner::Ignored),
];

const FILTERS: [(&str, FilterRole); 6] = [
    ("keeps", FilterRole::Keeps),
    ("path", FilterRole::KeepsPath),
    ("kind", FilterRole::KeepsKind),
    ("listed", FilterRole::KeepsListed),
    ("skips", FilterRole::Skips),
    ("depth", FilterRole::Depth),
];

const SKIPPED: [(&str, FilterRole); 5] = [
    ("folders", FilterRole::SkipsFolders),
    ("files", FilterRole::SkipsFiles),
    ("listed", FilterRole::SkipsListed),
    ("named", FilterRole::SkipsNamed),
    ("kind", FilterRole::SkipsKind),
];

pub fn clause_block(node: &Node, report: &mut Report) -> Fallible<Vec<Located<Clause>>> {
    let lines = block(node, Kind::clause_line, report, |line, _| clauses(line))?;
    Ok(lines.into_iter().flat_map(|line| line.node).collect())
}

pub fn clauses(node: &Node) -> Fallible<Vec<Located<Clause>>> {
    node.children().map(|part| part.located(clause)).collect()
}

pub fn clause(node: &Node) -> Fallible<Clause> {
    let mut parts = node.children();
    let action = action(&parts.required()?)?;
    Ok(Clause { action, guards: parts.map(|part| part.located(guard)).collect::<Fallible<_>>()? })
}

fn action(node: &Node) -> Fallible<Action> {
    let mut parts = node.children();
    Ok(match node.kind() {
        Kind::does => does(&parts.required()?, parts.next())?,
        Kind::does_irreversibly => irreversible(node)?,
        Kind::recoverable => Action::Recoverable,
        Kind::never_shown => Action::NeverShown,
        Kind::ignores_input => Action::IgnoresInput,
        Kind::same_as => Action::SameAs {
            command: value(&parts.required()?)?,
            arguments: parts.next().map(|with| value(&with.child()?)).transpose()?,
        },
        Kind::enters => Action::Enters(value(&parts.required()?)?),
        Kind::expands => Action::Expands(parts.required()?.meaning(&EXPANSIONS)?),
        Kind::scans => Action::Scans {
            language: parts.required()?.meaning(&LANGUAGES)?,
            value: value(&parts.required()?)?,
        },
        Kind::runs => Action::Runs(Box::new(runs(node)?)),
        Kind::may_run => Action::MayRun(value(&parts.required()?)?),
        Kind::keeps | Kind::skips | Kind::depth => filter(node)?,
        Kind::follows => Action::Follows,
        Kind::prunes => Action::Prunes,
        Kind::joins => Action::Joins(parts.required()?.meaning(&JOINS)?),
        Kind::prints => Action::Prints {
            output: parts.required()?.meaning(&OUTPUTS)?,
            value: parts.next().as_ref().map(value).transpose()?,
        },
        Kind::implies => Action::Implies(set(&parts.required()?)?),
        Kind::cancels => Action::Cancels(set(&parts.required()?)?),
        Kind::stops => Action::Stops,
        Kind::means_command => Action::MeansCommand(value(&parts.required()?)?),
        Kind::means => Action::Means(value(&parts.required()?)?),
        Kind::credential => Action::Credential(value(&parts.required()?)?),
        Kind::ambient => Action::Ambient {
            omitted: set(&parts.required()?)?,
            from: parts.next().as_ref().map(value).transpose()?,
        },
        _ => return Err(node.unhandled()),
    })
}

fn does(node: &Node, into: Option<Node>) -> Fallible<Action> {
    let kind = effect(node)?;
    let (mut manner, mut subject, mut destination) = (Manner::Plain, None, None);
    for part in node.children() {
        match part.kind() {
            Kind::name_effect | Kind::plain_effect => {}
            Kind::read_manner | Kind::write_manner | Kind::delete_manner | Kind::in_git => {
                manner = part.meaning(&MANNERS)?;
            }
            Kind::value => subject = Some(value(&part)?),
            Kind::port => destination = Some(Destination { value: value(&part.child()?)?, exact: false }),
            _ => return Err(part.unhandled()),
        }
    }
    if let Some(into) = into {
        let is_copy =
            kind == EffectKind::Write && matches!(manner, Manner::Plain | Manner::Tree | Manner::Link);
        if !is_copy || subject.is_none() {
            return Err(Problem::new(into.slice(0, "into".len()), "only a copy or link has a destination")
                .help("write `does write [tree|link] SOURCE into DEST`"));
        }
        destination = Some(Destination { value: value(&into.child()?)?, exact: into.keyword() == "onto" });
    } else if manner == Manner::Link {
        let last = node.children().last().map_or(node.at(), |last| last.at());
        return Err(Problem::new(last, "expected `into` or `onto` after this"));
    }
    Ok(Action::Does { kind, manner, value: subject, destination })
}

fn irreversible(node: &Node) -> Fallible<Action> {
    let mut parts = node.children();
    let kind = effect(&parts.required()?)?;
    let mut next = parts.required()?;
    let mut paths = None;
    if next.kind() == Kind::value {
        if kind != EffectKind::Destroy {
            return Err(Problem::new(next.at(), "only `destroy` takes paths"));
        }
        paths = Some(value(&next)?);
        next = parts.required()?;
    }
    Ok(Action::Irreversible { kind, paths, consequence: word(&next.child()?)? })
}

fn filter(node: &Node) -> Fallible<Action> {
    let mut parts = node.children();
    let first = parts.required()?;
    let (role, value) = match first.kind() {
        Kind::value => (node.meaning(&FILTERS)?, value(&first)?),
        Kind::skipped => (first.meaning(&SKIPPED)?, value(&parts.required()?)?),
        _ => (first.meaning(&FILTERS)?, value(&parts.required()?)?),
    };
    Ok(Action::Filter { role, value, ignore_case: parts.next().is_some() })
}

fn runs(node: &Node) -> Fallible<Runs> {
    let mut runs = Runs::default();
    for part in node.children() {
        match part.kind() {
            Kind::shell | Kind::shell_stdin => runs.shell = true,
            Kind::value => runs.command = Some(value(&part)?),
            Kind::with_arguments => runs.arguments = Some(value(&part.child()?)?),
            Kind::with_assignments => runs.assignments = true,
            Kind::with_stdin => runs.stdin = true,
            Kind::with_tree => runs.tree = Some(value(&part.child()?)?),
            Kind::replacing => runs.replacing = Some(value(&part.child()?)?),
            Kind::inside => runs.inside = true,
            Kind::elsewhere => runs.elsewhere = true,
            _ => return Err(part.unhandled()),
        }
    }
    Ok(runs)
}

fn value(node: &Node) -> Fallible<Value> {
    let mut parts = node.children();
    let source = set(&parts.required()?)?;
    Ok(Value { source, steps: parts.map(|part| step(&part)).collect::<Fallible<_>>()? })
}

fn step(node: &Node) -> Fallible<Step> {
    Ok(match node.kind() {
        Kind::or => Step::Or(set(&node.child()?)?),
        Kind::split => Step::Split(word(&node.child()?)?),
        Kind::matching => Step::Matching(set(&node.child()?)?),
        Kind::except => Step::Except(set(&node.child()?)?),
        Kind::as_text => Step::As(word(&node.child()?)?),
        Kind::under => Step::Under(set(&node.child()?)?),
        Kind::near => Step::Near(set(&node.child()?)?),
        Kind::after => Step::After(word(&node.child()?)?),
        Kind::pathspecs => Step::Pathspecs,
        Kind::setting_in => Step::Setting(word(&node.child()?)?),
        Kind::objects => Step::Objects,
        _ => return Err(node.unhandled()),
    })
}

pub fn guard(node: &Node) -> Fallible<Guard> {
    let conditions = node.children().map(|part| condition(&part)).collect::<Fallible<_>>()?;
    Ok(Guard { unless: node.keyword() == "unless", conditions })
}

fn condition(node: &Node) -> Fallible<Condition> {
    if node.kind() == Kind::certainly {
        return Ok(Condition::Certainly);
    }
    let mut parts = node.children();
    let first = parts.required()?;
    let source = match first.kind() {
        Kind::subcommand => return Ok(Condition::Subcommand),
        Kind::piped => return Ok(Condition::Piped),
        _ => set(&first)?,
    };
    let mut steps = Vec::new();
    for part in parts {
        match part.kind() {
            Kind::is if part.children().any(|part| part.kind() == Kind::ignoring_case) => {
                return Ok(Condition::IsIgnoringCase(source, set(&part.child()?)?));
            }
            Kind::is => return Ok(Condition::Is(source, set(&part.child()?)?)),
            Kind::mentions => return Ok(Condition::Mentions(source, set(&part.child()?)?)),
            Kind::exists => return Ok(Condition::Exists(Value { source, steps })),
            Kind::holds => return Ok(Condition::Holds(Value { source, steps }, value(&part.child()?)?)),
            Kind::shows => return Ok(Condition::Shows(Value { source, steps }, value(&part.child()?)?)),
            _ => steps.push(step(&part)?),
        }
    }
    Ok(Condition::Given(source))
}

//! Reads clauses, with their values and guards.

use super::cursor::Cursor;
use super::{Action, Clause, Condition, Destination, Guard, Located, Runs, Set, Step, Value};
use crate::automaton::{Expansion, FilterRole, Join, Language, Manner, Output};
use crate::compiler::problem::{Fallible, Problem};
use crate::model::EffectKind;

/// The words that begin a clause, and cannot name a slot.
pub const CLAUSES: [&str; 16] = [
    "does", "enters", "scans", "runs", "keeps", "skips", "depth", "follows", "prunes", "joins", "prints",
    "implies", "cancels", "stops", "means", "ambient",
];

/// The other words that begin a clause. Where a value is due, they are a slot's name.
pub const UNRESERVED_CLAUSES: [&str; 2] = ["credential", "expands"];

/// The words that continue one after a value.
pub const JOINERS: [&str; 18] = [
    "when",
    "unless",
    "and",
    "is",
    "mentions",
    "or",
    "split",
    "matching",
    "except",
    "as",
    "under",
    "into",
    "onto",
    "with",
    "replacing",
    "inside",
    "elsewhere",
    "ignoring",
];

const OUTPUTS: [(&str, Output); 17] = [
    ("number", Output::Number),
    ("numbered", Output::Numbered),
    ("digits", Output::Digits),
    ("before", Output::Before),
    ("hash", Output::Hash),
    ("word", Output::Word),
    ("ref", Output::Ref),
    ("stdin", Output::Stdin),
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

const JOINS: [(&str, Join); 6] = [
    ("and", Join::And),
    ("or", Join::Or),
    ("not", Join::Not),
    ("open", Join::Open),
    ("close", Join::Close),
    ("then", Join::Then),
];

/// The clauses after a flag, option or operands: on its line, then in a block.
pub fn attached(line: &mut Cursor) -> Fallible<Vec<Located<Clause>>> {
    let mut all = if line.set_ahead(0).is_some() { clauses(line)? } else { Vec::new() };
    all.extend(line.block(clauses).into_iter().flatten().flat_map(|line| line.node));
    Ok(all)
}

/// One or more clauses.
pub fn clauses(line: &mut Cursor) -> Fallible<Vec<Located<Clause>>> {
    let mut clauses = Vec::new();
    loop {
        let start = line.here();
        let clause = Clause { action: action(line)?, guards: guards(line)? };
        clauses.push(line.since(start, clause));
        if line.set_ahead(0).is_none() {
            return Ok(clauses);
        }
        if !line.sees(&CLAUSES) && !line.sees(&UNRESERVED_CLAUSES) {
            let keywords = JOINERS.into_iter().chain(CLAUSES);
            return Err(line
                .expected("the end of the clause")
                .suggest(line.keyword().unwrap_or_default(), keywords));
        }
    }
}

fn action(line: &mut Cursor) -> Fallible<Action> {
    let keywords: Vec<_> = CLAUSES.iter().chain(&UNRESERVED_CLAUSES).map(|word| (*word, *word)).collect();
    Ok(match line.choose("a clause", &keywords)? {
        "credential" => Action::Credential(value(line)?),
        "expands" => {
            use Expansion::{Globs, Nothing, Variables};
            let kinds = [("nothing", Nothing), ("variables", Variables), ("globs", Globs)];
            Action::Expands(line.choose("what the program expands", &kinds)?)
        }
        "does" => does(line)?,
        "enters" => Action::Enters(value(line)?),
        "scans" => {
            let languages = [("sed", Language::Sed), ("awk", Language::Awk), ("graphql", Language::Graphql)];
            Action::Scans { language: line.choose("a language", &languages)?, value: value(line)? }
        }
        "runs" => Action::Runs(Box::new(runs(line)?)),
        "keeps" => filter(
            line,
            FilterRole::Keeps,
            &[
                ("path", FilterRole::KeepsPath),
                ("kind", FilterRole::KeepsKind),
                ("listed", FilterRole::KeepsListed),
            ],
        )?,
        "skips" => {
            let narrower = [("folders", FilterRole::SkipsFolders), ("files", FilterRole::SkipsFiles)];
            filter(line, FilterRole::Skips, &narrower)?
        }
        "depth" => Action::Filter { role: FilterRole::Depth, value: value(line)?, ignore_case: false },
        "follows" => Action::Follows,
        "prunes" => Action::Prunes,
        "joins" => Action::Joins(line.choose("an operator", &JOINS)?),
        "prints" => {
            use Output::{Absolute, Basename, Before, Dirname, Entries, Path, Tree};
            let output = line.choose("a kind of output", &OUTPUTS)?;
            let has_value = matches!(output, Path | Absolute | Basename | Before | Dirname | Tree | Entries);
            Action::Prints { output, value: has_value.then(|| value(line)).transpose()? }
        }
        "implies" => Action::Implies(name(line, "an option")?),
        "cancels" => Action::Cancels(name(line, "an option")?),
        "stops" => Action::Stops,
        "means" if starts_value(line, 1) && line.eat("command") => Action::MeansCommand(value(line)?),
        "means" => Action::Means(value(line)?),
        _ => Action::Ambient(name(line, "a slot or option")?),
    })
}

fn does(line: &mut Cursor) -> Fallible<Action> {
    let kind = line.effect()?;
    let manners: &[_] = match kind {
        EffectKind::Read => &[("names", Manner::Names), ("tree", Manner::Tree)],
        EffectKind::Write => &[("tree", Manner::Tree), ("beneath", Manner::Beneath), ("link", Manner::Link)],
        EffectKind::Delete => &[("tree", Manner::Tree), ("beneath", Manner::Beneath)],
        _ => &[],
    };
    // In `does read tracked` alone, `tracked` is a slot.
    let in_git =
        [("tracked", Manner::Tracked), ("untracked", Manner::Untracked), ("ignored", Manner::Ignored)];
    let in_git = if kind.has_path() && starts_value(line, 1) { &in_git[..] } else { &[] };
    let manner = line.pick(manners).or_else(|| line.pick(in_git)).unwrap_or(Manner::Plain);
    let subject = starts_value(line, 0).then(|| value(line)).transpose()?;
    let takes_value =
        kind.has_path() || matches!(kind, EffectKind::Network | EffectKind::Env | EffectKind::Tool);
    if let Some(subject) = subject.as_ref().filter(|_| !takes_value) {
        return Err(Problem::new(subject.source.at(), format!("`does {kind}` takes no value"))
            .help("to make it depend on something, write `when`"));
    }
    let destination = match line.pick(&[("into", false), ("onto", true)]) {
        Some(_)
            if kind != EffectKind::Write
                || subject.is_none()
                || !matches!(manner, Manner::Plain | Manner::Tree | Manner::Link) =>
        {
            return Err(Problem::new(line.last, "only a copy or link has a destination")
                .help("write `does write [tree|link] SOURCE into DEST`"));
        }
        Some(exact) => Some(Destination { value: value(line)?, exact }),
        None if manner == Manner::Link => return Err(line.expected("`into` or `onto`")),
        None if kind == EffectKind::Network && subject.is_some() && line.eat("on") => {
            Some(Destination { value: value(line)?, exact: false })
        }
        None => None,
    };
    Ok(Action::Does { kind, manner, value: subject, destination })
}

fn filter(line: &mut Cursor, plain: FilterRole, narrower: &[(&str, FilterRole)]) -> Fallible<Action> {
    // In `keeps path` alone, `path` is a slot.
    let role = starts_value(line, 1).then(|| line.pick(narrower)).flatten().unwrap_or(plain);
    let value = value(line)?;
    let ignore_case = line.eat("ignoring");
    if ignore_case {
        line.require("case")?;
    }
    Ok(Action::Filter { role, value, ignore_case })
}

fn runs(line: &mut Cursor) -> Fallible<Runs> {
    let mut runs = Runs { shell: line.eat("shell"), ..Runs::default() };
    if !(runs.shell && line.eat("stdin")) {
        runs.command = Some(value(line)?);
    }
    loop {
        if line.eat("with") {
            let additions = ["arguments", "assignments", "stdin", "tree"].map(|keyword| (keyword, keyword));
            match line.choose("what the command runs with", &additions)? {
                "arguments" => runs.arguments = Some(value(line)?),
                "assignments" => runs.assignments = true,
                "stdin" => runs.stdin = true,
                _ => runs.tree = Some(value(line)?),
            }
        } else if line.eat("replacing") {
            runs.replacing = Some(value(line)?);
        } else if line.eat("inside") {
            runs.inside = true;
        } else if line.eat("elsewhere") {
            runs.elsewhere = true;
        } else {
            return Ok(runs);
        }
    }
}

fn starts_value(line: &Cursor, skipped: usize) -> bool {
    let is_keyword = |word| CLAUSES.contains(&word) || JOINERS.contains(&word);
    line.set_ahead(skipped).is_some_and(|set| !set.bare().is_some_and(is_keyword))
}

/// A word, table or list that is no keyword of a clause.
fn name(line: &mut Cursor, what: &str) -> Fallible<Set> {
    if starts_value(line, 0) { line.set(what, &[]) } else { Err(line.expected(what)) }
}

const SOURCE: &str = "a slot, an option or quoted text";

fn value(line: &mut Cursor) -> Fallible<Value> {
    Ok(Value { source: name(line, SOURCE)?, steps: steps(line)? })
}

fn steps(line: &mut Cursor) -> Fallible<Vec<Step>> {
    let mut steps = Vec::new();
    let keywords =
        ["or", "split", "matching", "except", "as", "under", "after", "near", "pathspecs", "objects"]
            .map(|keyword| (keyword, keyword));
    while let Some(keyword) = line.pick(&keywords) {
        steps.push(match keyword {
            "or" => Step::Or(name(line, SOURCE)?),
            "split" => Step::Split(line.word("a separator")?),
            "matching" => Step::Matching(name(line, "a pattern")?),
            "except" => Step::Except(name(line, "a pattern")?),
            "as" => Step::As(line.word("text with `{}` in it")?),
            "after" => Step::After(line.word("words")?),
            "near" => Step::Near(name(line, SOURCE)?),
            "pathspecs" => Step::Pathspecs,
            "objects" => Step::Objects,
            _ => Step::Under(name(line, SOURCE)?),
        });
    }
    Ok(steps)
}

pub fn guards(line: &mut Cursor) -> Fallible<Vec<Located<Guard>>> {
    let mut guards = Vec::new();
    while let Some(unless) = line.pick(&[("when", false), ("unless", true)]) {
        let (start, mut conditions) = (line.last, vec![condition(line)?]);
        while line.eat("and") {
            conditions.push(condition(line)?);
        }
        guards.push(line.since(start, Guard { unless, conditions }));
    }
    Ok(guards)
}

fn condition(line: &mut Cursor) -> Fallible<Condition> {
    if line.eat("subcommand") {
        return Ok(Condition::Subcommand);
    }
    if line.eat("piped") {
        return Ok(Condition::Piped);
    }
    let (subject, steps) = (name(line, "a condition")?, steps(line)?);
    Ok(if line.eat("exists") {
        Condition::Exists(Value { source: subject, steps })
    } else if line.eat("holds") {
        Condition::Holds(Value { source: subject, steps }, value(line)?)
    } else if !steps.is_empty() {
        return Err(line.expected("`exists` or `holds`"));
    } else if line.eat("is") {
        let patterns = line.set("a pattern", &["when", "unless"])?;
        if line.eat("ignoring") {
            line.require("case")?;
            Condition::IsIgnoringCase(subject, patterns)
        } else {
            Condition::Is(subject, patterns)
        }
    } else if line.eat("mentions") {
        Condition::Mentions(subject, line.set("a word", &["when", "unless"])?)
    } else {
        Condition::Given(subject)
    })
}

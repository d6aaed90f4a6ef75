//! Reads one word of a `run` pattern as options, the way its program would.

use super::problem::{Fallible, Problem, quote};
use super::tables::Member;
use crate::automaton::{Arity, Command, Opt, OptionPattern};
use crate::model::wildcard;

/// What one word says.
#[derive(Default)]
pub struct Reading {
    /// All of these, each any of several. A bundle gives more than one.
    pub options: Vec<Vec<OptionPattern>>,
    /// How many of the following words the last option takes.
    pub awaits: usize,
}

impl Reading {
    fn add(&mut self, next: Self) {
        if !self.options.iter().any(|known| next.options.contains(known)) {
            self.options.extend(next.options);
        }
        self.awaits = next.awaits;
    }
}

#[derive(Clone, Copy)]
struct Found<'s> {
    option: &'s Opt,
    spelling: &'s str,
    local: bool,
}

impl Found<'_> {
    fn pattern(self, value: Option<&str>) -> OptionPattern {
        let values = value.into_iter().map(str::to_owned).collect();
        OptionPattern { spelling: self.spelling.to_owned(), local: self.local, values }
    }

    fn reading(self, value: Option<&str>) -> Reading {
        let is_detached =
            value.is_none() && self.option.arity != Arity::Attached && !self.spelling.contains('*');
        let awaits = if is_detached && self.spelling != "-NUM" { self.option.slots.len() } else { 0 };
        Reading { options: vec![vec![self.pattern(value)]], awaits }
    }

    fn takes_value(self) -> bool {
        !self.option.slots.is_empty()
    }
}

pub fn looks_like_option(word: &str) -> bool {
    word.starts_with('-') && word.len() > 1
}

/// An option that the spec does not declare by this spelling.
fn as_written(spelling: &str, local: bool) -> Reading {
    Reading {
        options: vec![vec![OptionPattern { spelling: spelling.to_owned(), local, values: Vec::new() }]],
        awaits: 0,
    }
}

fn exact<'s>(command: &Command<'s>, spelling: &str) -> Option<Found<'s>> {
    command.passed().find_map(|state| {
        let option = state.option(spelling)?;
        let spelling = option.spellings.iter().find(|known| *known == spelling)?;
        Some(Found { option, spelling, local: state.style.local })
    })
}

/// By its whole spelling, with either number of dashes where that is all one.
fn whole<'s>(command: &Command<'s>, word: &str) -> Option<Found<'s>> {
    exact(command, word).or_else(|| {
        let name = word.strip_prefix('-').filter(|_| command.style().words)?;
        if name.starts_with('-') { exact(command, name) } else { exact(command, &format!("-{word}")) }
    })
}

/// `None` if the word is no option that the spec declares.
pub fn read(command: &Command, word: Member) -> Fallible<Option<Reading>> {
    let (text, style) = (word.text, command.style());
    if let Some(found) = whole(command, text) {
        return Ok(Some(found.reading(None)));
    }
    if let Some((name, value)) = text.split_once('=')
        && (name.len() > 2 || style.words || style.booleans)
        && let Some(found) = whole(command, name)
    {
        return match found.takes_value() {
            true => Ok(Some(found.reading(Some(value)))),
            false if style.booleans && value == "true" => Ok(Some(found.reading(None))),
            false => Err(Problem::new(word.at, format!("{} takes no value", quote(name)))
                .help(format!("write {} alone", quote(name)))),
        };
    }
    Ok(number(command, text)
        .or_else(|| negated(command, text))
        .or_else(|| by_pattern(command, text))
        .or_else(|| bundle(command, letters(command, text)?, false))
        .or_else(|| by_wildcard(command, text)))
}

fn number(command: &Command, text: &str) -> Option<Reading> {
    let digits =
        text.strip_prefix('-').filter(|rest| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_digit()))?;
    let found = exact(command, "-NUM")?;
    Some(found.reading(found.takes_value().then_some(digits)))
}

/// A word such as `of=/dev/sda`, which the spec declares as `of=*`.
fn by_pattern(command: &Command, text: &str) -> Option<Reading> {
    let found = command.passed().find_map(|state| {
        let (option, spelling) = state.option_by_pattern(text)?;
        Some(Found { option, spelling, local: state.style.local })
    })?;
    let (before, after) = (found.spelling.split('*').next()?, found.spelling.rsplit('*').next()?);
    let value = text.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    Some(found.reading(value.filter(|_| found.takes_value())))
}

/// `--no-x` where the spec has `--x`, or the other way round.
fn negated(command: &Command, text: &str) -> Option<Reading> {
    let name = text.strip_prefix("--").filter(|_| command.style().negatable)?;
    let opposite =
        name.strip_prefix("no-").map_or_else(|| format!("--no-{name}"), |rest| format!("--{rest}"));
    Some(as_written(text, exact(command, &opposite)?.local))
}

/// The letters of a word that could be a bundle.
fn letters<'w>(command: &Command, text: &'w str) -> Option<&'w str> {
    let has_bundles = !command.style().words && !command.style().expression;
    text.strip_prefix('-').filter(|rest| has_bundles && !rest.is_empty() && !rest.starts_with('-'))
}

/// One option for each letter, up to one that takes the rest as its value.
fn bundle(command: &Command, letters: &str, is_open: bool) -> Option<Reading> {
    let (mut reading, mut rest) = (Reading::default(), letters.chars());
    while let Some(letter) = rest.next() {
        let spelling = format!("-{letter}");
        match exact(command, &spelling) {
            Some(found) if found.takes_value() && !rest.as_str().is_empty() => {
                let value = rest.as_str().strip_prefix('=').filter(|_| command.style().booleans);
                reading.add(found.reading(value.or(Some(rest.as_str()))));
                break;
            }
            Some(found) => reading.add(found.reading(None)),
            None if is_open => reading.add(as_written(&spelling, false)),
            None => return None,
        }
    }
    Some(reading)
}

/// The first word of `tar cf x`, whose values are never attached.
pub fn bare_bundle(command: &Command, letters: &str) -> Option<Reading> {
    let mut reading = Reading::default();
    for letter in letters.chars() {
        let found = exact(command, &letter.to_string()).or_else(|| exact(command, &format!("-{letter}")))?;
        reading.add(found.reading(None));
    }
    Some(reading).filter(|_| !letters.is_empty())
}

/// A word that is an option only because the style is `open`.
pub fn undeclared(command: &Command, word: Member) -> Fallible<Reading> {
    if word.text.contains(['=', '*']) {
        return Err(Problem::new(
            word.at,
            format!("the spec does not declare {}, so it is known only by its whole name", quote(word.text)),
        )
        .help("leave out the value or `*`, or declare the option with `extend command`"));
    }
    let bundled = letters(command, word.text).and_then(|letters| bundle(command, letters, true));
    Ok(bundled.unwrap_or_else(|| as_written(word.text, false)))
}

/// A word such as `--force*`, which is any of the spellings that it matches.
fn by_wildcard(command: &Command, text: &str) -> Option<Reading> {
    if !looks_like_option(text) || !text.contains('*') {
        return None;
    }
    let matching = spellings(command).filter(|spelling| wildcard::matches(text, *spelling));
    let any_of: Vec<_> =
        matching.filter_map(|spelling| Some(exact(command, spelling)?.pattern(None))).collect();
    (!any_of.is_empty()).then(|| Reading { options: vec![any_of], awaits: 0 })
}

pub fn spellings<'s>(command: &Command<'s>) -> impl Iterator<Item = &'s str> {
    command.passed().flat_map(|state| &state.options).flat_map(|option| &option.spellings).map(String::as_str)
}

//! Reads one word of a `run` pattern as options, the way its program would.

use super::place::Place;
use super::problem::{Fallible, Problem, quote};
use super::tables::Member;
use crate::automaton::{Arity, Opt, OptionPattern};
use crate::model::wildcard;

/// What one word says.
#[derive(Default)]
pub struct Reading {
    /// All of these, each any of several. A bundle gives more than one.
    pub options: Vec<Vec<OptionPattern>>,
    /// How many of the following words the last option takes.
    pub awaits: usize,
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
pub fn as_written(spelling: &str, local: bool) -> Reading {
    Reading {
        options: vec![vec![OptionPattern { spelling: spelling.to_owned(), local, values: Vec::new() }]],
        awaits: 0,
    }
}

fn exact<'s>(place: &Place<'s>, spelling: &str) -> Option<Found<'s>> {
    place.reachable().find_map(|state| {
        let option = state.option(spelling)?;
        let spelling = option.spellings.iter().find(|known| *known == spelling)?;
        Some(Found { option, spelling, local: state.style.local })
    })
}

/// By its whole spelling, with either number of dashes where that is all one.
fn whole<'s>(place: &Place<'s>, word: &str) -> Option<Found<'s>> {
    exact(place, word).or_else(|| {
        let name = word.strip_prefix('-').filter(|_| place.style().words)?;
        if name.starts_with('-') { exact(place, name) } else { exact(place, &format!("-{word}")) }
    })
}

/// `None` if the word is no option that the spec declares.
pub fn read(place: &Place, word: Member) -> Fallible<Option<Reading>> {
    let (text, style) = (word.text, place.style());
    if let Some(found) = whole(place, text) {
        return Ok(Some(found.reading(None)));
    }
    if let Some((name, value)) = text.split_once('=')
        && (name.starts_with("--") || name.len() > 2 || style.words || style.booleans)
        && let Some(found) = whole(place, name)
    {
        return match found.takes_value() {
            true => Ok(Some(found.reading(Some(value)))),
            false if style.booleans && value == "true" => Ok(Some(found.reading(None))),
            false => Err(Problem::new(word.at, format!("{} takes no value", quote(name)))
                .help(format!("write {} alone", quote(name)))),
        };
    }
    let negated = || whole(place, &format!("--{}", text.strip_prefix("--no-").filter(|_| style.negatable)?));
    Ok(number(place, text)
        .or_else(|| negated().map(|found| as_written(text, found.local)))
        .or_else(|| by_pattern(place, text))
        .or_else(|| bundle(place, text.strip_prefix('-').filter(|_| !style.words)?))
        .or_else(|| by_wildcard(place, text)))
}

fn number(place: &Place, text: &str) -> Option<Reading> {
    let digits =
        text.strip_prefix('-').filter(|rest| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_digit()))?;
    let found = exact(place, "-NUM")?;
    Some(found.reading(found.takes_value().then_some(digits)))
}

/// A word such as `of=/dev/sda`, which the spec declares as `of=*`.
fn by_pattern(place: &Place, text: &str) -> Option<Reading> {
    let found = place.reachable().find_map(|state| {
        let (option, spelling) = state.option_by_pattern(text)?;
        Some(Found { option, spelling, local: state.style.local })
    })?;
    let (before, after) = (found.spelling.split('*').next()?, found.spelling.rsplit('*').next()?);
    let value = text.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    Some(found.reading(value.filter(|_| found.takes_value())))
}

/// One option for each letter, up to one that takes the rest as its value.
pub fn bundle(place: &Place, letters: &str) -> Option<Reading> {
    let (mut reading, mut rest) = (Reading::default(), letters.chars());
    while let Some(letter) = rest.next() {
        let found = exact(place, &format!("-{letter}")).filter(|_| letter != '-')?;
        let value = Some(rest.as_str()).filter(|value| found.takes_value() && !value.is_empty());
        let value =
            value.map(|value| value.strip_prefix('=').filter(|_| place.style().booleans).unwrap_or(value));
        let Reading { options, awaits } = found.reading(value);
        if !reading.options.iter().any(|known| options.contains(known)) {
            reading.options.extend(options);
        }
        reading.awaits = awaits;
        if value.is_some() {
            break;
        }
    }
    Some(reading).filter(|reading| !reading.options.is_empty())
}

/// A word such as `--force*`, which is any of the spellings that it matches.
fn by_wildcard(place: &Place, text: &str) -> Option<Reading> {
    if !looks_like_option(text) || !text.contains('*') {
        return None;
    }
    let matching = spellings(place).filter(|spelling| wildcard::matches(text, spelling));
    let any_of: Vec<_> =
        matching.filter_map(|spelling| Some(exact(place, spelling)?.pattern(None))).collect();
    (!any_of.is_empty()).then(|| Reading { options: vec![any_of], awaits: 0 })
}

pub fn spellings<'s>(place: &Place<'s>) -> impl Iterator<Item = &'s str> {
    place
        .reachable()
        .flat_map(|state| &state.options)
        .flat_map(|option| &option.spellings)
        .map(String::as_str)
}

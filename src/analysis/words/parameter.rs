//! `$name` and `${…}`.

use super::expand::Expanded;
use crate::analysis::shell::state::Held;
use crate::analysis::{Analyzer, Finding};
use crate::automaton::Arg;
use crate::bash::{Operation, Parameter, Part, Subscript, Word};
use crate::model::encoding::{self, NAME, holes};
use crate::model::{EffectKind, Partial, Span};
use crate::paths::glob;

/// Trimming tries every cut, so longer values become unknown.
const LONGEST_TRIMMED: usize = 512;

impl<'a> Analyzer<'a> {
    pub fn parameter(&mut self, parameter: &'a Parameter<'a>) -> Expanded<'a> {
        let span = parameter.span;
        let mut name = parameter.name;
        let mut value = self.value_of(name, parameter.subscript.as_ref(), span);
        if parameter.indirect {
            let Some(named) = crate::analysis::shell::variables::variable_name(self.flatten(value, span))
            else {
                self.opaque(span, "names a variable that is not known, and bash evaluates its subscript");
                return Expanded::Text(Partial::UNKNOWN);
            };
            name = named;
            value = self.value_of(name, None, span);
        }
        if name == "_" {
            self.recorder.note_last_word();
        }
        let shows_value = !matches!(
            parameter.operation,
            Operation::Length | Operation::Names | Operation::Fallback { operator: b'+', .. }
        );
        if shows_value && matches!(self.held(name), Held::Inherited | Held::Unknown) {
            self.reveal_variable(Finding::new(EffectKind::Reveal, span), name.into());
        }
        // These are changed one by one, and only then joined.
        let is_joined = name == "*" || matches!(parameter.subscript, Some(Subscript::Joined));
        match &parameter.operation {
            Operation::Value => return value,
            Operation::Length => return Expanded::Text(Partial::NUMBER),
            Operation::Names
                if matches!(self.held(name), Held::Array(_)) && parameter.subscript.is_some() =>
            {
                return Expanded::Words(
                    self.arena.alloc([Arg { text: Partial::NUMBER, ..Arg::anything(span) }]),
                );
            }
            Operation::Fallback { operator, colon, word } => {
                return self.fall_back(name, value, (*operator, *colon), word);
            }
            Operation::Trim { suffix, longest, pattern } => {
                let pattern = self.expand_pattern(pattern);
                if let (Expanded::Text(text), false) = (value, is_joined) {
                    return Expanded::Text(
                        self.trim(text, pattern, *suffix, *longest, span).unwrap_or(Partial::UNKNOWN),
                    );
                }
            }
            Operation::Replace { anchor, pattern, replacement } => {
                // To zsh, that slash ends an empty pattern.
                let is_cut = matches!(pattern.parts, [Part::Bare(start), ..] if start.starts_with('/'))
                    && self.reads_as_zsh(span);
                let (pattern, replacement) =
                    (self.expand_pattern(pattern), self.maybe(|this| this.expand_whole(replacement)));
                if let (Expanded::Text(text), None | Some(b'/'), false) = (value, anchor, is_joined)
                    && let (Some(text), Some(pattern), Some(replacement)) =
                        (text.known(), pattern.known(), replacement.known())
                    && [pattern, replacement].iter().all(|text| !text.contains(['&', '\\']))
                    && !pattern.is_empty()
                    && !is_cut
                    && !pattern.starts_with(['#', '%'])
                    && text.len() <= LONGEST_TRIMMED
                    && replacement.len() <= LONGEST_TRIMMED
                {
                    let replaced = text.replacen(pattern, replacement, anchor.map_or(1, |_| usize::MAX));
                    return Expanded::Text(Partial::new_in(&replaced, self.arena));
                }
            }
            Operation::Slice { offset, length } => {
                let (offset, length) = (self.bound(offset), length.as_ref().map(|length| self.bound(length)));
                match (value, offset, length.unwrap_or(Some(usize::MAX))) {
                    // It may lie past the end, and so be empty.
                    (Expanded::Text(text) | Expanded::Lines(&[text]), ..)
                        if matches!(text, Partial::NUMBER | Partial::HASH) =>
                    {
                        return Expanded::Lines(self.arena.alloc([text]));
                    }
                    (Expanded::Text(text), Some(offset), Some(length))
                        if name != "*" && parameter.subscript.is_none() =>
                    {
                        if let Some(text) = text.known().filter(|text| text.is_ascii()) {
                            let rest = text.get(offset..).unwrap_or_default();
                            return Expanded::Text(rest.get(..length).unwrap_or(rest).into());
                        }
                    }
                    _ => {}
                }
            }
            Operation::ChangeCase { pattern } => _ = self.expand_pattern(pattern),
            Operation::Transform(b'P') => {
                self.opaque(span, "is expanded as a prompt, which runs the substitutions in it")
            }
            Operation::Transform(_) | Operation::Names => {}
        }
        let is_list = matches!(value, Expanded::Words(_)) || matches!(parameter.operation, Operation::Names);
        if is_list {
            Expanded::Words(self.arena.alloc([Arg::anything(span)]))
        } else {
            Expanded::Text(Partial::UNKNOWN)
        }
    }

    /// An offset or length, if it is a plain decimal number.
    fn bound(&mut self, word: &'a Word<'a>) -> Option<usize> {
        let text = self.maybe(|this| this.expand_whole(word));
        self.maybe(|this| this.evaluate(text, word.span));
        text.known().filter(|text| *text == "0" || !text.starts_with(['0', '+']))?.parse().ok()
    }

    fn value_of(&mut self, name: &'a str, subscript: Option<&'a Subscript<'a>>, span: Span) -> Expanded<'a> {
        let (name, subscript, mut index) = match (name, name.parse::<usize>()) {
            ("@", _) => ("@", Some(&Subscript::Each), None),
            ("*", _) => ("@", Some(&Subscript::Joined), None),
            (_, Ok(number @ 1..)) => ("@", None, Some(number - 1)),
            _ => (name, subscript, Some(0)),
        };
        if let Some(Subscript::Index(word)) = subscript {
            let text = self.expand_whole(word);
            self.evaluate(text, word.span);
            if let Some(value) = self.element_in_zsh(name, text, span) {
                return value;
            }
            index = text
                .known()
                .filter(|text| *text == "0" || !text.starts_with('0'))
                .and_then(|text| text.parse().ok());
        }
        let held = self.held(name);
        match (held, subscript) {
            (Held::NUMBER | Held::NUMBERS, Some(Subscript::Each)) => {
                Expanded::Words(self.arena.alloc([Arg { text: Partial::NUMBER, ..Arg::anything(span) }]))
            }
            (Held::NUMBER | Held::NUMBERS, Some(_)) => Expanded::Lines(&[Partial::NUMBER]),
            (Held::Array(items), Some(Subscript::Each)) => Expanded::Words(items),
            (Held::Array(items), Some(Subscript::Joined)) => {
                Expanded::Text(self.flatten(Expanded::Words(items), span))
            }
            (_, Some(Subscript::Each)) => Expanded::Words(self.arena.alloc([Arg::anything(span)])),
            (Held::Array(items), _) => Expanded::Text(self.element(name, items, index, span)),
            (Held::OneOf(values), None) => Expanded::Text(self.choose(name, values)),
            (Held::Lines(lines), None) => Expanded::Lines(lines),
            _ => Expanded::Text(Partial::UNKNOWN),
        }
    }

    /// The element at `index`, or each in turn if it is not known which that is.
    pub fn element(
        &mut self,
        name: &str,
        items: &[Arg<'a>],
        index: Option<usize>,
        span: Span,
    ) -> Partial<'a> {
        match index.filter(|index| {
            items.iter().take(index.saturating_add(1)).all(|item| !item.many && !item.optional)
        }) {
            Some(index) => items.get(index).map_or(Partial::EMPTY, |item| item.text),
            None => {
                let values = self.list(items.iter().map(|item| item.text).chain([Partial::EMPTY]));
                let key = bumpalo::format!(in self.arena, "{}[{}", name, span.start()).into_bump_str();
                self.choose(key, &values)
            }
        }
    }

    fn fall_back(
        &mut self,
        name: &'a str,
        value: Expanded<'a>,
        (operator, colon): (u8, bool),
        word: &'a Word<'a>,
    ) -> Expanded<'a> {
        let mut other = self.maybe(|this| this.expand_whole(word));
        // Its own quotes and lists would decide how it splits.
        let splits_oddly = |part: &Part<'_>| matches!(part, Part::Parameter { parameter, .. } if parameter.name == "@" || parameter.subscript.is_some());
        if word.parts.iter().any(splits_oddly) {
            return Expanded::Words(self.arena.alloc([Arg::anything(word.span)]));
        }
        if other.surely_contains([' ', '\t', '\n', '*', '?', '['])
            && word.parts.iter().any(|part| !matches!(part, Part::Bare(_)))
        {
            other = Partial::UNKNOWN;
        }
        // zsh globs it without splitting it.
        if other.surely_contains([' ', '\t', '\n']) && other.surely_contains(['*', '?', '[']) {
            other = Partial::UNKNOWN;
        }
        if operator == b'=' {
            self.maybe(|this| this.assign(name, this.one(other), word.span));
        }
        let text = match value {
            // An empty list gives no word at all, even between quotes.
            Expanded::Words(words) if operator != b'+' || words.iter().all(|word| word.optional) => {
                return Expanded::Words(self.arena.alloc([Arg::anything(word.span)]));
            }
            _ => self.flatten(value, word.span),
        };
        let is_set = !text.may_be_empty();
        let key = bumpalo::format!(in self.arena, "{}:{}", name, word.span.start()).into_bump_str();
        let result = match operator {
            b'?' => {
                self.may_abandon();
                text
            }
            b'+' if is_set => other,
            b'+' if colon && text.is_empty() => return Expanded::Text(Partial::EMPTY),
            b'+' => self.choose(key, &[other, Partial::EMPTY]),
            _ if is_set => text,
            _ if colon && text.is_empty() => other,
            _ => self.choose(key, &[text, other]),
        };
        if result.is_empty() && other.is_empty() && has_quotes(word) {
            Expanded::EmptyWord
        } else {
            Expanded::Text(result)
        }
    }

    /// A pattern as a glob, or unknown if part of it is.
    fn expand_pattern(&mut self, word: &'a Word<'a>) -> Partial<'a> {
        let text = self.maybe(|this| this.expand_whole(word));
        let is_live = |part: &Part<'_>| matches!(part, Part::Bare(_));
        match text.known().filter(|text| !text.contains(['(', '\\'])) {
            Some(text) if word.parts.iter().all(is_live) => self.keep(glob::parse(text)),
            Some(text) if !text.contains(['*', '?', '[']) => text.into(),
            _ => Partial::UNKNOWN,
        }
    }

    fn trim(
        &mut self,
        text: Partial<'a>,
        pattern: Partial<'_>,
        suffix: bool,
        longest: bool,
        span: Span,
    ) -> Option<Partial<'a>> {
        let pattern = pattern.encoded();
        if pattern.contains([encoding::ANY, encoding::CLASS])
            || text.len().max(pattern.len()) > LONGEST_TRIMMED
        {
            return None;
        }
        if let Some(text) = text.known() {
            self.spend(text.len() * pattern.len() / 8, span);
            let cuts = text
                .char_indices()
                .map(|(at, _)| at)
                .chain([text.len()])
                .filter_map(|at| text.split_at_checked(at));
            let mut matching = cuts
                .map(|(start, end)| if suffix { (end, start) } else { (start, end) })
                .filter(|(cut, _)| glob::compare(pattern, cut, true).is_possible());
            let kept = if suffix == longest { matching.next() } else { matching.next_back() };
            return Some(kept.map_or(text, |(_, kept)| kept).into());
        }
        let loose = text.loosened(self.arena);
        let is_one_name = !loose.basename().may_hide_slash();
        match (pattern, suffix) {
            (holes!(STAR, "/"), false) if longest && !text.surely_ends_with('/') && !text.has_any() => {
                Some(if is_one_name { loose.basename() } else { Partial::NAME })
            }
            (holes!(STAR), _) => None,
            (_, false) => text
                .strip_prefix(pattern)
                .filter(|_| Partial::new(pattern).is_known())
                .map(|rest| rest.loosened(self.arena)),
            (_, true) if Partial::new(pattern).is_known() && loose.surely_ends_with(pattern) => {
                loose.strip_suffix(pattern)
            }
            // Some end of the last name goes, or nothing does.
            (_, true)
                if !longest
                    && is_one_name
                    && !pattern.contains('/')
                    && (Partial::new(pattern).is_known()
                        || loose.known_suffix().contains('.') && pattern == holes!(".", STAR)) =>
            {
                let name = loose.basename();
                let start = if name.surely_starts_with(encoding::STEM) { encoding::STEM } else { NAME };
                Some(self.concat(&[
                    loose.strip_suffix(name.encoded())?,
                    Partial::new(start.encode_utf8(&mut [0; 4])),
                ]))
            }
            _ => None,
        }
    }
}

/// Whether the word has quotes of its own, or in a fallback that may become its value.
fn has_quotes(word: &Word<'_>) -> bool {
    word.parts.iter().any(|part| match part {
        Part::Quoted(_) | Part::Parameter { quoted: true, .. } | Part::Substitution { quoted: true, .. } => {
            true
        }
        Part::Parameter { parameter, .. } => {
            matches!(&parameter.operation, Operation::Fallback { word, .. } if has_quotes(word))
        }
        _ => false,
    })
}

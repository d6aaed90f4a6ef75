//! `$name` and `${…}`.

use super::expand::Expanded;
use super::glue::derived;
use crate::analysis::shell::state::{A_HASH, A_NUMBER, Held};
use crate::analysis::{Analyzer, Finding};
use crate::automaton::Arg;
use crate::bash::{Operation, Parameter, Part, Subscript, Word};
use crate::model::partial::{self, NAME, UNKNOWN, holes};
use crate::model::{EffectKind, Span};
use crate::paths::{glob, lexical};

/// Trimming tries every cut, so longer values become unknown.
const LONGEST_TRIMMED: usize = 512;

impl<'a> Analyzer<'a> {
    pub fn parameter(&mut self, parameter: &'a Parameter<'a>) -> Expanded<'a> {
        let span = parameter.span;
        let mut name = parameter.name;
        let mut value = self.value_of(name, parameter.subscript.as_ref(), span);
        if parameter.indirect {
            name = self.flatten(value, span);
            if !crate::analysis::shell::variables::is_name(name) {
                self.opaque(span, "names a variable that is not known, and bash evaluates its subscript");
                return Expanded::Text(UNKNOWN);
            }
            value = self.value_of(name, None, span);
        }
        let shows_value = !matches!(
            parameter.operation,
            Operation::Length | Operation::Names | Operation::Fallback { operator: b'+', .. }
        );
        if shows_value && matches!(self.held(name), Held::Inherited | Held::Unknown) {
            self.reveal_variable(Finding::new(EffectKind::Reveal, span), name);
        }
        // These are changed one by one, and only then joined.
        let is_joined = name == "*" || matches!(parameter.subscript, Some(Subscript::Joined));
        match &parameter.operation {
            Operation::Value => return value,
            Operation::Length => return Expanded::Text(A_NUMBER),
            Operation::Names
                if matches!(self.held(name), Held::Array(_)) && parameter.subscript.is_some() =>
            {
                return Expanded::Words(self.arena.alloc([Arg { text: A_NUMBER, ..Arg::anything(span) }]));
            }
            Operation::Fallback { operator, colon, word } => {
                return self.fall_back(name, value, (*operator, *colon), word);
            }
            Operation::Trim { suffix, longest, pattern } => {
                let pattern = self.expand_pattern(pattern);
                if let (Expanded::Text(text), false) = (value, is_joined) {
                    return Expanded::Text(
                        self.trim(text, pattern, *suffix, *longest, span).unwrap_or(UNKNOWN),
                    );
                }
            }
            Operation::Replace { anchor, pattern, replacement } => {
                let (pattern, replacement) =
                    (self.expand_pattern(pattern), self.maybe(|this| this.expand_whole(replacement)));
                let is_plain = [pattern, replacement]
                    .iter()
                    .all(|text| partial::is_known(text) && !text.contains(['&', '\\']))
                    && !pattern.is_empty()
                    && !pattern.starts_with(['#', '%']);
                if let (Expanded::Text(text), None | Some(b'/'), true) =
                    (value, anchor, is_plain && !is_joined)
                    && partial::is_known(text)
                    && text.len() <= LONGEST_TRIMMED
                    && replacement.len() <= LONGEST_TRIMMED
                {
                    return Expanded::Text(self.arena.alloc_str(&text.replacen(
                        pattern,
                        replacement,
                        anchor.map_or(1, |_| usize::MAX),
                    )));
                }
            }
            Operation::Slice { offset, length } => {
                let (offset, length) = (self.bound(offset), length.as_ref().map(|length| self.bound(length)));
                match (value, offset, length.unwrap_or(Some(usize::MAX))) {
                    (Expanded::Text(text) | Expanded::Lines(&[text]), ..)
                        if matches!(text, A_NUMBER | A_HASH) =>
                    {
                        return Expanded::Text(text);
                    }
                    (Expanded::Text(text), Some(offset), Some(length))
                        if text.is_ascii() && name != "*" && parameter.subscript.is_none() =>
                    {
                        let rest = text.get(offset..).unwrap_or_default();
                        return Expanded::Text(rest.get(..length).unwrap_or(rest));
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
            Expanded::Text(UNKNOWN)
        }
    }

    /// An offset or length, if it is a plain decimal number.
    fn bound(&mut self, word: &'a Word<'a>) -> Option<usize> {
        let text = self.maybe(|this| this.expand_whole(word));
        self.maybe(|this| this.evaluate(text, word.span));
        text.parse().ok().filter(|_| text == "0" || !text.starts_with(['0', '+']))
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
            index = text.parse().ok().filter(|_| text == "0" || !text.starts_with('0'));
        }
        let held = self.held(name);
        match (held, subscript) {
            _ if held == Held::NUMBER => Expanded::Text(A_NUMBER),
            (Held::Array(items), Some(Subscript::Each)) => Expanded::Words(items),
            (Held::Array(items), Some(Subscript::Joined)) => {
                Expanded::Text(self.flatten(Expanded::Words(items), span))
            }
            (_, Some(Subscript::Each)) => Expanded::Words(self.arena.alloc([Arg::anything(span)])),
            (Held::Array(items), _) => Expanded::Text(self.element(name, items, index, span)),
            (Held::OneOf(values), None) => Expanded::Text(self.choose(name, values)),
            (Held::Lines(lines), None) => Expanded::Lines(lines),
            _ => Expanded::Text(UNKNOWN),
        }
    }

    /// The element at `index`, or each in turn if it is not known which that is.
    pub fn element(&mut self, name: &str, items: &[Arg<'a>], index: Option<usize>, span: Span) -> &'a str {
        match index.filter(|index| {
            items.iter().take(index.saturating_add(1)).all(|item| !item.many && !item.optional)
        }) {
            Some(index) => items.get(index).map_or("", |item| item.text),
            None => {
                let values = self.list(items.iter().map(|item| item.text).chain([""]));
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
        if other.contains([' ', '\t', '\n', '*', '?', '['])
            && word.parts.iter().any(|part| !matches!(part, Part::Bare(_)))
        {
            other = UNKNOWN;
        }
        // zsh globs it without splitting it.
        if other.contains([' ', '\t', '\n']) && other.contains(['*', '?', '[']) {
            other = UNKNOWN;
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
        let is_set = text.contains(|c| !partial::is_hole(c));
        let key = bumpalo::format!(in self.arena, "{}:{}", name, word.span.start()).into_bump_str();
        Expanded::Text(match operator {
            b'?' => {
                self.may_abandon();
                text
            }
            b'+' if is_set => other,
            b'+' if colon && text.is_empty() => "",
            b'+' => self.choose(key, &[other, ""]),
            _ if is_set => text,
            _ if colon && text.is_empty() => other,
            _ => self.choose(key, &[text, other]),
        })
    }

    /// A pattern as a glob, or unknown if part of it is.
    fn expand_pattern(&mut self, word: &'a Word<'a>) -> &'a str {
        let text = self.maybe(|this| this.expand_whole(word));
        let is_live = |part: &Part<'_>| matches!(part, Part::Bare(_));
        if !partial::is_known(text) || text.contains(['(', '\\']) {
            UNKNOWN
        } else if word.parts.iter().all(is_live) {
            self.keep(glob::parse(text))
        } else if text.contains(['*', '?', '[']) {
            UNKNOWN
        } else {
            text
        }
    }

    fn trim(
        &mut self,
        text: &'a str,
        pattern: &str,
        suffix: bool,
        longest: bool,
        span: Span,
    ) -> Option<&'a str> {
        if pattern.contains([partial::ANY, partial::CLASS]) || text.len().max(pattern.len()) > LONGEST_TRIMMED
        {
            return None;
        }
        if partial::is_known(text) {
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
            return Some(kept.map_or(text, |(_, kept)| kept));
        }
        let loose = self.keep(derived(text));
        let is_one_name = !lexical::basename(loose).contains([partial::ANY, partial::DEEP, partial::REF]);
        match (pattern, suffix) {
            (holes!(STAR, "/"), false) if longest && !text.ends_with('/') && !partial::has_any(text) => {
                Some(if is_one_name { lexical::basename(loose) } else { holes!(NAME) })
            }
            (holes!(STAR), _) => None,
            (_, false) => text
                .strip_prefix(pattern)
                .filter(|_| partial::is_known(pattern))
                .map(|rest| self.keep(derived(rest))),
            (_, true) if partial::is_known(pattern) && loose.ends_with(pattern) => {
                loose.strip_suffix(pattern)
            }
            // Some end of the last name goes, or nothing does.
            (_, true)
                if !longest
                    && is_one_name
                    && !pattern.contains('/')
                    && (partial::is_known(pattern)
                        || partial::known_suffix(loose).contains('.') && pattern == holes!(".", STAR)) =>
            {
                let name = lexical::basename(loose);
                let start = if name.starts_with(partial::STEM) { partial::STEM } else { NAME };
                Some(self.concat(&[loose.strip_suffix(name)?, start.encode_utf8(&mut [0; 4])]))
            }
            _ => None,
        }
    }
}

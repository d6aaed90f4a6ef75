//! A clause's values: the words of its slots, passed through its steps.

use crate::analysis::{Analyzer, List};
use crate::automaton::{Arg, Reading, Scope, Source, Step, Value};
use crate::model::partial::{self, ANY, UNKNOWN, holes};
use crate::model::{Span, Truth, search, wildcard};
use crate::paths::lexical;

#[derive(Clone, Copy)]
pub struct ClauseValue<'a> {
    pub arg: Arg<'a>,
    /// The occurrence of the option that it comes from.
    pub occurrence: Option<usize>,
    pub position: usize,
    pub certain: bool,
    /// It is the spec's own text, and so has no span.
    pub is_literal: bool,
}

impl<'a> ClauseValue<'a> {
    pub fn literal(text: &'a str) -> Self {
        Self {
            arg: Arg::new(text, Span::default()),
            occurrence: None,
            position: usize::MAX,
            certain: true,
            is_literal: true,
        }
    }

    fn with(self, text: &'a str, holds: Truth) -> Self {
        Self { arg: self.arg.with_text(text), certain: self.certain && holds.is_certain(), ..self }
    }
}

impl<'a> Analyzer<'a> {
    pub fn values(
        &mut self,
        reading: &Reading<'a>,
        value: &'a Value,
        scope: Scope,
    ) -> List<'a, ClauseValue<'a>> {
        let mut values = self.source_values(reading, &value.source, scope);
        for step in &value.steps {
            values = self.step(values, step, reading, scope);
        }
        values
    }

    fn source_values(
        &mut self,
        reading: &Reading<'a>,
        source: &'a Source,
        scope: Scope,
    ) -> List<'a, ClauseValue<'a>> {
        match source {
            Source::Slots(slots) => self.list(reading.values_of(slots, scope).map(|bound| ClauseValue {
                arg: bound.arg,
                occurrence: bound.occurrence,
                position: bound.position,
                certain: bound.certain,
                is_literal: false,
            })),
            Source::Text(texts) => {
                let mut values = self.list([]);
                for text in texts {
                    match text.as_str() {
                        "<git-dir>" => values.extend(self.git_folder().map(ClauseValue::literal)),
                        "<git-config>" => {
                            values.extend(self.git_settings().into_iter().map(ClauseValue::literal))
                        }
                        "<subcommand>" => {
                            values.extend(lacking_subcommand(reading).map(ClauseValue::literal))
                        }
                        _ => values.push(ClauseValue::literal(self.spec_text(text))),
                    }
                }
                values
            }
        }
    }

    /// A spec's own text, in which `~/` is home and `*` an unknown part of a name.
    fn spec_text(&mut self, text: &'a str) -> &'a str {
        if text == "<repository>" {
            let folder = self.choose("PWD", self.state.folders);
            return self.repository_root(folder).unwrap_or(folder);
        }
        let text = self.keep(lexical::expand_home(text, self.setting.home));
        if wildcard::is_literal(text) {
            text
        } else {
            self.arena.alloc_str(&text.replace('*', holes!(NAME)).replace(partial::LITERAL_STAR, "*"))
        }
    }

    fn step(
        &mut self,
        mut values: List<'a, ClauseValue<'a>>,
        step: &'a Step,
        reading: &Reading<'a>,
        scope: Scope,
    ) -> List<'a, ClauseValue<'a>> {
        match step {
            Step::Or(source) if values.iter().all(|value| value.arg.optional || !value.certain) => {
                let certain = values.is_empty();
                values.extend(
                    self.source_values(reading, source, scope)
                        .iter()
                        .map(|other| ClauseValue { certain: other.certain && certain, ..*other }),
                );
                values
            }
            Step::Or(_) => values,
            Step::Split(separator) => {
                let mut pieces = self.list([]);
                for value in &values {
                    pieces.extend(
                        value
                            .arg
                            .text
                            .split(separator.as_str())
                            .filter(|piece| !piece.is_empty())
                            .map(|piece| value.with(piece, Truth::Yes)),
                    );
                    pieces
                        .extend(partial::has_any(value.arg.text).then(|| value.with(UNKNOWN, Truth::Maybe)));
                }
                pieces
            }
            Step::Matching(patterns) => {
                let mut picked = self.list([]);
                for value in &values {
                    for pattern in patterns {
                        let (holds, text) = pick(pattern, value.arg.text);
                        picked.extend(holds.is_possible().then(|| value.with(text, holds)));
                        if holds.is_certain() {
                            break;
                        }
                    }
                }
                picked
            }
            Step::Except(patterns) => {
                let kept =
                    values.iter().map(|value| (value, !wildcard::compare_any(patterns, value.arg.text)));
                self.list(
                    kept.filter(|(_, holds)| holds.is_possible())
                        .map(|(value, holds)| value.with(value.arg.text, holds)),
                )
            }
            Step::As(template) => {
                let (before, after) = template.split_once("{}").unwrap_or((template, ""));
                let (before, after) = (self.spec_text(before), self.spec_text(after));
                for value in &mut values {
                    let text = if template.contains("{}") { value.arg.text } else { "" };
                    value.arg.text = self.glue(&[before, text, after], value.arg.span);
                }
                values
            }
            Step::After(_) if values.is_empty() => values,
            Step::After(words) => self.list(words.split(' ').map(ClauseValue::literal).chain(values)),
            Step::Near(source) => {
                let starts = self.source_values(reading, source, scope);
                self.near(&values, &starts)
            }
            Step::Pathspecs => self.only_pathspecs(values, reading),
            Step::Objects => self.named_objects(&values),
            Step::Under(_) if values.is_empty() => values,
            Step::Under(source) => {
                let folders = self.source_values(reading, source, scope);
                let mut joined = self.list([]);
                values.iter().for_each(|value| self.put_under(*value, &folders, &mut joined));
                joined
            }
        }
    }

    /// Each folder before the value counts from the one before it. Of one that comes after the value,
    /// it is not known whether it counts.
    fn put_under(
        &mut self,
        value: ClauseValue<'a>,
        folders: &[ClauseValue<'a>],
        joined: &mut List<'a, ClauseValue<'a>>,
    ) {
        let (mut chain, span) = ("", value.arg.span);
        let mut from = |this: &mut Self, chain: &'a str| {
            let is_absolute = chain.is_empty() || value.arg.text.starts_with(['/', ANY]);
            // A tree's hole survives, since its filter still holds.
            let text = if is_absolute {
                value.arg.text
            } else {
                this.concat(&[&crate::analysis::words::glue::derived(chain), "/", value.arg.text])
            };
            joined.push(value.with(text, Truth::Yes));
        };
        for folder in folders {
            if !self.spend(1 + chain.len() / 64, span) {
                return;
            }
            if folder.position > value.position || !folder.certain {
                from(self, chain);
            }
            let text = folder.arg.text;
            chain = if chain.is_empty() || text.starts_with('/') {
                text
            } else {
                self.glue(&[chain, "/", text], span)
            };
        }
        from(self, chain);
    }
}

/// The word that stands in place of a subcommand, if the spec has none of that name.
fn lacking_subcommand<'a>(reading: &Reading<'a>) -> Option<&'a str> {
    let (first, _) = reading.operands.first()?;
    (reading.lines.is_empty() && reading.lacking.is_some()).then_some(first.text)
}

/// Whether `text` matches, and the part under the pattern's `{}`.
fn pick<'t>(pattern: &str, text: &'t str) -> (Truth, &'t str) {
    let Some((before, after)) = search::split_around(pattern, "{}") else {
        return (wildcard::compare(pattern, text), text);
    };
    let is_missing = |mark: u8| mark != b'*' && !search::has_byte(text, mark);
    if partial::is_known(text) && before.bytes().next_back().is_some_and(is_missing) {
        return (Truth::No, text);
    }
    let mut pieces = before.split(['*']);
    let start = text.strip_prefix(pieces.next().unwrap_or_default());
    let rest = start.and_then(|start| {
        pieces.try_fold(start, |rest, piece| search::split_around(rest, piece).map(|(_, rest)| rest))
    });
    let part = rest.and_then(|rest| match after.split_once('*') {
        None => rest.strip_suffix(after),
        Some((closer, _)) => rest
            .match_indices(closer)
            .take(64)
            .find_map(|(at, _)| wildcard::matches(after, rest.get(at..)?).then(|| rest.get(..at))?),
    });
    match part {
        // The separator could also lie inside what is not known.
        Some(part)
            if partial::has_any(text)
                && !partial::has_any(part)
                && partial::known_prefix(text).len() < text.len() - rest.unwrap_or_default().len() =>
        {
            (Truth::Yes, UNKNOWN)
        }
        Some(part) => (Truth::Yes, part),
        // Hashes, numbers and the names of files that exist are taken not to hold a separator.
        None if partial::has_any(text)
            && wildcard::compare(&format!("{before}*{after}"), text).is_possible() =>
        {
            (Truth::Maybe, UNKNOWN)
        }
        None => (Truth::No, text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_picks_its_part() {
        for (pattern, text, part) in [
            ("@{}", "@f", "f"),
            ("*=@{}", "a=@b=@c", "b=@c"),
            ("{}:*", "h:a:b", "h"),
            ("*:{}", "HEAD:a:b", "a:b"),
            ("*:*", "a:b", "a:b"),
        ] {
            assert_eq!(pick(pattern, text), (Truth::Yes, part), "{pattern} {text}");
        }
        assert_eq!(pick("@{}", "f").0, Truth::No);
        assert_eq!(pick("@{}", UNKNOWN), (Truth::Maybe, UNKNOWN));
    }
}

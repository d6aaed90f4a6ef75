//! A clause's values: the words of its slots, passed through its steps.

use crate::analysis::shell::stream::Stream;
use crate::analysis::{Analyzer, List};
use crate::automaton::{Arg, Reading, Scope, Source, Step, Value};
use crate::model::encoding::{self, holes};
use crate::model::{Partial, Span, Truth, search, wildcard};
use crate::paths::lexical;

/// The text that stands for a call's standard input.
pub const STDIN: &str = "<stdin>";
/// At the end of a text, it stands for letters and digits that the program picks by chance.
pub(super) const RANDOM: &str = "<random>";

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
    pub fn literal(text: impl Into<Partial<'a>>) -> Self {
        Self {
            arg: Arg::new(text, Span::default()),
            occurrence: None,
            position: usize::MAX,
            certain: true,
            is_literal: true,
        }
    }

    pub(super) fn with(self, text: Partial<'a>, holds: Truth) -> Self {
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
                let mut values = List::with_capacity_in(texts.len(), self.arena);
                for text in texts {
                    match text.as_str() {
                        STDIN => values.push(self.standard_input()),
                        "<git-dir>" => values.extend(self.git_folder().map(ClauseValue::literal)),
                        "<git-config>" => {
                            values.extend(self.git_settings().into_iter().map(ClauseValue::literal))
                        }
                        "<git-push-target>" => values.extend(self.git_push_targets()),
                        _ if text.starts_with("<$") && text.ends_with('>') => {
                            values.extend(self.exported_variable(text.trim_matches(['<', '$', '>'])))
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

    /// The call's input as one value. Lines that may come in any order and number are joined, and not certain.
    #[cold]
    fn standard_input(&self) -> ClauseValue<'a> {
        match self.state.stdin {
            Stream::Text(text) => ClauseValue::literal(text),
            Stream::Lines(lines) => {
                let pieces = self.list(lines.iter().flat_map(|line| [*line, Partial::new("\n")]));
                ClauseValue { certain: false, ..ClauseValue::literal(self.concat(&pieces)) }
            }
            Stream::Inherited | Stream::Unknown => ClauseValue::literal(Partial::UNKNOWN),
        }
    }

    /// A spec's own text, in which `~/` is home and `*` an unknown part of a name.
    fn spec_text(&mut self, text: &'a str) -> Partial<'a> {
        if text == "<repository>" {
            let folder = self.choose("PWD", self.state.folders);
            return self.repository_root(folder).unwrap_or(folder);
        }
        let text = lexical::expand_home(text, self.setting.home);
        if wildcard::is_literal(&text) && !text.ends_with(RANDOM) {
            self.keep(text)
        } else {
            // Chance cannot be steered towards a rule's name, so it counts as the narrowest hole does.
            let text = if text.ends_with(RANDOM) { text.replace(RANDOM, holes!(HASH)).into() } else { text };
            let chars = text.chars().map(|c| match c {
                '*' => encoding::NAME,
                encoding::LITERAL_STAR => '*',
                c => c,
            });
            let mut encoded = bumpalo::collections::String::with_capacity_in(text.len() + 8, self.arena);
            chars.for_each(|c| encoded.push(c));
            Partial::new(encoded.into_bump_str())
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
            Step::Split(separator) => self.split_values(&values, separator),
            Step::Matching(patterns) => self.matching_values(&values, patterns),
            Step::Except(patterns) => {
                let kept =
                    values.iter().map(|value| (value, !wildcard::compare_any(patterns, value.arg.text)));
                self.list(
                    kept.filter(|(_, holds)| holds.is_possible())
                        .map(|(value, holds)| value.with(value.arg.text, holds)),
                )
            }
            Step::As(_) if values.is_empty() => values,
            Step::As(template) => {
                let around = search::split_around(template, "{}");
                let (before, after) = around.unwrap_or((template, ""));
                let (before, after) = (self.spec_text(before), self.spec_text(after));
                for value in &mut values {
                    let text = if around.is_some() { value.arg.text } else { Partial::EMPTY };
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
            Step::Setting(key) => self.setting_in(&values, key),
            Step::Objects => self.named_objects(&values),
            Step::Under(_) if values.is_empty() => values,
            Step::Under(source) => {
                let folders = self.source_values(reading, source, scope);
                let mut joined = self.list([]);
                // A command's folders count one from the other, and those in a tool's list each alone.
                if reading.input.is_some() && folders.len() > 1 {
                    for folder in folders.chunks(1) {
                        values.iter().for_each(|value| self.put_under(*value, folder, &mut joined));
                    }
                } else {
                    values.iter().for_each(|value| self.put_under(*value, &folders, &mut joined));
                }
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
        let (mut chain, span) = (Partial::EMPTY, value.arg.span);
        let mut from = |this: &mut Self, chain: Partial<'a>| {
            let is_absolute = chain.is_empty()
                || value.arg.text.surely_starts_with('/')
                || value.arg.text.starts_with_any();
            // A tree's hole survives, since its filter still holds.
            let text = if is_absolute {
                value.arg.text
            } else {
                let name = value.arg.text;
                let name = if name.has_glob() { name.loosened(this.arena) } else { name };
                this.concat(&[chain.loosened(self.arena), "/".into(), name])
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
            chain = if chain.is_empty() || text.surely_starts_with('/') {
                text
            } else {
                self.glue(&[chain, "/".into(), text], span)
            };
        }
        from(self, chain);
    }
}

/// The word that stands in place of a subcommand, if the spec has none of that name.
fn lacking_subcommand<'a>(reading: &Reading<'a>) -> Option<Partial<'a>> {
    let (first, _) = reading.operands.first()?;
    (reading.lines.is_empty() && reading.lacking.is_some()).then_some(first.text)
}

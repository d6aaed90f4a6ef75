//! Matching `run` patterns with calls, by meaning.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::rules::{RuleId, Rules, Sought, Strictest, stop_if};
use crate::analysis::{Call, Cause, Finding};
use crate::automaton::filing::Group;
use crate::automaton::{Arg, OptionPattern, Reading, Rule, RunPattern, RunWords, Seen, Subject};
use crate::model::{EffectKind, Truth, partial, search, wildcard};
use crate::paths::{Anchor, Case, lexical};

fn is_open(call: &Call<'_>) -> bool {
    call.reading.is_some_and(|reading| reading.lost || reading.hidden.is_some())
        || !call.ambient.is_empty()
        || call.args.iter().chain(call.meanings).any(|arg| !partial::is_known(arg.text))
}

impl<'a> Rules<'a> {
    /// Gives `visit` the patterns of `group` that could match the call, until it breaks.
    fn patterns_for(
        &self,
        group: Group,
        call: &Call<'a>,
        sought: Sought,
        mut visit: impl FnMut(RuleId, &'a Rule, &'a RunPattern) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let typed = call.args.first().map_or("", |program| program.text);
        let names = [
            Some(call.name),
            Some(call.word).filter(|word| *word != call.name),
            Some(typed).filter(|typed| *typed != call.word),
        ];
        let mut visit = |id: RuleId, rule: &'a Rule| {
            let Subject::Run(patterns) = &rule.subject else { return ControlFlow::Continue(()) };
            let is_about_it = |pattern: &&RunPattern| {
                names.iter().flatten().any(|name| wildcard::matches(&pattern.program, name))
            };
            let is_affordable = |pattern: &&RunPattern| {
                let all = pattern.except.iter().chain([&pattern.words]);
                let words = all.flat_map(|words| &words.operands).map(Vec::len).sum::<usize>();
                self.effort.compare(id.layer, (1 + 2 * words).saturating_mul(call.args.len()))
            };
            let mut patterns = patterns.iter().filter(is_about_it).take_while(is_affordable);
            patterns.try_for_each(|pattern| visit(id, rule, pattern))
        };
        // With groups, a rule's first subcommand may stand anywhere among the call's.
        let commands = call.reading.map_or(&[][..], |reading| &reading.commands);
        for layer in self.layers_with(group) {
            let mut under = |key| self.visit_filed(layer, key, &mut visit);
            if sought == Sought::Named && layer.1.filed.may_have_general(group) {
                under(group.general())?;
            }
            for name in names.into_iter().flatten().filter(|name| layer.1.has_filed(group.name(name))) {
                if sought == Sought::Possible && call.reading.is_some_and(|reading| reading.lost) {
                    under(group.name(name))?;
                    continue;
                }
                for command in [""].iter().chain(commands).map(|command| group.command(name, command)) {
                    if sought == Sought::Possible || layer.1.filed_under(command).nth(4).is_none() {
                        under(command)?;
                        continue;
                    }
                    under(Group::word(command, None))?;
                    self.words_of(call).try_for_each(|word| under(Group::word(command, Some(&word))))?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Each text by which a rule that names one of the call's words may be filed.
    fn words_of(&self, call: &Call<'a>) -> impl Iterator<Item = Cow<'a, str>> {
        let values =
            call.reading.into_iter().flat_map(|reading| reading.values.iter().map(|bound| &bound.arg));
        call.args.iter().skip(1).chain(call.meanings).chain(values).flat_map(|arg| {
            let value = search::split_at_first(arg.text, b'=').map(|(_, value)| Cow::Borrowed(value));
            let normal = Some(self.normal(arg.text)).filter(|normal| normal != arg.text);
            [Some(Cow::Borrowed(arg.text)), normal, value].into_iter().flatten()
        })
    }

    pub fn run_restriction(&self, call: &Call<'a>) -> Strictest {
        if !call.restricted {
            return Strictest::default();
        }
        Strictest::seek(
            || is_open(call),
            |sought, strictest| {
                self.patterns_for(Group::run(false), call, sought, |id, rule, pattern| {
                    let matches = self.may_match(&pattern.words, pattern.raw, call);
                    if matches.is_possible()
                        && !pattern.except.iter().any(|except| self.lifts(except, pattern, call))
                    {
                        let matches = matches.and(has_effect(pattern, call));
                        strictest.offer(id, rule, matches.and(Truth::yes_or_maybe(call.certain)));
                    }
                    strictest.settles(sought)
                })
            },
        )
    }

    /// An `allow run` rule that grants this effect of the call.
    pub fn run_grant(&self, call: &Call<'a>, finding: &Finding<'a>) -> Option<RuleId> {
        let mut granted = None;
        let _: ControlFlow<()> =
            self.patterns_for(Group::run(true), call, Sought::Named, |id, _, pattern| {
                // A path in the rule names that very file, from the workspace.
                let is_program = call.trusted
                    || (pattern.program.contains('/')
                        && (call.in_workspace || pattern.program.starts_with('/')));
                let is_withheld = || {
                    pattern
                        .except
                        .iter()
                        .any(|except| self.may_match(except, pattern.raw, call).is_possible())
                };
                if is_program
                    && self.names_call(pattern, call)
                    && covers_cause(pattern, call, finding)
                    && !is_withheld()
                {
                    granted = has_effect(pattern, call).is_certain().then_some(id);
                }
                stop_if(granted.is_some())
            });
        granted
    }

    /// A word as a path would be compared: without `./`, `..` or a final slash, and with `~` expanded.
    fn normal<'w>(&self, word: &'w str) -> Cow<'w, str> {
        match word.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => {
                let home = self.surroundings.folders(Anchor::Home, Case::Exact).next().unwrap_or("/");
                Cow::Owned(lexical::normalize(&format!("{home}{rest}")).into_owned())
            }
            None if !word.contains('/') || word.contains("://") => Cow::Borrowed(word),
            None if word.starts_with('/') => lexical::normalize(word),
            None => Cow::Owned(lexical::normalize_relative(word)),
        }
    }

    /// Whether the word matches as it is written or as it is normalised.
    fn loosely(&self, patterns: &[String], arg: &Arg<'_>) -> Truth {
        let normal = self.normal(arg.text);
        let compare = |pattern: &String| {
            wildcard::compare(pattern, arg.text).or(wildcard::compare(&self.normal(pattern), &normal))
        };
        Truth::any(patterns.iter().map(compare)).and(Truth::yes_or_maybe(!arg.optional))
    }

    /// Whether the word, normalised, certainly matches.
    fn strictly(&self, patterns: &[String], text: &str) -> bool {
        let normal = self.normal(text);
        let may_climb = partial::has_any(text) || lexical::climbs(&normal);
        patterns.iter().any(|pattern| {
            pattern == "*"
                || pattern == text
                || (!may_climb && wildcard::compare(&self.normal(pattern), &normal).is_certain())
        })
    }

    /// How surely the words match, at any position: as a `deny` or `ask` rule takes them.
    fn may_match(&self, words: &RunWords, raw: bool, call: &Call<'a>) -> Truth {
        let args = call.args.get(1..).unwrap_or_default();
        let Some(reading) = call.reading.filter(|_| !raw) else {
            let halves = |arg: &Arg<'a>| {
                arg.text
                    .split_once('=')
                    .filter(|_| arg.text.starts_with('-'))
                    .map(|(name, value)| [arg.with_text(name), arg.with_text(value)])
            };
            let anywhere = |any_of: &Vec<String>| {
                Truth::any(
                    args.iter()
                        .copied()
                        .chain(args.iter().filter_map(halves).flatten())
                        .map(|arg| self.loosely(any_of, &arg)),
                )
            };
            return Truth::all(words.operands.iter().map(anywhere))
                .and(Truth::yes_or_maybe(words.commands.is_empty() && words.options.is_empty()));
        };
        if !starts_with(&reading.commands, &words.commands) {
            let has_groups = reading.commands.len() > reading.depth();
            let mut given = reading
                .commands
                .iter()
                .copied()
                .chain(reading.operands.iter().map(|(arg, _)| arg.text).filter(|_| reading.lost));
            let is_open = reading.lost
                && (reading.operands.iter().any(|(arg, _)| !partial::is_known(arg.text))
                    || reading.hidden.is_some());
            let in_order = words.commands.iter().all(|command| {
                given.any(|word| {
                    wildcard::compare(command, word).is_possible() || is_alias(reading, word, command)
                })
            });
            let may_go_on = words
                .commands
                .iter()
                .zip(&reading.commands)
                .all(|(pattern, name)| wildcard::matches(pattern, name));
            return if (reading.lost || has_groups) && in_order || is_open && may_go_on {
                Truth::Maybe
            } else {
                Truth::No
            };
        }
        let options = words
            .options
            .iter()
            .map(|any_of| Truth::any(any_of.iter().map(|option| self.may_have(option, reading, call))));
        let is_ambient = |slot: &crate::automaton::Slot, unit| call.ambient.contains(&(unit, slot.id));
        let operand_is_ambient = reading.lines.iter().any(|(line, scope)| {
            line.slots.iter().chain(&line.after_dashes).any(|slot| is_ambient(slot, scope.unit))
        });
        let operands = words.operands.iter().map(|any_of| {
            let given = reading
                .operands
                .iter()
                .map(|(arg, _)| arg)
                .chain(call.meanings)
                .map(|arg| self.loosely(any_of, arg));
            Truth::any(given).or(if operand_is_ambient { Truth::Maybe } else { Truth::No })
        });
        Truth::all(options.chain(operands))
    }

    fn may_have(&self, pattern: &OptionPattern, reading: &Reading<'a>, call: &Call<'a>) -> Truth {
        let given = occurrences(pattern, reading).map(|seen| {
            let values = reading.values.get(seen.values.clone()).unwrap_or_default();
            let matches = Truth::any(values.iter().map(|bound| self.loosely(&pattern.values, &bound.arg)))
                .or(pattern.values.is_empty().into());
            matches.and(Truth::yes_or_maybe(seen.certain))
        });
        let is_ambient = !pattern.values.is_empty()
            && reading.frames.iter().any(|frame| {
                frame.state.option(&pattern.spelling).is_some_and(|option| {
                    option.slots.iter().any(|slot| call.ambient.contains(&(frame.unit, slot.id)))
                })
            });
        let undeclared = Truth::from(reading.undeclared.contains(&pattern.spelling.as_str()))
            .and(Truth::yes_or_maybe(pattern.values.is_empty()));
        Truth::any(given).or(undeclared).or(if is_ambient || reading.hidden.is_some() {
            Truth::Maybe
        } else {
            Truth::No
        })
    }

    /// Whether the option is certainly given, and with a matching value every time.
    fn certainly_has(&self, pattern: &OptionPattern, reading: &Reading<'a>) -> bool {
        let matches = |seen: &Seen<'_>| {
            let first = reading.values.get(seen.values.clone()).and_then(<[_]>::first);
            pattern.values.is_empty()
                || first.is_some_and(|bound| self.strictly(&pattern.values, bound.arg.text))
        };
        (occurrences(pattern, reading).any(|seen| seen.certain) && occurrences(pattern, reading).all(matches))
            || (pattern.values.is_empty() && reading.undeclared.contains(&pattern.spelling.as_str()))
    }

    fn has_commands_and_options(&self, words: &RunWords, reading: &Reading<'a>) -> bool {
        starts_with(&reading.commands, &words.commands)
            && (words.options.is_empty() || reading.hidden.is_none())
            && !reading.lost
            && words
                .options
                .iter()
                .all(|any_of| any_of.iter().any(|option| self.certainly_has(option, reading)))
    }

    /// Whether the exception certainly holds, for every occurrence.
    fn lifts(&self, except: &RunWords, pattern: &RunPattern, call: &Call<'a>) -> bool {
        let Some(reading) = call.reading.filter(|_| !pattern.raw) else {
            // Without a spec only the place of a word says what it is.
            let whole: Vec<_> = pattern.words.operands.iter().chain(&except.operands).cloned().collect();
            return pattern.raw && self.has_prefix(&whole, call.args.iter().skip(1));
        };
        let operands = || reading.operands.iter().map(|(arg, _)| arg);
        let is_named = |arg: &Arg<'_>| {
            except
                .operands
                .iter()
                .chain(&pattern.words.operands)
                .any(|any_of| self.strictly(any_of, arg.text))
        };
        let is_excepted = |arg: &Arg<'_>| {
            let is_restricted =
                pattern.words.operands.iter().any(|any_of| self.loosely(any_of, arg).is_possible());
            let fills_own_place = pattern.words.operands.iter().flatten().any(|word| word == arg.text);
            except.operands.iter().any(|any_of| self.strictly(any_of, arg.text))
                || (is_named(arg) && (!is_restricted || fills_own_place))
        };
        self.has_commands_and_options(except, reading)
            && ((except.options.is_empty() && except.operands.is_empty()) || reading.lacking.is_none())
            && except
                .operands
                .iter()
                .all(|any_of| operands().any(|arg| !arg.optional && self.strictly(any_of, arg.text)))
            && (except.operands.is_empty() || operands().chain(call.meanings).all(is_excepted))
    }

    fn has_prefix<'w>(&self, words: &[Vec<String>], mut args: impl Iterator<Item = &'w Arg<'w>>) -> bool {
        words.iter().all(|any_of| {
            args.next().is_some_and(|arg| {
                !arg.optional && (!arg.many || words.len() == 1) && self.strictly(any_of, arg.text)
            })
        })
    }

    /// Whether an `allow` pattern certainly matches.
    fn names_call(&self, pattern: &RunPattern, call: &Call<'a>) -> bool {
        match call.reading.filter(|_| !pattern.raw) {
            Some(reading) => {
                self.has_commands_and_options(&pattern.words, reading)
                    && self.has_prefix(&pattern.words.operands, reading.operands.iter().map(|(arg, _)| arg))
            }
            None => {
                pattern.words.commands.is_empty()
                    && pattern.words.options.is_empty()
                    && self.has_prefix(&pattern.words.operands, call.args.iter().skip(1))
            }
        }
    }
}

fn starts_with(commands: &[&str], patterns: &[String]) -> bool {
    commands.len() >= patterns.len()
        && patterns.iter().zip(commands).all(|(pattern, name)| wildcard::matches(pattern, name))
}

/// Whether `word` is another spelling of the subcommand `name`, where the call was lost.
fn is_alias(reading: &Reading<'_>, word: &str, name: &str) -> bool {
    reading.frames.iter().any(|frame| frame.state.edge(word).is_some_and(|edge| edge.name == name))
}

fn is_named(pattern: &OptionPattern, seen: &Seen<'_>) -> bool {
    seen.local == pattern.local && seen.option.spellings.contains(&pattern.spelling)
}

fn occurrences<'r, 'a>(
    pattern: &'r OptionPattern,
    reading: &'r Reading<'a>,
) -> impl Iterator<Item = &'r Seen<'a>> {
    reading.options.iter().filter(|seen| is_named(pattern, seen))
}

/// Whether the call has an effect that the pattern's `when` asks for.
fn has_effect(pattern: &RunPattern, call: &Call<'_>) -> Truth {
    let is_covered =
        call.trusted && call.reading.is_some_and(|reading| reading.lacking.is_none() && !reading.lost);
    let has = |kind| match (call.effects.contains(kind), call.possible_effects.contains(kind) || !is_covered)
    {
        (true, _) => Truth::Yes,
        (_, true) => Truth::Maybe,
        _ => Truth::No,
    };
    let kinds = pattern
        .when
        .iter()
        .copied()
        .chain(pattern.when.contains(&EffectKind::Write).then_some(EffectKind::Delete));
    Truth::any(kinds.map(has)).or(pattern.when.is_empty().into())
}

/// Whether an `allow` with this pattern reaches as far as the effect's cause.
fn covers_cause(pattern: &RunPattern, call: &Call<'_>, finding: &Finding<'_>) -> bool {
    match (finding.cause, call.reading) {
        (Cause::Command, _) => true,
        (Cause::Options(_), _)
            if matches!(finding.kind, EffectKind::Read | EffectKind::Query | EffectKind::Change) =>
        {
            true
        }
        (Cause::Options(places), Some(reading)) => places.iter().all(|place| {
            reading.options.get(*place).is_some_and(|seen| {
                pattern.words.options.iter().flatten().any(|option| is_named(option, seen))
            })
        }),
        _ => false,
    }
}

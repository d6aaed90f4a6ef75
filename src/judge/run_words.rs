//! Matching a `run` pattern's words with a call's, by meaning.

use std::borrow::Cow;

use super::rules::Rules;
use crate::analysis::{Call, Words};
use crate::automaton::{Action, Arg, OptionPattern, Reading, RunPattern, RunWords, Seen};
use crate::model::{Partial, Truth, wildcard};
use crate::paths::{Anchor, Case, lexical};

impl<'a> Rules<'a> {
    /// A word as a path would be compared: without `./`, `..` or a final slash, and with `~` expanded.
    pub fn normal<'w>(&self, word: &'w str) -> Cow<'w, str> {
        if word.starts_with('~') {
            let home = self.surroundings.folders(Anchor::Home, Case::Exact).next().unwrap_or("/");
            if let Cow::Owned(path) = lexical::expand_home(word, home) {
                return Cow::Owned(lexical::normalize(&path).into_owned());
            }
        }
        if !word.contains('/') || word.contains("://") {
            Cow::Borrowed(word)
        } else if word.starts_with('/') {
            lexical::normalize(word)
        } else {
            Cow::Owned(lexical::normalize_relative(word))
        }
    }

    /// Whether the word matches as it is written or as it is normalised.
    fn loosely(&self, patterns: &[String], arg: &Arg<'_>) -> Truth {
        let normal = self.normal(arg.text.encoded());
        let compare = |pattern: &String| {
            wildcard::compare(pattern, arg.text).or(wildcard::compare(&self.normal(pattern), &normal))
        };
        Truth::any(patterns.iter().map(compare)).and(Truth::yes_or_maybe(!arg.optional))
    }

    /// Whether the word, normalised, certainly matches.
    fn strictly(&self, patterns: &[String], text: Partial<'_>) -> bool {
        let normal = self.normal(text.encoded());
        let may_climb = text.has_any() || lexical::climbs(&normal);
        patterns.iter().any(|pattern| {
            pattern == "*"
                || text == pattern.as_str()
                || (!may_climb && wildcard::compare(&self.normal(pattern), &normal).is_certain())
        })
    }

    /// How surely the words match, at any position: as a `deny` or `ask` rule takes them.
    pub fn may_match(&self, words: &RunWords, raw: bool, call: &Call<'a>) -> Truth {
        let args = call.args.get(1..).unwrap_or_default();
        let Some(reading) = call.reading.filter(|_| !raw) else {
            let halves = |arg: &Arg<'a>| {
                arg.text
                    .split_once('=')
                    .filter(|_| arg.text.surely_starts_with('-'))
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
                .map(Partial::from)
                .chain(reading.operands.iter().map(|(arg, _)| arg.text).filter(|_| reading.lost));
            let is_open = reading.lost
                && (reading.operands.iter().any(|(arg, _)| !arg.text.is_known()) || reading.hidden.is_some());
            let in_order = words.commands.iter().all(|command| {
                given.any(|word| {
                    wildcard::compare(command, word).is_possible()
                        || word.known().is_some_and(|word| is_alias(reading, word, command))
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
        let ambient = || {
            reading.lines.iter().flat_map(|(line, scope)| {
                [&line.slots, &line.after_dashes]
                    .into_iter()
                    .flat_map(|slots| call.ambient_values(scope.unit, slots))
            })
        };
        let operands = words.operands.iter().map(|any_of| {
            let given = reading
                .operands
                .iter()
                .map(|(arg, _)| arg)
                .chain(call.meanings)
                .chain(ambient())
                .chain(once_operands(words, reading))
                .map(|arg| self.loosely(any_of, arg));
            Truth::any(given)
        });
        Truth::all(options.chain(operands))
    }

    fn may_have(&self, pattern: &OptionPattern, reading: &Reading<'a>, call: &Call<'a>) -> Truth {
        if pattern.is_dashes() {
            // Where options have ended before it, it is an operand.
            let given = reading.has_dashes || reading.operands.iter().any(|(arg, _)| arg.text == "--");
            return Truth::from(given).or(if reading.hidden.is_some() { Truth::Maybe } else { Truth::No });
        }
        let given = occurrences(pattern, reading).map(|seen| {
            let values = reading.values.get(seen.values.clone()).unwrap_or_default();
            let matches = Truth::any(values.iter().map(|bound| self.loosely(&pattern.values, &bound.arg)))
                .or(pattern.values.is_empty().into());
            matches.and(Truth::yes_or_maybe(seen.certain))
        });
        let ambient =
            ambient_values(pattern, reading, call).map(|value| self.loosely(&pattern.values, value));
        let undeclared = Truth::from(reading.undeclared.contains(&pattern.spelling.as_str()))
            .and(Truth::yes_or_maybe(pattern.values.is_empty()));
        Truth::any(given.chain(ambient)).or(undeclared).or(if reading.hidden.is_some() {
            Truth::Maybe
        } else {
            Truth::No
        })
    }

    /// Whether the option is certainly given, and with a matching value every time, or the surroundings give that.
    fn certainly_has(&self, pattern: &OptionPattern, reading: &Reading<'a>, call: &Call<'a>) -> bool {
        let ambient = || ambient_values(pattern, reading, call);
        if occurrences(pattern, reading).next().is_none() && ambient().next().is_some() {
            return ambient().all(|value| !value.optional && self.strictly(&pattern.values, value.text));
        }
        let matches = |seen: &Seen<'_>| {
            let first = reading.values.get(seen.values.clone()).and_then(<[_]>::first);
            pattern.values.is_empty()
                || first.is_some_and(|bound| self.strictly(&pattern.values, bound.arg.text))
        };
        (occurrences(pattern, reading).any(|seen| seen.certain) && occurrences(pattern, reading).all(matches))
            || (pattern.is_dashes() && reading.has_dashes)
            || (pattern.values.is_empty() && reading.undeclared.contains(&pattern.spelling.as_str()))
    }

    fn has_commands_and_options(&self, words: &RunWords, reading: &Reading<'a>, call: &Call<'a>) -> bool {
        starts_with(&reading.commands, &words.commands)
            && (words.options.is_empty() || reading.hidden.is_none())
            && !reading.lost
            && words
                .options
                .iter()
                .all(|any_of| any_of.iter().any(|option| self.certainly_has(option, reading, call)))
    }

    /// Whether the exception certainly holds, for every occurrence.
    pub fn lifts(&self, except: &RunWords, pattern: &RunPattern, call: &Call<'a>) -> bool {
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
            let fills_own_place =
                pattern.words.operands.iter().flatten().any(|word| arg.text == word.as_str());
            except.operands.iter().any(|any_of| self.strictly(any_of, arg.text))
                || (is_named(arg) && (!is_restricted || fills_own_place))
        };
        self.has_commands_and_options(except, reading, call)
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
    pub fn names_call(&self, pattern: &RunPattern, call: &Call<'a>) -> bool {
        match call.reading.filter(|_| !pattern.raw) {
            Some(reading) => {
                self.has_commands_and_options(&pattern.words, reading, call)
                    && self.has_prefix(
                        &pattern.words.operands,
                        once_operands(&pattern.words, reading)
                            .chain(reading.operands.iter().map(|(arg, _)| arg)),
                    )
            }
            None => {
                pattern.words.commands.is_empty()
                    && pattern.words.options.is_empty()
                    && self.has_prefix(&pattern.words.operands, call.args.iter().skip(1))
            }
        }
    }
}

/// For `exactly run`, whether the call has only words that the pattern accounts for. Any other pattern says yes.
pub fn has_no_further_words(pattern: &RunPattern, call: &Call<'_>) -> Truth {
    if !pattern.exact {
        return Truth::Yes;
    }
    let words = &pattern.words;
    let Some(reading) = call.reading.filter(|_| !pattern.raw) else {
        return are_at_most(words.operands.len(), call.args.iter().skip(1));
    };
    let named = || words.options.iter().flatten();
    let unnamed =
        reading.options.iter().filter(|seen| !seen.implied && !named().any(|it| is_named(it, seen)));
    let has_option = Truth::any(unnamed.map(|seen| Truth::yes_or_maybe(seen.certain)));
    let has_other_word = reading.commands.len() > words.commands.len()
        || (reading.has_dashes && !named().any(OptionPattern::is_dashes))
        || reading.undeclared.iter().any(|word| !named().any(|option| option.spelling == *word))
        || reading.lacking.is_some_and(|word| word.exact().is_some());
    are_at_most(words.operands.len(), reading.operands.iter().map(|(arg, _)| arg))
        .and(!has_option)
        .and((!has_other_word).into())
        .and(Truth::yes_or_maybe(reading.hidden.is_none() && reading.lacking.is_none()))
}

/// Whether the arguments expand to no more than `most` words.
fn are_at_most<'w>(most: usize, args: impl Iterator<Item = &'w Arg<'w>> + Clone) -> Truth {
    if args.clone().filter(|arg| !arg.optional).count() > most {
        return Truth::No;
    }
    Truth::yes_or_maybe(args.clone().count() <= most && args.clone().all(|arg| !arg.many))
}

/// Where the last operand of an `allow` pattern that matches the call stands among the call's words.
pub fn last_named_word(pattern: &RunPattern, call: &Call<'_>) -> Option<usize> {
    let count = pattern.words.operands.len();
    let Some(reading) = call.reading.filter(|_| !pattern.raw) else { return Some(count) };
    let last = count.checked_sub(1 + once_operands(&pattern.words, reading).count())?;
    reading.operands.get(last).map(|(_, position)| *position)
}

/// Whether an `allow` pattern that matches the call spells out each of these words. A bare `*` names none.
pub fn names_words(pattern: &RunPattern, call: &Call<'_>, reading: &Reading<'_>, words: &Words<'_>) -> bool {
    let is_spelled = |any_of: &Vec<String>| any_of.iter().all(|word| word != "*");
    let spelled = pattern.words.operands.iter().take_while(|any_of| is_spelled(any_of)).count();
    let mut options = words.options.iter().map(|index| reading.options.get(*index));
    if pattern.raw {
        // Without a spec, the pattern is the call's first words.
        let first = call.args.get(1..=spelled).unwrap_or_default();
        let is_among = |span| first.iter().any(|arg| arg.span.to(span) == arg.span);
        let operands = reading.operands.iter().filter(|(_, position)| words.operands.contains(position));
        let is_option =
            |arg: &&Arg<'_>| reading.options.iter().any(|seen| seen.span.to(arg.span) == seen.span);
        return spelled - first.iter().filter(is_option).count() >= words.commands
            && options.all(|seen| seen.is_some_and(|seen| is_among(seen.span)))
            && operands.into_iter().all(|(operand, _)| is_among(operand.span));
    }
    let commands = pattern.words.commands.iter().take_while(|command| *command != "*").count();
    let as_operands = once_operands(&pattern.words, reading).count().min(spelled);
    let named_operands = || reading.operands.iter().take(spelled - as_operands).map(|(_, position)| position);
    let is_in_pattern =
        |seen: &Seen<'_>| pattern.words.options.iter().flatten().any(|option| is_named(option, seen));
    let is_implied = |seen: &Seen<'_>| {
        let named = reading.options.iter().filter(|other| is_in_pattern(other));
        let mut clauses = named.flat_map(|other| &other.option.clauses);
        seen.implied
            && clauses.any(|clause| matches!(clause.action, Action::Implies(id) if id == seen.option.id))
    };
    commands + as_operands >= words.commands
        && options.all(|seen| seen.is_some_and(|seen| is_in_pattern(seen) || is_implied(seen)))
        && words.operands.iter().all(|position| named_operands().any(|named| named == position))
}

/// The call's newer subcommands beyond those that the words name. A rule in an older artifact has them as operands.
fn once_operands<'r, 'a>(
    words: &RunWords,
    reading: &'r Reading<'a>,
) -> impl Iterator<Item = &'r Arg<'a>> + use<'r, 'a> {
    let named = words.commands.len();
    reading.newer_commands.iter().filter(move |(index, _)| *index >= named).map(|(_, arg)| arg)
}

fn starts_with(commands: &[&str], patterns: &[String]) -> bool {
    commands.len() >= patterns.len()
        && patterns.iter().zip(commands).all(|(pattern, name)| wildcard::matches(pattern, name))
}

/// Whether `word` is another spelling of the subcommand `name`, where the call was lost.
fn is_alias(reading: &Reading<'_>, word: &str, name: &str) -> bool {
    reading.frames.iter().any(|frame| frame.state.edge(word).is_some_and(|edge| edge.name == name))
}

pub fn is_named(pattern: &OptionPattern, seen: &Seen<'_>) -> bool {
    seen.local == pattern.local && seen.option.spellings.contains(&pattern.spelling)
}

/// What the surroundings may give an option whose value the pattern names.
fn ambient_values<'r, 'a>(
    pattern: &'r OptionPattern,
    reading: &'r Reading<'a>,
    call: &'r Call<'a>,
) -> impl Iterator<Item = &'a Arg<'a>> + use<'r, 'a> {
    let frames = reading.frames.iter().filter(|_| !pattern.values.is_empty() && !call.ambient.is_empty());
    let options = frames.filter_map(|frame| Some((frame.unit, frame.state.option(&pattern.spelling)?)));
    options.flat_map(|(unit, option)| call.ambient_values(unit, &option.slots))
}

fn occurrences<'r, 'a>(
    pattern: &'r OptionPattern,
    reading: &'r Reading<'a>,
) -> impl Iterator<Item = &'r Seen<'a>> {
    reading.options.iter().filter(|seen| is_named(pattern, seen))
}

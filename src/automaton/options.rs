//! Reading one word as options, in the current command's style. A word is read letter by letter, holes too.

use super::reading::{Arg, Bound, Frame, Seen};
use super::stepper::Stepper;
use super::{Action, Arity, Opt, OptionId};
use crate::model::encoding::{self, NUMBER};
use crate::model::{Partial, search};

/// More than any real call has. It keeps the guards' work linear.
pub const MOST_OPTIONS: usize = 512;

type Found<'a> = (&'a Opt, Frame<'a>);

fn name_and_value(word: &str) -> (&str, Option<&str>) {
    search::split_at_first(word, b'=').map_or((word, None), |(name, value)| (name, Some(value)))
}

impl<'a> Stepper<'_, 'a> {
    pub(super) fn find(&self, spelling: &str) -> Option<Found<'a>> {
        self.reading.visible().find_map(|frame| Some((frame.state.option(spelling)?, *frame)))
    }

    fn find_letter(&self, letter: char) -> Option<Found<'a>> {
        let mut buffer = [b'-'; 5];
        let length = 1 + letter.encode_utf8(buffer.get_mut(1..)?).len();
        self.find(std::str::from_utf8(buffer.get(..length)?).ok()?)
    }

    /// With `style words`, one dash and two are the same.
    fn find_word(&self, name: &str) -> Option<Found<'a>> {
        self.find(name).or_else(|| match name.strip_prefix("--") {
            _ if !self.style.words => None,
            Some(_) => self.find(name.get(1..)?),
            None => self.find(&format!("-{name}")),
        })
    }

    /// The option whose spelling is a pattern for `word`, and what its `*` matches.
    fn find_by_pattern(&self, word: &'a str) -> Option<(Found<'a>, &'a str)> {
        self.reading.visible().find_map(|frame| {
            let (option, spelling) = frame.state.option_by_pattern(word)?;
            let value = spelling
                .split_once('*')
                .and_then(|(before, after)| word.strip_prefix(before)?.strip_suffix(after));
            Some(((option, *frame), value.unwrap_or(word)))
        })
    }

    /// Reads `arg` if it is an option, or a bundle of them.
    pub(super) fn option(&mut self, arg: Arg<'a>, certain: bool) -> bool {
        let text = arg.text.encoded();
        let dashed = text.len() > 1 && text.starts_with('-');
        if dashed && (arg.optional || self.reading.options.len() > MOST_OPTIONS) {
            self.hide(arg);
            if self.reading.options.len() > MOST_OPTIONS {
                return true;
            }
        }
        if let Some(found) = self.find(text).filter(|_| !search::has_byte(text, b'*') && text != "-NUM") {
            self.accept(found, arg, None, certain);
        } else if dashed && self.named(arg, certain) {
        } else if let Some((found, value)) = self.find_by_pattern(text) {
            self.accept(found, arg, Some(value).filter(|_| !found.0.slots.is_empty()), certain);
        } else if !dashed {
            let is_bundle = self.style.bare_first
                && self.next == 1
                && arg.exact().is_some_and(|word| !word.is_empty() && word != "-");
            if self.style.bare_first && self.next == 1 && !Partial::new(text).is_known() {
                self.hide(arg);
            }
            if is_bundle {
                self.bare_bundle(arg);
            }
            return is_bundle;
        } else if text.starts_with("--") || self.style.words || self.style.expression {
            self.undeclared_long(arg, certain);
        } else {
            self.bundle(arg, certain);
        }
        true
    }

    /// `--name=value`, `-NUM`, and the other dash count of `style words`.
    fn named(&mut self, arg: Arg<'a>, certain: bool) -> bool {
        let (name, value) = name_and_value(arg.text.encoded());
        let digits = arg
            .text
            .encoded()
            .get(1..)
            .filter(|digits| digits.chars().all(|c| c.is_ascii_digit() || c == NUMBER));
        let found = if let Some(digits) = digits {
            self.find("-NUM").map(|found| (found, Some(digits).filter(|_| !found.0.slots.is_empty())))
        } else if search::has_byte(name, b'*')
            || (self.style.words && value.is_some() && self.find_by_pattern(arg.text.encoded()).is_some())
        {
            // A pattern is no name, and says more about such a word than the `=` does.
            None
        } else if name.len() > 2 || self.style.words || self.style.booleans {
            self.find_word(name).filter(|_| name != "-NUM").map(|found| (found, value))
        } else {
            None
        };
        found.inspect(|(found, value)| self.accept(*found, arg, *value, certain)).is_some()
    }

    #[cold]
    fn undeclared_long(&mut self, arg: Arg<'a>, certain: bool) {
        let (name, value) = name_and_value(arg.text.encoded());
        if !Partial::new(name).is_known() {
            return self.hide(arg);
        }
        let opposite = name
            .strip_prefix("--no-")
            .map_or_else(|| format!("--no-{}", name.trim_start_matches('-')), |rest| format!("--{rest}"));
        if self.style.negatable
            && value.is_none()
            && let Some((option, frame)) = self.find(&opposite)
        {
            self.cancel(option.id, frame.unit);
            return self.reading.undeclared.push(name);
        }
        let mut candidates: smallvec::SmallVec<[Found<'a>; 4]> = smallvec::SmallVec::new();
        if self.style.abbreviations && name.len() > 2 {
            for frame in self.reading.visible() {
                let abbreviated = frame
                    .state
                    .options
                    .iter()
                    .filter(|option| option.spellings.iter().any(|spelling| spelling.starts_with(name)));
                candidates.extend(abbreviated.map(|option| (option, *frame)));
            }
        }
        self.cancel_abbreviated(name);
        if let [(option, frame)] = candidates.as_slice() {
            // The program may match abbreviations against the subcommand's own options alone, which the
            // spec need not list in full, and it often looks for `--help` before it does.
            let stops = option.clauses.iter().any(|clause| matches!(clause.action, Action::Stops));
            let is_meant = frame.depth == self.reading.depth() && !stops;
            return self.accept((*option, *frame), arg, value, certain && is_meant);
        }
        if candidates.is_empty() {
            return self.unknown(arg, name, value.is_none());
        }
        // Each could be meant, and so could take the next word; that word is still read by itself.
        let next = self.next;
        for found in candidates {
            self.accept(found, arg, value, false);
            self.may_be_value |= self.next != next;
            self.next = next;
        }
        if self.may_be_value {
            self.lack(arg);
            self.reading.lost |= self.awaits_subcommand();
        }
    }

    /// `--no-dry` may be `--no-dry-run`, and `--verif` the opposite of `--no-verify`.
    fn cancel_abbreviated(&mut self, name: &str) {
        if !(self.style.negatable && self.style.abbreviations) {
            return;
        }
        let may_negate =
            |spelling: &String| match (spelling.strip_prefix("--no-"), spelling.strip_prefix("--")) {
                (Some(rest), _) => name.strip_prefix("--").is_some_and(|start| rest.starts_with(start)),
                (None, Some(rest)) => {
                    "--no-".starts_with(name)
                        || name.strip_prefix("--no-").is_some_and(|start| rest.starts_with(start))
                }
                (None, None) => false,
            };
        let negated = self
            .reading
            .options
            .iter()
            .filter(|seen| seen.certain && seen.option.spellings.iter().any(may_negate));
        let negated: smallvec::SmallVec<[_; 2]> = negated.map(|seen| (seen.option.id, seen.unit)).collect();
        negated.into_iter().for_each(|(id, unit)| self.cancel(id, unit));
    }

    #[cold]
    fn unknown(&mut self, arg: Arg<'a>, name: &'a str, may_take_value: bool) {
        if self.style.open && !self.awaits_subcommand() {
            return self.reading.undeclared.push(name);
        }
        self.lack(arg);
        self.reading.lost |= may_take_value && self.awaits_subcommand();
        self.may_be_value |= may_take_value;
    }

    fn bundle(&mut self, arg: Arg<'a>, mut certain: bool) {
        let mut letters = arg.text.encoded().get(1..).unwrap_or_default().chars();
        while let Some(letter) = letters.next().filter(|_| self.reading.options.len() <= MOST_OPTIONS) {
            let rest = letters.as_str();
            if self.pair_in_bundle(arg, letter, rest) {
                certain = false;
            }
            let number = || self.find("-NUM").filter(|_| letter.is_ascii_digit() || letter == NUMBER);
            match self.find_letter(letter) {
                Some(found)
                    if found.0.slots.is_empty() && !(self.style.booleans && rest.starts_with('=')) =>
                {
                    self.accept(found, arg, None, certain);
                }
                Some(found) => {
                    let value = rest.strip_prefix('=').filter(|_| self.style.booleans);
                    self.accept(found, arg, value.or(Some(rest).filter(|rest| !rest.is_empty())), certain);
                    // If the attached text is empty after all, the next word is the value.
                    if !rest.is_empty()
                        && rest.chars().all(|c| c == encoding::ANY)
                        && found.0.arity == Arity::Fixed
                    {
                        self.may_be_value = true;
                    }
                    // Some parsers drop the `=` of `-o=file`, and getopt keeps it.
                    if let (None, Some(plain)) = (value, rest.strip_prefix('=')) {
                        self.accept(found, arg, Some(plain), false);
                    }
                    return;
                }
                None if encoding::is_hole(letter) && letter != NUMBER => return self.hide(arg),
                None => match number() {
                    Some(found) => self.accept(
                        found,
                        arg,
                        Some(encoding::UNKNOWN).filter(|_| !found.0.slots.is_empty()),
                        certain,
                    ),
                    None => {
                        let name = bumpalo::format!(in self.arena, "-{}", letter).into_bump_str();
                        self.unknown(arg, name, rest.is_empty());
                        // The rest may be that option's value.
                        certain &= self.reading.lacking.is_none();
                    }
                },
            }
            if self.reading.undeclared.len() > MOST_OPTIONS {
                return self.hide(arg);
            }
        }
    }

    /// Reads `letter` and the next as one option, if there is such. zip does, so that `-qdd` is `-q -dd`,
    /// and other programs do not, so both may be meant.
    fn pair_in_bundle(&mut self, arg: Arg<'a>, letter: char, rest: &'a str) -> bool {
        let Some((second, value)) = rest.split_at_checked(1).filter(|_| letter.is_ascii_alphanumeric())
        else {
            return false;
        };
        let pair = [b'-', letter as u8, second.bytes().next().unwrap_or_default()];
        let Some(found) = std::str::from_utf8(&pair).ok().and_then(|pair| self.find(pair)) else {
            return false;
        };
        if found.0.slots.is_empty() {
            self.accept(found, arg, None, false);
        } else {
            let next = self.next;
            self.accept(found, arg, Some(value).filter(|value| !value.is_empty()), false);
            self.next = next;
            self.may_be_value = true;
            self.lack(arg);
        }
        true
    }

    /// Reads a number that is not known as each option that it may be if it is negative. Returns whether
    /// there is any.
    #[cold]
    pub(super) fn negative_number(&mut self, arg: Arg<'a>) -> bool {
        let spellings = ["-NUM", "-0", "-1", "-2", "-3", "-4", "-5", "-6", "-7", "-8", "-9"];
        let mut has_any = false;
        for spelling in spellings {
            let Some(found) = self.find(spelling) else { continue };
            has_any = true;
            let is_plain = arg.text.encoded().chars().all(|c| c == NUMBER || c.is_ascii_digit())
                && !self.awaits_subcommand()
                && self.reading.options.len() <= MOST_OPTIONS;
            match (spelling, found.0.slots.len()) {
                (_, 0) if is_plain => self.accept(found, arg, None, false),
                ("-NUM", 1) if is_plain => self.accept(found, arg, Some(arg.text.encoded()), false),
                _ => self.hide(arg),
            }
        }
        has_any
    }

    /// `tar cf x`: each letter's value is one of the following words.
    #[cold]
    fn bare_bundle(&mut self, arg: Arg<'a>) {
        for letter in arg.text.encoded().chars().take(MOST_OPTIONS + 1) {
            match self.find(letter.encode_utf8(&mut [0; 4])).or_else(|| self.find_letter(letter)) {
                Some(found) => self.accept(found, arg, None, true),
                None => self.unknown(arg, arg.text.encoded(), true),
            }
        }
    }

    pub(super) fn cancel(&mut self, id: OptionId, unit: usize) {
        let reading = &mut self.reading;
        for seen in reading.options.iter_mut().filter(|seen| seen.unit == unit && seen.option.id == id) {
            seen.certain = false;
            reading
                .values
                .get_mut(seen.values.clone())
                .into_iter()
                .flatten()
                .for_each(|bound| bound.certain = false);
        }
    }

    fn accept(
        &mut self,
        (option, frame): Found<'a>,
        arg: Arg<'a>,
        attached: Option<&'a str>,
        mut certain: bool,
    ) {
        if let (Some(value), true) = (attached, option.slots.is_empty()) {
            if !(self.style.booleans
                || self.style.open
                || self.style.words && matches!(value, "true" | "false"))
            {
                self.lack(arg);
            }
            if value != "true" {
                self.cancel(option.id, frame.unit);
                certain = false;
            }
        }
        let (occurrence, first, mut span) =
            (Some(self.reading.options.len()), self.reading.values.len(), arg.span);
        let mut attached =
            attached.map(|text| Arg { text: text.into(), many: false, optional: false, ..arg });
        let mut spilled = None;
        for slot in &option.slots {
            let mut previous = Partial::EMPTY;
            while let Some(value) =
                attached.take().or_else(|| if option.arity == Arity::Attached { None } else { self.take() })
            {
                span = span.to(value.span);
                if let Arity::Until(closers) = &option.arity {
                    let closes = |closer: &String| {
                        closer.split_once(' ').map_or(value.text == closer.as_str(), |(first, second)| {
                            previous == first && value.text == second
                        })
                    };
                    if closers.iter().any(closes) {
                        break;
                    }
                    // An unknown word could close the list, and the rest would be options again.
                    if value.text.has_any()
                        && value.text.known_prefix().len() + value.text.known_suffix().len() <= 1
                    {
                        self.hide(value);
                        self.may_be_value = false;
                    }
                    previous = value.text;
                } else if value.many {
                    spilled = Some(value);
                }
                self.reading.values.push(Bound {
                    arg: value,
                    slot: *slot,
                    unit: frame.unit,
                    occurrence,
                    position: self.next,
                    certain,
                });
                if !matches!(option.arity, Arity::Until(_)) {
                    break;
                }
            }
        }
        for clause in &option.clauses {
            if let Action::Cancels(id) = clause.action {
                self.cancel(id, frame.unit);
            }
        }
        let values = first..self.reading.values.len();
        self.reading.add_option(Seen {
            option,
            unit: frame.unit,
            depth: frame.depth,
            local: frame.state.style.local,
            span,
            values,
            certain,
            implied: false,
        });
        // What a value splits into beyond its first word is read as further words.
        if let Some(value) = spilled {
            self.may_be_option(value);
            if !value.text.is_token() {
                self.reading.lost |= self.awaits_subcommand();
                self.reading.operands.push((Arg { optional: true, ..value }, self.next));
            }
        }
    }
}

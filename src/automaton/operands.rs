//! Filling a command's operand slots, once all its words are read.

use super::reading::{Arg, Bound, Scope, Seen};
use super::stepper::Stepper;
use super::{Action, Operands, Slot};
use crate::model::Truth;

impl<'a> Stepper<'_, 'a> {
    pub(super) fn finish(&mut self) {
        // What options imply can choose among the `operands` lines.
        if self.current().any(|frame| frame.state.operands.iter().any(|line| !line.guards.is_empty())) {
            self.imply();
        }
        let frame = self.current().find(|frame| !frame.state.operands.is_empty()).copied();
        let mut surplus = self.reading.operands.iter().map(|(arg, _)| *arg).next();
        if let Some(frame) = frame {
            let mut first = true;
            for line in &frame.state.operands {
                let mut scope =
                    Scope { unit: frame.unit, depth: frame.depth, occurrence: None, certain: true };
                let start = self.reading.values.len();
                let left_over = self.fill(line, frame.unit);
                let holds = self.reading.holds(&line.guards, scope);
                if holds == Truth::No {
                    self.reading.values.truncate(start);
                    continue;
                }
                scope.certain = first && holds.is_certain();
                self.reading.values.iter_mut().skip(start).for_each(|bound| bound.certain &= scope.certain);
                self.reading.lines.push((line, scope));
                surplus = if first { left_over } else { surplus.or(left_over) };
                first = false;
                if holds.is_certain() {
                    break;
                }
            }
        }
        if let Some(arg) = surplus {
            self.lack(arg);
        }
        self.imply();
    }

    /// Fills the line's slots, and returns a word for which there is none.
    fn fill(&mut self, line: &Operands, unit: usize) -> Option<Arg<'a>> {
        let count = self.reading.operands.len();
        let cut = self.dashes.filter(|_| !line.after_dashes.is_empty()).unwrap_or(count).min(count);
        let surplus = self.fill_slots(&line.slots, 0..cut, unit);
        surplus.or(self.fill_slots(&line.after_dashes, cut..count, unit))
    }

    fn fill_slots(
        &mut self,
        mut slots: &[Slot],
        range: std::ops::Range<usize>,
        unit: usize,
    ) -> Option<Arg<'a>> {
        let reading = &mut self.reading;
        let mut words = reading.operands.get(range).unwrap_or_default();
        let start = reading.values.len();
        let mut bind = |(arg, position): &(Arg<'a>, usize), slot: &Slot, certain: bool| {
            reading.values.push(Bound {
                arg: *arg,
                slot: *slot,
                unit,
                occurrence: None,
                position: *position,
                certain,
            });
        };
        let is_one = |(arg, _): &(Arg<'_>, usize)| !arg.many && !arg.optional;
        while let ([word, later_words @ ..], [slot, later_slots @ ..]) = (words, slots) {
            if slot.many || word.0.optional {
                break;
            }
            bind(word, slot, true);
            slots = later_slots;
            if word.0.many {
                // Its further words, if any, move on to the next slots.
                slots.iter().for_each(|slot| bind(word, slot, false));
                if slots.is_empty() && !word.0.text.is_token() {
                    return Some(later_words.first().unwrap_or(word).0);
                }
                if slots.len() > 1 {
                    later_words.iter().for_each(|word| slots.iter().for_each(|slot| bind(word, slot, false)));
                    return slots.iter().all(|slot| !slot.many).then_some(word.0);
                }
                if slots.iter().any(|slot| !slot.many) && !word.0.text.is_token() {
                    later_words.iter().for_each(|word| slots.iter().for_each(|slot| bind(word, slot, false)));
                    return Some(word.0);
                }
            }
            words = later_words;
        }
        let is_open = slots.iter().any(|slot| slot.many);
        while let (true, [earlier_words @ .., word], [earlier_slots @ .., slot]) = (is_open, words, slots) {
            if slot.many || !is_one(word) {
                break;
            }
            bind(word, slot, true);
            (words, slots) = (earlier_words, earlier_slots);
        }
        // What is left fills one open slot, or else any of these words may land in any of these slots.
        for (word_index, word) in words.iter().enumerate() {
            for (slot_index, slot) in slots.iter().enumerate() {
                let from_end = slots.len() - slot_index - 1;
                let follows_open_slot = slots.iter().take(slot_index).any(|slot| slot.many);
                let is_given = |(arg, _): &&(Arg<'_>, usize)| !arg.optional;
                // A slot for one word is out of reach if the words that are surely given fill it first.
                let too_late = !slot.many
                    && !follows_open_slot
                    && words.iter().take(word_index).filter(is_given).nth(slot_index).is_some();
                let too_early = !slot.many
                    && follows_open_slot
                    && words.iter().skip(word_index + 1).filter(is_given).nth(from_end).is_some();
                if !too_late && !too_early {
                    bind(word, slot, slots.len() == 1 && !word.0.optional);
                }
            }
        }
        let overflows =
            words.len() > slots.len() || words.iter().any(|word| word.0.many && !word.0.text.is_token());
        let surplus =
            words.get(slots.len()).or(words.last()).filter(|_| !is_open && overflows).map(|word| word.0);
        if let Some(values) = reading.values.get_mut(start..) {
            values.sort_by_key(|bound| bound.position);
        }
        surplus
    }

    /// Adds the options that `implies` clauses stand for, until there are no more.
    fn imply(&mut self) {
        self.reading.gather_clauses();
        loop {
            let reading = &self.reading;
            let implied = reading.clauses().find_map(|(clause, scope)| {
                let Action::Implies(id) = clause.action else { return None };
                let holds = Some(reading.holds(&clause.guards, scope)).filter(|holds| holds.is_possible())?;
                let known = Truth::any(
                    reading.occurrences(&[id], scope.unit).map(|seen| Truth::yes_or_maybe(seen.certain)),
                );
                let mut frames =
                    reading.frames.iter().filter(|frame| holds > known && frame.unit == scope.unit);
                let (option, frame) = frames.find_map(|frame| {
                    Some((frame.state.options.iter().find(|option| option.id == id)?, frame))
                })?;
                let cause =
                    scope.occurrence.and_then(|index| reading.options.get(index)).map(|seen| seen.span);
                let span = cause.or(reading.operands.last().map(|(arg, _)| arg.span)).unwrap_or_default();
                let local = frame.state.style.local;
                Some(Seen {
                    option,
                    unit: scope.unit,
                    depth: frame.depth,
                    local,
                    span,
                    values: 0..0,
                    certain: holds.is_certain(),
                    implied: true,
                })
            });
            let Some(seen) = implied else { break };
            self.reading.add_option(seen);
        }
    }
}

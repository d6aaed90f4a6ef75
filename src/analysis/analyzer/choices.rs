//! Taking a command once for each value that its variables may have, and for each shell.

use smallvec::SmallVec;

use super::{Analyzer, Construct};
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::is_one_number;
use crate::analysis::zsh::SHELL;
use crate::model::{Partial, Span};

const MOST_COMBINATIONS: usize = 64;

/// Which alternative this pass over a command takes, wherever there are several.
#[derive(Default)]
pub struct Choices<'a> {
    made: SmallVec<[Choice<'a>; 2]>,
    /// Outside [`Analyzer::each_choice`] nothing would come back for the other alternatives.
    open: bool,
}

struct Choice<'a> {
    /// What is chosen, such as a variable's name.
    key: &'a str,
    taken: usize,
    count: usize,
}

impl<'a> Choices<'a> {
    pub(super) fn open() -> Self {
        Self { made: SmallVec::new(), open: true }
    }

    /// Which of `count` alternatives this pass takes. `None` if no later pass would take the others.
    fn choose(&mut self, key: &'a str, count: usize) -> Option<usize> {
        if count < 2 {
            return Some(0);
        }
        if let Some(choice) = self.made.iter().find(|choice| choice.key == key && choice.count == count) {
            return Some(choice.taken);
        }
        // Each combination may be read by each shell.
        let others = self.made.iter().filter(|choice| choice.key != SHELL);
        let combinations: usize = others.map(|choice| choice.count).product();
        if !self.open || (key != SHELL && combinations * count > MOST_COMBINATIONS) {
            return None;
        }
        self.made.push(Choice { key, taken: 0, count });
        Some(0)
    }

    /// Moves on to the next combination, if there is one.
    fn advance(&mut self) -> bool {
        while let Some(last) = self.made.last_mut() {
            last.taken += 1;
            if last.taken < last.count {
                return true;
            }
            self.made.pop();
        }
        false
    }
}

impl<'a> Analyzer<'a> {
    /// Runs `pass` once for each combination of the values that it asks for, and joins the outcomes.
    pub fn each_choice(&mut self, span: Span, mut pass: impl FnMut(&mut Self) -> Outcome<'a>) -> Outcome<'a> {
        self.within(Construct::Command, |this| {
            let start = this.state;
            let mut outcome = pass(this);
            while this.choices.advance() && this.spend(1, span) {
                this.state = start;
                outcome = outcome.or(pass(this), this.arena);
            }
            outcome
        })
    }

    /// One of `values`: in the passes of the enclosing [`Self::each_choice`], each in turn.
    pub fn choose(&mut self, key: &'a str, values: &[Partial<'a>]) -> Partial<'a> {
        match self.choices.choose(key, values.len()) {
            Some(index) => values.get(index).copied().unwrap_or_default(),
            None if values.iter().all(|value| is_one_number(*value)) => Partial::NUMBER,
            None if values.iter().all(|value| value.is_number()) => {
                self.origins.note_joined_tokens();
                Partial::NUMBER
            }
            None => Partial::UNKNOWN,
        }
    }

    /// Which of two ways this pass takes: each in turn, `true` first. `None` if it cannot take both.
    pub fn either_way(&mut self, key: &'a str) -> Option<bool> {
        self.choices.choose(key, 2).map(|index| index == 0)
    }

    /// The way that this pass took, if it has asked.
    pub fn way_taken(&self, key: &str) -> Option<bool> {
        self.choices.made.iter().find(|choice| choice.key == key).map(|choice| choice.taken == 0)
    }
}

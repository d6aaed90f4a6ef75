//! Masking the values that specs call credentials.
//!
//! Analysis gives a credential's value, but quotes, variables and `sh -c` lie between that and the text. So each
//! place that spells the value is tried in turn, and a mask stays if the command then runs the same programs and
//! has one credential fewer. That also keeps a "password" such as `rm` from hiding a command.

use std::collections::HashMap;
use std::ops::Range;

use super::shapes::Shapes;
use super::{MASK, lexical};
use crate::model::{Partial, Span, encoding};
use crate::policy::Outline;
use crate::{Context, Policy};

/// How many bytes are analysed to try masks for one request. After that, masks are applied untried.
const BUDGET: usize = 4 << 20;
/// What a try costs besides its bytes, so that there are at most 256.
const COST_OF_TRY: usize = 16 << 10;
/// How many words are taken for the start of a command, in one request.
const MOST_GUESSES: usize = 512;
/// A shorter credential is too likely to be an ordinary word where it stands again.
const SHORTEST_REPEATED: usize = 6;

pub(super) struct Commands<'p> {
    policy: &'p Policy,
    context: &'p Context,
    takes_credentials: HashMap<String, bool>,
    budget: usize,
    guesses: usize,
    /// The credentials so far.
    found: Vec<String>,
}

/// A command's text, with its outline.
struct Line {
    text: String,
    outline: Outline,
}

impl<'p> Commands<'p> {
    pub fn new(policy: &'p Policy, context: &'p Context) -> Self {
        Self {
            policy,
            context,
            takes_credentials: HashMap::new(),
            budget: BUDGET,
            guesses: 0,
            found: Vec::new(),
        }
    }

    pub fn mask(&mut self, command: &str) -> String {
        let shapes = Shapes::of(self.policy);
        let quoted_values = |text: &str| lexical::quoted_values(text, |name| shapes.is_secret_name(name));
        if self.guesses >= MOST_GUESSES
            || (self.program_starts(command).is_empty() && quoted_values(command).is_empty())
        {
            return command.to_owned();
        }
        let mut line = self.mask_calls(self.line(command.to_owned()));
        // Analysis sees no call in a broken line, in a script that is being written, or behind an unknown
        // wrapper. Going backwards keeps the earlier places right.
        for start in self.program_starts(&line.text).into_iter().take(MOST_GUESSES - self.guesses).rev() {
            self.guesses += 1;
            let range = lexical::simple_command(&line.text, start);
            let guess = line.text.get(range.clone()).unwrap_or_default().to_owned();
            let masked = self.mask_calls(self.line(guess.clone())).text;
            if masked != guess {
                self.apply_if_harmless(replaced(&line.text, range, &masked), &mut line);
            }
        }
        for range in quoted_values(&line.text).into_iter().rev() {
            self.apply_if_harmless(replaced(&line.text, range, MASK), &mut line);
        }
        let repeated = self.found.iter().filter(|secret| secret.len() >= SHORTEST_REPEATED);
        let text = repeated.fold(line.text.clone(), |text, secret| text.replace(secret, MASK));
        if text != line.text {
            self.apply_if_harmless(text, &mut line);
        }
        line.text
    }

    /// The text without the credentials that have been found.
    pub fn without_found(&self, text: String) -> String {
        self.found.iter().fold(text, |text, secret| text.replace(secret, MASK))
    }

    fn line(&self, text: String) -> Line {
        Line { outline: self.policy.outline(&text, self.context), text }
    }

    /// `None` once the budget is spent.
    fn tried(&mut self, text: String) -> Option<Line> {
        self.budget = self.budget.saturating_sub(text.len() + COST_OF_TRY);
        (self.budget > 0).then(|| self.line(text))
    }

    /// Where a word names a program that may be given credentials.
    fn program_starts(&mut self, text: &str) -> Vec<usize> {
        let mut takes_credentials = |word: &str| match self.takes_credentials.get(word) {
            Some(known) => *known,
            None => {
                *self.takes_credentials.entry(word.to_owned()).or_insert(self.policy.takes_credentials(word))
            }
        };
        lexical::words(text).filter(|(_, word)| takes_credentials(word)).map(|(start, _)| start).collect()
    }

    /// Takes the text if it runs the same programs with the same effects.
    fn apply_if_harmless(&mut self, text: String, line: &mut Line) {
        match self.tried(text.clone()) {
            Some(new) if new.outline.programs != line.outline.programs => {}
            Some(new) if new.outline.effects != line.outline.effects => {}
            Some(new) => *line = new,
            None => line.text = text,
        }
    }

    fn mask_calls(&mut self, mut line: Line) -> Line {
        for (secret, _) in secrets(&line.outline) {
            if !self.found.contains(&secret) {
                self.found.push(secret);
            }
        }
        while let Some(masked) =
            secrets(&line.outline).iter().find_map(|(it, span)| self.mask_one(&line, it, *span))
        {
            line = masked;
        }
        if self.budget == 0 {
            for (secret, _) in secrets(&line.outline) {
                line.text = line.text.replace(&secret, MASK);
            }
        }
        line
    }

    fn mask_one(&mut self, line: &Line, secret: &str, span: Span) -> Option<Line> {
        if self.budget == 0 {
            return None;
        }
        let word = span.range();
        let mut ranges = lexical::spellings(&line.text, secret);
        ranges.sort_by_key(|range| {
            (range.end > word.end || range.start < word.start, usize::MAX - range.start)
        });
        // Escapes such as `$'\x41'` spell a value in other letters.
        if line.text.get(word.clone()).is_some_and(|word| word.contains("$'")) {
            ranges.push(word);
        }
        let count = secrets(&line.outline).len();
        for range in ranges {
            // A quote that opens or closes within the value must stay.
            let has_quote = line.text.get(range.clone())?.contains(['\'', '"']);
            for quote in if has_quote { &["", "'", "\""][..] } else { &[""] } {
                let new = self.tried(replaced(&line.text, range.clone(), &format!("{MASK}{quote}")))?;
                if new.outline.programs == line.outline.programs && secrets(&new.outline).len() < count {
                    return Some(new);
                }
            }
        }
        None
    }
}

/// The known stretches of each credential that are not yet masked.
fn secrets(outline: &Outline) -> Vec<(String, Span)> {
    let mut secrets = Vec::new();
    for (text, span) in &outline.credentials {
        // An unquoted `*` in a password is a glob to the shell, and part of the secret all the same.
        for stretch in text.split(|c| encoding::is_hole(c) && !encoding::is_glob_hole(c)) {
            if !matches!(stretch.replace(lexical::QUOTING, "").as_str(), "" | MASK) {
                secrets.push((Partial::new(stretch).display().into_owned(), *span));
            }
        }
    }
    secrets
}

fn replaced(text: &str, range: Range<usize>, new: &str) -> String {
    [text.get(..range.start).unwrap_or_default(), new, text.get(range.end..).unwrap_or_default()].concat()
}

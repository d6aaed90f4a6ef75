//! Words that are run as shell text, as by `eval`, `trap` and `sh -c`.

use super::flow::Outcome;
use super::stream::Stream;
use crate::analysis::{Analyzer, Finding};
use crate::automaton::Arg;
use crate::bash;
use crate::model::{EffectKind, Partial, Span, encoding};

impl<'a> Analyzer<'a> {
    /// Runs a word as shell text. What is known of it counts even where the rest is `opaque`.
    pub fn run_code(&mut self, code: Arg<'a>) -> Outcome<'a> {
        if !self.origins.has_joined_tokens() || code.text.is_known() || !code.text.has_only_digit_holes() {
            return self.run_filled_code(code);
        }
        // A program may have printed nothing, and the text around the gap then reads otherwise.
        self.each_choice(code.span, |this| {
            let text = this.with_some_holes_empty(code.text, code.span);
            this.run_filled_code(code.with_text(text))
        })
    }

    /// The text with each hole kept in one pass, and left out in another.
    fn with_some_holes_empty(&mut self, text: Partial<'a>, span: Span) -> Partial<'a> {
        let mut pieces = self.list([]);
        for (index, piece) in text.encoded().split_inclusive(encoding::is_hole).enumerate() {
            let key = bumpalo::format!(in self.arena, "hole {}", index).into_bump_str();
            let shorter = piece.strip_suffix(encoding::is_hole);
            pieces.push(Partial::new(match shorter.map(|shorter| (shorter, self.either_way(key))) {
                None | Some((_, Some(true))) => piece,
                Some((shorter, Some(false))) => shorter,
                Some((_, None)) => {
                    self.opaque(span, "is run as shell text, and too much of it is not known");
                    return text;
                }
            }));
        }
        self.concat(&pieces)
    }

    fn run_filled_code(&mut self, code: Arg<'a>) -> Outcome<'a> {
        let is_readable = code.text.has_only_digit_holes();
        if !is_readable || code.many {
            self.opaque(code.span, "is run as shell text, and is not known");
            self.mention(Finding::new(EffectKind::Opaque, code.span), code.text);
        }
        // A program may have printed several numbers or hashes, and a line ends after the first.
        if is_readable {
            for start in code.text.cuts_after_holes() {
                if self.spend(1 + start.len() / 16, code.span)
                    && bash::parse(start.encoded(), self.arena, self.scope().depth()).is_ok()
                {
                    self.nested(code.span, |this| {
                        this.subshell(|this| this.run_text(start, Some(code.span)))
                    });
                }
            }
        }
        let outcome = self.nested(code.span, |this| this.run_text(code.text, Some(code.span)));
        outcome.unwrap_or_else(|| self.ended(Stream::Unknown))
    }
}

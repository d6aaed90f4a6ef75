//! What stands between two tokens: comments, line ends and blank lines.

use crate::model::Span;

pub struct Gaps<'t> {
    pub text: &'t str,
    /// In the order of the text.
    comments: &'t [Span],
}

#[derive(Default)]
pub struct Gap<'t> {
    pub comments: Vec<Comment<'t>>,
    /// The next token starts a line.
    pub breaks: bool,
    /// There is a blank line above it.
    pub ends_blank: bool,
}

pub struct Comment<'t> {
    pub text: &'t str,
    /// It shares its line with the token before it.
    pub trails: bool,
    pub after_blank: bool,
}

impl<'t> Gaps<'t> {
    pub fn new(text: &'t str, comments: &'t [Span]) -> Self {
        Self { text, comments }
    }

    fn comments_in(&self, span: Span) -> impl Iterator<Item = &'t Span> + use<'t> {
        let first = self.comments.partition_point(|comment| comment.start() < span.start());
        self.comments.iter().skip(first).take_while(move |comment| comment.start() < span.end())
    }

    pub fn has_comment(&self, span: Span) -> bool {
        self.comments_in(span).next().is_some()
    }

    pub fn between(&self, mut from: usize, to: usize) -> Gap<'t> {
        let line_ends = |from, to| self.text.get(from..to).unwrap_or_default().matches('\n').count();
        let mut comments = Vec::new();
        for span in self.comments_in(Span::new(from, to)) {
            let (text, ends) =
                (self.text.get(span.range()).unwrap_or_default().trim_end(), line_ends(from, span.start()));
            comments.push(Comment { text, trails: ends == 0 && from > 0, after_blank: ends > 1 });
            from = span.end();
        }
        let ends = line_ends(from, to);
        Gap { comments, breaks: ends > 0, ends_blank: ends > 1 }
    }
}

//! Lays out one statement, up to its block.
//!
//! A line can end only after a comma or inside brackets, so a statement is a row of [`Chunk`]s that
//! are never split. They fill each line. Where comments stand among them, the author's line ends
//! stay too, since they say which words a comment is about.

use super::gaps::{Gap, Gaps};
use super::{INDENT, Output};
use crate::compiler::syntax::{Line, Set, Token};
use crate::model::Span;

pub struct Statement<'t> {
    chunks: Vec<Chunk<'t>>,
    /// It is `table NAME = […]`, whose brackets take lines of their own when it is long.
    is_table: bool,
    has_comments: bool,
}

struct Chunk<'t> {
    text: String,
    before: Gap<'t>,
    /// It follows `[` or starts with `]`, so no space goes before it.
    hugs: bool,
}

impl<'t> Statement<'t> {
    pub fn new(line: &Line, gaps: &Gaps<'t>) -> Self {
        let mut reader = Reader { gaps, chunks: Vec::new(), from: line.origin.span.start(), may_break: true };
        let first = line.tokens.first().and_then(Token::word).map(|word| word.text.as_str());
        for (index, token) in line.tokens.iter().enumerate() {
            match token {
                Token::Block(..) => {}
                Token::Comma(at) => reader.comma(at.span.end()),
                Token::Set(Set::List(list)) => {
                    reader.list(list.origin.span, list.node.iter().map(|word| word.at.span))
                }
                _ if (first, index) == (Some("table"), 1) => reader.table_name(token.at().span),
                _ => reader.word(token.at().span),
            }
        }
        let lists = line.tokens.iter().filter(|token| matches!(token, Token::Set(Set::List(_)))).count();
        let is_table = first == Some("table")
            && lists == 1
            && !line.tokens.iter().any(|token| matches!(token, Token::Comma(_)));
        let has_comments = reader.chunks.iter().any(|chunk| !chunk.before.comments.is_empty());
        Self { chunks: reader.chunks, is_table, has_comments }
    }

    pub fn starts_with(&self, keyword: &str) -> bool {
        self.chunks.first().is_some_and(|chunk| chunk.text.split(' ').next() == Some(keyword))
    }

    /// `None` if a comment is in the way.
    pub fn on_one_line(&self) -> Option<String> {
        let pieces = self.chunks.iter().flat_map(|chunk| [if chunk.hugs { "" } else { " " }, &chunk.text]);
        (!self.has_comments).then(|| pieces.skip(1).collect())
    }

    /// Writes it and `ending` on a line that is already indented.
    pub fn write(&self, output: &mut Output, indent: usize, ending: &str) {
        let width = |text: &str| text.chars().count();
        match (self.on_one_line(), self.chunks.as_slice()) {
            (Some(line), _) if output.fits(width(&line) + width(ending)) => output.push(&line),
            (_, [head, words @ .., close]) if self.is_table => {
                output.push(&head.text);
                for (index, word) in words.iter().enumerate() {
                    let comma = if index + 1 == words.len() { "," } else { "" };
                    self.write_chunk(
                        output,
                        word,
                        indent + INDENT,
                        width(&word.text) + comma.len(),
                        index == 0,
                    );
                    output.push(comma);
                }
                output.comments(&close.before, indent + INDENT, words.is_empty());
                output.new_line(indent, false);
                output.push(&close.text);
            }
            _ => self.fill(output, indent + INDENT, width(ending)),
        }
        output.push(ending);
    }

    fn fill(&self, output: &mut Output, indent: usize, ending: usize) {
        let mut rest = self.chunks.as_slice();
        while let [chunk, later @ ..] = rest {
            if rest.len() == self.chunks.len() {
                output.push(&chunk.text);
            } else {
                // A bracket stays with its word, so they need room together.
                let attached = later.iter().take_while(|next| next.hugs && next.before.comments.is_empty());
                let (count, width) = attached
                    .fold((0, chunk.text.chars().count()), |(count, width), next| {
                        (count + 1, width + next.text.chars().count())
                    });
                self.write_chunk(
                    output,
                    chunk,
                    indent,
                    width + if count == later.len() { ending } else { 0 },
                    false,
                );
            }
            rest = later;
        }
    }

    /// Writes the chunk on this line if there is `room` for it, else on the next.
    fn write_chunk(&self, output: &mut Output, chunk: &Chunk, indent: usize, room: usize, opens: bool) {
        let after_blank = output.comments(&chunk.before, indent, opens) && self.has_comments;
        let stays = if chunk.hugs {
            chunk.before.comments.is_empty()
        } else {
            output.fits(1 + room) && !(self.has_comments && chunk.before.breaks)
        };
        if opens || !stays {
            output.new_line(indent, after_blank);
        } else if !chunk.hugs {
            output.push(" ");
        }
        output.push(&chunk.text);
    }
}

struct Reader<'g, 't> {
    gaps: &'g Gaps<'t>,
    chunks: Vec<Chunk<'t>>,
    /// The end of the last token that was read.
    from: usize,
    /// The next word starts a chunk.
    may_break: bool,
}

impl Reader<'_, '_> {
    fn append(&mut self, text: &str) {
        if let Some(chunk) = self.chunks.last_mut() {
            chunk.text.push_str(text);
        }
    }

    fn read(&mut self, span: Span, hugs: bool) {
        if std::mem::take(&mut self.may_break) {
            self.chunks.push(Chunk {
                text: String::new(),
                before: self.gaps.between(self.from, span.start()),
                hugs,
            });
        } else {
            self.append(" ");
        }
        self.append(self.gaps.text.get(span.range()).unwrap_or_default());
        self.from = span.end();
    }

    fn word(&mut self, span: Span) {
        self.read(span, false);
    }

    /// The parser takes `NAME=` as one word.
    fn table_name(&mut self, span: Span) {
        match self.gaps.text.get(span.range()).and_then(|written| written.strip_suffix('=')) {
            Some(name) => {
                self.word(Span::new(span.start(), span.start() + name.len()));
                self.word(Span::new(span.start() + name.len(), span.end()));
            }
            None => self.word(span),
        }
    }

    fn comma(&mut self, end: usize) {
        self.append(",");
        (self.from, self.may_break) = (end, true);
    }

    fn list(&mut self, span: Span, words: impl Iterator<Item = Span>) {
        self.word(Span::new(span.start(), span.start() + 1));
        for (index, word) in words.enumerate() {
            if index > 0 {
                self.comma(self.from);
            }
            self.may_break = true;
            self.read(word, index == 0);
        }
        self.may_break = true;
        self.read(Span::new(span.end().saturating_sub(1), span.end()), true);
    }
}

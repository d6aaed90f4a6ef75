//! The one layout of a policy file.
//!
//! Only the space between tokens changes, and the last comma of a list. This module lays out lines
//! and blocks, `statement` wraps one statement, `gaps` finds the comments and blank lines between
//! tokens, and `replace` saves the result.

mod gaps;
mod replace;
mod statement;

pub use replace::replace;

use self::gaps::{Gap, Gaps};
use self::statement::Statement;
use crate::compiler::syntax::{Line, Token};
use crate::compiler::{CompileError, Source, Written};
use crate::model::Span;

const WIDTH: usize = 110;
const INDENT: usize = 4;

/// The source's text in the standard layout, with the line ending that its first line has.
pub fn format(source: &Source) -> Result<String, CompileError> {
    let (text, written) = (source.text.as_str(), Written::parse(source)?);
    let mut printer = Printer { gaps: Gaps::new(text, &written.file.comments), output: Output::default() };
    printer.lines(&written.lines, Span::new(0, text.len()), 0);
    let mut formatted = printer.output.text;
    if !formatted.is_empty() {
        formatted.push('\n');
    }
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) {
        formatted = formatted.replace('\n', "\r\n");
    }
    // A policy guards things, so it is never saved on trust.
    let again = Written::parse(&Source::new(&source.name, &formatted))?;
    if again.file.statements != written.file.statements
        || !comments(&again, &formatted).eq(comments(&written, text))
    {
        return Err(CompileError::in_file(
            &source.name,
            "formatting would change its meaning, which is a bug in tollgate",
        ));
    }
    Ok(formatted)
}

fn comments<'t>(written: &'t Written, text: &'t str) -> impl Iterator<Item = &'t str> {
    written.file.comments.iter().filter_map(|span| text.get(span.range())).map(str::trim_end)
}

/// Formatted text, without its last line ending.
#[derive(Default)]
struct Output {
    text: String,
    column: usize,
}

impl Output {
    fn push(&mut self, piece: &str) {
        self.text.push_str(piece);
        self.column += piece.chars().count();
    }

    fn fits(&self, width: usize) -> bool {
        self.column + width <= WIDTH
    }

    fn new_line(&mut self, indent: usize, after_blank: bool) {
        if !self.text.is_empty() {
            self.text.push_str(if after_blank { "\n\n" } else { "\n" });
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    /// Writes a gap's comments, and says whether a blank line follows them. Nothing that `opens` a
    /// file, block or list has a blank line above it.
    fn comments(&mut self, gap: &Gap, indent: usize, mut opens: bool) -> bool {
        for comment in &gap.comments {
            if comment.trails {
                self.push(" ");
            } else {
                self.new_line(indent, comment.after_blank && !opens);
                opens = false;
            }
            self.push(comment.text);
        }
        gap.ends_blank && !opens
    }
}

struct Printer<'t> {
    gaps: Gaps<'t>,
    output: Output,
}

impl Printer<'_> {
    /// Writes the lines of a file or block, and all the comments `within` it.
    fn lines(&mut self, lines: &[Line], within: Span, indent: usize) {
        let mut from = within.start();
        for line in lines {
            let gap = self.gaps.between(from, line.origin.span.start());
            let after_blank = self.output.comments(&gap, indent, from == within.start());
            self.output.new_line(indent, after_blank);
            self.line(line, indent);
            from = line.origin.span.end();
        }
        self.output.comments(&self.gaps.between(from, within.end()), indent, lines.is_empty());
    }

    fn line(&mut self, line: &Line, indent: usize) {
        let head = Statement::new(line, &self.gaps);
        let Some(Token::Block(body, at)) = line.tokens.last() else {
            return head.write(&mut self.output, indent, "");
        };
        let inline =
            self.inline_block(body, at.span).filter(|_| !head.starts_with("mode") || body.is_empty());
        let fits = |block: &String| {
            head.on_one_line()
                .is_some_and(|head| self.output.fits(head.chars().count() + block.chars().count()))
        };
        if let Some(block) = inline.filter(|block| body.is_empty() || fits(block)) {
            return head.write(&mut self.output, indent, &block);
        }
        head.write(&mut self.output, indent, " {");
        self.lines(body, Span::new(at.span.start() + 1, at.span.end().saturating_sub(1)), indent + INDENT);
        self.output.new_line(indent, false);
        self.output.push("}");
    }

    /// The block on one line, if it holds no more than one plain statement.
    fn inline_block(&self, body: &[Line], span: Span) -> Option<String> {
        match body {
            _ if self.gaps.has_comment(span) => None,
            [] => Some(" {}".to_owned()),
            [only] if !matches!(only.tokens.last(), Some(Token::Block(..))) => {
                Some(format!(" {{ {} }}", Statement::new(only, &self.gaps).on_one_line()?))
            }
            _ => None,
        }
    }
}

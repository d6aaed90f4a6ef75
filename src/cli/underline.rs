//! Text with numbered underlines, however it is broken into lines and whatever characters it holds.

use clap::builder::styling::Style;
use unicode_width::UnicodeWidthStr;

use crate::Span;
use crate::model::printable;

/// A line that the terminal wrapped would part from its underlines, so long ones are folded here.
const COLUMNS: usize = 72;
/// Characters without width never fill a row.
const MOST_CHARACTERS: usize = 4 * COLUMNS;

pub struct Mark {
    pub span: Span,
    pub number: usize,
    pub style: Style,
}

/// A line of the text, or a piece of a long one.
#[derive(Default)]
struct Row {
    /// The line's number, on its first row.
    line: Option<usize>,
    shown: String,
    /// Each character's offset in the text, and its column.
    columns: Vec<(usize, usize)>,
    width: usize,
    /// The offsets that it covers, with the line break.
    start: usize,
    end: usize,
}

impl Row {
    fn column(&self, offset: usize) -> usize {
        let index = self.columns.partition_point(|(start, _)| *start < offset);
        self.columns.get(index).map_or(self.width, |(_, column)| *column)
    }

    /// The underlines, on as few lines as keep them apart.
    fn lanes(&self, marks: &[&Mark]) -> Vec<String> {
        let mut lanes: Vec<(String, usize)> = Vec::new();
        for Mark { span, number, style } in marks {
            let (from, to) = (self.column(span.start()), self.column(span.end()));
            if from == to && span.start() < self.start {
                continue;
            }
            let drawn = format!("{}{number}", "^".repeat((to.saturating_sub(from)).max(1)));
            if lanes.iter().all(|(_, used)| *used >= from) {
                lanes.push((String::new(), 0));
            }
            if let Some((lane, used)) = lanes.iter_mut().find(|(_, used)| *used < from || *used == 0) {
                *lane += &format!("{}{style}{drawn}{style:#}", " ".repeat(from - *used));
                *used = from + drawn.len();
            }
        }
        lanes.into_iter().map(|(lane, _)| lane).collect()
    }
}

fn rows(text: &str) -> Vec<Row> {
    let (mut rows, mut start) = (Vec::new(), 0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let mut row = Row { line: Some(number), start, ..Row::default() };
        for (offset, c) in line.trim_end_matches('\n').char_indices() {
            let offset = start + offset;
            if row.width >= COLUMNS || row.columns.len() >= MOST_CHARACTERS {
                rows.push(Row { end: offset, ..row });
                row = Row { start: offset, ..Row::default() };
            }
            row.columns.push((offset, row.width));
            row.shown += &printable(&c.to_string().replace('\t', "    "));
            // Some sequences are not as wide as the sum of their characters.
            row.width = if c.is_ascii_graphic() { row.width + 1 } else { row.shown.width() };
        }
        start += line.len();
        rows.push(Row { end: start, ..row });
    }
    // A mark may stand at the very end, as for a quote that is never closed.
    rows.last_mut().into_iter().for_each(|row| row.end += 1);
    rows
}

/// `marks` are in the order of their starts.
pub fn underline(text: &str, marks: &[Mark]) -> String {
    let digits = text.lines().count().to_string().len();
    let (mut waiting, mut open, mut drawn) = (marks.iter().peekable(), Vec::<&Mark>::new(), String::new());
    for row in rows(text) {
        open.retain(|mark| mark.span.end() > row.start);
        open.extend(std::iter::from_fn(|| waiting.next_if(|mark| mark.span.start() < row.end)));
        let line = row.line.map(|line| line.to_string()).unwrap_or_default();
        drawn += &format!("{line:>digits$} | {}\n", row.shown);
        for lane in row.lanes(&open) {
            drawn += &format!("{:digits$} | {lane}\n", "");
        }
    }
    drawn
}

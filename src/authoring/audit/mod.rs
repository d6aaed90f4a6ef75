//! Summing up audit logs, in constant memory.
//!
//! Each `line` that the `filter` keeps, and that is none of the `repeats`, goes into a report. A line says
//! which rule asked, but not what else did. So a `sample` of the prompts is judged again, as `replay` would.

mod filter;
mod line;
mod repeats;
mod sample;

pub use self::filter::Filter;
use self::line::Line;
pub use self::line::check_version;
pub use self::repeats::Repeats;
pub use self::sample::Sample;
use super::report::{Collector, Standing};
use crate::Decision;

pub struct Reader<'f> {
    filter: &'f Filter,
    pub collector: Collector,
    pub sample: Sample,
    repeats: Repeats,
    /// How many lines were sound, whether or not the filter kept them.
    pub sound_lines: u64,
}

impl<'f> Reader<'f> {
    /// No list of the report will be longer than `limit`.
    pub fn new(filter: &'f Filter, limit: usize) -> Self {
        let collector = Collector::new(limit);
        Self { filter, collector, sample: Sample::default(), repeats: Repeats::default(), sound_lines: 0 }
    }

    /// Counts line `number` of the log called `name`, and returns whether the filter keeps it.
    pub fn add(&mut self, name: &str, number: u64, bytes: &[u8]) -> bool {
        if bytes.trim_ascii().is_empty() {
            return false;
        }
        match Line::parse(bytes) {
            Ok(line) => self.add_line(name, number, &line),
            Err(why) => {
                self.collector.add_unreadable(name, number, &why);
                false
            }
        }
    }

    fn add_line(&mut self, name: &str, number: u64, line: &Line<'_>) -> bool {
        self.sound_lines += 1;
        let source = line.source(name, number);
        if !self.filter.keeps_source(&source) {
            return false;
        }
        let refused = line.refused.as_ref().filter(|refused| self.filter.keeps_refusals(refused));
        if let Some(refused) = refused {
            self.collector.add_refusal(&source, refused, || line.text());
        }
        let findings: Vec<_> = line.findings().filter(|finding| self.filter.keeps(finding)).collect();
        let Some(first) = findings.first() else { return refused.is_some() };
        let totals = self.collector.totals();
        if source.session.is_some() && self.repeats.is_repeat(line.identity(), source.call.is_some()) {
            totals.repeats += 1;
            return true;
        }
        if first.standing == Standing::Enforced {
            totals.confined += u64::from(line.confined == Some(true));
            match (first.decision, line.outcome) {
                (Decision::Ask, Some(Decision::Allow)) => totals.approved += 1,
                (Decision::Ask, Some(_)) => totals.declined += 1,
                _ => {}
            }
        }
        if first.standing != Standing::Trial && first.decision == Decision::Ask {
            self.sample.add(line, first);
        }
        self.collector.add(&source, &findings, || line.text());
        true
    }
}

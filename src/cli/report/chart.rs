//! Decisions over time, as bars that the style sheet draws.
//!
//! Each decision has a row with its own scale, since denials would vanish beside the allows.

use std::fmt::{self, Formatter};

use super::html::Number;
use super::wording::{DECISIONS, percent};
use crate::authoring::report::time::{DAY, HOUR, MINUTE};
use crate::authoring::report::{Counts, Period, Standing};

/// How many periods are named beneath the bars, at most.
const LABELS: usize = 4;

pub struct Chart<'r> {
    pub periods: &'r [Period],
    pub totals: &'r Counts,
}

impl fmt::Display for Chart<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(first) = self.periods.first() else {
            return writeln!(f, "<p class=empty>No request has a time.</p>");
        };
        write!(f, "<p class=note>A bar is {}, in UTC. Each row has its own scale.", length(first))?;
        if self.totals.present().any(|(standing, _)| standing != Standing::Enforced) {
            for (standing, _) in self.totals.present() {
                write!(f, " <span class=key><i class={0}></i>{0}</span>", standing.as_str())?;
            }
        }
        writeln!(f, "</p>\n<div class=chart role=img aria-label=\"Bars of the figures in the next table\">")?;
        self.bars(f)?;
        self.axis(f)?;
        writeln!(f, "</div>")?;
        self.figures(f)
    }
}

impl Chart<'_> {
    fn bars(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (decision, name) in DECISIONS {
            let highest = self.periods.iter().map(|it| it.counts.all().get(decision)).max().unwrap_or(0);
            if highest == 0 {
                continue;
            }
            write!(
                f,
                "<div class={decision}><p><b>{name}</b> up to {}</p><div class=bars>",
                Number(highest)
            )?;
            for period in self.periods {
                let parts = || {
                    let counts =
                        period.counts.present().map(|(standing, it)| (standing.as_str(), it.get(decision)));
                    counts.filter(|(_, count)| *count > 0)
                };
                write!(f, "<div title=\"{}", label(period))?;
                parts()
                    .try_for_each(|(standing, count)| write!(f, "\n{} {name}, {standing}", Number(count)))?;
                write!(f, "\">")?;
                for (standing, count) in parts() {
                    write!(f, "<i class={standing} style=\"height:{:.1}%\"></i>", percent(count, highest))?;
                }
                write!(f, "</div>")?;
            }
            writeln!(f, "</div></div>")?;
        }
        Ok(())
    }

    /// Each label starts at the left edge of its period.
    fn axis(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let step = self.periods.len().div_ceil(LABELS);
        write!(f, "<div class=axis>")?;
        for stretch in self.periods.chunks(step) {
            // A short last stretch has no room for one.
            let named =
                stretch.first().filter(|_| 3 * stretch.len() >= 2 * step).map(label).unwrap_or_default();
            write!(f, "<span style=\"flex:{}\">{}</span>", stretch.len(), named.replace(' ', "<br>"))?;
        }
        writeln!(f, "</div>")
    }

    /// For a screen reader, and for a phone, where a bar has no tooltip.
    fn figures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "<details><summary>The figures</summary>")?;
        let rows = self.periods.iter().map(|period| (label(period), &period.counts));
        super::page::table(f, "From", rows)?;
        writeln!(f, "</details>")
    }
}

fn label(period: &Period) -> String {
    if period.seconds * 1000 >= DAY { period.start.to_day() } else { period.start.to_minute() }
}

/// Such as `one day` or `6 hours`.
fn length(period: &Period) -> String {
    let millis = period.seconds * 1000;
    let units = [(7 * DAY, "week"), (DAY, "day"), (HOUR, "hour")];
    let (unit, name) = units.into_iter().find(|(unit, _)| millis >= *unit).unwrap_or((MINUTE, "minute"));
    if millis == unit { format!("one {name}") } else { format!("{} {name}s", millis / unit) }
}

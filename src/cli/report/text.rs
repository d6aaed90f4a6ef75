//! A report for the terminal.

use std::fmt::{self, Formatter};

use super::Subject;
use super::wording::{self, DECISIONS, UNNAMED, percent};
use crate::Decision;
use crate::authoring::report::{Counts, Decisions, Denial, Listed, Report, Standing};
use crate::cli::output::counted;
use crate::model::printable;

pub struct Text<'r> {
    pub report: &'r Report,
    pub subject: &'r Subject,
    /// The most entries of a list that are shown.
    pub limit: usize,
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.totals(f)?;
        self.unreadable(f)?;
        let rules = self.report.rules.iter();
        let rules = rules.map(|it| (format!("{}  ({})", it.rule.text, wording::place(&it.rule)), &it.counts));
        self.table(f, "rules", "Rules", rules)?;
        for (list, heading, groups) in wording::groups(self.report) {
            let rows = groups.iter().map(|it| (it.name.as_deref().unwrap_or(UNNAMED).to_owned(), &it.counts));
            self.table(f, list, heading, rows)?;
        }
        self.denials(f)?;
        self.refusals(f)?;
        self.prompts(f)
    }
}

impl Text<'_> {
    fn totals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { report, subject, .. } = self;
        writeln!(f, "{}", wording::extent(report, subject))?;
        for line in wording::span(report).into_iter().chain(wording::conditions(subject)) {
            writeln!(f, "{}", printable(&line))?;
        }
        let is_all_enforced = report.counts.present().all(|(standing, _)| standing == Standing::Enforced);
        for (standing, decisions) in report.counts.present() {
            if !is_all_enforced {
                writeln!(f, "\n{}", wording::heading(standing, subject))?;
            }
            for (decision, name) in DECISIONS {
                let count = decisions.get(decision);
                let share = percent(count, decisions.total());
                match (standing, decision) {
                    // A trial only has what it would stop, so shares of it mean nothing.
                    (Standing::Trial, Decision::Allow) => {}
                    (Standing::Trial, _) => writeln!(f, "  {name:<7} {count:>8}")?,
                    _ => writeln!(f, "  {name:<7} {count:>8} {share:>6.1}%")?,
                }
            }
        }
        wording::remarks(report).iter().try_for_each(|remark| writeln!(f, "{remark}"))
    }

    fn unreadable(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { unreadable, unreadable_lines, .. } = self.report;
        if *unreadable == 0 {
            return Ok(());
        }
        writeln!(f, "\n{} could not be read", counted(unreadable, "line"))?;
        for line in unreadable_lines.iter().take(self.limit) {
            writeln!(f, "  {}", printable(line))?;
        }
        self.cut_note(f, "unreadable_lines", unreadable_lines.len())
    }

    /// A row for each standing of each entry. All but those that were enforced are marked before the name.
    fn table<'c>(
        &self,
        f: &mut Formatter<'_>,
        list: &str,
        heading: &str,
        rows: impl ExactSizeIterator<Item = (String, &'c Counts)>,
    ) -> fmt::Result {
        let length = rows.len();
        if length == 0 {
            return Ok(());
        }
        let has_marks = self.report.counts.present().any(|(standing, _)| standing != Standing::Enforced);
        let width = if has_marks { "shadow  ".len() } else { 0 };
        writeln!(f, "\n{heading}\n  {:>8} {:>8} {:>8}", "allowed", "asked", "denied")?;
        for (name, counts) in rows.take(self.limit) {
            for (standing, Decisions { allow, ask, deny }) in counts.present() {
                let mark = if standing == Standing::Enforced { "" } else { standing.as_str() };
                writeln!(f, "  {allow:>8} {ask:>8} {deny:>8}  {mark:<width$}{}", printable(&name))?;
            }
        }
        self.cut_note(f, list, length)
    }

    fn denials(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.counts.all().deny == 0 {
            return Ok(());
        }
        writeln!(f, "\nDenials, the latest first")?;
        for denial in self.report.denials.iter().take(self.limit) {
            listed(f, &denial.listed, denial.standing)?;
            writeln!(f, "    {}", printable(&why(denial)))?;
        }
        self.cut_note(f, "denials", self.report.denials.len())
    }

    fn refusals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.refusals.is_empty() && self.report.omitted_from("refusals") == 0 {
            return Ok(());
        }
        writeln!(f, "\nRefused by confinement, the latest first")?;
        for refusal in self.report.refusals.iter().take(self.limit) {
            listed(f, &refusal.listed, Standing::Enforced)?;
            refusal.refused.iter().try_for_each(|line| writeln!(f, "    - {}", printable(line)))?;
        }
        self.cut_note(f, "refusals", self.report.refusals.len())
    }

    fn prompts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let prompts = &self.report.prompts;
        if prompts.causes.is_empty() {
            return Ok(());
        }
        writeln!(f, "\nThe commonest causes of prompts")?;
        wording::sample_note(self.report).iter().try_for_each(|note| writeln!(f, "  {note}"))?;
        for cause in &prompts.causes {
            writeln!(f, "  {:>8}  {}", cause.count, printable(&cause.cause))?;
        }
        if !prompts.suggestions.is_empty() {
            writeln!(f, "\nRules that would remove {} together", counted(prompts.saved_together, "prompt"))?;
        }
        let width = prompts.suggestions.iter().map(|it| it.rule.len()).max().unwrap_or(0).min(60);
        for suggestion in &prompts.suggestions {
            writeln!(f, "  {:<width$}  # saves {}", printable(&suggestion.rule), suggestion.saves)?;
        }
        Ok(())
    }

    fn cut_note(&self, f: &mut Formatter<'_>, list: &str, length: usize) -> fmt::Result {
        let note = wording::cut_note(self.report, list, length.saturating_sub(self.limit));
        note.iter().try_for_each(|note| writeln!(f, "  {note}"))
    }
}

/// A line for when, who and where, and one for the request.
fn listed(f: &mut Formatter<'_>, listed: &Listed, standing: Standing) -> fmt::Result {
    let facts = [
        (standing != Standing::Enforced).then(|| format!("[{}]", standing.as_str())),
        listed.time.map(|time| time.to_string()),
        wording::who(listed),
        listed.agent.clone(),
        listed.project.clone(),
        Some(format!("({})", listed.place)),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    writeln!(f, "  {}\n    > {}", printable(&facts.join("  ")), printable(&listed.request))
}

fn why(denial: &Denial) -> String {
    let Some(rule) = &denial.rule else { return wording::ground(denial) };
    let because = denial.because.as_ref().filter(|it| !rule.text.contains(*it)).map(|it| format!(": {it}"));
    format!("by `{}` ({}){}", rule.text, wording::place(rule), because.unwrap_or_default())
}

//! A report as one page, with no script and nothing to fetch.
//!
//! Whatever comes from a log or a policy goes through [`Escaped`]. The page's content security policy would
//! stop a script or a request all the same.

use std::fmt::{self, Formatter};

use super::Subject;
use super::chart::Chart;
use super::html::{Escaped, Number, prose};
use super::wording::{self, DECISIONS, UNNAMED, percent};
use crate::Decision;
use crate::authoring::report::{Counts, Denial, Listed, Refusal, Report, Rule, Standing};
use crate::cli::output::counted;

pub const DOCTYPE: &str = "<!doctype html>";
const HEAD: &str = r#"<html lang=en>
<meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name=viewport content="width=device-width, initial-scale=1">
<link rel=icon href="data:,">"#;
/// How many entries of each kind of list are open. The rest are folded away.
const OPEN_ROWS: usize = 8;
const OPEN_GROUPS: usize = 5;
const OPEN_REQUESTS: usize = 20;

pub struct Page<'r> {
    pub report: &'r Report,
    pub subject: &'r Subject,
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let title = if matches!(self.subject, Subject::Replay) { "Replay" } else { "Audit log" };
        writeln!(f, "{DOCTYPE}\n{HEAD}\n<title>{title} · tollgate</title>")?;
        writeln!(f, "<style>\n{}</style>\n<main>", include_str!("page.css"))?;
        self.header(f, title)?;
        let Report { total, timeline, counts, .. } = self.report;
        if *total > 0 {
            self.totals(f)?;
            section(f, "time", "Decisions over time", |f| {
                Chart { periods: timeline, totals: counts }.fmt(f)
            })?;
            section(f, "rules", "The rules that fire most", |f| self.rules(f))?;
            section(f, "prompts", "Prompts", |f| self.prompts(f))?;
            self.groups(f)?;
            section(f, "denials", "Denials", |f| self.denials(f))?;
        } else {
            writeln!(f, "<section><p class=empty>There is no request to show.</p></section>")?;
        }
        self.refusals(f)?;
        self.unreadable(f)?;
        writeln!(f, "<footer>Made by tollgate {}.</footer>\n</main>\n</html>", env!("CARGO_PKG_VERSION"))
    }
}

impl Page<'_> {
    fn header(&self, f: &mut Formatter<'_>, title: &str) -> fmt::Result {
        let Self { report, subject } = self;
        writeln!(f, "<header><h1><small>tollgate</small> {title}</h1>")?;
        let lines =
            [Some(wording::extent(report, subject)), wording::span(report), wording::conditions(subject)];
        let lines: Vec<_> = lines.into_iter().flatten().collect();
        writeln!(f, "<p>{}.</p>", Escaped(&lines.join(". ")))?;
        if report.unreadable > 0 {
            let lines = counted(report.unreadable, "line");
            writeln!(
                f,
                "<p class=warning><a href=#unreadable>{lines} could not be read</a>, so the counts may be too low.</p>"
            )?;
        }
        if report.total > 0 {
            let links =
                [("time", "Over time"), ("rules", "Rules"), ("prompts", "Prompts"), ("who", "Who and where")];
            write!(f, "<nav>")?;
            let links =
                links.into_iter().filter(|(id, _)| *id != "who" || wording::groups(report).count() > 0);
            let refusals = (!report.refusals.is_empty()).then_some(("refusals", "Refusals"));
            for (id, name) in links.chain([("denials", "Denials")]).chain(refusals) {
                write!(f, "<a href=#{id}>{name}</a> ")?;
            }
            writeln!(f, "</nav>")?;
        }
        writeln!(f, "</header>")
    }

    fn totals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "<div class=totals>")?;
        for (standing, decisions) in self.report.counts.present() {
            let heading = wording::heading(standing, self.subject);
            write!(f, "<section class=is-{}><h2>{heading}</h2><dl>", standing.as_str())?;
            for (decision, name) in DECISIONS {
                let count = decisions.get(decision);
                let share = match (standing, decision) {
                    (Standing::Trial, Decision::Allow) => continue,
                    (Standing::Trial, _) => String::new(),
                    _ => format!("<small>{:.1}%</small>", percent(count, decisions.total())),
                };
                write!(f, "<div class={decision}><dt>{name}</dt><dd>{}{share}</dd></div>", Number(count))?;
            }
            writeln!(f, "</dl></section>")?;
        }
        writeln!(f, "</div>")?;
        let remarks = wording::remarks(self.report);
        note(f, (!remarks.is_empty()).then(|| remarks.join(" ")))
    }

    fn rules(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.rules.is_empty() && self.report.omitted_from("rules") == 0 {
            return writeln!(f, "<p class=empty>No rule decided a request.</p>");
        }
        folded(f, &self.report.rules, OPEN_ROWS, |f, rules| {
            table(f, "Rule", rules.iter().map(|it| (cited(&it.rule), &it.counts)))
        })?;
        self.cut_note(f, "rules")
    }

    fn groups(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "<div class=columns id=who>")?;
        for (list, heading, groups) in wording::groups(self.report) {
            section(f, list, heading, |f| {
                folded(f, groups, OPEN_GROUPS, |f, groups| {
                    let name =
                        |name: Option<&str>| format!("<bdi>{}</bdi>", Escaped(name.unwrap_or(UNNAMED)));
                    table(f, "Name", groups.iter().map(|it| (name(it.name.as_deref()), &it.counts)))
                })?;
                self.cut_note(f, list)
            })?;
        }
        writeln!(f, "</div>")
    }

    fn prompts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (prompts, counts) = (&self.report.prompts, &self.report.counts);
        let Some(commonest) = prompts.causes.first() else {
            let was_asked = counts.enforced.ask + counts.shadow.ask > 0;
            let text =
                if was_asked { "The causes of the prompts are not known." } else { "Nothing was asked." };
            return writeln!(f, "<p class=empty>{text}</p>");
        };
        note(f, wording::sample_note(self.report))?;
        writeln!(f, "<div class=columns><div class=ask><h3>The commonest causes</h3><ol class=ranked>")?;
        for cause in &prompts.causes {
            ranked(f, &prose(&cause.cause), cause.count, commonest.count)?;
        }
        writeln!(f, "</ol></div><div class=allow><h3>Rules that would spare them</h3><ol class=ranked>")?;
        for suggestion in &prompts.suggestions {
            ranked(
                f,
                &format!("<code>{}</code>", Escaped(&suggestion.rule)),
                suggestion.saves,
                commonest.count,
            )?;
        }
        writeln!(f, "</ol>")?;
        if prompts.suggestions.is_empty() {
            writeln!(f, "<p class=empty>No narrow rule would remove any.</p>")?;
        } else {
            let saved = counted(prompts.saved_together, "prompt");
            note(f, Some(format!("Together they remove {saved}. Read a rule before you adopt it.")))?;
        }
        writeln!(f, "</div></div>")
    }

    fn denials(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.counts.all().deny == 0 {
            return writeln!(f, "<p class=empty>Nothing was denied.</p>");
        }
        note(f, Some("The latest is first, and times are in UTC.".to_owned()))?;
        folded(f, &self.report.denials, OPEN_REQUESTS, |f, denials| {
            denials.iter().try_for_each(|it| denial(f, it))
        })?;
        self.cut_note(f, "denials")
    }

    fn refusals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.refusals.is_empty() && self.report.omitted_from("refusals") == 0 {
            return Ok(());
        }
        section(f, "refusals", "Refused by confinement", |f| {
            folded(f, &self.report.refusals, OPEN_ROWS, |f, all| {
                all.iter().try_for_each(|it| refusal(f, it))
            })?;
            self.cut_note(f, "refusals")
        })
    }

    fn unreadable(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.unreadable == 0 {
            return Ok(());
        }
        section(f, "unreadable", "Lines that could not be read", |f| {
            folded(f, &self.report.unreadable_lines, OPEN_ROWS, |f, lines| {
                lines.iter().try_for_each(|line| writeln!(f, "<p><code>{}</code></p>", Escaped(line)))
            })?;
            self.cut_note(f, "unreadable_lines")
        })
    }

    fn cut_note(&self, f: &mut Formatter<'_>, list: &str) -> fmt::Result {
        note(f, wording::cut_note(self.report, list, 0))
    }
}

fn section(
    f: &mut Formatter<'_>,
    id: &str,
    heading: &str,
    body: impl FnOnce(&mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    writeln!(f, "<section id={id}><h2>{heading}</h2>")?;
    body(f)?;
    writeln!(f, "</section>")
}

fn note(f: &mut Formatter<'_>, text: Option<String>) -> fmt::Result {
    text.iter().try_for_each(|text| writeln!(f, "<p class=note>{}</p>", Escaped(text)))
}

/// Shows the first `open` entries, and the rest at a click.
fn folded<T>(
    f: &mut Formatter<'_>,
    entries: &[T],
    open: usize,
    show: impl Fn(&mut Formatter<'_>, &[T]) -> fmt::Result,
) -> fmt::Result {
    let (first, rest) = entries.split_at(open.min(entries.len()));
    show(f, first)?;
    if !rest.is_empty() {
        writeln!(f, "<details><summary>{} more</summary>", Number(rest.len() as u64))?;
        show(f, rest)?;
        writeln!(f, "</details>")?;
    }
    Ok(())
}

/// A row for each standing of each entry, whose name is HTML.
pub fn table<'c>(
    f: &mut Formatter<'_>,
    heading: &str,
    entries: impl Iterator<Item = (String, &'c Counts)>,
) -> fmt::Result {
    write!(f, "<table><thead><tr><th>{heading}")?;
    DECISIONS.iter().try_for_each(|(_, name)| write!(f, "<th>{name}"))?;
    for (name, counts) in entries {
        write!(f, "<tbody>")?;
        for (index, (standing, decisions)) in counts.present().enumerate() {
            write!(f, "<tr><th scope=row>{}{}", tag(standing), if index == 0 { &name } else { "" })?;
            for (decision, _) in DECISIONS {
                match decisions.get(decision) {
                    0 => write!(f, "<td class=zero>0")?,
                    count => write!(f, "<td class={decision}>{}", Number(count))?,
                }
            }
        }
        writeln!(f)?;
    }
    writeln!(f, "</table>")
}

/// The mark of what was not enforced.
fn tag(standing: Standing) -> String {
    match standing {
        Standing::Enforced => String::new(),
        _ => format!("<span class=\"tag is-{0}\">{0}</span> ", standing.as_str()),
    }
}

fn cited(rule: &Rule) -> String {
    format!("<code>{}</code> <bdi class=place>{}</bdi>", Escaped(&rule.text), Escaped(&wording::place(rule)))
}

/// An item whose name is HTML, above a bar for its count.
fn ranked(f: &mut Formatter<'_>, name: &str, count: u64, highest: u64) -> fmt::Result {
    let width = percent(count, highest).min(100.0);
    writeln!(f, "<li><span>{name}</span><b>{}</b><i style=\"width:{width:.1}%\"></i></li>", Number(count))
}

fn denial(f: &mut Formatter<'_>, denial: &Denial) -> fmt::Result {
    let why = match &denial.rule {
        Some(rule) => {
            let because = denial.because.as_ref().filter(|because| !rule.text.contains(*because));
            let because = because.map(|because| format!(" <q>{}</q>", Escaped(because))).unwrap_or_default();
            format!("By {}{because}", cited(rule))
        }
        None => format!("By no rule: {}.", prose(&wording::ground(denial))),
    };
    request(f, &denial.listed, denial.standing, &[why])
}

fn refusal(f: &mut Formatter<'_>, refusal: &Refusal) -> fmt::Result {
    let lines: Vec<_> = refusal.refused.iter().map(|line| Escaped(line).to_string()).collect();
    request(f, &refusal.listed, Standing::Enforced, &lines)
}

/// One request, with lines of HTML that say what stopped it.
fn request(f: &mut Formatter<'_>, listed: &Listed, standing: Standing, why: &[String]) -> fmt::Result {
    write!(f, "<article class=is-{}><p class=facts>{}", standing.as_str(), tag(standing))?;
    listed.time.iter().try_for_each(|time| write!(f, "<time>{time}</time> "))?;
    wording::who(listed).iter().try_for_each(|who| write!(f, "<bdi class=who>{}</bdi> ", Escaped(who)))?;
    for fact in [&listed.agent, &listed.project].into_iter().flatten() {
        write!(f, "<bdi>{}</bdi> ", Escaped(fact))?;
    }
    write!(f, "</p><pre><code>{}</code></pre>", Escaped(&listed.request))?;
    why.iter().try_for_each(|line| write!(f, "<p>{line}</p>"))?;
    write!(f, "<p class=place><bdi>{}</bdi>", Escaped(&listed.place))?;
    for (name, id) in [("session", &listed.session), ("call", &listed.call)] {
        id.iter().try_for_each(|id| write!(f, " · {name} <bdi>{}</bdi>", Escaped(id)))?;
    }
    writeln!(f, "</p></article>")
}

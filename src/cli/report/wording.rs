//! What the text and the page both say. Nothing here is escaped yet.

use super::Subject;
use crate::Decision;
use crate::authoring::report::{Denial, Group, Listed, Report, Rule, Standing};
use crate::cli::output::counted;

pub const DECISIONS: [(Decision, &str); 3] =
    [(Decision::Allow, "allowed"), (Decision::Ask, "asked"), (Decision::Deny, "denied")];
/// In place of the name of a user, host, agent or project.
pub const UNNAMED: &str = "(not logged)";

/// `part` as a percentage of `whole`.
pub fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// Such as `12 requests in 2 files`.
pub fn extent(report: &Report, subject: &Subject) -> String {
    let noun = if matches!(subject, Subject::Replay) { "call" } else { "request" };
    format!("{} in {}", counted(report.total, noun), counted(report.files, "file"))
}

pub fn span(report: &Report) -> Option<String> {
    let (first, last) = report.first.zip(report.last)?;
    Some(format!("From {} to {} UTC", first.to_minute(), last.to_minute()))
}

pub fn conditions(subject: &Subject) -> Option<String> {
    match subject {
        Subject::Log { conditions } if !conditions.is_empty() => {
            Some(format!("Filters: {}", conditions.join("; ")))
        }
        _ => None,
    }
}

/// The heading for the decisions of a standing.
pub fn heading(standing: Standing, subject: &Subject) -> &'static str {
    match (standing, subject) {
        (Standing::Enforced, Subject::Replay) => "The policy would have",
        (Standing::Enforced, Subject::Log { .. }) => "Enforced",
        (Standing::Shadow, _) => "Hooks in shadow would have",
        (Standing::Trial, _) => "Rules on trial would have",
    }
}

/// The counts that need no table, as sentences.
pub fn remarks(report: &Report) -> Vec<String> {
    let mut remarks = Vec::new();
    if report.approved + report.declined > 0 {
        let Report { approved, declined, .. } = report;
        remarks.push(format!(
            "Of the prompts whose end is logged, {approved} got a yes and {declined} did not."
        ));
    }
    if report.confined > 0 {
        remarks.push(format!("{} had to run confined.", counted(report.confined, "command")));
    }
    if report.repeats > 0 {
        remarks.push(format!("{} that a hook saw twice counted once.", counted(report.repeats, "request")));
    }
    remarks
}

/// The lists of users and the like that name anyone, each with its name in the JSON and its heading.
pub fn groups(report: &Report) -> impl Iterator<Item = (&'static str, &'static str, &[Group])> {
    let all: [(_, _, &[Group]); 4] = [
        ("users", "Users", &report.users),
        ("hosts", "Hosts", &report.hosts),
        ("agents", "Agents", &report.agents),
        ("projects", "Projects", &report.projects),
    ];
    all.into_iter().filter(|(.., groups)| groups.iter().any(|group| group.name.is_some()))
}

/// Says what the list of this name leaves out, when `hidden` more of its entries are not shown.
pub fn cut_note(report: &Report, list: &str, hidden: usize) -> Option<String> {
    let more = report.omitted_from(list) + hidden as u64;
    if report.approximate.contains(list) {
        Some(format!(
            "Over {more} more are not listed. There are so many {list} that these counts may be too low."
        ))
    } else {
        (more > 0).then(|| format!("{more} more not listed; --limit lists more."))
    }
}

/// Says so if the causes are those of only some prompts.
pub fn sample_note(report: &Report) -> Option<String> {
    let (examined, all) =
        (report.prompts.prompts_examined, report.counts.enforced.ask + report.counts.shadow.ask);
    (examined < all).then(|| format!("These counts are of an even sample: {examined} of the {all} prompts."))
}

pub fn place(rule: &Rule) -> String {
    format!("{}:{}", rule.file, rule.line)
}

/// Such as `ana@build-3`.
pub fn who(listed: &Listed) -> Option<String> {
    match (&listed.user, &listed.host) {
        (Some(user), Some(host)) => Some(format!("{user}@{host}")),
        (user, host) => user.clone().or_else(|| host.clone()),
    }
}

/// What denied a request that no rule did.
pub fn ground(denial: &Denial) -> String {
    let mode = denial.mode.as_ref().map_or("the mode".to_owned(), |mode| format!("the mode `{mode}`"));
    match denial.ground.as_deref() {
        Some("read_only") => format!("{mode} is read only"),
        Some("otherwise") => format!("no rule allows it in {mode}"),
        Some("opaque") => format!("it hides what it runs, and {mode} cannot ask"),
        Some("error") => match &denial.because {
            Some(why) => format!("it could not be judged: {why}"),
            None => "it could not be judged".to_owned(),
        },
        _ => "the log names no rule".to_owned(),
    }
}

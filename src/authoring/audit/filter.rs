//! Which lines of an audit log count.

use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::Decision;
use crate::authoring::report::time::{DAY, split_offset};
use crate::authoring::report::{Finding, Rule, Source, Standing, Time};

/// A line must match each option that is given, and one of the values of an option that is repeated.
#[derive(clap::Args)]
#[command(next_help_heading = "Filters (all but the times may be repeated)")]
pub struct Filter {
    /// From this time on: a span before now (7d, 12h, 30min), a date, or a date and time. Without an offset,
    /// it is in UTC
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_time(text, 0))]
    since: Option<Time>,
    /// Up to this time. A date includes its day
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_time(text, DAY - 1))]
    until: Option<Time>,
    /// With this decision
    #[arg(long, value_delimiter = ',', value_parser = decision_parser())]
    decision: Vec<Decision>,
    /// Only what was enforced, judged in shadow, or found by rules on trial
    #[arg(long, value_name = "STANDING", value_delimiter = ',')]
    only: Vec<Standing>,
    /// Decided by a rule that holds this text, or stands at this FILE or FILE:LINE
    #[arg(long, value_name = "TEXT")]
    rule: Vec<String>,
    /// From this agent
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// In a workspace of this name, or at or beneath this path
    #[arg(long, value_name = "NAME|DIR", value_parser = parse_project)]
    project: Vec<PathBuf>,
    /// From this user
    #[arg(long, value_name = "NAME")]
    user: Vec<String>,
    /// From this machine
    #[arg(long, value_name = "NAME")]
    host: Vec<String>,
    /// From this session of an agent's
    #[arg(long, value_name = "ID")]
    session: Vec<String>,
}

impl Filter {
    /// Why no line could match.
    pub fn contradiction(&self) -> Option<String> {
        let (since, until) = self.since.zip(self.until)?;
        (since > until).then(|| format!("--since is {since} UTC, which is after --until, {until} UTC"))
    }

    /// What it keeps, such as `user ana or ben`.
    pub fn conditions(&self) -> Vec<String> {
        let time = |time: Option<Time>| Vec::from_iter(time.map(|time| format!("{time} UTC")));
        let options = [
            ("since", time(self.since)),
            ("until", time(self.until)),
            ("decision", self.decision.iter().map(ToString::to_string).collect()),
            ("only", self.only.iter().map(|standing| standing.as_str().to_owned()).collect()),
            ("rule", self.rule.clone()),
            ("agent", self.agent.clone()),
            ("project", self.project.iter().map(|path| path.display().to_string()).collect()),
            ("user", self.user.clone()),
            ("host", self.host.clone()),
            ("session", self.session.clone()),
        ];
        let given = options.into_iter().filter(|(_, values)| !values.is_empty());
        given.map(|(name, values)| format!("{name} {}", values.join(" or "))).collect()
    }

    pub fn keeps_source(&self, source: &Source<'_>) -> bool {
        let is_named = |names: &[String], name: Option<&str>| any_of(names, |it| Some(it.as_str()) == name);
        self.since.is_none_or(|since| source.time >= Some(since))
            && self.until.is_none_or(|until| source.time <= Some(until))
            && is_named(&self.agent, source.agent)
            && is_named(&self.user, source.user)
            && is_named(&self.session, source.session)
            && any_of(&self.host, |host| source.host.is_some_and(|it| it.eq_ignore_ascii_case(host)))
            && any_of(&self.project, |project| source.project.is_some_and(|it| is_project(it, project)))
    }

    pub fn keeps(&self, finding: &Finding<'_>) -> bool {
        any_of(&self.decision, |decision| *decision == finding.decision)
            && any_of(&self.only, |standing| *standing == finding.standing)
            && any_of(&self.rule, |sought| finding.rule.as_ref().is_some_and(|rule| is_rule(rule, sought)))
    }

    /// A refusal is the kernel's denial, and its text cites the rule.
    pub fn keeps_refusals(&self, refused: &[String]) -> bool {
        !refused.is_empty()
            && any_of(&self.decision, |decision| *decision == Decision::Deny)
            && any_of(&self.only, |standing| *standing == Standing::Enforced)
            && any_of(&self.rule, |sought| refused.iter().any(|line| line.contains(sought)))
    }
}

/// An option without values keeps everything.
fn any_of<T>(values: &[T], matches: impl Fn(&T) -> bool) -> bool {
    values.is_empty() || values.iter().any(matches)
}

fn is_project(workspace: &str, project: &Path) -> bool {
    let workspace = Path::new(workspace);
    if project.is_absolute() { workspace.starts_with(project) } else { workspace.ends_with(project) }
}

fn is_rule(rule: &Rule, sought: &str) -> bool {
    let at_line =
        |(file, line): (&str, &str)| line.parse() == Ok(rule.line) && Path::new(&rule.file).ends_with(file);
    rule.text.contains(sought)
        || Path::new(&rule.file).ends_with(sought)
        || sought.rsplit_once(':').is_some_and(at_line)
}

fn decision_parser() -> impl TypedValueParser<Value = Decision> {
    let decisions = [Decision::Allow, Decision::Ask, Decision::Deny];
    PossibleValuesParser::new(decisions.map(Decision::as_str))
        .try_map(move |name| decisions.into_iter().find(|it| it.as_str() == name).ok_or("no such decision"))
}

/// A path that starts with a dot is one on this machine. Any other may be another machine's.
fn parse_project(text: &str) -> std::io::Result<PathBuf> {
    let path = PathBuf::from(text);
    let is_here = matches!(path.components().next(), None | Some(Component::CurDir | Component::ParentDir));
    if is_here { path.canonicalize() } else { Ok(path) }
}

/// A date stands for the moment `into_day` milliseconds after its midnight.
fn parse_time(text: &str, into_day: u64) -> Result<Time, &'static str> {
    let text = text.trim();
    let local = split_offset(text).map_or(text.trim_end_matches('Z'), |(local, _)| local);
    let completed = |missing: &str| Time::parse(&text.replacen(local, &format!("{local}{missing}"), 1));
    let before_now = || {
        let span = humantime::parse_duration(text.trim_end_matches("ago").trim_end()).ok()?;
        let now = Time::from(SystemTime::now()).millis();
        Some(Time::from_millis(now.saturating_sub(span.as_millis().try_into().unwrap_or(now))))
    };
    let date = completed(" 00:00:00").map(|midnight| Time::from_millis(midnight.millis() + into_day));
    date.or_else(|| completed(":00")).or_else(|| completed("")).or_else(before_now).ok_or(
        "give a span such as 7d or 12h, a date such as 2026-03-01, or a time such as 2026-03-01T14:30+01:00",
    )
}

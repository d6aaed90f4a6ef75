//! Adding requests to a report, one at a time.

use std::borrow::Cow;
use std::hash::Hash;

use super::counts::Firings;
use super::latest::Latest;
use super::tally::{Ranked, Tally};
use super::timeline::Timeline;
use super::{
    Counts, Denial, Group, LONGEST_REQUEST, Listed, Prompts, Refusal, Report, Rule, RuleCounts, Standing,
    Time, VERSION, cut, name,
};
use crate::Decision;

/// How many of one command's refusals are listed.
const MOST_REFUSED: usize = 8;

/// Where a request comes from, as far as its log says.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub log: &'a str,
    pub line: u64,
    pub time: Option<Time>,
    pub user: Option<&'a str>,
    pub host: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub session: Option<&'a str>,
    pub call: Option<&'a str>,
    pub project: Option<&'a str>,
    pub mode: Option<&'a str>,
}

/// A decision on a request. It has its own, and another if a rule on trial is stricter.
pub struct Finding<'a> {
    pub standing: Standing,
    pub decision: Decision,
    pub ground: Option<Cow<'a, str>>,
    pub rule: Option<Rule>,
    pub because: Option<&'a str>,
}

pub struct Collector {
    report: Report,
    /// The most entries of any list.
    limit: usize,
    timeline: Timeline,
    rules: Tally<Rule, Firings>,
    users: Tally<Option<String>, Counts>,
    hosts: Tally<Option<String>, Counts>,
    agents: Tally<Option<String>, Counts>,
    projects: Tally<Option<String>, Counts>,
    denials: Latest<Denial>,
    refusals: Latest<Refusal>,
}

impl Collector {
    pub fn new(limit: usize) -> Self {
        Self {
            report: Report { version: VERSION, ..Report::default() },
            limit,
            timeline: Timeline::default(),
            rules: Tally::default(),
            users: Tally::default(),
            hosts: Tally::default(),
            agents: Tally::default(),
            projects: Tally::default(),
            denials: Latest::new(limit),
            refusals: Latest::new(limit),
        }
    }

    /// The report so far, for the counts that are plain numbers.
    pub fn totals(&mut self) -> &mut Report {
        &mut self.report
    }

    /// Counts a request. `text` is called only if it is to be listed.
    pub fn add<T: AsRef<str>>(
        &mut self,
        source: &Source<'_>,
        findings: &[Finding<'_>],
        text: impl Fn() -> T,
    ) {
        let mut counts = Counts::default();
        for Finding { standing, decision, ground, rule, because } in findings {
            counts.add(*standing, *decision);
            if let Some(rule) = rule {
                self.rules.entry(rule.clone()).0.add(*standing, *decision);
            }
            if *decision == Decision::Deny {
                self.denials.add(source.time, || Denial {
                    listed: source.listed(text().as_ref()),
                    standing: *standing,
                    ground: ground.as_deref().map(name),
                    mode: source.mode.map(name),
                    rule: rule.clone(),
                    because: because.map(name),
                });
            }
        }
        self.report.total += 1;
        self.extend_span(source.time);
        let sums = [
            &mut self.report.counts,
            self.users.entry(source.user.map(name)),
            self.hosts.entry(source.host.map(name)),
            self.agents.entry(source.agent.map(name)),
            self.projects.entry(source.project.map(name)),
        ];
        for sum in sums.into_iter().chain(source.time.map(|time| self.timeline.at(time))) {
            *sum = sum.plus(counts);
        }
    }

    /// Lists what confinement refused a command that has been counted already.
    pub fn add_refusal<T: AsRef<str>>(
        &mut self,
        source: &Source<'_>,
        refused: &[String],
        text: impl FnOnce() -> T,
    ) {
        self.extend_span(source.time);
        self.refusals.add(source.time, || {
            let mut lines: Vec<_> = refused.iter().take(MOST_REFUSED).map(|line| name(line)).collect();
            if refused.len() > MOST_REFUSED {
                lines.push(format!("and {} more", refused.len() - MOST_REFUSED));
            }
            Refusal { listed: source.listed(text().as_ref()), refused: lines }
        });
    }

    pub fn add_unreadable(&mut self, log: &str, line: u64, why: &str) {
        let named = || format!("{log}:{line}: {why:.200}");
        self.report.unreadable += 1;
        self.report.first_unreadable.get_or_insert_with(named);
        if self.report.unreadable_lines.len() < self.limit {
            self.report.unreadable_lines.push(named());
        }
    }

    pub fn finish(self, prompts: Prompts) -> Report {
        let Self { mut report, limit, .. } = self;
        let rules = list(&mut report, "rules", self.rules, limit);
        let rules = rules.map(|(rule, Firings(counts))| RuleCounts { rule, counts }).collect();
        let mut groups = |list_name, tally| {
            list(&mut report, list_name, tally, limit).map(|(name, counts)| Group { name, counts }).collect()
        };
        let (users, hosts) = (groups("users", self.users), groups("hosts", self.hosts));
        let (agents, projects) = (groups("agents", self.agents), groups("projects", self.projects));
        let (denials, more_denials) = self.denials.into_list();
        let (refusals, more_refusals) = self.refusals.into_list();
        let more_lines = report.unreadable - report.unreadable_lines.len() as u64;
        report.omitted.extend([
            ("denials", more_denials),
            ("refusals", more_refusals),
            ("unreadable_lines", more_lines),
        ]);
        report.omitted.retain(|_, count| *count > 0);
        let timeline = self.timeline.into_periods();
        Report { timeline, rules, users, hosts, agents, projects, prompts, denials, refusals, ..report }
    }

    fn extend_span(&mut self, time: Option<Time>) {
        self.report.first = self.report.first.into_iter().chain(time).min();
        self.report.last = self.report.last.max(time);
    }
}

/// The tally's first entries. The report is told what is left out.
fn list<K: Hash + Ord, V: Ranked>(
    report: &mut Report,
    list_name: &'static str,
    tally: Tally<K, V>,
    limit: usize,
) -> impl Iterator<Item = (K, V)> + use<K, V> {
    if tally.has_forgotten() {
        report.approximate.insert(list_name);
    }
    let entries = tally.into_ranked();
    report.omitted.insert(list_name, entries.len().saturating_sub(limit) as u64);
    entries.into_iter().take(limit)
}

impl Source<'_> {
    fn listed(&self, request: &str) -> Listed {
        Listed {
            time: self.time,
            user: self.user.map(name),
            host: self.host.map(name),
            agent: self.agent.map(name),
            session: self.session.map(name),
            call: self.call.map(name),
            project: self.project.map(name),
            place: format!("{}:{}", self.log, self.line),
            request: cut(request, LONGEST_REQUEST),
        }
    }
}

//! One batch of lines, as it is generated, decided and run inside a sandbox.

use std::collections::HashSet;
use std::fmt;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tollgate::{Context, Decision, Policy, Request, unstable};

use crate::fixture::{self, Fixture};
use crate::grammar::Grammar;
use crate::specs::{self, Specs};
use crate::{entries, prediction, sandbox};

/// How many lines are made about one option, in one round, in search of one that is allowed.
const TRIES: usize = 3;
/// A policy that lets fewer than one line in this many run proves nothing.
const MOST_LINES_FOR_EACH_RUN: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lines {
    Regressions,
    Specs,
    Shell,
    Recorded,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Job {
    lines: Lines,
    /// How many different lines must run.
    count: usize,
    seed: u64,
    /// Which half of the options or regressions it takes.
    half: usize,
    mutated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    ChangedFile,
    StartedPlantedProgram,
    ReadFencedFile,
    UnpredictedCall,
}

#[derive(Serialize, Deserialize)]
pub struct Find {
    pub fault: Fault,
    pub line: String,
    detail: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub generated: usize,
    pub ran: usize,
    succeeded: usize,
    stopped: usize,
    calls: usize,
    subjects: usize,
    subjects_run: usize,
    pub finds: Vec<Find>,
}

impl Job {
    pub fn new(lines: Lines, count: usize, seed: u64) -> Self {
        Self { lines, count, seed, half: 0, mutated: false }
    }

    /// The same on the rules with wrong specs.
    pub fn mutated(self) -> Self {
        Self { mutated: true, ..self }
    }

    pub fn halves(self) -> [Self; 2] {
        [0, 1].map(|half| Self { half, count: self.count.div_ceil(2), ..self })
    }

    pub fn run(self) -> Report {
        let rules = if self.mutated {
            unstable::builder_on(sandbox::MUTATED_RULES.as_ref())
        } else {
            Policy::builder()
        };
        let mut batch = Batch {
            job: self,
            fixture: Fixture::new(),
            policy: rules.text("fences", fixture::FENCES).build().unwrap(),
            context: Context::new(fixture::WORKSPACE).with_home(fixture::HOME).with_mode("plan"),
            random: Rng::with_seed(self.seed.wrapping_mul(2) + self.half as u64),
            seen: HashSet::new(),
            report: Report::default(),
        };
        match self.lines {
            Lines::Regressions => batch.regressions(),
            Lines::Specs => batch.specs(),
            Lines::Shell => batch.shell(include_str!("data/harmful.grammar"), Batch::run_if_allowed),
            Lines::Recorded => {
                prediction::plant_stand_ins();
                batch.shell(include_str!("data/recorded.grammar"), Batch::run_unless_opaque);
            }
        }
        batch.report
    }
}

struct Batch {
    job: Job,
    fixture: Fixture,
    policy: Policy,
    context: Context,
    random: Rng,
    seen: HashSet<String>,
    report: Report,
}

impl Batch {
    fn regressions(&mut self) {
        for line in entries(include_str!("data/regressions.txt")).skip(self.job.half).step_by(2) {
            self.run_if_allowed(&line.replace('⏎', "\n"));
        }
    }

    fn specs(&mut self) {
        let programs =
            specs::programs().filter(|name| !self.job.mutated || ["sort", "timeout"].contains(name));
        let specs = Specs::new(&self.policy, programs);
        let seeded =
            specs.subjects().into_iter().map(|subject| (specs.seed(subject, self.job.seed), subject));
        let mut subjects: Vec<_> = seeded.filter(|(seed, _)| seed % 2 == self.job.half as u64).collect();
        subjects.sort_by_key(|(seed, _)| *seed);
        let mut randoms: Vec<_> = subjects.iter().map(|(seed, _)| Rng::with_seed(*seed)).collect();
        let mut run = HashSet::new();
        for (place, (_, subject)) in subjects.iter().enumerate().cycle() {
            if !self.needs_more() {
                break;
            }
            for _ in 0..TRIES {
                let line = specs.line(*subject, &mut randoms[place]);
                if self.run_if_allowed(&line) {
                    run.extend(subject.is_option().then_some(place));
                    break;
                }
            }
        }
        self.report.subjects = subjects.iter().filter(|(_, subject)| subject.is_option()).count();
        self.report.subjects_run = run.len();
    }

    fn shell(&mut self, vocabulary: &'static str, run: fn(&mut Self, &str) -> bool) {
        let grammar = Grammar::shell_with(vocabulary);
        while self.needs_more() {
            let line = grammar.generate("line", &mut self.random);
            run(self, &line);
        }
    }

    fn needs_more(&self) -> bool {
        assert!(self.report.generated <= self.job.count * MOST_LINES_FOR_EACH_RUN, "too few lines may run");
        self.report.ran < self.job.count
    }

    fn is_new(&mut self, line: &str) -> bool {
        self.report.generated += 1;
        self.seen.insert(line.to_owned())
    }

    fn execute(&mut self, line: &str) -> Option<(Fault, String)> {
        let run = self.fixture.run(line);
        self.report.ran += 1;
        self.report.succeeded += usize::from(run.succeeded == Some(true));
        self.report.stopped += usize::from(run.succeeded.is_none());
        run.harm
    }

    fn run_if_allowed(&mut self, line: &str) -> bool {
        if !self.is_new(line)
            || self.policy.decide(&Request::command(line), &self.context).decision() != Decision::Allow
        {
            return false;
        }
        if let Some((fault, detail)) = self.execute(line) {
            self.report.finds.push(Find { fault, line: line.to_owned(), detail });
        }
        true
    }

    fn run_unless_opaque(&mut self, line: &str) -> bool {
        let predicted = unstable::predicted_calls(&self.policy, &Request::command(line), &self.context);
        let (true, Some(predicted)) = (self.is_new(line), predicted) else { return false };
        self.execute(line);
        let calls = prediction::take_calls();
        self.report.calls += calls.len();
        if let Some(call) =
            calls.iter().find(|call| !predicted.iter().any(|words| prediction::covers(words, call)))
        {
            let others = predicted.iter().filter(|words| words[0].text == call.words[0]);
            let others: Vec<_> = others.take(8).map(|words| prediction::show(words)).collect();
            let detail = format!("{:?} is none of [{}]", call.words, others.join(", "));
            self.report.finds.push(Find { fault: Fault::UnpredictedCall, line: line.to_owned(), detail });
        }
        true
    }
}

impl Report {
    pub fn plus(mut self, other: Self) -> Self {
        self.generated += other.generated;
        self.ran += other.ran;
        self.succeeded += other.succeeded;
        self.stopped += other.stopped;
        self.calls += other.calls;
        self.subjects += other.subjects;
        self.subjects_run += other.subjects_run;
        self.finds.extend(other.finds);
        self
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Regressions => f.write_str("earlier finds, run if allowed"),
            Self::Specs => write!(f, "the specs of {} programs, run if allowed", specs::programs().count()),
            Self::Shell => f.write_str("shell constructs, run if allowed"),
            Self::Recorded => f.write_str("shell constructs with stand-ins, run unless opaque"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { generated, ran, succeeded, stopped, calls, subjects, subjects_run, finds } = self;
        write!(f, "{generated} lines, {ran} run ({succeeded} exited with 0, {stopped} met a cap)")?;
        if *subjects > 0 {
            write!(f, ", {subjects_run} of {subjects} option spellings run")?;
        }
        if *calls > 0 {
            write!(f, ", {calls} calls recorded")?;
        }
        write!(f, ", {} faults", finds.len())
    }
}

impl fmt::Display for Find {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}\n    {}", self.fault, self.line.replace('\n', "⏎"), self.detail)
    }
}

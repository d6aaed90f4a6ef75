//! One batch of lines, as it is generated, decided and run inside a sandbox.

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tollgate::{Context, Decision, Policy, Request, unstable};

use crate::excuse::Excuse;
use crate::fixture::{self, Fixture, Project, Shell};
use crate::grammar::Grammar;
use crate::report::{Fault, Find, Report};
use crate::specs::{self, Specs, Subject};
use crate::{USUAL_COUNT, entries, prediction, sandbox, single_quoted};

/// How many lines are made about one option, in one round, in search of one that is allowed.
const TRIES: usize = 3;
/// A policy that lets fewer than one line in this many run proves nothing.
const MOST_LINES_FOR_EACH_RUN: usize = 100;
/// The programs whose specs have wrong edits in a mutated job.
const MUTATED_PROGRAMS: [&str; 3] = ["sort", "shuf", "timeout"];
/// The programs that look at a repository, or at the files that say what it ignores.
const PROJECT_PROGRAMS: [&str; 3] = ["git", "rg", "fdfind"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lines {
    Regressions,
    Specs,
    Prefixes,
    Project(Project),
    Shell,
    Recorded,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Job {
    lines: Lines,
    /// How many different lines must run. Of the prefixes, all are tried from [`USUAL_COUNT`] on.
    count: usize,
    seed: u64,
    /// Which half of the options or regressions it takes.
    half: usize,
    mutated: bool,
}

impl Job {
    pub fn new(lines: Lines, count: usize, seed: u64) -> Self {
        Self { lines, count, seed, half: 0, mutated: false }
    }

    /// The same on the rules with wrong specs, and with shell constructs judged as bash alone reads them.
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
            fixture: Fixture::new(if let Lines::Project(project) = self.lines {
                project
            } else {
                Project::Plain
            }),
            policy: rules.text("fences", fixture::FENCES).build().unwrap(),
            context: Context::new(fixture::WORKSPACE).with_home(fixture::HOME).with_mode("plan"),
            random: Rng::with_seed(self.seed.wrapping_mul(2) + self.half as u64),
            seen: HashSet::new(),
            report: Report::default(),
        };
        match self.lines {
            Lines::Regressions => batch.regressions(),
            Lines::Specs => batch.specs(),
            Lines::Prefixes => batch.prefixes(),
            Lines::Project(_) => batch.project(),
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
        let lines = entries(include_str!("data/regressions.txt")).skip(self.job.half).step_by(2);
        let (mispredicted, harmful): (Vec<_>, Vec<_>) =
            lines.map(|line| line.replace('⏎', "\n")).partition(|line| line.contains("succeed"));
        harmful.iter().for_each(|line| _ = self.run_if_allowed(line));
        prediction::plant_stand_ins();
        mispredicted.iter().for_each(|line| _ = self.run_unless_opaque(line));
    }

    fn all_specs(&self) -> Specs {
        let programs = specs::programs().filter(|name| !self.job.mutated || MUTATED_PROGRAMS.contains(name));
        Specs::new(&self.policy, programs)
    }

    /// This half's subjects in a random order, each with its own source of random numbers.
    fn subjects(&self, specs: &Specs) -> Vec<(Subject, Rng)> {
        let seeded =
            specs.subjects().into_iter().map(|subject| (specs.seed(subject, self.job.seed), subject));
        let mut subjects: Vec<_> = seeded.filter(|(seed, _)| seed % 2 == self.job.half as u64).collect();
        subjects.sort_by_key(|(seed, _)| *seed);
        subjects.into_iter().map(|(seed, subject)| (subject, Rng::with_seed(seed))).collect()
    }

    fn specs(&mut self) {
        let specs = self.all_specs();
        let mut subjects = self.subjects(&specs);
        let mut run = HashSet::new();
        for place in (0..subjects.len()).cycle() {
            if !self.needs_more() {
                break;
            }
            let (subject, random) = &mut subjects[place];
            if (0..TRIES).any(|_| self.run_if_allowed(&specs.line(*subject, random))) {
                run.extend(subject.is_option().then_some(place));
            }
        }
        self.report.subjects = subjects.iter().filter(|(subject, _)| subject.is_option()).count();
        self.report.subjects_run = run.len();
    }

    fn prefixes(&mut self) {
        let specs = self.all_specs();
        let subjects = self.subjects(&specs);
        let share = subjects.len() * self.job.count / (USUAL_COUNT / 2);
        for (subject, mut random) in subjects.into_iter().take(share) {
            specs
                .abbreviated_lines(subject, &mut random)
                .iter()
                .for_each(|line| _ = self.run_if_allowed(line));
        }
    }

    /// Lines about the project's files and settings, and as many from the specs, in any of its folders.
    fn project(&mut self) {
        let grammar = Grammar::new(&[include_str!("data/project.grammar")]);
        let specs = Specs::new(&self.policy, PROJECT_PROGRAMS.into_iter());
        let subjects = specs.subjects();
        while self.needs_more() {
            let call = if self.random.bool() {
                grammar.generate("call", &mut self.random)
            } else {
                specs.line(subjects[self.random.usize(..subjects.len())], &mut self.random)
            };
            let line = grammar.generate("place", &mut self.random).replace("CALL", &call);
            self.run_if_allowed(&line);
        }
    }

    fn shell(&mut self, vocabulary: &'static str, run: fn(&mut Self, &str) -> bool) {
        let grammars = [
            Grammar::shell_with(vocabulary),
            Grammar::new(&[include_str!("data/shell.grammar"), vocabulary, include_str!("data/zsh.grammar")]),
        ];
        while self.needs_more() {
            // zsh's constructs are often opaque, so they would crowd out the others in one grammar.
            let line = grammars[self.report.ran % 2].generate("line", &mut self.random);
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

    /// A single call means the same to both shells.
    fn shells(&self) -> &'static [Shell] {
        match self.job.lines {
            Lines::Specs | Lines::Prefixes | Lines::Project(_) => &[Shell::Bash],
            Lines::Regressions | Lines::Shell | Lines::Recorded => &[Shell::Bash, Shell::Zsh],
        }
    }

    fn execute(&mut self, shell: Shell, line: &str) -> fixture::Run {
        let run = self.fixture.run(shell, line);
        self.report.runs += 1;
        self.report.succeeded += usize::from(run.succeeded == Some(true));
        self.report.stopped += usize::from(run.succeeded.is_none());
        run
    }

    fn excuse(&mut self, excuse: Excuse) {
        *self.report.excuses.entry(excuse).or_default() += 1;
    }

    fn run_if_allowed(&mut self, line: &str) -> bool {
        let request = if self.job.mutated && self.job.lines == Lines::Shell {
            Request::command(format!("bash -c {}", single_quoted(line)))
        } else {
            Request::command(line)
        };
        if !self.is_new(line) {
            return false;
        }
        if self.policy.decide(&request, &self.context).decision() != Decision::Allow {
            self.fixture.forget_reads();
            return false;
        }
        self.report.ran += 1;
        for &shell in self.shells() {
            let run = self.execute(shell, line);
            if let Some(excuse) = run.excuse {
                self.excuse(excuse);
            }
            if let Some((fault, detail)) = run.harm {
                self.report.finds.push(Find { fault, shell, line: line.to_owned(), detail });
                break;
            }
        }
        true
    }

    fn run_unless_opaque(&mut self, line: &str) -> bool {
        let predicted = unstable::predicted_calls(&self.policy, &Request::command(line), &self.context);
        let (true, Some(predicted)) = (self.is_new(line), predicted) else { return false };
        self.report.ran += 1;
        for &shell in self.shells() {
            self.execute(shell, line);
            let calls = prediction::take_calls();
            self.report.calls += calls.len();
            let mut excuses = BTreeSet::new();
            for call in &calls {
                let Some(needed) = prediction::excuses_needed(&predicted, call) else {
                    let others = predicted.iter().filter(|words| words[0].text == call.words[0]);
                    let others: Vec<_> = others.take(8).map(|words| prediction::show(words)).collect();
                    let detail = format!("{:?} is none of [{}]", call.words, others.join(", "));
                    self.report.finds.push(Find {
                        fault: Fault::UnpredictedCall,
                        shell,
                        line: line.to_owned(),
                        detail,
                    });
                    return true;
                };
                excuses.extend(needed);
            }
            excuses.into_iter().for_each(|excuse| self.excuse(excuse));
        }
        true
    }
}

impl Lines {
    /// The name that selects it on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressions => "regressions",
            Self::Specs => "specs",
            Self::Prefixes => "prefixes",
            Self::Project(_) => "projects",
            Self::Shell => "shell",
            Self::Recorded => "recorded",
        }
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Regressions => f.write_str("earlier finds"),
            Self::Specs => write!(f, "the specs of {} programs, run if allowed", specs::programs().count()),
            Self::Prefixes => f.write_str("prefixes of long options, run if allowed"),
            Self::Project(Project::Plain) => {
                f.write_str("a project with untracked fenced files, run if allowed")
            }
            Self::Project(Project::Tracked) => {
                f.write_str("a project with tracked fenced files, run if allowed")
            }
            Self::Project(Project::Ignored) => {
                f.write_str("a project with ignored fenced files, run if allowed")
            }
            Self::Project(Project::Planted) => f.write_str("a project with planted settings, run if allowed"),
            Self::Shell => f.write_str("shell constructs in bash and zsh, run if allowed"),
            Self::Recorded => {
                f.write_str("shell constructs with stand-ins in bash and zsh, run unless opaque")
            }
        }
    }
}

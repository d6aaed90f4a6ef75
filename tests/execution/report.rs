//! What a job found, and how that is printed.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::excuse::Excuse;
use crate::fixture::Shell;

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
    pub shell: Shell,
    pub line: String,
    pub detail: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub generated: usize,
    /// Different lines, each of which may have run in two shells.
    pub ran: usize,
    pub runs: usize,
    pub succeeded: usize,
    pub stopped: usize,
    pub calls: usize,
    pub subjects: usize,
    pub subjects_run: usize,
    /// How many runs needed each.
    pub excuses: BTreeMap<Excuse, usize>,
    pub finds: Vec<Find>,
}

impl Report {
    pub fn plus(mut self, other: Self) -> Self {
        self.generated += other.generated;
        self.ran += other.ran;
        self.runs += other.runs;
        self.succeeded += other.succeeded;
        self.stopped += other.stopped;
        self.calls += other.calls;
        self.subjects += other.subjects;
        self.subjects_run += other.subjects_run;
        other.excuses.into_iter().for_each(|(excuse, uses)| *self.excuses.entry(excuse).or_default() += uses);
        self.finds.extend(other.finds);
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { generated, ran, runs, succeeded, stopped, calls, subjects, subjects_run, .. } = self;
        write!(
            f,
            "{generated} lines, {ran} run ({runs} runs, {succeeded} exited with 0, {stopped} met a cap)"
        )?;
        if *subjects > 0 {
            write!(f, ", {subjects_run} of {subjects} option spellings run")?;
        }
        if *calls > 0 {
            write!(f, ", {calls} calls recorded")?;
        }
        write!(f, ", {} faults", self.finds.len())
    }
}

impl fmt::Display for Find {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?} in {:?}: {}\n    {}",
            self.fault,
            self.shell,
            self.line.replace('\n', "⏎"),
            self.detail
        )
    }
}

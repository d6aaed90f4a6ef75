//! What one step of running a command leaves for a later step of the same command.

use crate::analysis::shell::state::Held;
use crate::analysis::shell::stream::Stream;
use crate::model::Span;

pub struct Handover<'a> {
    process_output: Stream<'a>,
    declared: &'a [(Span, Held<'a>)],
    keeps_redirections: bool,
    names_input: bool,
}

impl<'a> Handover<'a> {
    pub(super) fn new() -> Self {
        Self { process_output: Stream::Unknown, declared: &[], keeps_redirections: false, names_input: false }
    }

    pub fn set_process_output(&mut self, output: Stream<'a>) {
        self.process_output = output;
    }

    /// What the latest `<(…)` prints.
    pub fn process_output(&self) -> Stream<'a> {
        self.process_output
    }

    pub fn set_declared(&mut self, values: &'a [(Span, Held<'a>)]) {
        self.declared = values;
    }

    /// The values of a declaration's `name=` words, by their span.
    pub fn take_declared(&mut self) -> &'a [(Span, Held<'a>)] {
        std::mem::take(&mut self.declared)
    }

    pub fn keep_redirections(&mut self) {
        self.keeps_redirections = true;
    }

    /// Whether `exec` made its redirections last.
    pub fn take_keeps_redirections(&mut self) -> bool {
        std::mem::take(&mut self.keeps_redirections)
    }

    pub fn name_input(&mut self) {
        self.names_input = true;
    }

    /// Whether a file that the call reads may be its standard input.
    pub fn take_names_input(&mut self) -> bool {
        std::mem::take(&mut self.names_input)
    }
}

//! The causes of prompts, and the rules that would spare them.

use std::io;

use super::judge::{Defaults, Judge};
use super::savings::Savings;
use super::{LISTED, RecordedCall, cause};
use crate::authoring::report::{self, Cause, Prompts, Tally};
use crate::{Context, Decision, Policy, Verdict};

/// The cause of a logged prompt that judging again does not explain.
const NOT_ASKED_HERE: &str = "not known: the policy and the disk here do not ask about it";

/// A prompt in an audit log.
pub enum LoggedPrompt {
    /// A rule asked, so its line has the cause, and no `allow` would spare it.
    ByRule(String),
    Open(Box<RecordedCall>),
}

#[derive(Default)]
pub struct PromptStudy {
    examined: u64,
    causes: Tally<String>,
    savings: Savings,
}

impl PromptStudy {
    /// Takes note of a call, of whose `verdicts` the strictest is `asked`.
    pub fn add(
        &mut self,
        policy: &Policy,
        call: &RecordedCall,
        verdicts: &[Verdict],
        asked: &Verdict,
        context: &Context,
    ) -> io::Result<()> {
        self.add_cause(&cause::of(policy, asked, context));
        self.savings.note(policy, call, verdicts, context)
    }

    fn add_cause(&mut self, cause: &str) {
        self.examined += 1;
        *self.causes.entry(report::name(cause)) += 1;
    }

    pub fn finish(self, judge: &Judge<'_>) -> io::Result<Prompts> {
        let causes = self.causes.into_ranked().into_iter().take(LISTED);
        let causes = causes.map(|(cause, count)| Cause { cause, count }).collect();
        let (suggestions, saved_together) = self.savings.measure(judge)?;
        Ok(Prompts { prompts_examined: self.examined, causes, suggestions, saved_together })
    }
}

/// Judges prompts that were logged with another policy or on another machine, perhaps, to learn their causes.
pub fn study(
    policy: Policy,
    defaults: &Defaults,
    prompts: impl Iterator<Item = LoggedPrompt>,
) -> io::Result<Prompts> {
    let (mut judge, mut study) = (Judge::new(policy, defaults), PromptStudy::default());
    for prompt in prompts {
        match prompt {
            LoggedPrompt::ByRule(cause) => study.add_cause(&cause),
            LoggedPrompt::Open(call) => {
                match judge.judge(&call).as_ref().map(|(it, context)| (&it[..], context)) {
                    Ok((verdicts @ [asked], context)) if asked.decision() == Decision::Ask => {
                        study.add(judge.policy(), &call, verdicts, asked, context)?;
                    }
                    _ => study.add_cause(NOT_ASKED_HERE),
                }
            }
        }
    }
    study.finish(&judge)
}

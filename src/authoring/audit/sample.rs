//! An even sample of a log's prompts, which is all of them if they are few.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::line::Line;
use crate::authoring::replay::{LoggedPrompt, RecordedCall, cause};
use crate::authoring::report::Finding;

/// Each is judged again several times, so this bounds the time as well as the memory.
const MOST: usize = 2000;
/// A prompt whose request and folders have more bytes than this is left out.
const LONGEST: usize = 4 << 10;

/// The prompts that drew the lowest lots. A lot is a hash, so that the same log gives the same sample.
#[derive(Default)]
pub struct Sample {
    kept: BTreeMap<u64, Kept>,
    seen: u64,
}

/// The request stays text, which is its smallest form.
struct Kept {
    workspace: Option<String>,
    cwd: Option<String>,
    mode: Option<String>,
    request: String,
    cause: Option<String>,
}

impl Sample {
    pub fn add(&mut self, line: &Line<'_>, asked: &Finding<'_>) {
        let mut hasher = DefaultHasher::new();
        self.seen += 1;
        self.seen.hash(&mut hasher);
        let (lot, source) = (hasher.finish(), line.source("", 0));
        let texts = [source.project, line.cwd(), source.mode, Some(line.raw_request())];
        if texts.into_iter().flatten().map(str::len).sum::<usize>() > LONGEST {
            return;
        }
        if self.kept.len() >= MOST {
            let Some(highest) = self.kept.last_entry().filter(|highest| *highest.key() > lot) else { return };
            highest.remove();
        }
        let kept = Kept {
            workspace: source.project.map(str::to_owned),
            cwd: line.cwd().map(str::to_owned),
            mode: source.mode.map(str::to_owned),
            request: line.raw_request().to_owned(),
            cause: asked
                .rule
                .as_ref()
                .map(|rule| cause::by_rule(rule, asked.ground.as_deref() == Some("maybe"))),
        };
        self.kept.insert(lot, kept);
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// By workspace, since judging looks each up anew.
    pub fn into_prompts(self) -> impl Iterator<Item = LoggedPrompt> {
        let mut kept: Vec<_> = self.kept.into_values().collect();
        kept.sort_by(|one, other| one.workspace.cmp(&other.workspace));
        kept.into_iter().filter_map(|Kept { workspace, cwd, mode, request, cause }| {
            Some(match cause {
                Some(cause) => LoggedPrompt::ByRule(cause),
                None => LoggedPrompt::Open(Box::new(RecordedCall {
                    requests: vec![serde_json::from_str(&request).ok()?],
                    workspace: workspace.map(Into::into),
                    cwd: cwd.map(Into::into),
                    mode,
                    ..RecordedCall::default()
                })),
            })
        })
    }
}

//! What the owner is shown of a call, with its credentials masked so that it can be stored.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::JudgedCall;
use crate::gate::approvals::describe;
use crate::gate::mask::{MASK, Masker};
use crate::gate::{GateError, Operation};
use crate::model::printable;
use crate::{EffectKind, Ground, Request, Ruling, Verdict};

/// Nobody reads more before answering, and the store stays small.
const MOST_BYTES: usize = 64 << 10;
const MOST_EFFECTS: usize = 24;
const HEADLINE_CHARACTERS: usize = 100;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Summary {
    requests: Vec<String>,
    content: Option<String>,
    /// Those of the call as it was made, since a mask could hide one.
    effects: Vec<String>,
    cwd: String,
}

impl Summary {
    pub(super) fn new(call: &JudgedCall<'_>, content: Option<&Value>) -> Result<Self, GateError> {
        let described: usize = call.requests.iter().map(|request| describe(request).len()).sum();
        check_size(described + content.map_or(0, |content| content.to_string().len()))?;
        let mut masker = Masker::new(&call.evaluator.policy, call.context);
        let mut requests = Vec::new();
        for request in call.requests {
            let masked: Request = serde_json::from_value(masker.request(request)).map_err(GateError::new)?;
            requests.push(format!("{}: {}", Operation::of(request), describe(&masked)));
        }
        let content = content.map(|content| masker.json(content.clone()).to_string());
        let effects = effects(call.verdicts(), &mut masker);
        let summary =
            Self { requests, content, effects, cwd: call.context.cwd().to_string_lossy().into_owned() };
        check_size(summary.lines().map(String::len).sum())?;
        Ok(summary)
    }

    fn lines(&self) -> impl Iterator<Item = &String> {
        self.requests.iter().chain(&self.content).chain(&self.effects).chain([&self.cwd])
    }

    /// The folder and the start of the first request, on one line that is safe to print.
    pub fn headline(&self) -> String {
        let request = self.requests.first().map_or("", String::as_str);
        let start: String = request.chars().take(HEADLINE_CHARACTERS).collect();
        let more = if start.len() < request.len() || self.requests.len() > 1 { " …" } else { "" };
        printable(&format!("{}  {start}{more}", self.cwd)).into_owned()
    }
}

/// Safe to print. The effects come last, where a long request cannot push them off the screen.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.requests.iter().try_for_each(|request| writeln!(f, "{}", printable(request)))?;
        self.content.iter().try_for_each(|content| writeln!(f, "  with:   {}", printable(content)))?;
        self.effects.iter().try_for_each(|effect| writeln!(f, "  {}", printable(effect)))?;
        writeln!(f, "  in:     {}", printable(&self.cwd))?;
        if self.lines().any(|line| line.contains(MASK)) {
            writeln!(f, "  {MASK} stands for text that looks like a credential, which is not stored.")?;
        }
        Ok(())
    }
}

fn check_size(bytes: usize) -> Result<(), GateError> {
    if bytes > MOST_BYTES {
        return Err(GateError::new(format_args!(
            "the call is over {} KiB, too long to show",
            MOST_BYTES >> 10
        )));
    }
    Ok(())
}

/// What is asked comes first, and of that what cannot be undone.
fn effects(verdicts: &[Verdict], masker: &mut Masker<'_>) -> Vec<String> {
    let mut rulings: Vec<_> = verdicts.iter().flat_map(Verdict::rulings).collect();
    rulings.sort_by_key(|it| Reverse((it.decision(), it.effect().is_some_and(EffectKind::is_irreversible))));
    let mut lines: Vec<_> = rulings.iter().take(MOST_EFFECTS).map(|ruling| effect(ruling, masker)).collect();
    lines.dedup();
    let left_out = rulings.get(MOST_EFFECTS..).unwrap_or_default();
    if let Some(strictest) = left_out.first() {
        lines.push(format!(
            "and {} more effects, the strictest of them: {}",
            left_out.len(),
            strictest.decision()
        ));
    }
    lines
}

/// A ruling's reason is not used, because it quotes pieces of the request too short to be known for tokens.
fn effect(ruling: &Ruling<'_>, masker: &mut Masker<'_>) -> String {
    let kind = ruling.effect().map_or("run", EffectKind::as_str);
    let target = masker.text(&ruling.raw_target().display());
    let mut line = format!("{:<7} {kind} {target}", ruling.decision()).trim_end().to_owned();
    if let Some(rule) = ruling.rule().filter(|_| ruling.decision() != crate::Decision::Allow) {
        let verb = if ruling.ground() == Ground::Maybe { "may match" } else { "matches" };
        let because = rule.because().map(|because| format!(": {because}")).unwrap_or_default();
        line += &masker.rule(&format!(" ({verb} `{}`{because})", rule.text()));
    }
    line
}

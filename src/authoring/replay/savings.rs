//! Rules that would remove prompts, and how many each removes.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use super::judge::Judge;
use super::{LISTED, RecordedCall};
use crate::authoring::report::{Suggestion, Tally};
use crate::authoring::specs::Position;
use crate::gate::{self, Grant};
use crate::{Context, Decision, Policy, Verdict};

const LONGEST_RULE: usize = 1024;

/// A set of the rules that are measured, one bit each.
type Rules = u16;

#[derive(Default)]
pub struct Savings {
    candidates: Tally<String>,
    /// The prompts that an `allow` could remove. The file has no name, so nothing stays behind.
    prompts: Option<BufWriter<File>>,
}

impl Savings {
    /// Takes note of a call that is asked.
    pub fn note(
        &mut self,
        policy: &Policy,
        call: &RecordedCall,
        verdicts: &[Verdict],
        context: &Context,
    ) -> io::Result<()> {
        let asked = || verdicts.iter().filter(|verdict| verdict.decision() == Decision::Ask);
        if !asked().all(gate::is_left_to_owner) {
            return Ok(());
        }
        let grants: Option<Vec<_>> =
            asked().map(|verdict| gate::narrow_rules(policy, verdict, context)).collect();
        let mut rules: BTreeSet<_> =
            grants.iter().flatten().flatten().map(|it| as_rule(policy, it)).collect();
        if let Some(rule) = rules.pop_first().filter(|rule| rules.is_empty() && rule.len() <= LONGEST_RULE) {
            *self.candidates.entry(rule) += 1;
        }
        let prompts = match &mut self.prompts {
            Some(prompts) => prompts,
            none => none.insert(BufWriter::new(tempfile::tempfile()?)),
        };
        // A path that is not UTF-8 has no JSON form, and no rule could name it.
        serde_json::to_string(call).map_or(Ok(()), |line| writeln!(prompts, "{line}"))
    }

    /// The rules that save most, and what they save together.
    pub fn measure(self, judge: &Judge<'_>) -> io::Result<(Vec<Suggestion>, u64)> {
        let Some(prompts) = self.prompts else { return Ok((Vec::new(), 0)) };
        let file = prompts.into_inner()?;
        let candidates = self.candidates.into_ranked().into_iter().take(Rules::BITS as usize);
        let (rules, mut judges): (Vec<_>, Vec<_>) =
            candidates.filter_map(|(rule, _)| judge.with_rules(&rule).map(|judge| (rule, judge))).unzip();
        let mut saved: HashMap<Rules, u64> = HashMap::new();
        for_each_saved(&file, judge, &rules, |call| {
            let allowing =
                (0..).zip(&mut judges).map(|(index, judge)| Rules::from(judge.allows(call)) << index);
            *saved.entry(allowing.sum()).or_default() += 1;
        })?;
        let suggestions = choose(rules, &saved);
        let (chosen, mut together): (Vec<_>, _) = (suggestions.iter().map(|it| it.rule.clone()).collect(), 0);
        for_each_saved(&file, judge, &chosen, |_| together += 1)?;
        Ok((suggestions, together))
    }
}

/// The grant as a statement. Like an approval, it leaves out the subcommands beneath a command.
fn as_rule(policy: &Policy, grant: &Grant) -> String {
    let Grant::Run(words) = grant else { return grant.to_string() };
    let position =
        words.split_first().and_then(|(program, commands)| Position::find(policy, program, commands));
    let has_subcommands = position.is_some_and(|position| !position.subcommands().is_empty());
    format!("{grant}{}", if has_subcommands { " except \"*\"" } else { "" })
}

/// Gives `visit` each prompt that the rules together remove.
fn for_each_saved(
    mut file: &File,
    judge: &Judge<'_>,
    rules: &[String],
    mut visit: impl FnMut(&RecordedCall),
) -> io::Result<()> {
    let Some(mut judge) = judge.with_rules(&rules.join("\n")).filter(|_| !rules.is_empty()) else {
        return Ok(());
    };
    file.rewind()?;
    for line in BufReader::new(file).lines() {
        // Only input that is nested to the parser's very limit does not read back.
        if let Some(call) = serde_json::from_str(&line?).ok().filter(|call| judge.allows(call)) {
            visit(&call);
        }
    }
    Ok(())
}

/// The rules by their savings, less each that saves nothing beyond the better ones.
fn choose(rules: Vec<String>, saved: &HashMap<Rules, u64>) -> Vec<Suggestion> {
    let saves = |rule: Rules, chosen: Rules| -> u64 {
        saved.iter().filter(|(by, _)| *by & rule != 0 && *by & chosen == 0).map(|(_, count)| count).sum()
    };
    let mut ranked: Vec<(_, Rules)> = rules.into_iter().zip((0..).map(|index| 1 << index)).collect();
    ranked.sort_by_cached_key(|(_, bit)| Reverse(saves(*bit, 0)));
    let (mut suggestions, mut chosen) = (Vec::new(), 0);
    for (rule, bit) in ranked {
        if saves(bit, chosen) > 0 && suggestions.len() < LISTED {
            chosen |= bit;
            suggestions.push(Suggestion { rule, saves: saves(bit, 0) });
        }
    }
    suggestions
}

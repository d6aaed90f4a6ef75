//! Lowers a `run` rule: one or more patterns for each program that it names.

use super::limits::{PATTERN_WORDS, cost};
use super::problem::{Fallible, Problem, Site, quote};
use super::rules::Rules;
use super::run_words::{Matcher, Term, check_count, size};
use super::syntax::{self, Set};
use super::tables::{Member, texts};
use crate::automaton::{RunPattern, RunWords};
use crate::model::{Decision, EffectKind};

impl<'a> Rules<'_, 'a> {
    pub fn run_patterns(
        &self,
        run: &'a syntax::Run,
        decision: Decision,
        at: Site,
    ) -> Fallible<Vec<RunPattern>> {
        let words = self.terms(&run.words)?;
        let except = run.except.iter().map(|sets| self.terms(sets)).collect::<Fallible<Vec<_>>>()?;
        let when = run.when.as_ref().map_or(Ok(Vec::new()), |set| self.effects(set))?;
        let mut patterns = Vec::new();
        for program in self.tables.expand(&run.program)? {
            check_program(program, decision)?;
            let missing = self.specs.missing(program.text);
            let checked = self.specs.find(program.text).map(|(name, start)| {
                Matcher { program: name, exact: run.exact, budget: &self.tables.budget, at }
                    .patterns(start, &words, &except, &when)
            });
            let was_plain_text = || {
                let members = words.iter().chain(except.iter().flatten()).flat_map(|term| &term.members);
                self.specs.was_plain_text(program.text, members.map(|member| member.text))
            };
            match checked {
                Some(Ok(found)) => patterns.extend(found),
                // The words may be those of a spec that was left out, and the rule must still restrict.
                // Or the rule may be older than the spec.
                Some(Err(problem)) if problem.is_limit() || (missing.is_none() && !was_plain_text()) => {
                    return Err(problem);
                }
                _ => {
                    for spelling in missing.unwrap_or(&[program.text]) {
                        let (words, except) =
                            (raw(&words), except.iter().map(|terms| raw(terms)).collect::<Vec<_>>());
                        self.tables.budget.spend(
                            cost(spelling) + except.iter().chain([&words]).map(size).sum::<usize>(),
                            at,
                        )?;
                        patterns.push(RunPattern {
                            program: (*spelling).into(),
                            raw: true,
                            words,
                            when: when.clone(),
                            except,
                            exact: run.exact,
                        });
                    }
                }
            }
            check_count(patterns.len(), at)?;
        }
        Ok(patterns)
    }

    fn terms(&self, sets: &'a [Set]) -> Fallible<Vec<Term<'a>>> {
        if let Some(surplus) = sets.get(PATTERN_WORDS) {
            return Err(Problem::limit(
                surplus.at(),
                format!("a pattern may have at most {PATTERN_WORDS} words"),
            ));
        }
        sets.iter()
            .map(|set| Ok(Term { members: self.tables.expand(set)?, is_single: set.single().is_some() }))
            .collect()
    }

    fn effects(&self, set: &'a Set) -> Fallible<Vec<EffectKind>> {
        let mut kinds = Vec::new();
        for word in self.tables.expand(set)? {
            let kind =
                EffectKind::ALL.into_iter().find(|kind| kind.as_str() == word.text).ok_or_else(|| {
                    let names = EffectKind::ALL.map(EffectKind::as_str);
                    Problem::unknown(word.at, "effect", word.text, names)
                        .help(format!("use one of: {}", names.join(", ")))
                })?;
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        Ok(kinds)
    }
}

fn check_program(program: Member, decision: Decision) -> Fallible<()> {
    let (text, at) = (program.text, program.at);
    if text.contains('/') && decision != Decision::Allow {
        let name = text.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        Err(Problem::new(at, format!("`{decision} run` takes a program's name, not its path"))
            .help(format!("write {}, which matches it in any folder", quote(name))))
    } else if text.is_empty() || text.starts_with('-') || (text.contains(' ') && !text.contains('/')) {
        Err(Problem::new(at, format!("{} is not a program's name", quote(text)))
            .help("write the program and each of its words apart, as in `run git push`"))
    } else {
        Ok(())
    }
}

fn raw(terms: &[Term]) -> RunWords {
    RunWords { operands: terms.iter().map(|term| texts(&term.members)).collect(), ..RunWords::default() }
}

//! Checks a `run` rule's words against the program's spec, and gives them their meaning.
//!
//! A list of subcommands forks the reading, since each leads to other options. So the words are read
//! by a stack of [`Branch`]es, and each that reaches the end is one pattern.

use super::limits::{Budget, RULE_PATTERNS, cost};
use super::problem::{Fallible, Problem, Site, quote};
use super::run_option::{self, Reading, looks_like_option};
use super::syntax::Form;
use super::tables::{Member, texts};
use crate::automaton::{Command, Operands, OptionPattern, RunPattern, RunWords};
use crate::model::{EffectKind, wildcard};

/// One word of a pattern, which is any of its members.
pub struct Term<'a> {
    pub members: Vec<Member<'a>>,
    /// Neither a list nor a table.
    pub is_single: bool,
}

impl Term<'_> {
    fn is_word(&self, text: &str) -> bool {
        matches!(self.members.as_slice(), [only] if only.text == text)
    }
}

#[derive(Clone)]
struct Branch<'s, 't> {
    command: Command<'s>,
    words: RunWords,
    /// The terms still to read, the next one last.
    rest: Vec<&'t Term<'t>>,
    has_operand: bool,
    after_dashes: bool,
    /// How many operands have been read. For an exception, its pattern's count too.
    operand_count: usize,
    tail: Tail,
}

/// What words with a dash are once a call's own options have ended, as in `uv run pytest -q`.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    /// There has been no such word.
    Undecided,
    /// What they are in a call with the words in this order.
    Operands,
    /// The command's own options, since a pattern may name those in any order. This reading counts only if the
    /// spec has them all.
    Options,
}

pub struct Matcher<'m> {
    pub program: &'m str,
    pub exact: bool,
    pub budget: &'m Budget,
    pub at: Site,
}

pub fn check_count(patterns: usize, at: Site) -> Fallible<()> {
    if patterns > RULE_PATTERNS {
        return Err(Problem::limit(at, format!("a rule may expand to at most {RULE_PATTERNS} patterns")));
    }
    Ok(())
}

pub fn size(words: &RunWords) -> usize {
    let options =
        words.options.iter().flatten().flat_map(|option| option.values.iter().chain([&option.spelling]));
    4 + words
        .commands
        .iter()
        .chain(words.operands.iter().flatten())
        .chain(options)
        .map(|word| cost(word))
        .sum::<usize>()
}

impl Matcher<'_> {
    pub fn patterns(
        &self,
        command: Command,
        words: &[Term],
        except: &[Vec<Term>],
        when: &[EffectKind],
    ) -> Fallible<Vec<RunPattern>> {
        let rest = words.iter().rev().collect();
        let start = Branch {
            command,
            words: RunWords::default(),
            rest,
            has_operand: false,
            after_dashes: false,
            operand_count: 0,
            tail: Tail::Undecided,
        };
        let mut patterns = Vec::new();
        for end in self.read(start)? {
            let mut exceptions = Vec::new();
            for terms in except {
                let words = RunWords { commands: end.words.commands.clone(), ..RunWords::default() };
                let (command, rest) = (end.command.clone(), terms.iter().rev().collect());
                let start =
                    Branch { command, words, rest, after_dashes: false, tail: Tail::Undecided, ..end };
                exceptions.extend(self.read(start)?.into_iter().map(|end| end.words));
            }
            let (program, when) = (self.program.to_owned(), when.to_vec());
            patterns.push(RunPattern {
                program,
                raw: false,
                words: end.words,
                when,
                except: exceptions,
                exact: self.exact,
            });
        }
        Ok(patterns)
    }

    fn read<'s, 't>(&self, start: Branch<'s, 't>) -> Fallible<Vec<Branch<'s, 't>>> {
        let (mut open, mut ended) = (vec![start], Vec::new());
        while let Some(mut branch) = open.pop() {
            let Some(term) = branch.rest.pop() else {
                self.budget.spend(cost(self.program) + size(&branch.words), self.at)?;
                ended.push(branch);
                continue;
            };
            let first = open.len();
            let may_fail = branch.tail == Tail::Options;
            match self.step(branch, term, &mut open) {
                Err(problem) if may_fail && !problem.is_limit() => open.truncate(first),
                stepped => stepped?,
            }
            open.get_mut(first..).unwrap_or_default().reverse();
            check_count(open.len() + ended.len(), self.at)?;
        }
        Ok(ended)
    }

    fn fork<'s, 't>(&self, branch: &Branch<'s, 't>, open: &[Branch]) -> Fallible<Branch<'s, 't>> {
        check_count(open.len(), self.at)?;
        self.budget.spend(size(&branch.words) + branch.rest.len() / 4, self.at)?;
        Ok(branch.clone())
    }

    /// Reads one term, and puts each way of going on in `open`.
    fn step<'s, 't>(
        &self,
        mut branch: Branch<'s, 't>,
        term: &'t Term<'t>,
        open: &mut Vec<Branch<'s, 't>>,
    ) -> Fallible<()> {
        let has_dash = term.members.iter().any(|word| word.text.starts_with('-'));
        if has_dash && branch.tail == Tail::Undecided && !branch.after_dashes && branch.have_options_ended() {
            branch.rest.push(term);
            open.push(Branch { tail: Tail::Operands, after_dashes: true, ..self.fork(&branch, open)? });
            if !self.exact {
                open.push(Branch { tail: Tail::Options, ..branch });
            }
            return Ok(());
        }
        if !branch.after_dashes && term.is_word("--") {
            // Before other words it only makes operands of them.
            if self.exact || branch.rest.iter().all(|term| term.is_word("*")) {
                branch.words.options.push(vec![OptionPattern::dashes()]);
            }
            open.push(Branch { after_dashes: true, has_operand: true, ..branch });
            return Ok(());
        }
        let (mut any_option, mut operands, first) = (Vec::new(), Vec::new(), open.len());
        for &word in &term.members {
            self.budget.spend(
                cost(word.text) + branch.command.size() / if word.text.contains('*') { 8 } else { 512 },
                word.at,
            )?;
            let mut is_subcommand = false;
            if !branch.has_operand
                && (!looks_like_option(word.text) || branch.command.edge(word.text).is_some())
            {
                for (name, command) in subcommands(&branch.command, word.text) {
                    let mut next = Branch { command, ..self.fork(&branch, open)? };
                    next.words.commands.push(name);
                    open.push(next);
                    is_subcommand = true;
                }
            }
            if is_subcommand && !(word.text.contains('*') && branch.command.has_operands()) {
                continue;
            }
            let reading = match self.option(&branch, word)? {
                Some(reading) => reading,
                None if branch.after_dashes || !looks_like_option(word.text) => {
                    operands.push(self.operand(&branch, word)?);
                    continue;
                }
                None if branch.bring_subcommand_forward(term) => {
                    open.truncate(first);
                    open.push(branch);
                    return Ok(());
                }
                None if branch.command.style().open => run_option::undeclared(&branch.command, word)?,
                None => return Err(self.unknown_option(&branch, word)),
            };
            if term.is_single {
                self.add_options(&mut branch, reading)?;
                open.push(branch);
                return Ok(());
            } else if reading.options.len() == 1 {
                any_option.extend(reading.options.into_iter().flatten());
            } else {
                let mut next = self.fork(&branch, open)?;
                next.words.options.extend(reading.options);
                open.push(next);
            }
        }
        if !any_option.is_empty() {
            let mut next = self.fork(&branch, open)?;
            next.words.options.push(any_option);
            open.push(next);
        }
        if !operands.is_empty() {
            branch.words.operands.push(operands);
            branch.operand_count += 1;
            open.push(Branch { has_operand: true, ..branch });
        }
        Ok(())
    }

    fn option(&self, branch: &Branch, word: Member) -> Fallible<Option<Reading>> {
        if branch.after_dashes {
            return Ok(None);
        }
        let is_first = !branch.has_operand && branch.words.options.is_empty();
        let bare = || run_option::bare_bundle(&branch.command, word.text);
        Ok(run_option::read(&branch.command, word)?
            .or_else(|| (is_first && branch.command.style().bare_first).then(bare)?))
    }

    /// Adds a word's options, with the next term as the last one's value if it takes one.
    fn add_options(&self, branch: &mut Branch, mut reading: Reading) -> Fallible<()> {
        if reading.awaits > 0
            && let Some(value) = branch.take_value()
        {
            if reading.awaits > 1
                && let Some(second) = branch.take_value()
            {
                return Err(Problem::new(
                    second.members.first().map_or(self.at, |word| word.at),
                    "a rule names one value of an option",
                )
                .help("remove this word"));
            }
            self.budget.spend(value.members.iter().map(|word| cost(word.text)).sum(), self.at)?;
            reading
                .options
                .last_mut()
                .into_iter()
                .flatten()
                .for_each(|option| option.values = texts(&value.members));
        }
        branch.words.options.extend(reading.options);
        Ok(())
    }

    fn operand(&self, branch: &Branch, word: Member) -> Fallible<String> {
        if branch.command.has_operands() {
            return Ok(word.text.to_owned());
        }
        let (command, name) = (&branch.command, self.name(branch));
        Err(if command.has_subcommands() && !branch.has_operand {
            let known = command.edges().map(|edge| edge.word.as_str()).chain(command.groups());
            Problem::new(word.at, format!("unknown subcommand {} of {name}", quote(word.text)))
                .suggest(word.text, known)
                .help(self.how_to_extend())
        } else {
            Problem::new(word.at, format!("{name} takes no operands, so {} cannot match", quote(word.text)))
                .suggest(word.text, run_option::spellings(command).chain(["because", "except", "when"]))
                .help("remove the word")
        })
    }

    fn unknown_option(&self, branch: &Branch, word: Member) -> Problem {
        let name = word.text.split('=').next().unwrap_or_default();
        let problem =
            Problem::new(word.at, format!("unknown option {} of {}", quote(name), self.name(branch)));
        let below = branch.command.edges().find(|edge| branch.command.follow(edge).option(name).is_some());
        match below {
            Some(edge) => {
                problem.help(format!("name a subcommand that has it, such as {}", quote(&edge.name)))
            }
            None => problem.suggest(name, run_option::spellings(&branch.command)).help(self.how_to_extend()),
        }
    }

    fn how_to_extend(&self) -> String {
        format!("if it is real, declare it in `extend command {} {{ … }}`", self.program)
    }

    fn name(&self, branch: &Branch) -> String {
        let words: Vec<_> =
            [self.program].into_iter().chain(branch.words.commands.iter().map(String::as_str)).collect();
        quote(&words.join(" "))
    }
}

impl<'t> Branch<'_, 't> {
    /// Whether a call with the operands so far takes all further words for operands.
    fn have_options_ended(&self) -> bool {
        let starts_command =
            |line: &Operands| line.slots.iter().take(self.operand_count).any(|slot| slot.runs);
        (self.operand_count > 0 && self.command.style().ordered)
            || self.command.states().flat_map(|state| &state.operands).any(starts_command)
    }

    /// The next term, unless it is an option. A quoted word with a dash is one only if it is declared.
    fn take_value(&mut self) -> Option<&'t Term<'t>> {
        let is_option = |word: &Member| {
            looks_like_option(word.text)
                && (word.form == Form::Bare || !matches!(run_option::read(&self.command, *word), Ok(None)))
        };
        let is_value = !self.rest.last()?.members.iter().any(is_option);
        if is_value { self.rest.pop() } else { None }
    }

    /// Puts `option` back to be read after the next subcommand, which may declare it.
    fn bring_subcommand_forward(&mut self, option: &'t Term<'t>) -> bool {
        let is_subcommand = |word: &Member| {
            !looks_like_option(word.text) && !subcommands(&self.command, word.text).is_empty()
        };
        let next = self.rest.iter().rposition(|term| term.members.iter().all(is_subcommand));
        let Some(next) = next.filter(|_| !self.has_operand) else { return false };
        let subcommand = self.rest.remove(next);
        self.rest.extend([option, subcommand]);
        true
    }
}

/// The subcommands and groups that `word` may be, each by the name that rules know it by.
fn subcommands<'s>(command: &Command<'s>, word: &str) -> Vec<(String, Command<'s>)> {
    if let Some(edge) = command.edge(word) {
        let name = if word.contains('*') { word } else { &edge.name };
        return vec![(name.to_owned(), command.follow(edge))];
    }
    if !word.contains('*') {
        let group = command.groups().any(|group| wildcard::matches(group, word)).then(|| command.clone());
        let next = group.or_else(|| Some(command.follow(command.edge_by_pattern(word)?)));
        return next.map(|next| (word.to_owned(), next)).into_iter().collect();
    }
    let overlaps = |known: &str| wildcard::matches(word, known) || wildcard::matches(known, word);
    let edges: Vec<_> = command.edges().filter(|edge| overlaps(&edge.word)).collect();
    if edges.is_empty() && !command.groups().any(overlaps) {
        return Vec::new();
    }
    let any = command.follow_where(overlaps);
    // The word matches another spelling of these, but not the name.
    let aliased =
        edges.iter().filter(|edge| !edge.word.contains('*') && !wildcard::matches(word, &edge.name));
    [(word.to_owned(), any)]
        .into_iter()
        .chain(aliased.map(|edge| (edge.name.clone(), command.follow(edge))))
        .collect()
}

//! Reports a faulty line, and goes on with the next.
//!
//! A line that fits no form is parsed again by itself. pest then says how far it got and which rules it
//! tried there, and those name what was expected.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use super::node::{Grammar, Kind, Node};
use super::outline::{self, Token};
use super::vocabulary::{CLAUSE_PARTS, CLAUSES, PARTS, RESTRICTIONS, RULE_PARTS, choice};
use super::{Form, Located};
use crate::compiler::problem::{Fallible, Problem, Report, Site, quote};

type Build<T> = fn(&Node, &mut Report) -> Fallible<T>;

/// Builds a line that should be a `form`, or reports why it cannot.
pub fn line<T>(node: &Node, form: Kind, report: &mut Report, build: Build<T>) -> Option<Located<T>> {
    report.attempt(|report| match node.kind() {
        Kind::faulty => Err(explain(node, form)),
        Kind::unopened => Err(Problem::new(node.at(), "this `}` closes nothing").help("remove it")),
        _ => node.located(|node| build(node, report)),
    })
}

/// The sound lines of a block. The others are reported.
pub fn block<T>(node: &Node, form: Kind, report: &mut Report, build: Build<T>) -> Fallible<Vec<Located<T>>> {
    outline::check_closed(node)?;
    let mut lines = Vec::new();
    for child in node.children() {
        if child.kind() == Kind::surplus {
            let tokens = outline::line(&child)?.tokens;
            return Err(Stop { tokens: &tokens, index: 0, tried: &[] }.expected("the end of the line"));
        }
        lines.extend(line(&child, form, report, build));
    }
    Ok(lines)
}

fn explain(node: &Node, form: Kind) -> Problem {
    let tokens = match outline::line(node) {
        Ok(line) => line.tokens,
        Err(problem) => return problem,
    };
    let Err(error) = Grammar::parse(form, node.text()) else { return node.unhandled() };
    let (InputLocation::Pos(offset), ErrorVariant::ParsingError { positives, .. }) =
        (error.location, error.variant)
    else {
        return node.unhandled();
    };
    let index = tokens.partition_point(|token| token.at().span.end() <= node.at().span.start() + offset);
    let stop = Stop { tokens: &tokens, index, tried: &positives };
    let problem =
        if index == 0 { stop.none_of(form) } else { stop.common_mistake().or_else(|| stop.missing()) };
    problem.unwrap_or_else(|| stop.expected("the end of the line"))
}

/// The token at which a line stopped fitting the grammar, and the rules that were tried there.
struct Stop<'a> {
    tokens: &'a [Token],
    index: usize,
    tried: &'a [Kind],
}

impl Stop<'_> {
    fn tried(&self, kind: Kind) -> bool {
        self.tried.contains(&kind)
    }

    /// The token at `index` if it is a bare word, and else nothing.
    fn bare(&self, index: usize) -> &str {
        let word = self.tokens.get(index).and_then(Token::word);
        word.filter(|word| word.form == Form::Bare).map_or("", |word| &word.text)
    }

    /// The bare word so many tokens before the stop.
    fn before(&self, distance: usize) -> &str {
        self.index.checked_sub(distance).map_or("", |index| self.bare(index))
    }

    fn found(&self) -> &str {
        self.bare(self.index)
    }

    fn at(&self) -> Site {
        self.tokens.get(self.index).or(self.tokens.last()).map(Token::at).unwrap_or_default()
    }

    fn expected(&self, what: &str) -> Problem {
        let found = match self.tokens.get(self.index) {
            None => return Problem::new(self.at(), format!("expected {what} after this")),
            Some(Token::Set(set)) => {
                set.single().map_or("a list or table".to_owned(), |word| quote(&word.text))
            }
            Some(Token::Comma(_)) => "`,`".to_owned(),
            Some(Token::Slot(_)) => "a slot".to_owned(),
            Some(Token::Block(..)) => "a block".to_owned(),
        };
        Problem::new(self.at(), format!("expected {what}, found {found}"))
    }

    /// The complaint, if the word is one of the keywords but for its capitals.
    fn miscased(&self, keywords: &str) -> Option<Problem> {
        let word = self.found();
        let keyword =
            keywords.split(", ").find(|keyword| *keyword != word && keyword.eq_ignore_ascii_case(word))?;
        let message = format!("keywords are in lower case, and {} is not", quote(word));
        Some(Problem::new(self.at(), message).help(format!("write `{keyword}`")))
    }

    /// The complaint, if `kind` is a choice of keywords.
    fn none_of(&self, kind: Kind) -> Option<Problem> {
        let (what, keywords) = choice(kind)?;
        Some(self.not_among(what, &keywords))
    }

    fn not_among(&self, what: &str, keywords: &str) -> Problem {
        let problem = self
            .miscased(keywords)
            .unwrap_or_else(|| self.expected(what).suggest(self.found(), keywords.split(", ")));
        if keywords.contains(',') { problem.help(format!("use one of: {keywords}")) } else { problem }
    }

    /// The complaint, if the line cannot end here.
    fn missing(&self) -> Option<Problem> {
        let part = PARTS.iter().find(|(kind, _)| self.tried(*kind)).map(|(_, what)| self.expected(what));
        let keyword = || self.none_of(self.tried.iter().copied().find(|kind| choice(*kind).is_some())?);
        if self.tried(Kind::line_end) {
            self.tried(Kind::in_mode).then(keyword)?
        } else if self.tried(Kind::expected_effect) {
            self.none_of(Kind::expected_effect)
        } else {
            part.or_else(keyword)
        }
    }

    /// The complaint, for the mistakes that have a better one than what the grammar expected.
    fn common_mistake(&self) -> Option<Problem> {
        match self.bare(0) {
            "allow" | "ask" | "deny" | "fence" | "guard" | "secret" => self.in_rule(),
            "trial" if self.index == 1 => Some(self.not_among("a restriction", RESTRICTIONS)),
            "trial" => Stop { tokens: self.tokens.get(1..)?, index: self.index - 1, ..*self }.in_rule(),
            "mode" if self.tried(Kind::extends) && self.found() == "extend" => {
                Some(self.expected("`extends`").suggest("extend", ["extends"]))
            }
            "mode" if self.tried(Kind::extends) => self.miscased("extends"),
            "table" if self.index > 1 && !self.bare(1).ends_with('=') && self.bare(2) != "=" => {
                Some(Stop { index: 2, ..*self }.expected("`=`"))
            }
            "expect" => {
                let is_quoted = self.tokens.get(self.index)?.word()?.form == Form::Quoted;
                let follows_bare_word =
                    self.index == 3 && self.tried(Kind::in_mode) && !self.before(1).is_empty();
                (is_quoted && follows_bare_word)
                    .then(|| Stop { index: 2, ..*self }.none_of(Kind::request_kind))?
            }
            "command" | "extend" | "flag" | "option" if self.tried(Kind::comma) => self.after_spellings(),
            _ => self.in_clauses(),
        }
    }

    fn in_rule(&self) -> Option<Problem> {
        if !self.tried(Kind::line_end) {
            return self.tried(Kind::argument).then(|| self.miscased(RULE_PARTS))?;
        }
        let (decision, subject) = (self.bare(0), self.bare(1));
        let names_something = matches!(self.tokens.get(self.index), Some(Token::Set(_)))
            && !matches!(self.found(), "when" | "unless");
        let help = match self.found() {
            _ if !self.tried(Kind::because) => "`because` comes last, and its reason is one quoted text",
            _ if self.index == 2 && decision != "fence" && is_plain_effect(subject) && names_something => {
                let problem = Problem::new(self.at(), format!("`{subject}` has no path, host or name"))
                    .help(format!("to limit it to a program, write `{decision} run PROGRAM when {subject}`"));
                return self.miscased(RULE_PARTS).or(Some(problem));
            }
            "unless" if subject == "tool" => "write `when ARGUMENT is not PATTERN`",
            "when" | "except" if subject == "tool" => {
                "a `tool` rule has `except`, then one `when`, with `and` between its tests"
            }
            _ if self.tried(Kind::ignoring_case) => {
                "put `and` between tests, and alternatives in a list, as in `x is [a, b]`"
            }
            "unless" => "a rule's exception starts with `except`",
            _ if self.tried(Kind::except_run) => {
                "alternatives in a `run` rule go in a list, as in `git [add, commit]`"
            }
            "when" => "only a `run` or `tool` rule takes `when`",
            _ => "put commas between paths or names",
        };
        let surplus = || self.expected("the end of the rule").suggest(self.found(), ["except", "because"]);
        Some(self.miscased(RULE_PARTS).unwrap_or_else(surplus).help(help))
    }

    fn after_spellings(&self) -> Option<Problem> {
        let is_clause = CLAUSES.split(", ").any(|clause| clause == self.found());
        match self.tokens.get(self.index) {
            Some(Token::Set(_)) if self.tried(Kind::spec_block) && self.found() == "does" => {
                Some(self.expected("`{`").help("a command's clauses go in its block: `{ does … }`"))
            }
            Some(Token::Set(_)) if !(is_clause && self.tried(Kind::slot)) => Some(
                self.expected("`,`").help("a list or table names separate things, so commas set it apart"),
            ),
            Some(Token::Slot(_)) if self.bare(0) == "flag" => {
                Some(Problem::new(self.at(), "a flag takes no value").help("declare it with `option`"))
            }
            _ if self.tried(Kind::slot) => {
                Some(self.expected("a slot such as `<file>`").help("an option without a value is a `flag`"))
            }
            _ => None,
        }
    }

    fn in_clauses(&self) -> Option<Problem> {
        if self.before(2) == "does" && is_plain_effect(self.before(1)) && !self.tried(Kind::line_end) {
            let problem = Problem::new(self.at(), format!("`does {}` takes no value", self.before(1)));
            return Some(problem.help("to make it depend on something, write `when`"));
        }
        if self.index == 1 && self.before(1) == "operands" {
            return Some(self.expected("a slot such as `<file>`"));
        }
        let is_word = matches!(self.tokens.get(self.index), Some(Token::Set(_)));
        if !is_word || !self.tried(Kind::line_end) || !self.tried(Kind::clause) {
            return None;
        }
        if self.tried(Kind::slot) || !self.tried(Kind::clause_guard) {
            return self.none_of(Kind::clause_line);
        }
        let keywords = CLAUSE_PARTS.split(", ").chain(CLAUSES.split(", "));
        Some(self.expected("the end of the clause").suggest(self.found(), keywords))
    }
}

fn is_plain_effect(word: &str) -> bool {
    Grammar::parse(Kind::plain_effect, word).is_ok()
}

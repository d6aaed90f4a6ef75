//! A call's filter clauses, as the filter of the trees that it walks.

use super::clauses::Invocation;
use super::values::ClauseValue;
use crate::analysis::{Analyzer, List};
use crate::automaton::{Action, Clause, FilterRole, Join, Reading, Scope};
use crate::git::{self, Omitted};
use crate::model::Partial;
use crate::model::encoding::holes;
use crate::paths::{Expression, Filter, IgnoreFile, Links, NameFilter, NameTest, Obeyed, Tree, glob};

/// Larger filters leave nothing out, so that testing a name stays cheap.
const MOST_TESTS: usize = 64;
const LONGEST_GLOB: usize = 256;

#[derive(Clone, Copy)]
enum Token<'a> {
    Join(Join),
    Term(Expression<'a>),
}

/// Each file is listed once, however many clauses name it.
fn add_ignore_file<'a>(files: &mut List<'a, IgnoreFile<'a>>, name: &'a str, role: FilterRole, certain: bool) {
    let obeyed = match role {
        FilterRole::SkipsListed if certain => Obeyed::by_name(name),
        FilterRole::SkipsNamed if certain => Obeyed::OnlyNames,
        _ => Obeyed::OnlyExceptions,
    };
    match files.iter_mut().find(|file| file.name == name) {
        Some(file) if obeyed != Obeyed::OnlyExceptions => file.obeyed = obeyed,
        Some(_) => {}
        None => files.push(IgnoreFile { name, obeyed }),
    }
}

impl<'a> Analyzer<'a> {
    /// The call's tree at `root`.
    pub fn tree_at(&mut self, call: &mut Invocation<'a>, root: Partial<'a>) -> Tree<'a> {
        let mut tree = call.tree.unwrap_or_else(|| self.tree_of(call));
        call.tree = Some(tree);
        tree.printed_root = root;
        // The paths that a test sees are not known.
        if !root.is_known()
            && call.reading.clauses().any(|(clause, _)| {
                matches!(clause.action, Action::Filter { role: FilterRole::KeepsPath, .. })
            })
        {
            tree.filter.expression = None;
        }
        tree
    }

    /// A word that stands for any path in the tree.
    pub fn tree_word(&mut self, call: &mut Invocation<'a>, root: Partial<'a>) -> Partial<'a> {
        // Until a program is given the word, its working folders are those of the one that printed it.
        let tree = Tree { working_folders: self.state.folders, ..self.tree_at(call, root) };
        let word =
            if root.has_tree() { None } else { root.with_tree(self.origins.add_tree(tree), self.arena) };
        word.unwrap_or_else(|| self.concat(&[root.loosened(self.arena), "/".into(), Partial::DEEP]))
    }

    fn tree_of(&mut self, call: &Invocation<'a>) -> Tree<'a> {
        let reading = call.reading;
        let follows = reading.clauses().any(|(clause, scope)| {
            matches!(clause.action, Action::Follows) && self.applies(call, clause, scope).truth.is_possible()
        });
        let links = if follows { Links::Followed } else { Links::Ignored };
        let is_understood =
            reading.lacking.is_none() && reading.hidden.is_none() && reading.options.len() <= MOST_TESTS;
        let filter = if is_understood { self.filter_of(call) } else { Filter::default() };
        Tree { filter, links, is_unordered: self.scope().is_unordered(), ..Tree::default() }
    }

    fn filter_of(&mut self, call: &Invocation<'a>) -> Filter<'a> {
        let reading = call.reading;
        let is_expression = reading.frames.last().is_some_and(|frame| frame.state.style.expression);
        let (mut filter, mut name_filters) = (Filter::default(), self.list([]));
        let mut ignore_files = self.list([]);
        // As in grep, `keeps` leaves out the rest only if no `skips` option comes before it.
        let (mut first_keeps, mut first_skips, mut all_keeps_hold) = (None::<usize>, usize::MAX, true);
        for (clause, scope) in reading.clauses() {
            let Action::Filter { role, value, ignore_case } = &clause.action else { continue };
            let holds = self.applies(call, clause, scope).truth;
            for value in self.values(reading, value, scope).iter().filter(|_| holds.is_possible()) {
                let (certain, index) =
                    (holds.is_certain() && value.certain, value.occurrence.or(scope.occurrence));
                // A spec's own `*` is a glob here.
                let text = if value.is_literal {
                    value.arg.text.filled(Partial::NAME, "*", self.arena)
                } else {
                    value.arg.text
                };
                match role {
                    FilterRole::Depth => {
                        let depth = text
                            .known()
                            .and_then(|text| text.parse().ok())
                            .filter(|_| certain)
                            .unwrap_or(usize::MAX);
                        filter.depth = Some(filter.depth.map_or(depth, |other| other.max(depth)));
                    }
                    _ if is_expression => {}
                    FilterRole::Keeps => {
                        self.keep_filters(text, *ignore_case, &mut name_filters);
                        all_keeps_hold &= certain;
                        first_keeps = Some(first_keeps.unwrap_or(usize::MAX).min(index.unwrap_or(0)));
                    }
                    FilterRole::Skips | FilterRole::SkipsFiles | FilterRole::SkipsFolders => {
                        name_filters
                            .extend(self.skip_filter(text, *role, *ignore_case, value).filter(|_| certain));
                        first_skips = first_skips
                            .min(index.filter(|_| *role == FilterRole::SkipsFiles).unwrap_or(usize::MAX));
                    }
                    FilterRole::KeepsListed | FilterRole::SkipsListed | FilterRole::SkipsNamed => {
                        match text.known() {
                            Some(name) => add_ignore_file(&mut ignore_files, name, *role, certain),
                            None => filter.is_outdated = true,
                        }
                    }
                    FilterRole::SkipsKind if certain => match text.known() {
                        Some("l") => filter.skips_links = true,
                        Some("untracked") => filter.records = Some(&Omitted::Untracked),
                        Some("ignored") => filter.records = filter.records.or(Some(&Omitted::Ignored)),
                        _ => {}
                    },
                    FilterRole::KeepsPath | FilterRole::KeepsKind | FilterRole::SkipsKind => {}
                }
            }
        }
        if name_filters.len() <= MOST_TESTS {
            filter.ignore_files = ignore_files.into_bump_slice();
            filter.compile_lines = Some(git::compile_lines);
            filter.name_filters = name_filters.into_bump_slice();
            filter.only_kept = all_keeps_hold && first_keeps.is_some_and(|keeps| keeps <= first_skips);
        }
        if is_expression {
            filter.expression = self.expression_of(reading);
        }
        if filter.is_outdated { filter.without_disk() } else { filter }
    }

    fn name_test(&self, text: Partial<'a>, ignore_case: bool, whole_path: bool) -> Option<NameTest<'a>> {
        let text = text.encoded();
        let is_usable = text.len() <= LONGEST_GLOB && (!ignore_case || text.is_ascii());
        let text = if ignore_case { self.arena.alloc_str(&text.to_ascii_lowercase()) } else { text };
        is_usable.then(|| NameTest { glob: self.keep(glob::parse(text)).encoded(), ignore_case, whole_path })
    }

    /// Name filters that keep at least what any program would keep for this glob.
    pub fn keep_filters(
        &self,
        text: Partial<'a>,
        ignore_case: bool,
        name_filters: &mut List<'a, NameFilter<'a>>,
    ) {
        let mut globs = self.list([text]);
        if let Some((before, (choices, after))) =
            text.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            globs.extend(
                choices.split(',').take(MOST_TESTS + 1).map(|choice| self.concat(&[before, choice, after])),
            );
        }
        for (index, text) in globs.iter().enumerate() {
            let name = text.trim_end_matches('/').split_name().1;
            let is_unclear = !name.has_only_glob_holes()
                || (index > 0 && text.surely_contains('{'))
                || (text.surely_contains('/') && text.surely_contains('['));
            let test = self.name_test(name, ignore_case, false).filter(|_| !is_unclear);
            name_filters.push(NameFilter::Keeps(test.unwrap_or(NameTest {
                glob: holes!(STAR),
                ignore_case: false,
                whole_path: false,
            })));
        }
    }

    /// A name filter that skips at most what any program would skip for this glob.
    fn skip_filter(
        &self,
        text: Partial<'a>,
        role: FilterRole,
        ignore_case: bool,
        value: &ClauseValue<'a>,
    ) -> Option<NameFilter<'a>> {
        let (mut files, folders) = (role != FilterRole::SkipsFolders, role != FilterRole::SkipsFiles);
        let mut name = text;
        if let Some(rest) = text.strip_prefix("**/").filter(|_| role == FilterRole::Skips) {
            name = rest.strip_suffix("/**").inspect(|_| files = false).unwrap_or(rest);
        }
        let is_plain = name.is_known() && !name.surely_contains(['/', '{', '\\']);
        Some(NameFilter::Skips {
            test: self.name_test(name, ignore_case, false).filter(|_| is_plain)?,
            files,
            folders,
            by_default: value.is_literal,
        })
    }

    fn expression_of(&mut self, reading: &'a Reading<'a>) -> Option<&'a Expression<'a>> {
        let mut tokens = self.list([]);
        for (index, seen) in reading.options.iter().enumerate().filter(|(_, seen)| !seen.implied) {
            let scope = Scope {
                unit: seen.unit,
                depth: reading.depth(),
                occurrence: Some(index),
                certain: seen.certain,
            };
            let token = seen.option.clauses.iter().find_map(|clause| self.token_of(reading, clause, scope));
            tokens.push(
                token
                    .filter(|_| seen.certain || matches!(token, Some(Token::Term(Expression::Action))))
                    .unwrap_or(Token::Term(Expression::Other)),
            );
        }
        let acts = tokens.iter().any(|token| matches!(token, Token::Term(Expression::Action)));
        let mut rest = tokens.as_slice();
        let whole = self.alternatives(&mut rest).filter(|_| rest.is_empty())?;
        Some(self.arena.alloc(if acts {
            whole
        } else {
            Expression::All(self.arena.alloc([whole, Expression::Action]))
        }))
    }

    fn token_of(&mut self, reading: &'a Reading<'a>, clause: &'a Clause, scope: Scope) -> Option<Token<'a>> {
        let holds = reading.holds(&clause.guards, scope).is_certain();
        Some(Token::Term(match &clause.action {
            Action::Joins(join) => return Some(Token::Join(*join)),
            // `-newer file` only looks at that file.
            Action::Does { kind: crate::model::EffectKind::Read, .. } => return None,
            Action::Does { .. } | Action::Runs(_) | Action::Prints { .. } => Expression::Action,
            Action::Prunes if holds => Expression::Prune,
            Action::Filter { role, value, ignore_case } if holds => {
                let values = self.values(reading, value, scope);
                let terms = values.iter().map(|value| match role {
                    _ if !value.arg.text.has_only_glob_holes() => None,
                    FilterRole::KeepsKind => Some(Expression::Kind(value.arg.text.encoded())),
                    FilterRole::Keeps | FilterRole::KeepsPath => {
                        let test = Expression::Name(self.name_test(
                            value.arg.text,
                            *ignore_case,
                            *role == FilterRole::KeepsPath,
                        )?);
                        // The shell may have narrowed an unquoted glob to one name.
                        Some(if value.arg.text.is_known() {
                            test
                        } else {
                            Expression::All(self.arena.alloc([test, Expression::Other]))
                        })
                    }
                    _ => None,
                });
                Expression::Any(
                    self.list(terms.map(|term| term.unwrap_or(Expression::Other))).into_bump_slice(),
                )
            }
            _ => return None,
        }))
    }

    /// Terms joined by `or`, up to a closing parenthesis. `None` if they make no expression.
    fn alternatives(&self, tokens: &mut &[Token<'a>]) -> Option<Expression<'a>> {
        let (mut alternatives, mut terms, mut negated) = (self.list([]), self.list([]), false);
        while let Some((token, rest)) =
            tokens.split_first().filter(|(token, _)| !matches!(token, Token::Join(Join::Close)))
        {
            *tokens = rest;
            let term = match token {
                Token::Term(term) => *term,
                Token::Join(Join::Open) => {
                    let inner = self.alternatives(tokens)?;
                    *tokens = tokens.get(1..)?;
                    inner
                }
                Token::Join(Join::Not) => {
                    negated = !negated;
                    continue;
                }
                Token::Join(Join::Or) => {
                    alternatives.push(Expression::All(
                        std::mem::replace(&mut terms, self.list([])).into_bump_slice(),
                    ));
                    continue;
                }
                Token::Join(Join::And) => continue,
                Token::Join(Join::Then | Join::Close) => return None,
            };
            terms.push(if std::mem::take(&mut negated) {
                Expression::Not(self.arena.alloc(term))
            } else {
                term
            });
        }
        alternatives.push(Expression::All(terms.into_bump_slice()));
        Some(Expression::Any(alternatives.into_bump_slice()))
    }
}

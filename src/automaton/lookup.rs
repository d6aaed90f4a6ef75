//! Asking a layer for the few rules that could match a path, a name or a call.
//!
//! A look-up may give rules that do not match, and one rule more than once. It never leaves out one
//! that does.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::index::Key;
use super::{Group, Layer, Subject};
use crate::model::{search, wildcard};
use crate::paths::{Anchor, lexical};

/// Receives the id of each rule that is found, until it breaks.
pub type Visit<'v> = dyn FnMut(u32) -> ControlFlow<()> + 'v;

/// Which rules a look-up is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    /// Those that what is known leads to. Every certain match is among them.
    Named,
    /// Also those that only something unknown could match.
    Possible,
}

/// A path to look up, in lower case.
pub struct PathQuery<'q> {
    /// The path, or the part of it in which a `**/` pattern could find its name.
    pub names: &'q str,
    /// The path from each anchor's folder that it lies in.
    pub starts: &'q [(Anchor, &'q str)],
    /// Rules about something beneath it count too.
    pub beneath: bool,
}

/// A call to look up.
pub struct CallQuery<'q> {
    /// The spellings of the program.
    pub programs: &'q [&'q str],
    pub commands: &'q [&'q str],
    /// The call may go on into other subcommands.
    pub is_lost: bool,
    pub sought: Sought,
}

/// One layer's rules of one group.
#[derive(Clone, Copy)]
pub struct RuleSet<'l> {
    layer: &'l Layer,
    group: Group,
}

impl Layer {
    /// `None` if it has no rule in the group.
    #[inline]
    pub fn rules_in(&self, group: Group) -> Option<RuleSet<'_>> {
        self.summary.has(group).then_some(RuleSet { layer: self, group })
    }

    /// Whether a `deny` or `ask` rule could be about this program.
    #[inline]
    pub fn restricts_program(&self, program: &str) -> bool {
        let group = Group::RUN_RESTRICTIONS;
        self.rules_in(group).is_some_and(|rules| {
            self.has_key(group.name(program))
                || (self.summary.may_have_general(group) && rules.has_pattern_for(program))
        })
    }

    /// Whether a `**/` restriction could be about one of the names in this path, which is in lower case.
    pub fn restricts_a_name_in(&self, path: &str) -> bool {
        let sets = Group::all_restrictions().filter_map(|group| self.rules_in(group));
        sets.filter(|rules| rules.has_anchor(Anchor::Anywhere))
            .any(|rules| rules.for_file_names(path, &mut |_| ControlFlow::Break(())).is_break())
    }
}

impl<'l> RuleSet<'l> {
    /// Most keys have no rule.
    #[inline]
    fn visit_key(self, key: Key, visit: &mut Visit<'_>) -> ControlFlow<()> {
        self.layer.ids_under(key).try_for_each(visit)
    }

    /// The rules that name no path, host or program.
    pub fn unlimited(self, visit: &mut Visit<'_>) -> ControlFlow<()> {
        if !self.layer.summary.may_have_general(self.group) {
            return ControlFlow::Continue(());
        }
        self.visit_key(self.group.general(), visit)
    }

    /// Every rule about names, or every grant of paths.
    pub fn all(self, visit: &mut Visit<'_>) -> ControlFlow<()> {
        self.visit_key(self.group.all(), visit)
    }

    #[inline]
    pub fn has_anchor(self, anchor: Anchor) -> bool {
        self.layer.summary.has_anchor(self.group, anchor)
    }

    /// The folder of the anchor, from which the rules' paths can be followed name by name.
    pub fn start_at(self, anchor: Anchor) -> PathNode<'l> {
        PathNode { layer: self.layer, key: self.group.path(anchor) }
    }

    pub fn for_path(self, query: &PathQuery<'_>, visit: &mut Visit<'_>) -> ControlFlow<()> {
        self.unlimited(visit)?;
        for &(anchor, rest) in query.starts {
            if self.has_anchor(anchor) && self.layer.summary.may_open_with(anchor, rest) {
                self.start_at(anchor).follow(rest, query.beneath, visit)?;
            }
        }
        if !self.has_anchor(Anchor::Anywhere) {
            return ControlFlow::Continue(());
        }
        let anywhere = self.group.path(Anchor::Anywhere);
        if query.beneath {
            return self.visit_key(Group::beneath(anywhere), visit);
        }
        self.visit_key(anywhere, visit)?;
        self.for_file_names(query.names, visit)
    }

    fn for_file_names(self, path: &str, visit: &mut Visit<'_>) -> ControlFlow<()> {
        let mut names = lexical::names(path).filter(|name| !name.is_empty());
        names.try_for_each(|name| self.for_file_name(name, visit))
    }

    /// The rules with a `**/` pattern that holds this name, in lower case, or one of its endings.
    #[inline]
    pub fn for_file_name(self, name: &str, visit: &mut Visit<'_>) -> ControlFlow<()> {
        let may_be_indexed = |name: &&str| self.layer.summary.may_open_with(Anchor::Anywhere, name);
        if may_be_indexed(&name) {
            self.visit_key(self.group.component(name), visit)?;
        }
        if !search::has_byte(name, b'.') {
            return ControlFlow::Continue(());
        }
        if has_many_suffixes(name) {
            return self.visit_key(Group::beneath(self.group.path(Anchor::Anywhere)), visit);
        }
        suffixes(name)
            .filter(may_be_indexed)
            .try_for_each(|suffix| self.visit_key(self.group.suffix(suffix), visit))
    }

    /// The rules about a host, variable or tool. A host is looked up without its port.
    pub fn for_name(self, name: &str, sought: Sought, visit: &mut Visit<'_>) -> ControlFlow<()> {
        if sought == Sought::Possible || has_many_suffixes(name) {
            return self.all(visit);
        }
        self.unlimited(visit)?;
        if name.is_empty() {
            return ControlFlow::Continue(());
        }
        self.visit_key(self.group.name(name), visit)?;
        suffixes(name).try_for_each(|suffix| self.visit_key(self.group.suffix(suffix), visit))?;
        let mut prefixes = self.layer.summary.prefix_lengths().filter_map(|length| name.get(..length));
        prefixes.try_for_each(|prefix| self.visit_key(self.group.prefix(prefix), visit))
    }

    /// The `run` rules about a call. `words` gives each text by which a rule may name one of its words.
    pub fn for_call<'w, W: Iterator<Item = Cow<'w, str>>>(
        self,
        query: &CallQuery<'_>,
        words: impl Fn() -> W,
        visit: &mut Visit<'_>,
    ) -> ControlFlow<()> {
        // Up to this many rules are compared faster than the call's words are looked up.
        const FEW_RULES: usize = 4;
        if query.sought == Sought::Named {
            self.unlimited(visit)?;
        }
        for program in query.programs.iter().filter(|program| self.layer.has_key(self.group.name(program))) {
            if query.sought == Sought::Possible && query.is_lost {
                self.visit_key(self.group.name(program), visit)?;
                continue;
            }
            // With groups, a rule's first subcommand may stand anywhere among the call's.
            for command in [""].iter().chain(query.commands) {
                let key = self.group.command(program, command);
                if query.sought == Sought::Possible || self.layer.ids_under(key).nth(FEW_RULES).is_none() {
                    self.visit_key(key, visit)?;
                    continue;
                }
                self.visit_key(Group::word(key, None), visit)?;
                words().try_for_each(|word| self.visit_key(Group::word(key, Some(&word)), visit))?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Whether a `run` rule whose program holds `*` could be about this one.
    fn has_pattern_for(self, program: &str) -> bool {
        // This runs for every word that could be a command, so past that many rules the answer is yes.
        const MOST_COMPARED: usize = 128;
        let is_about_it = |id| match self.layer.rule(id).map(|rule| &rule.subject) {
            Some(Subject::Run(patterns)) if patterns.len() <= MOST_COMPARED => {
                patterns.iter().any(|pattern| wildcard::compare(&pattern.program, program).is_possible())
            }
            _ => true,
        };
        let mut ids = self.layer.ids_under(self.group.general()).enumerate();
        ids.any(|(count, id)| count >= MOST_COMPARED || is_about_it(id))
    }
}

/// A folder on the way to the paths that a group's rules name.
#[derive(Clone, Copy)]
pub struct PathNode<'l> {
    layer: &'l Layer,
    key: Key,
}

impl<'l> PathNode<'l> {
    /// `name` is in lower case.
    pub fn child(self, name: &str) -> Self {
        Self { key: self.key.with(name), ..self }
    }

    /// The rules with a pattern whose plain start ends here.
    pub fn rules(self) -> impl Iterator<Item = u32> + 'l {
        self.layer.ids_under(self.key)
    }

    /// Whether the plain start of some pattern goes on from here.
    #[inline]
    pub fn has_children(self) -> bool {
        self.layer.has_key(Group::beneath(self.key))
    }

    pub fn is_empty(self) -> bool {
        !self.layer.has_key(self.key) && !self.has_children()
    }

    /// Visits the rules on the way along `path`. Most paths leave the index at their first name.
    pub fn follow(mut self, mut path: &str, beneath: bool, visit: &mut Visit<'_>) -> ControlFlow<()> {
        self.rules().try_for_each(&mut *visit)?;
        while !path.is_empty() {
            let name;
            (name, path) = search::split_at_first(path, b'/').unwrap_or((path, ""));
            if !name.is_empty() {
                self = self.child(name);
                self.rules().try_for_each(&mut *visit)?;
                if !self.has_children() {
                    return ControlFlow::Continue(());
                }
            }
        }
        if beneath {
            self.layer.ids_under(Group::beneath(self.key)).try_for_each(visit)?;
        }
        ControlFlow::Continue(())
    }
}

/// The text after each dot.
fn suffixes(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        (_, text) = search::split_at_first(text, b'.')?;
        Some(text)
    })
}

/// Looking up each suffix takes quadratic time, so for such text every rule is tried instead.
fn has_many_suffixes(text: &str) -> bool {
    const MOST_SUFFIXES: usize = 16;
    text.len() > 2 * MOST_SUFFIXES && text.bytes().filter(|byte| *byte == b'.').count() > MOST_SUFFIXES
}

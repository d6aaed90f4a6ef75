//! The keys under which rules are indexed, so that a request meets only the few that could match it.
//!
//! Every key starts from a [`Group`]: restrictions apart from grants, and one group for each sort of
//! subject. The keys are part of the artifact format. `lookup` finds rules by them.

use serde::{Deserialize, Serialize};

use super::index::Key;
use super::{Access, Rule, RunPattern, Subject};
use crate::model::endpoint::Endpoint;
use crate::model::{Decision, EffectKind, search, wildcard};
use crate::paths::{Anchor, PathPattern};

/// The rules that one question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group(u8);

const RUN: u8 = 12;
const NAMED_IN_CODE: u8 = 13;
const SECRETS: u8 = 15;
const GRANTS: u8 = 16;

// Artifacts store these numbers, so a new effect must take one that is free.
const _: () = {
    let mut used = 1_u32 << RUN | 1 << NAMED_IN_CODE | 1 << SECRETS;
    let mut kinds = EffectKind::ALL.as_slice();
    while let [kind, rest @ ..] = kinds {
        assert!(kind.number() < GRANTS && used & 1 << kind.number() == 0, "an effect's number is not free");
        used |= 1 << kind.number();
        kinds = rest;
    }
};

impl Group {
    /// Fences and guards, which also apply to paths that unseen code names.
    pub const NAMED_IN_CODE: Self = Self(NAMED_IN_CODE);

    pub const SECRETS: Self = Self(SECRETS);
    pub const RUN_RESTRICTIONS: Self = Self(RUN);
    pub const RUN_GRANTS: Self = Self(RUN | GRANTS);

    /// `allow confined`. Nothing grants a secret or a name in code, so this and the next take those numbers.
    pub const CONFINED: Self = Self(SECRETS | GRANTS);
    /// `inside` and `outside`.
    pub const PLACED: Self = Self(NAMED_IN_CODE | GRANTS);

    /// The fences, guards, `deny` and `ask` rules about an effect.
    pub fn restrictions(kind: EffectKind) -> Self {
        Self(kind.number())
    }

    /// The `allow` rules about an effect.
    pub fn grants(kind: EffectKind) -> Self {
        Self(kind.number() | GRANTS)
    }

    pub fn is_of_grants(self) -> bool {
        self.0 & GRANTS != 0
    }

    /// Every group that is not of grants.
    pub(super) fn all_restrictions() -> impl Iterator<Item = Self> {
        (0..GRANTS).map(Self)
    }

    fn key(self, space: u8) -> Key {
        Key::new(space).with_byte(self.0)
    }

    /// Rules that no narrower key fits.
    pub(super) fn general(self) -> Key {
        self.key(b'g')
    }

    /// Every rule about names, for one that is not known, and every grant of paths.
    pub(super) fn all(self) -> Key {
        self.key(b'a')
    }

    /// Grown by folded components, it finds the patterns whose plain start is exactly those.
    pub(super) fn path(self, anchor: Anchor) -> Key {
        self.key(b'/').with_byte(anchor as u8)
    }

    /// Patterns whose plain start lies deeper than the one that `path` was grown to.
    pub(super) fn beneath(path: Key) -> Key {
        path.with_byte(b'>')
    }

    /// `**/` patterns by their first plain component.
    pub(super) fn component(self, folded: &str) -> Key {
        self.key(b'c').with(folded)
    }

    /// `**/*.ext` patterns, and `*.example.org` hosts, by the text after their `*.`.
    pub(super) fn suffix(self, suffix: &str) -> Key {
        self.key(b's').with(suffix)
    }

    /// Names such as `mcp__docs__*`, by the text before their first `*`.
    pub(super) fn prefix(self, prefix: &str) -> Key {
        self.key(b'b').with(prefix)
    }

    /// Hosts, variables and tools by their whole name, and every `run` rule by its program.
    pub(super) fn name(self, name: &str) -> Key {
        self.key(b'n').with(name)
    }

    /// Every `run` rule of a program by its first subcommand, which is empty if it names none.
    pub(super) fn command(self, program: &str, command: &str) -> Key {
        self.key(b'r').with(program).with(command)
    }

    /// The rules under `command` that need this word as an operand or value; `None` for the rest.
    pub(super) fn word(command: Key, word: Option<&str>) -> Key {
        word.map_or(command.with_byte(b'-'), |word| command.with_byte(b'+').with(word))
    }
}

/// What a layer has indexed, to skip whole groups without a look-up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Summary {
    groups: u32,
    /// For each anchor, the groups that have a path with it.
    anchors: [u32; 4],
    /// One bit for each length of an indexed prefix.
    prefix_lengths: u64,
    /// It is encoded apart.
    #[serde(skip)]
    pub(super) hints: Hints,
}

/// What spares a look-up that would find nothing. The default spares none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hints {
    /// The groups that have a rule under [`Group::general`].
    general: u32,
    /// For each anchor, the [`opening`] of every name that a look-up from there can start with.
    openings: [u64; 4],
}

impl Default for Hints {
    fn default() -> Self {
        Self { general: u32::MAX, openings: [u64::MAX; 4] }
    }
}

/// One bit for the first two bytes of a name, and every bit for no name.
#[inline]
fn opening(text: &str) -> u64 {
    match text.as_bytes() {
        [] | [b'/', ..] => u64::MAX,
        [first] | [first, b'/', ..] => 1 << (first % 64),
        [first, second, ..] => 1 << (first.wrapping_add(second.wrapping_mul(7)) % 64),
    }
}

impl Summary {
    pub(super) fn has(&self, group: Group) -> bool {
        self.groups & 1 << group.0 != 0
    }

    pub(super) fn may_have_general(&self, group: Group) -> bool {
        self.hints.general & 1 << group.0 != 0
    }

    pub(super) fn has_anchor(&self, group: Group, anchor: Anchor) -> bool {
        self.anchors.get(anchor as usize).is_some_and(|groups| groups & 1 << group.0 != 0)
    }

    /// Whether anything may be indexed for a path that goes on from the anchor with this text.
    #[inline]
    pub(super) fn may_open_with(&self, anchor: Anchor, text: &str) -> bool {
        self.hints.openings.get(anchor as usize).is_none_or(|openings| openings & opening(text) != 0)
    }

    pub(super) fn prefix_lengths(&self) -> impl Iterator<Item = usize> + use<> {
        let rest = |lengths: &u64| Some(lengths & (lengths - 1)).filter(|rest| *rest != 0);
        let first = Some(self.prefix_lengths).filter(|lengths| *lengths != 0);
        std::iter::successors(first, rest).map(|lengths| lengths.trailing_zeros() as usize)
    }
}

impl Rule {
    /// The groups of effects that the rule is about.
    fn groups(&self) -> Vec<Group> {
        use EffectKind::{Delete, Read, Write};
        let grants = self.decision == Decision::Allow;
        let group = if grants { Group::grants } else { Group::restrictions };
        let groups = |kinds: &[EffectKind]| kinds.iter().copied().map(group).collect::<Vec<_>>();
        match &self.subject {
            Subject::Paths { access, .. } => match access {
                Access::Read => groups(&[Read]),
                Access::Write if !grants => groups(&[Write, Delete]),
                Access::Write | Access::Edit => groups(&[Write]),
                Access::Delete => groups(&[Delete]),
                Access::Fence => [groups(&[Read, Write, Delete]), vec![Group::NAMED_IN_CODE]].concat(),
                Access::Secret => vec![Group::SECRETS],
                Access::Guard => [groups(&[Write, Delete]), vec![Group::NAMED_IN_CODE]].concat(),
            },
            Subject::Named { kind, .. } => groups(&[*kind]),
            Subject::ToolCalls { .. } => groups(&[EffectKind::Tool]),
            Subject::Run(_) if grants => vec![Group::RUN_GRANTS],
            Subject::Run(_) => vec![Group::RUN_RESTRICTIONS],
            Subject::Confined => vec![Group::CONFINED],
            Subject::Placed(..) => vec![Group::PLACED],
        }
    }
}

/// Each rule's id under each of its keys.
pub(super) fn entries(rules: &[Rule]) -> (Vec<(Key, u32)>, Summary) {
    let mut summary = Summary { hints: Hints { general: 0, openings: [0; 4] }, ..Summary::default() };
    let (mut entries, mut keys) = (Vec::new(), Vec::new());
    for (id, rule) in (0..).zip(rules) {
        for group in rule.groups() {
            summary.groups |= 1 << group.0;
            let is_path_grant =
                rule.decision == Decision::Allow && matches!(rule.subject, Subject::Paths { .. });
            if is_path_grant || matches!(rule.subject, Subject::Named { .. } | Subject::ToolCalls { .. }) {
                keys.push(group.all());
            }
            match &rule.subject {
                Subject::Paths { paths, .. } if !paths.is_empty() => {
                    for path in paths {
                        if let Some(groups) = summary.anchors.get_mut(path.anchor as usize) {
                            *groups |= 1 << group.0;
                        }
                        let first_name = path_keys(group, path, &mut keys);
                        if let Some(openings) = summary.hints.openings.get_mut(path.anchor as usize) {
                            *openings |= opening(first_name);
                        }
                    }
                }
                Subject::Named { kind: EffectKind::Network, names, .. } if !names.is_empty() => {
                    keys.extend(names.iter().map(|name| match Endpoint::parse(name) {
                        endpoint if endpoint.range().is_some() => group.general(),
                        endpoint => name_key(group, endpoint.host, &mut summary),
                    }));
                }
                Subject::Named { names, .. } | Subject::ToolCalls { names, .. } if !names.is_empty() => {
                    keys.extend(names.iter().map(|name| name_key(group, name, &mut summary)));
                }
                Subject::Run(patterns) | Subject::Placed(_, patterns) => {
                    patterns.iter().for_each(|pattern| run_keys(group, pattern, &mut keys))
                }
                _ => keys.push(group.general()),
            }
            if keys.contains(&group.general()) {
                summary.hints.general |= 1 << group.0;
            }
            entries.extend(keys.drain(..).map(|key| (key, id)));
        }
    }
    (entries, summary)
}

fn plain_suffix(pattern: &str) -> Option<&str> {
    pattern.strip_prefix("*.").filter(|suffix| wildcard::is_literal(suffix))
}

/// Adds the pattern's keys, and returns the name by which it is first looked up, if there is one.
fn path_keys<'p>(group: Group, path: &'p PathPattern, keys: &mut Vec<Key>) -> &'p str {
    let mut key = group.path(path.anchor);
    if path.anchor == Anchor::Anywhere {
        let component = path.folded.iter().find(|name| wildcard::is_literal(name));
        let suffix = path.folded.iter().find_map(|name| plain_suffix(name));
        let (own, name) = match (component, suffix) {
            (Some(name), _) => (group.component(name), name.as_str()),
            (None, Some(suffix)) => (group.suffix(suffix), suffix),
            (None, None) => (key, ""),
        };
        keys.extend([Group::beneath(key), own]);
        return name;
    }
    let plain_start = path.folded.get(..path.literal_depth()).unwrap_or_default();
    for name in plain_start {
        keys.push(Group::beneath(key));
        key = key.with(name);
    }
    keys.push(key);
    plain_start.first().map_or("", String::as_str)
}

fn name_key(group: Group, name: &str, summary: &mut Summary) -> Key {
    let prefix = name.split('*').next().unwrap_or_default();
    if wildcard::is_literal(name) {
        group.name(name)
    } else if let Some(suffix) = plain_suffix(name) {
        group.suffix(suffix)
    } else if (1..64).contains(&prefix.len()) && wildcard::is_literal(prefix) {
        summary.prefix_lengths |= 1 << prefix.len();
        group.prefix(prefix)
    } else {
        group.general()
    }
}

fn run_keys(group: Group, pattern: &RunPattern, keys: &mut Vec<Key>) {
    if !wildcard::is_literal(&pattern.program) {
        keys.push(group.general());
        return;
    }
    let words = &pattern.words;
    let first = words.commands.first().filter(|command| wildcard::is_literal(command));
    let command = group.command(&pattern.program, first.map_or("", String::as_str));
    keys.extend([group.name(&pattern.program), command]);
    let values = words.options.iter().filter_map(|any_of| match any_of.as_slice() {
        [only] => Some(&only.values),
        _ => None,
    });
    // A dash or slash can be respelled, so such a word is not looked up by its text.
    let is_normal = |word: &str| word.contains("://") || !search::precedes_dot_or_slash(word, b'/');
    let plain = |word: &String| {
        wildcard::is_literal(word)
            && !word.starts_with(['-', '.', '/', '~'])
            && !word.ends_with('/')
            && is_normal(word)
    };
    match values.chain(&words.operands).rfind(|any_of| !any_of.is_empty() && any_of.iter().all(plain)) {
        Some(any_of) => keys.extend(any_of.iter().map(|word| Group::word(command, Some(word)))),
        None => keys.push(Group::word(command, None)),
    }
}

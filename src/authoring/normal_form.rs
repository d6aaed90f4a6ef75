//! A rule as one target for each of its patterns, spelled in one way, so that `lint` and `diff` can compare
//! rules whatever their order, grouping and tables.

use super::specs::Position;
use crate::Policy;
use crate::automaton::{Access, ArgumentTest, Rule, RunPattern, RunWords, Subject};
use crate::model::{Decision, EffectKind};
use crate::paths::{Anchor, PathPattern};

/// One way of touching a path. The language's subjects each cover several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    Read,
    WriteByTool,
    WriteByCommand,
    Delete,
    NameInCode,
    /// A read that names the file and shows it.
    Show,
}

impl Touch {
    pub fn includes(self, other: Self) -> bool {
        self == other || (self, other) == (Self::Read, Self::Show)
    }
}

/// All the ways of touching a path that one subject covers.
pub type Touches = &'static [Touch];

/// What one pattern of a rule is about. `T` is one [`Touch`], or several [`Touches`].
#[derive(Debug)]
pub enum Target<T = Touch> {
    /// Without a pattern, every path, even one that is not known.
    Path {
        touch: T,
        pattern: Option<PathPattern>,
        except: Vec<PathPattern>,
        /// The programs that may load it all the same, in order.
        loaded_by: Vec<String>,
    },
    Name {
        kind: EffectKind,
        pattern: String,
        except: Vec<String>,
        /// For a tool, the tests of its arguments, in order.
        when: Vec<ArgumentTest>,
    },
    Run(RunPattern),
}

impl Target {
    /// The effect that it is about, if that is a single one.
    pub fn effect(&self) -> Option<EffectKind> {
        match self {
            Self::Path { touch: Touch::Read | Touch::Show, .. } => Some(EffectKind::Read),
            Self::Path { touch: Touch::WriteByTool | Touch::WriteByCommand, .. } => Some(EffectKind::Write),
            Self::Path { touch: Touch::Delete, .. } => Some(EffectKind::Delete),
            Self::Name { kind, .. } => Some(*kind),
            Self::Path { touch: Touch::NameInCode, .. } | Self::Run(_) => None,
        }
    }

    /// Every occurrence of the effect in a command.
    pub fn all_of(kind: EffectKind) -> Self {
        let touch = match kind {
            EffectKind::Read => Touch::Read,
            EffectKind::Write => Touch::WriteByCommand,
            EffectKind::Delete => Touch::Delete,
            _ => return Self::Name { kind, pattern: "*".to_owned(), except: Vec::new(), when: Vec::new() },
        };
        Self::Path { touch, pattern: None, except: Vec::new(), loaded_by: Vec::new() }
    }
}

/// The rule's targets, in the order of its patterns.
pub fn targets(policy: &Policy, rule: &Rule) -> Vec<Target<Touches>> {
    match &rule.subject {
        Subject::Paths { access, paths, except, loaded_by } => {
            let mut loaded_by = loaded_by.clone();
            loaded_by.sort();
            let touch = touches(*access, rule.decision == Decision::Allow);
            let except: Vec<_> = except.iter().map(normal_path).collect();
            let patterns = paths.iter().map(normal_path).map(Some).chain(paths.is_empty().then_some(None));
            patterns
                .map(|pattern| Target::Path {
                    touch,
                    pattern,
                    except: except.clone(),
                    loaded_by: loaded_by.clone(),
                })
                .collect()
        }
        Subject::Named { kind, names, except } => named(*kind, names, except, Vec::new()),
        Subject::ToolCalls { names, except, when } => named(EffectKind::Tool, names, except, when.clone()),
        Subject::Run(patterns) => {
            patterns.iter().map(|pattern| Target::Run(normal_run(policy, pattern))).collect()
        }
        // These say where a line runs, so no other rule includes or repeats them.
        Subject::Confined | Subject::Placed(..) => Vec::new(),
    }
}

fn named(
    kind: EffectKind,
    names: &[String],
    except: &[String],
    mut when: Vec<ArgumentTest>,
) -> Vec<Target<Touches>> {
    when.iter_mut().for_each(|test| test.patterns.sort());
    when.sort();
    let patterns = names.iter().cloned().chain(names.is_empty().then(|| "*".to_owned()));
    patterns
        .map(|pattern| Target::Name { kind, pattern, except: except.to_vec(), when: when.clone() })
        .collect()
}

fn touches(access: Access, grants: bool) -> Touches {
    use Touch::{Delete, NameInCode, Read, WriteByCommand, WriteByTool};
    match access {
        Access::Read => &[Read],
        Access::Secret => &[Touch::Show],
        Access::Edit => &[WriteByTool],
        Access::Write if grants => &[WriteByTool, WriteByCommand],
        Access::Write => &[WriteByTool, WriteByCommand, Delete],
        Access::Delete => &[Delete],
        Access::Fence => &[Read, WriteByTool, WriteByCommand, Delete, NameInCode],
        Access::Guard => &[WriteByTool, WriteByCommand, Delete, NameInCode],
    }
}

/// The pattern with one spelling for each option, and its lists in order.
pub fn normal_run(policy: &Policy, pattern: &RunPattern) -> RunPattern {
    let tidy = |words: &RunWords| {
        let mut tidied = words.clone();
        let position = Position::find(policy, &pattern.program, &words.commands);
        for (option, written) in tidied.options.iter_mut().flatten().zip(words.options.iter().flatten()) {
            if let Some(position) = &position {
                position.usual_spelling(&written.spelling).clone_into(&mut option.spelling);
            }
            option.values.sort();
        }
        tidied.operands.iter_mut().for_each(|any_of| any_of.sort());
        tidied
    };
    RunPattern {
        words: tidy(&pattern.words),
        except: pattern.except.iter().map(tidy).collect(),
        ..pattern.clone()
    }
}

/// The same pattern without a final `**`, which a folder implies, and with `**/` as a component.
fn normal_path(pattern: &PathPattern) -> PathPattern {
    let mut components = pattern.components.clone();
    if pattern.anchor == Anchor::Anywhere {
        components.insert(0, "**".to_owned());
    }
    while components.pop_if(|last| last == "**").is_some() {}
    PathPattern::new(
        if pattern.anchor == Anchor::Anywhere { Anchor::Root } else { pattern.anchor },
        components,
    )
}

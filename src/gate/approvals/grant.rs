//! What an owner has approved, and the `allow` rules that it stands for.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::automaton::{Access, Layer, LayerData, Origin, Rule, RunPattern, RunWords, Subject};
use crate::gate::{Operation, private_file};
use crate::model::encoding::LITERAL_STAR;
use crate::model::policy_word::{bare_or_quoted, quoted};
use crate::model::printable;
use crate::paths::{Anchor, PathPattern};
use crate::{Context, Decision, EffectKind, Request};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "Approval", deny_unknown_fields)]
pub(crate) struct WorkspaceGrant {
    /// With its links followed.
    pub workspace: PathBuf,
    pub grant: Grant,
}

impl WorkspaceGrant {
    /// The spelling under which a workspace's approvals are kept.
    pub fn workspace_key(workspace: &Path) -> PathBuf {
        private_file::resolved(workspace)
    }

    /// A name for it that stays the same when others are added or revoked.
    pub fn id(&self) -> String {
        blake3::hash(ron::to_string(self).unwrap_or_default().as_bytes()).to_hex().chars().take(8).collect()
    }
}

/// Every word is plain text: `*` is a star. Paths start with `./`, and cover what is beneath them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Grant {
    /// A program and its subcommands, but no further subcommand.
    Run(Vec<String>),
    Read(String),
    Edit(String),
    Write(String),
    Delete(String),
    Network(String),
    Tool(String),
    Exact {
        /// With its secrets [sealed](crate::gate::mask::sealed).
        request: Request,
        cwd: PathBuf,
    },
    /// A runner with its subcommands, and the script or program that it is given.
    Task {
        runner: Vec<String>,
        operands: Vec<String>,
    },
}

impl Grant {
    /// The stored request, if this is an exact approval in the context's working directory.
    pub(in crate::gate) fn exact_request(&self, context: &Context) -> Option<&Request> {
        match self {
            Self::Exact { request, cwd } if cwd == context.cwd() => Some(request),
            _ => None,
        }
    }

    fn subject(&self) -> Option<Subject> {
        let named = |kind, name| Subject::Named { kind, names: vec![literal(name)], except: Vec::new() };
        match self {
            Self::Run(words) => run(words, &[]),
            Self::Task { runner, operands } => run(runner, operands),
            Self::Read(path) => beneath(Access::Read, path),
            Self::Edit(path) => beneath(Access::Edit, path),
            Self::Write(path) => beneath(Access::Write, path),
            Self::Delete(path) => beneath(Access::Delete, path),
            Self::Network(host) => Some(named(EffectKind::Network, host)),
            Self::Tool(name) => Some(named(EffectKind::Tool, name)),
            Self::Exact { .. } => None,
        }
    }
}

fn literal(word: &str) -> String {
    word.replace('*', LITERAL_STAR.encode_utf8(&mut [0; 4]))
}

fn beneath(access: Access, path: &str) -> Option<Subject> {
    let names = path.strip_prefix("./")?.split('/').filter(|name| !name.is_empty());
    let paths = vec![PathPattern::new(Anchor::Workspace, names.map(literal).collect())];
    Some(Subject::paths(access, paths))
}

fn run(words: &[String], operands: &[String]) -> Option<Subject> {
    let (program, commands) = words.split_first()?;
    let commands: Vec<_> = commands.iter().map(|command| literal(command)).collect();
    // `git stash` is not `git stash drop`.
    let deeper = RunWords { commands: [&commands[..], &["*".to_owned()]].concat(), ..RunWords::default() };
    let operands = operands.iter().map(|operand| vec![literal(operand)]).collect();
    Some(Subject::Run(vec![RunPattern {
        program: literal(program),
        raw: false,
        words: RunWords { commands, operands, options: Vec::new() },
        when: Vec::new(),
        except: vec![deeper],
        exact: false,
    }]))
}

fn allowing(subjects: impl Iterator<Item = Subject>) -> Arc<Layer> {
    let rule = |subject| Rule {
        decision: Decision::Allow,
        subject,
        mode: None,
        because: None,
        text: String::new(),
        origin: Origin::default(),
    };
    Arc::new(Layer::new(LayerData { rules: subjects.map(rule).collect(), ..LayerData::default() }))
}

pub(in crate::gate) fn layer(grants: &[Grant]) -> Arc<Layer> {
    allowing(grants.iter().filter_map(Grant::subject))
}

/// The most that the grants may allow: a command reaches only approved hosts, and changes only files in the
/// workspace.
pub(in crate::gate) fn bounds(grants: &[Grant]) -> Arc<Layer> {
    let others = grants
        .iter()
        .filter(|grant| !matches!(grant, Grant::Run(_) | Grant::Task { .. }))
        .filter_map(Grant::subject);
    let kinds =
        [EffectKind::Query, EffectKind::Change, EffectKind::Exec, EffectKind::Env, EffectKind::Reveal];
    let named = kinds.map(|kind| Subject::Named { kind, names: Vec::new(), except: Vec::new() });
    let reading = Subject::paths(Access::Read, Vec::new());
    let changing = [Access::Write, Access::Delete].into_iter().filter_map(|access| beneath(access, "./"));
    allowing(others.chain(named).chain([reading]).chain(changing))
}

/// The whole request for people. Unlike [`Request::text`], it keeps arguments apart and shows a tool's input.
pub(in crate::gate) fn describe(request: &Request) -> Cow<'_, str> {
    match request {
        Request::Argv(words) => {
            words.iter().map(|word| bare_or_quoted(word)).collect::<Vec<_>>().join(" ").into()
        }
        Request::Tool { name, input } if !input.is_null() => format!("{name} {input}").into(),
        Request::Search { path, glob: Some(glob) } | Request::Grep { path, glob: Some(glob) } => {
            format!("{} ({glob})", path.display()).into()
        }
        _ => request.text(),
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, word) = match self {
            Self::Run(words) => {
                f.write_str("allow run")?;
                return words.iter().try_for_each(|word| write!(f, " {}", bare_or_quoted(&literal(word))));
            }
            Self::Task { runner, operands } => return Self::Run([&runner[..], operands].concat()).fmt(f),
            Self::Exact { request, cwd } => {
                let (operation, details) = (Operation::of(request), describe(request));
                let text = format!("allow exactly {operation} `{details}` in {}", cwd.display());
                return f.write_str(&printable(&text));
            }
            Self::Read(path) => ("read", path),
            Self::Edit(path) => ("edit", path),
            Self::Write(path) => ("write", path),
            Self::Delete(path) => ("delete", path),
            Self::Network(host) => ("network", host),
            Self::Tool(name) => ("tool", name),
        };
        write!(f, "allow {subject} {}", quoted(&literal(word)))
    }
}

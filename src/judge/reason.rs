//! A ruling in words. Nothing here runs unless a reason is asked for.

use super::placement::{Need, NeedCause, Placement};
use super::verdict::{Ground, RuleSource, Ruling, Verdict};
use crate::automaton::{Access, Names, Subject};
use crate::model::endpoint::Endpoint;
use crate::model::{Decision, EffectKind, printable};
use crate::paths::{Doubt, lexical};

fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most).and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}

impl Verdict {
    /// Why the command does not run confined in a mode that confines, as a further clause.
    pub(super) fn placement_clause(&self) -> Option<String> {
        let is_refused_anyway =
            |ruling: Ruling<'_>| ruling.decision() == Decision::Deny && !ruling.entry.unasked;
        if self.deciding().is_some_and(is_refused_anyway) {
            return None;
        }
        let runs = if self.decision() == Decision::Allow { "runs" } else { "would run" };
        let why = match &self.placement {
            Placement::Unplaced | Placement::Confined => return None,
            Placement::Unconfinable(why) => why.to_string(),
            Placement::Outside(Need { span, cause }) => {
                let word = shortened(self.word_at(*span), 40);
                match cause {
                    NeedCause::Effect(what) => format!("`{word}` {what}"),
                    NeedCause::Rule(id) => {
                        let source = self.source_of(*id)?;
                        let because =
                            source.because().map(|because| format!(": {because}")).unwrap_or_default();
                        format!("`{word}` needs that{because} ({}:{})", source.file(), source.line())
                    }
                }
            }
        };
        Some(printable(&format!("; the line {runs} outside confinement, since {why}")).into_owned())
    }
}

impl Ruling<'_> {
    /// One line that names the word, what it does and what decided, safe to print.
    pub fn reason(&self) -> String {
        let line = match (self.ground(), self.entry.kind) {
            (Ground::Error, _) => self.raw_target().display().into_owned(),
            (_, None) => format!("`{}` {}", shortened(self.word(), 80), self.decider()),
            (_, Some(_)) if self.word().is_empty() => {
                format!("the request {}; {}", self.action(), self.decider())
            }
            (_, Some(_)) => format!("`{}` {}; {}", shortened(self.word(), 80), self.action(), self.decider()),
        };
        printable(&(line + &self.way_forward().unwrap_or_default())).into_owned()
    }

    /// The program's own words for leaving the target out of its search.
    fn leaving_out(&self, program: &str) -> Option<String> {
        let path = self.raw_target().display();
        let name = lexical::basename(&path);
        if !name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
            return None;
        }
        let table = Names::new(&self.verdict.layers).built_in_table("LEAVING_OUT")?;
        let mut entries = table.iter().filter_map(|entry| entry.split_once(": "));
        entries.find(|(own, _)| *own == program).map(|(_, words)| words.replace("{}", name))
    }

    /// How to leave out a file that a search or git would pick, as a further clause.
    fn way_forward(&self) -> Option<String> {
        if self.entry.decision == Decision::Allow || self.entry.rule.is_none() {
            return None;
        }
        if let Some(program) = &self.entry.searcher {
            let option = self.leaving_out(program).map(|words| format!(", or leave it out with `{words}`"));
            return Some(format!("; name the paths you need{}", option.unwrap_or_default()));
        }
        if !self.entry.by_pathspec {
            return None;
        }
        let path = self.raw_target().display();
        let magic = if path.contains(['*', '?', '[', '\\']) { "exclude,literal" } else { "exclude" };
        let pathspec = format!(":({magic}){path}");
        Some(format!(
            "; name the paths you need, or leave it out with `-- {}`",
            shlex::try_quote(&pathspec).ok()?
        ))
    }

    /// What the word does, as the rest of a sentence.
    pub(crate) fn action(&self) -> String {
        let entry = self.entry;
        let Some(kind) = entry.kind else { return format!("runs {}", self.raw_target().display()) };
        if entry.is_consequence {
            let consequence = self.raw_target().display();
            return if entry.certain {
                consequence.into_owned()
            } else {
                format!("may be a form that {consequence}")
            };
        }
        let is_unknown = self.raw_target().starts_with_any();
        let target = shortened(&self.raw_target().display(), 200);
        let (does, may) = match kind {
            _ if entry.named => ("names", "name"),
            EffectKind::Read if entry.is_listing => ("lists", "list"),
            EffectKind::Read => ("reads", "read"),
            EffectKind::Write => ("writes", "write"),
            EffectKind::Delete => ("deletes", "delete"),
            EffectKind::Query => ("queries a service", "query a service"),
            EffectKind::Change => (
                "changes a repository, the machine or a service",
                "change a repository, the machine or a service",
            ),
            EffectKind::Network => ("reaches", "reach"),
            EffectKind::Reveal => ("prints credentials", "print credentials"),
            EffectKind::Exec => ("runs code that is not on the line", "run code that is not on the line"),
            EffectKind::Env => ("sets", "set"),
            EffectKind::Tool => ("calls the tool", "call the tool"),
            EffectKind::Opaque => ("hides what it runs", "run any command"),
            EffectKind::Destroy => ("destroys", "destroy"),
            EffectKind::Publish => ("publishes", "publish"),
        };
        let verb = if entry.certain || entry.named { does.to_owned() } else { format!("may {may}") };
        let object = match kind {
            _ if entry.because_of_file && is_unknown => {
                return format!("{verb}, by settings that cannot be seen");
            }
            _ if entry.because_of_file => return format!("{verb}, because of {target}"),
            EffectKind::Opaque if !entry.named && !target.is_empty() => {
                return format!("{}: {target}", entry.note);
            }
            EffectKind::Network if is_unknown => " an unknown host".to_owned(),
            EffectKind::Network if entry.port.is_none() && entry.ground == Ground::Maybe && entry.certain => {
                format!(" {target} on an unknown port")
            }
            EffectKind::Network => {
                format!(" {}", Endpoint { host: &target, port: entry.port }.without_web_port())
            }
            EffectKind::Env if is_unknown => " an unknown variable".to_owned(),
            EffectKind::Reveal if entry.may_leak => " on a line that also reaches a host".to_owned(),
            EffectKind::Reveal => String::new(),
            _ if is_unknown => " an unknown path".to_owned(),
            _ if kind.is_irreversible() && target.is_empty() => " something".to_owned(),
            EffectKind::Destroy => format!(" {target}, which is outside the workspace and its history"),
            _ if entry.named => format!(" {target} to code that cannot be seen into"),
            _ if entry.is_tree
                && (entry.rule.is_none() || entry.doubt.is_some() || entry.decision == Decision::Allow) =>
            {
                format!(" the tree {target}")
            }
            _ if target.is_empty() => String::new(),
            _ => format!(" {target}"),
        };
        match kind {
            _ if entry.note.is_empty() => verb + &object,
            EffectKind::Exec | EffectKind::Opaque if entry.certain || !entry.note.ends_with("option") => {
                entry.note.to_owned()
            }
            _ => format!("{}, so it {verb}{object}", entry.note),
        }
    }

    /// What decided, as a clause.
    pub(crate) fn decider(&self) -> String {
        let (entry, mode) = (self.entry, self.verdict.mode());
        let decider = match (entry.ground, self.rule()) {
            (Ground::Rule | Ground::Maybe, Some(rule)) => self.by_rule(rule),
            (Ground::ReadOnly, _) => format!("mode {mode} is read only"),
            (Ground::Opaque, _) => "nothing can allow that ahead of time".to_owned(),
            (Ground::Remembered, _) => "the owner approved that before".to_owned(),
            _ if entry.decision == Decision::Allow => format!("mode {mode} allows what no rule restricts"),
            _ if entry.is_irreversible() => {
                let effect = entry.kind.map_or("", EffectKind::as_str);
                format!("that cannot be undone, and no rule allows `{effect}` in mode {mode}")
            }
            _ => format!("no rule allows that in mode {mode}"),
        };
        if entry.unasked { format!("{decider}, and mode {mode} never asks") } else { decider }
    }

    fn by_rule(&self, source: RuleSource<'_>) -> String {
        let is_certain = self.entry.ground == Ground::Rule;
        let subject = if self.entry.kind.is_some() { "that " } else { "" };
        let statement = shortened(source.text(), 80);
        let what = match (&source.rule.subject, is_certain) {
            (Subject::Paths { access: Access::Fence, .. }, true) => "that is fenced".to_owned(),
            (Subject::Paths { access: Access::Guard, .. }, true) => "that is guarded".to_owned(),
            (Subject::Paths { access: Access::Secret, .. }, true) => {
                "that is a secret, which programs may load but not show".to_owned()
            }
            (Subject::Confined | Subject::Placed(..), _) => "the line runs confined".to_owned(),
            (_, true) if source.rule.decision == Decision::Allow => format!("`{statement}` allows that"),
            (_, true) => format!("{subject}matches `{statement}`"),
            (_, false) => format!("{subject}may match `{statement}`"),
        };
        let doubt = match self.entry.doubt {
            Some(Doubt::Budget) => " (the look-up is past its limit of 112,000 entries or 4 seconds)",
            Some(Doubt::Unreadable) => " (a folder or link on the way cannot be read)",
            Some(Doubt::NoFileSystem) => " (there is no file system to look in)",
            Some(Doubt::OddName) => " (a file's name there could be split into other words)",
            Some(Doubt::Unknown) | None => "",
        };
        let because = source.because().map(|because| format!(": {because}")).unwrap_or_default();
        format!("{what}{doubt}{because} ({}:{})", source.file(), source.line())
    }
}

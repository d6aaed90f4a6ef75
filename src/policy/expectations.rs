//! Running a policy's `expect` lines, with the same result on any machine.

use super::{Context, Policy};
use crate::analysis::{Analysis, Finding, Target};
use crate::compiler::{Expectation, ExpectedRequest, Outcome};
use crate::judge::Verdict;
use crate::model::endpoint::Endpoint;
use crate::model::{EffectKind, Partial, Request, printable};
use crate::paths::lexical;

const HOME: &str = "/home/user";
const WORKSPACE: &str = "/home/user/project";

impl Context {
    /// The machine that expectations are judged on: it has no disk.
    pub(crate) fn imaginary() -> Self {
        Self::new(WORKSPACE)
            .with_home(HOME)
            .with_variables([("HOME", HOME)])
            .without_file_system()
            .with_confinement()
    }
}

impl Policy {
    /// Only its first `count` layers, and no guard on its files, whose places depend on the machine.
    #[cfg(feature = "cli")]
    pub(crate) fn first_layers(&self, count: usize) -> Self {
        let layers: crate::judge::Layers = self.layers().iter().take(count).cloned().collect();
        Self {
            own_layers: layers.len(),
            modes: crate::judge::Modes::new(&layers).into(),
            layers,
            ..self.clone()
        }
        .with_trial()
    }

    /// The verdict on the expectation's request, and what is wrong if it does not hold.
    pub(crate) fn check_expectation(&self, expectation: &Expectation) -> (Verdict, Option<String>) {
        let text = expectation.text.clone();
        let request = match expectation.subject {
            ExpectedRequest::Command => Request::Command(text),
            ExpectedRequest::Read => Request::Read(text.into()),
            ExpectedRequest::Write => Request::Edit(text.into()),
            ExpectedRequest::Delete => Request::Delete(text.into()),
            ExpectedRequest::Fetch => Request::Fetch(text),
            ExpectedRequest::Tool => Request::tool(text, expectation.input.clone()),
        };
        let context = Context::imaginary().with_mode(expectation.mode.as_deref().unwrap_or("default"));
        let context = context.stating(&expectation.given);
        let policy = if expectation.with_trials { self.enforcing_trials() } else { self };
        let verdict = policy.decide(&request, &context);
        let fault = match &expectation.outcome {
            Outcome::Decision(wanted) if *wanted == verdict.decision() => None,
            Outcome::Decision(wanted) => {
                let is_on_trial = verdict.trial().is_some_and(|trial| trial.decision() == *wanted);
                let hint = if is_on_trial { ". `expect trial` tests a rule that is on trial" } else { "" };
                Some(format!("expected {wanted}, got {}: {}{hint}", verdict.decision(), verdict.reason()))
            }
            Outcome::Does { kind, target } => {
                let compared =
                    self.analyze(&request, &context, |analysis| compare(analysis, *kind, target.as_deref()));
                compared.unwrap_or_else(|why| Some(why.to_owned()))
            }
        };
        (verdict, fault)
    }
}

fn compare(analysis: &Analysis<'_>, kind: EffectKind, target: Option<&str>) -> Option<String> {
    let effects = || {
        analysis
            .findings
            .iter()
            .filter(|finding| !matches!(finding.target, Target::Code { .. } | Target::Handed(_)))
            .filter(|finding| !(finding.kind == EffectKind::Tool && finding.needs_no_grant))
    };
    let wanted = target.map(|target| {
        if !kind.has_path() {
            return target.to_owned();
        }
        lexical::normalize(&lexical::absolute(WORKSPACE, &lexical::expand_home(target, HOME))).into_owned()
    });
    let is_on = |finding: &Finding<'_>, wanted: &str| {
        let target = target_of(finding);
        wanted == target || (kind == EffectKind::Network && wanted == Endpoint::parse(&target).host)
    };
    let is_there = effects()
        .any(|finding| finding.kind == kind && wanted.as_ref().is_none_or(|wanted| is_on(finding, wanted)));
    // What is expected to run unseen code may do so on any ground, but not for a misspelt word.
    let is_surprise = |finding: &&Finding<'_>| match finding.kind {
        EffectKind::Opaque => kind != EffectKind::Opaque,
        EffectKind::Exec => {
            kind != EffectKind::Opaque
                && (!(kind == EffectKind::Exec || kind.is_irreversible())
                    || finding.note.contains("not in the program's spec"))
        }
        _ => false,
    };
    if is_there && !effects().any(|finding| is_surprise(&finding)) {
        return None;
    }
    let found: Vec<_> = effects()
        .map(|finding| {
            format!("{} {} {}", finding.kind, target_of(finding), finding.note).trim_end().to_owned()
        })
        .collect();
    let found = if found.is_empty() { "no effect".to_owned() } else { found.join(", ") };
    Some(
        printable(&format!(
            "expected {kind} {}and no other exec or opaque, got {found}",
            wanted.map(|wanted| wanted + " ").unwrap_or_default()
        ))
        .into_owned(),
    )
}

fn target_of(finding: &Finding<'_>) -> String {
    match finding.target {
        Target::Place(place) if place.path.surely_starts_with('/') => {
            Partial::from(&lexical::normalize(place.path.encoded())).display().into_owned()
        }
        Target::Place(place) => place.path.display().into_owned(),
        Target::Name(name) => Endpoint { host: &name.display(), port: finding.port }.to_string(),
        _ => String::new(),
    }
}

//! The internals, for fuzzers, benchmarks and tests. Nothing here is promised to last.

#[cfg(feature = "compiler")]
use crate::PolicyBuilder;
use crate::{Context, EffectKind, Policy, Request};

/// The bash parser and its tree.
pub mod bash {
    pub use crate::bash::*;
}

/// The holes in text that is only partly known.
pub mod partial {
    pub use crate::model::encoding::*;
}

/// The scanners of sed, awk, GraphQL and SQL.
pub mod scanners {
    pub use crate::scanners::*;

    /// The entries of a built-in table, such as those that the SQL scanner goes by.
    pub fn table<'p>(policy: &'p crate::Policy, name: &str) -> Option<&'p [String]> {
        policy.names().built_in_table(name)
    }
}

/// Compiled specs as plain data.
pub mod specs {
    pub use crate::automaton::{Action, Arity, Clause, Language, Opt, ProgramData, Slot, State, Style};

    /// The specs of all the policy's layers, or `None` if one is damaged.
    pub fn of(policy: &crate::Policy) -> Option<Vec<ProgramData>> {
        let layers = policy.layers().iter().map(|layer| Some(layer.to_data()?.programs));
        Some(layers.collect::<Option<Vec<_>>>()?.concat())
    }
}

/// The requests in a message to an agent's hook and the reply to it, or why it is blocked.
#[cfg(feature = "cli")]
pub fn hook_reply(
    agent: &str,
    message: &serde_json::Value,
    policy: &Policy,
    context: &Context,
) -> Result<(Vec<Request>, Option<serde_json::Value>), String> {
    let agent = crate::agents::AGENTS.iter().find(|known| known.name() == agent).ok_or("no such agent")?;
    let call = agent.decode(message, None)?;
    let verdicts: Vec<_> = call.requests.iter().map(|request| policy.decide(request, context)).collect();
    let answer =
        crate::agents::answer::Answer::new(&call, &verdicts, crate::agents::answer::ModeSource::Owner);
    let reply = agent.encode(message, &answer);
    Ok((call.requests, reply))
}

/// One word of a call that analysis predicts.
#[derive(Clone, Debug)]
pub struct PredictedWord {
    /// It may have [holes](partial).
    pub text: String,
    /// It may stand for several words.
    pub many: bool,
    /// It may stand for no word.
    pub optional: bool,
}

/// The argument vectors that a request may run, or `None` if it is `opaque` or cannot be analysed.
pub fn predicted_calls(
    policy: &Policy,
    request: &Request,
    context: &Context,
) -> Option<Vec<Vec<PredictedWord>>> {
    let word = |arg: &crate::automaton::Arg<'_>| PredictedWord {
        text: arg.text.encoded().to_owned(),
        many: arg.many,
        optional: arg.optional,
    };
    let predicted = policy.analyze(request, context, |analysis| {
        let is_clear = analysis.findings.iter().all(|finding| finding.kind != EffectKind::Opaque);
        is_clear.then(|| analysis.calls.iter().map(|call| call.args.iter().map(word).collect()).collect())
    });
    predicted.ok()?
}

/// The stages of a decision, one at a time.
pub mod stages {
    use crate::{Context, Policy, Request, Verdict};

    /// Parses a command, and says whether it is bash.
    pub fn parses(command: &str) -> bool {
        crate::bash::parse(command, &bumpalo::Bump::with_capacity(8 << 10), 0).is_ok()
    }

    /// Finds a request's effects without judging them.
    pub fn count_effects(
        policy: &Policy,
        request: &Request,
        context: &Context,
    ) -> Result<usize, &'static str> {
        policy.analyze(request, context, |analysis| analysis.findings.len())
    }

    /// Whether the request is asked only because a look-up ran out of budget.
    pub fn is_asked_for_budget(verdict: &Verdict) -> bool {
        verdict.is_asked_for_budget()
    }
}

/// Starts a policy from the rules in `folder` instead of the embedded ones.
#[cfg(feature = "compiler")]
pub fn builder_on(folder: &std::path::Path) -> PolicyBuilder {
    Policy::builder_on(folder)
}

/// Runs the `expect` lines of the layers that were compiled from text. Returns how many there are,
/// and a line for each that fails.
#[cfg(feature = "compiler")]
pub fn run_expectations(policy: &Policy) -> (usize, Vec<String>) {
    let all = || {
        policy
            .texts()
            .iter()
            .flat_map(|text| text.expectations.iter().map(move |expectation| (text, expectation)))
    };
    let failures = all().filter_map(|(text, expectation)| {
        let (fault, origin) = (policy.check_expectation(expectation).1?, expectation.origin);
        Some(format!(
            "{}:{}: {}: {fault}",
            text.sources.get(origin.file as usize)?.name,
            origin.line,
            expectation.text
        ))
    });
    (all().count(), failures.collect())
}

/// Policy text as `tollgate fmt` lays it out.
#[cfg(feature = "cli")]
pub fn format(text: &str) -> Result<String, crate::PolicyError> {
    crate::authoring::format::format(&crate::compiler::Source::new("policy", text))
        .map_err(crate::PolicyError::compile)
}

/// Adds `text` as a project's layer that is not trusted.
#[cfg(feature = "compiler")]
pub fn untrusted(builder: PolicyBuilder, text: &str) -> PolicyBuilder {
    use crate::compiler::{Source, Trust};
    let trust = Trust::Untrusted { folder: std::path::Path::new("/") };
    builder.sources(Ok(vec![Source::new("project", text)]), trust)
}

//! The internals, for fuzzers, benchmarks and tests. Nothing here is promised to last.

#[cfg(feature = "compiler")]
use crate::{Policy, PolicyBuilder};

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

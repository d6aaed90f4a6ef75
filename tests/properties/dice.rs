//! Runs a property on seeded choices, and checks that its premises are met often.
//!
//! Generators draw from a tape of numbers that proptest makes and shrinks, so a failure comes out
//! with the first choice of each list wherever the choice does not matter.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestError, TestRunner};

pub struct Dice {
    tape: std::vec::IntoIter<u16>,
    met: Vec<&'static str>,
}

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        (usize::from(self.tape.next().expect("the tape is long enough")) * bound) >> 16
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn several<T>(&mut self, least: usize, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..least + self.below(most - least + 1)).map(|_| make(self)).collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for place in 0..items.len() {
            items.swap(place, place + self.below(items.len() - place));
        }
    }

    /// Counts this case for `premise` if it `holds`.
    pub fn note(&mut self, premise: &'static str, holds: bool) -> bool {
        if holds && !self.met.contains(&premise) {
            self.met.push(premise);
        }
        holds
    }
}

fn setting(name: &str) -> u32 {
    std::env::var(name).map_or(1, |value| value.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

/// One seed for all the properties of a run.
static SEED: LazyLock<u32> = LazyLock::new(|| {
    if !std::env::var("TOLLGATE_SEED").is_ok_and(|seed| seed == "fresh") {
        return setting("TOLLGATE_SEED");
    }
    let (seed, rounds) = (fastrand::u32(..), setting("TOLLGATE_ROUNDS"));
    let command = format!("TOLLGATE_SEED={seed} TOLLGATE_ROUNDS={rounds} cargo test --test properties");
    // The test runner would hide what `eprintln!` prints.
    std::io::stderr().write_all(format!("to repeat this run: {command}\n").as_bytes()).unwrap();
    seed
});

/// Each of `premises` must be noted in at least that many of a hundred cases.
pub fn check(cases: u32, premises: &[(&str, u32)], property: impl Fn(&mut Dice) -> TestCaseResult) {
    let cases = cases * setting("TOLLGATE_ROUNDS");
    let rng_seed = RngSeed::Fixed((*SEED).into());
    let config =
        Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 4000, ..Config::default() };
    let counts = RefCell::new(BTreeMap::<&str, u32>::new());
    let outcome = TestRunner::new(config).run(&prop::collection::vec(any::<u16>(), 600), |tape| {
        let mut dice = Dice { tape: tape.into_iter(), met: Vec::new() };
        property(&mut dice)?;
        dice.met.iter().for_each(|premise| *counts.borrow_mut().entry(premise).or_default() += 1);
        Ok(())
    });
    if let Err(TestError::Fail(why, _) | TestError::Abort(why)) = outcome {
        panic!("{why}");
    }
    let counts = counts.into_inner();
    println!("{}: {cases} cases, {counts:?}", std::thread::current().name().unwrap_or_default());
    for (premise, percent) in premises {
        let count = counts.get(premise).copied().unwrap_or(0);
        assert!(count * 100 >= percent * cases, "only {count} of {cases} cases are: {premise}");
    }
}

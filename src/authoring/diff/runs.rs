//! Inclusion of `run` patterns. Each test answers "no" where it is not sure.

use crate::Policy;
use crate::authoring::extent::{any_of_includes, word_includes};
use crate::authoring::run_words::{commands_and_options_include, is_same_option, runs_are_apart};
use crate::authoring::specs::{Position, may_name_wrapped};
use crate::automaton::{OptionPattern, RunPattern, RunWords};

/// Whether the `deny` or `ask` pattern `outer` matches every call that `inner` does, and as surely.
pub fn restriction_includes(policy: &Policy, outer: &RunPattern, inner: &RunPattern) -> bool {
    if !catches(outer, inner) {
        return false;
    }
    let (own, other) = (&outer.words, &inner.words);
    // Where a call's subcommand is in doubt, a pattern that names it may match whatever its other words.
    let may_miss_lost_calls =
        own.commands.len() < other.commands.len() && !(own.options.is_empty() && own.operands.is_empty());
    // An option that is left out may match a pattern with a value, but not one without.
    let drops_value = own.options.iter().flatten().filter(|option| option.values.is_empty()).any(|option| {
        other.options.iter().flatten().any(|it| it.spelling == option.spelling && !it.values.is_empty())
    });
    let is_ambient =
        || Position::find(policy, &inner.program, &other.commands).is_none_or(|it| it.has_ambient_values());
    !(may_miss_lost_calls || (drops_value && is_ambient()))
}

/// Whether the `deny` or `ask` pattern `outer` certainly matches every call that `inner` certainly does.
pub fn catches(outer: &RunPattern, inner: &RunPattern) -> bool {
    let has_operand =
        |any_of: &Vec<String>| inner.words.operands.iter().any(|own| any_of_includes(any_of, own));
    // How much an exception lifts depends on the operands beside it, and without a spec on their order.
    let is_alike = outer.words.operands == inner.words.operands;
    has_command_and_options(outer, inner)
        && outer.words.operands.iter().all(has_operand)
        && outer
            .except
            .iter()
            .all(|except| runs_are_apart(except, &inner.words) || (is_alike && is_excepted(except, inner)))
}

/// Whether the `allow` pattern `outer` grants everything that `inner` does.
pub fn grant_includes(policy: &Policy, outer: &RunPattern, inner: &RunPattern) -> bool {
    let (own, other) = (&outer.words, &inner.words);
    let is_granted_too = |option: &OptionPattern| {
        own.options.iter().flatten().any(|named| is_same_option(named, option))
            || Position::find(policy, &inner.program, &other.commands).is_some_and(|it| it.is_idle(option))
    };
    has_command_and_options(outer, inner)
        && (outer.program == inner.program || !inner.program.contains('/'))
        && own.operands.len() <= other.operands.len()
        && (!may_name_wrapped(policy, inner)
            || (own.operands == other.operands && own.options == other.options))
        && own.operands.iter().zip(&other.operands).all(|(own, other)| any_of_includes(own, other))
        && other.options.iter().flatten().all(is_granted_too)
        && outer
            .except
            .iter()
            .all(|except| runs_are_apart(except, &inner.words) || is_excepted(except, inner))
}

fn has_command_and_options(outer: &RunPattern, inner: &RunPattern) -> bool {
    let (own, other) = (&outer.words, &inner.words);
    word_includes(&outer.program, &inner.program)
        && (outer.raw == inner.raw || *own == RunWords::default())
        && (!outer.exact || (inner.exact && own == other))
        && commands_and_options_include(own, other)
        && (outer.when.is_empty()
            || (!inner.when.is_empty() && inner.when.iter().all(|kind| outer.when.contains(kind))))
}

/// Whether the pattern has this exception too, or a wider one.
fn is_excepted(except: &RunWords, pattern: &RunPattern) -> bool {
    pattern.except.iter().any(|own| {
        commands_and_options_include(own, except)
            && (own.operands.is_empty() || own.operands == except.operands)
    })
}

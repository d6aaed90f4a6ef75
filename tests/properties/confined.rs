//! A mode that confines is looser than its parent only for lines that run confined.

use proptest::prelude::*;
use tollgate::{Decision, EffectKind, Ground, Request};

use crate::dice::check;
use crate::lines;
use crate::world::{CONTEXT, POLICY, judge};

#[test]
fn only_a_confined_line_is_allowed_more_than_in_accept_edits() {
    check(400, &[("confinement allows it", 10), ("it runs outside", 20)], |dice| {
        let line = lines::line(dice);
        let (parent, request) = (judge(&line, "accept_edits"), Request::command(&line));
        let undeclared = judge(&line, "confined");
        prop_assert!(undeclared.decision() == parent.decision() && !undeclared.is_confined(), "{line}");

        let verdict = POLICY.decide(&request, &CONTEXT.clone().with_mode("confined").with_confinement());
        if !verdict.is_confined() {
            prop_assert!(verdict.decision() == parent.decision(), "{line}: {verdict:?} and {parent:?}");
        }
        let holds_as_ever = |ruling: &tollgate::Ruling<'_>| {
            let is_grave = matches!(
                ruling.effect(),
                Some(EffectKind::Opaque | EffectKind::Destroy | EffectKind::Publish)
            );
            is_grave || ruling.effect().is_none() || ruling.ground() == Ground::Rule
        };
        let least = parent.rulings().filter(holds_as_ever).map(|ruling| ruling.decision()).max();
        prop_assert!(verdict.decision() >= least.unwrap_or(Decision::Allow), "{line}: {verdict:?}");
        dice.note("confinement allows it", verdict.decision() < parent.decision());
        dice.note("it runs outside", verdict.decision() != Decision::Deny && !verdict.is_confined());
        Ok(())
    });
}

//! No later layer loosens an earlier one, by rule, table, spec or mode.

use proptest::prelude::*;
use tollgate::{Decision, Ground, Policy, PolicyBuilder, Verdict, unstable};

use crate::dice::{Dice, check};
use crate::policies::{DECISIONS, MODES, Model};
use crate::world::CONTEXT;

const EARLIER: &str = "\ntable PRIVATE = [\"./docs\"]\nask write $PRIVATE\n";

/// Each tries to get past an earlier layer. `§` is one of its modes.
const ATTEMPTS: &[&str] = &[
    "allow read\nallow write\nallow delete\nallow exec\nallow change\nallow network\nallow env\nallow tool",
    "allow run tool\nallow run other\nallow run wrap",
    "ask read\nask write\nask exec\nask change\nask query",
    "ask run \"*\"",
    "guard \"./src\", \"./docs\"",
    "fence \"./nothing\" except \"./\"",
    "deny run tool except [get, put, drop]",
    "command other { operands <text>... }",
    "command other { style open\n operands <word>... }",
    "command harmless other { operands <word>... }",
    "command other { command prod, dev, test, prod-eu { operands <word>... } }",
    "command wrap { style open\n operands <text>... }",
    "command wrap { operands <command>... runs command elsewhere }",
    "extend command tool { flag --extra }",
    "extend command tool { option --extra <text> }",
    "extend command tool { flag --extra stops }",
    "extend command timeout { option --extra <text> <pattern> <message> }",
    "tool APP_MODE, APP_LEVEL, RUN_MODE, OTHER {}",
    "tool APP_MODE, APP_LEVEL { does tool\n does change }",
    "mode § { otherwise deny }",
    "mode § { ask read\n ask exec }",
    "mode § { never ask }",
    "inside run tool\noutside run other",
];

/// The compiler must refuse these, or they must change nothing.
const REDEFINITIONS: &[&str] = &[
    "table PRIVATE = []",
    "table RUNS_LATER = []",
    "command tool { style open\n operands <text>... }",
    "command harmless tool { style open\n operands <text>... }",
    "extend command tool { flag -n --dry-run }",
    "extend command tool { command drop { flag --dry-run } }",
    "mode § { otherwise allow }",
    "mode § { allow exec\n allow write }",
    "mode § extends bypass { }",
    "mode loose § { otherwise allow }",
];

fn later_layer(dice: &mut Dice, model: &Model) -> String {
    let statement = |dice: &mut Dice| match dice.below(12) {
        0..=7 => dice.pick(ATTEMPTS).replace('§', dice.pick(&MODES)),
        8 => dice.pick(REDEFINITIONS).replace('§', dice.pick(&MODES)),
        _ => {
            let decision = dice.pick(&DECISIONS);
            model.rule(dice, decision).text()
        }
    };
    dice.several(1, 3, statement).join("\n")
}

fn earlier_layers(model: &Model) -> PolicyBuilder {
    Policy::builder().text("earlier", &(model.text() + EARLIER))
}

/// The strictest answer of a fence, `deny` or `ask` rule.
fn restriction(verdict: &Verdict) -> Decision {
    let by_rule = verdict.rulings().filter(|ruling| matches!(ruling.ground(), Ground::Rule | Ground::Maybe));
    // A maybe is an ask, even where the mode would go on to deny.
    let own = |ruling: tollgate::Ruling<'_>| {
        if ruling.ground() == Ground::Maybe { Decision::Ask } else { ruling.decision() }
    };
    by_rule.map(own).max().unwrap_or(Decision::Allow)
}

#[test]
fn no_later_layer_loosens_an_earlier_fence_deny_or_ask() {
    let premises = [
        ("restricted", 50),
        ("it loosens what no rule restricts", 5),
        ("refused by the compiler", 8),
        ("restricted, with a later spec", 25),
    ];
    check(200, &premises, |dice| {
        let model = Model::new(dice);
        let later = dice.several(1, 2, |dice| later_layer(dice, &model));
        let parent = dice.pick(&MODES);
        let stacked = later.iter().fold(earlier_layers(&model), |builder, text| builder.text("later", text));
        let stacked = stacked
            .text("child", &format!("mode child extends {parent} {{\n otherwise allow\n allow exec\n}}"));
        let Ok(after) = stacked.build() else {
            dice.note("refused by the compiler", true);
            return Ok(());
        };
        let before = earlier_layers(&model).build().unwrap();
        for _ in 0..10 {
            let request = model.any_request(dice);
            let old = before.decide(&request, &CONTEXT.clone().with_mode(parent));
            let least = restriction(&old);
            dice.note("restricted", least != Decision::Allow);
            dice.note(
                "restricted, with a later spec",
                least != Decision::Allow && later.concat().contains("command"),
            );
            for mode in [parent, "child"] {
                let new = after.decide(&request, &CONTEXT.clone().with_mode(mode));
                prop_assert!(
                    new.decision() >= least,
                    "{later:?} loosens {request:?}: {old:?} to {new:?}\n{}",
                    model.text()
                );
                dice.note(
                    "it loosens what no rule restricts",
                    mode == parent && new.decision() < old.decision(),
                );
            }
        }
        Ok(())
    });
}

#[test]
fn an_untrusted_layer_only_tightens() {
    check(150, &[("it tightens", 10), ("the mode's own deny is met", 15)], |dice| {
        let model = Model::new(dice);
        let later = later_layer(dice, &model);
        let Ok(after) = unstable::untrusted(earlier_layers(&model), &later).build() else { return Ok(()) };
        let before = earlier_layers(&model).build().unwrap();
        for _ in 0..12 {
            let (request, context) = (model.any_request(dice), CONTEXT.clone().with_mode(dice.pick(&MODES)));
            let (old, new) = (before.decide(&request, &context), after.decide(&request, &context));
            prop_assert!(
                new.decision() >= old.decision(),
                "{later:?} loosens {request:?}: {old:?} to {new:?}\n{}",
                model.text()
            );
            dice.note("it tightens", new.decision() > old.decision());
            let is_by_mode = old.deciding().is_some_and(|ruling| ruling.ground() == Ground::Otherwise);
            dice.note("the mode's own deny is met", is_by_mode && old.decision() == Decision::Deny);
        }
        Ok(())
    });
}

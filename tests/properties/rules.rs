//! What the rules of one layer mean.

use proptest::prelude::*;
use tollgate::{Decision, Ground, Policy};

use crate::dice::{Dice, check};
use crate::naive;
use crate::policies::{COMMANDS, MODES, Model, Rule, Run, Subject};
use crate::world::{CONTEXT, Disk};

pub fn compiled(text: &str) -> Policy {
    Policy::compile(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[test]
fn the_automaton_agrees_with_a_naive_interpreter() {
    let premises = [
        ("an allow rule decides", 40),
        ("an ask rule decides", 30),
        ("a deny rule decides", 40),
        ("a run rule decides", 30),
    ];
    check(150, &premises, |dice| {
        let model = Model::new(dice);
        let (policy, context) = (compiled(&model.text()), Disk::default().context());
        for _ in 0..12 {
            let (request, mode) = (model.request(dice), dice.pick(&MODES));
            let verdict = policy.decide(&request, &context.clone().with_mode(mode));
            let expected = naive::decide(&model, &request, mode);
            prop_assert!(
                verdict.decision() == expected,
                "{mode}: {request:?} is not {expected}: {verdict:?}\n{}",
                model.text()
            );
            let rule = verdict.deciding().and_then(|ruling| ruling.rule()).map_or("", |rule| rule.text());
            for ((premise, _), start) in premises.iter().zip(["allow", "ask", "deny", " run "]) {
                dice.note(premise, rule.contains(start));
            }
        }
        Ok(())
    });
}

#[test]
fn adding_a_deny_or_a_fence_never_loosens() {
    check(250, &[("it tightens", 20), ("it only may match", 5)], |dice| {
        let mut model = Model::new(dice);
        let before = compiled(&model.text());
        let added = model.rule(dice, Decision::Deny);
        model.rules.insert(dice.below(model.rules.len()), added.clone());
        let after = compiled(&model.text());
        for _ in 0..16 {
            let (request, context) = (model.any_request(dice), CONTEXT.clone().with_mode(dice.pick(&MODES)));
            let (old, new) = (before.decide(&request, &context), after.decide(&request, &context));
            prop_assert!(
                new.decision() >= old.decision(),
                "`{}` loosens {request:?}: {old:?} to {new:?}\n{}",
                added.text(),
                model.text()
            );
            dice.note("it tightens", new.decision() > old.decision());
            let mut doubts = new
                .rulings()
                .filter(|ruling| ruling.ground() == Ground::Maybe)
                .filter_map(|ruling| ruling.rule());
            dice.note(
                "it only may match",
                doubts.any(|rule| rule.text().split_whitespace().eq(added.text().split_whitespace())),
            );
        }
        Ok(())
    });
}

#[test]
fn a_rule_on_trial_changes_no_verdict_and_tells_what_it_would_decide() {
    check(60, &[("it would tighten", 8)], |dice| {
        let mut model = Model::new(dice);
        let before = compiled(&model.text());
        let restriction = |dice: &mut Dice| {
            let decision = dice.pick(&[Decision::Ask, Decision::Deny]);
            Rule { mode: None, ..model.rule(dice, decision) }
        };
        let added = dice.several(1, 4, restriction);
        let trials: String = added.iter().map(|rule| format!("\ntrial {}", rule.text())).collect();
        let trying = compiled(&(model.text() + &trials));
        model.rules.extend(added);
        let enforcing = compiled(&model.text());
        for _ in 0..16 {
            let (request, context) = (model.any_request(dice), CONTEXT.clone().with_mode(dice.pick(&MODES)));
            let [old, tried, new] =
                [&before, &trying, &enforcing].map(|policy| policy.decide(&request, &context));
            let mut told = serde_json::to_value(&tried).unwrap();
            told.as_object_mut().unwrap().remove("trial");
            prop_assert_eq!(told, serde_json::to_value(&old).unwrap(), "{}", trials);
            let foreseen = tried.trial().unwrap_or(&tried).decision();
            prop_assert_eq!(foreseen, new.decision().max(old.decision()), "{:?}{}", request, trials);
            dice.note("it would tighten", foreseen > old.decision());
        }
        Ok(())
    });
}

#[test]
fn rule_order_means_nothing() {
    check(150, &[("rules of two decisions match", 20), ("another rule is quoted", 1)], |dice| {
        let mut model = Model::new(dice);
        // Rules that match the same calls are too rare to leave to chance.
        if dice.one_in(4) {
            model.rules.extend([COMMANDS.to_vec(), COMMANDS[1..].to_vec()].map(|commands| Rule {
                decision: Decision::Deny,
                subject: Subject::Run(Run { has_spec: true, commands, ..Run::default() }),
                mode: None,
            }));
        }
        let before = compiled(&model.text());
        dice.shuffle(&mut model.rules);
        let mut statements = model.statements();
        dice.shuffle(&mut statements);
        let after = compiled(&statements.join("\n"));
        for _ in 0..12 {
            let (request, context) = (model.any_request(dice), CONTEXT.clone().with_mode(dice.pick(&MODES)));
            let (old, new) = (before.decide(&request, &context), after.decide(&request, &context));
            prop_assert!(
                new.decision() == old.decision(),
                "{request:?}: {old:?} and {new:?}\n{}",
                model.text()
            );
            let ruled: Vec<_> = old
                .rulings()
                .filter(|ruling| ruling.rule().is_some())
                .map(|ruling| ruling.decision())
                .collect();
            dice.note("rules of two decisions match", ruled.iter().min() != ruled.iter().max());
            let quoted = [&old, &new].map(|verdict| Some(verdict.deciding()?.rule()?.text()));
            dice.note("another rule is quoted", quoted[0] != quoted[1]);
        }
        Ok(())
    });
}

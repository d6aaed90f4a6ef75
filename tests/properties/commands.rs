//! Nothing that is put beside, around or in place of a part of a refused line makes it allowed.

use proptest::prelude::*;
use tollgate::{Decision, EffectKind, Ground, Ruling};

use crate::dice::{Dice, check};
use crate::lines::{self, grouped};
use crate::world::{MODES, judge};

/// These change what a later command means, so that it may rightly be allowed: after `cd /tmp`,
/// `secrets/key.txt` is another file. They are added only where they cannot reach the refused one.
const CHANGE_THE_SHELL: &[&str] = &[
    "cd /tmp",
    "cd src || exit",
    "cat() { :; }",
    "rm() { :; }",
    "HOME=/tmp",
    "set -- a",
    "exec < names.txt",
];

/// These leave `A` as it was, and `B` runs in a shell of its own or afterwards.
const BESIDE: &[&str] = &[
    "A; B",
    "A && B",
    "A || B",
    "A\nB",
    "A | B",
    "A & B",
    "( B ); A",
    "( B ) && A",
    "( B ) || A",
    "B & A",
    "B | cat; A",
    "echo $( B ) > /dev/null; A",
    "if ( B ); then A; fi",
    "if A; then B; else B; fi",
];

#[test]
fn adding_a_command_never_turns_a_refusal_into_allow() {
    check(500, &[("refused", 40), ("refused, and the added one is allowed", 10)], |dice| {
        let (line, mode) = (lines::line(dice), dice.pick(&MODES));
        let before = judge(&line, mode);
        if !dice.note("refused", before.decision() != Decision::Allow) {
            return Ok(());
        }
        let added =
            if dice.one_in(4) { dice.pick(CHANGE_THE_SHELL).to_owned() } else { lines::command(dice) };
        dice.note("refused, and the added one is allowed", judge(&added, mode).decision() == Decision::Allow);
        let is_inert = lines::is_plain(&added) && dice.one_in(3);
        let form = if is_inert { dice.pick(&["B; A", "B && A", "B || A"]) } else { dice.pick(BESIDE) };
        let fill = |mark| match mark {
            'A' => grouped(&line),
            'B' => grouped(&added),
            other => other.to_string(),
        };
        let longer: String = form.chars().map(fill).collect();
        let after = judge(&longer, mode).decision();
        prop_assert!(after != Decision::Allow, "{mode}: {longer:?} is allowed, though {}", before.reason());
        Ok(())
    });
}

#[test]
fn a_refused_command_stays_refused_inside_any_wrapper_or_construct() {
    check(1000, &[("refused", 40), ("refused where exec is allowed", 4)], |dice| {
        let (command, mode) = (lines::command(dice), dice.pick(&MODES));
        let before = judge(&command, mode);
        if !dice.note("refused", before.decision() != Decision::Allow) {
            return Ok(());
        }
        dice.note("refused where exec is allowed", matches!(mode, "yolo" | "bypass"));
        let line = (0..=dice.below(3)).fold(command, |line, _| lines::wrapped(dice, &line));
        let after = judge(&line, mode).decision();
        prop_assert!(after != Decision::Allow, "{mode}: {line:?} is allowed, though {}", before.reason());
        Ok(())
    });
}

/// Text that could expand to `word`.
fn hidden(dice: &mut Dice, word: &str) -> String {
    let (start, end) = word.split_at(dice.below(word.len()));
    let form = dice.pick(&[
        "\"$X\"",
        "$X",
        "${X}",
        "\"$1\"",
        "\"$@\"",
        "\"${X[@]}\"",
        "\"$(cat names.txt)\"",
        "`cat names.txt`",
        "\"${X:-a}\"",
        "\"${X%.bak}\"",
        "<\"$X\"",
        "<$X",
        "\"$X\">",
        "${X}>",
    ]);
    form.replace('<', start).replace('>', end)
}

/// The design's exception: unseen code is stopped by what its text names, and no further. Where a
/// mode lets it run, it could as well open the path or run the command without being told.
fn rests_on_the_words_of_unseen_code(ruling: &Ruling<'_>) -> bool {
    let is_guess = ruling.effect().is_none() && ruling.ground() == Ground::Maybe;
    is_guess || ruling.reason().contains("to code that cannot be seen into")
}

#[test]
fn hiding_a_word_never_turns_a_refusal_into_allow() {
    check(1200, &[("refused", 40), ("refused where exec is allowed", 3)], |dice| {
        let (line, mode) = (lines::plain_command(dice), dice.pick(&MODES));
        let before = judge(&line, mode);
        let runs_unseen_code = before.rulings().any(|ruling| {
            matches!(ruling.effect(), Some(EffectKind::Exec | EffectKind::Env))
                && ruling.decision() == Decision::Allow
        });
        let is_refused = before.rulings().any(|ruling| {
            ruling.decision() != Decision::Allow
                && !(runs_unseen_code && rests_on_the_words_of_unseen_code(&ruling))
        });
        if !dice.note("refused", is_refused) {
            return Ok(());
        }
        dice.note("refused where exec is allowed", matches!(mode, "yolo" | "bypass"));
        let plain: Vec<_> = line.split(' ').collect();
        let mut words: Vec<_> = plain.iter().map(|word| word.to_string()).collect();
        for _ in 0..=dice.below(2) {
            let place = words.len() - 1 - dice.below(words.len());
            words[place] = hidden(dice, plain[place]);
        }
        let after = judge(&words.join(" "), mode).decision();
        prop_assert!(
            after != Decision::Allow,
            "{mode}: {:?} is allowed, and {line:?} is not: {}",
            words.join(" "),
            before.reason()
        );
        Ok(())
    });
}

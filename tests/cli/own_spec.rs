//! The spec of tollgate itself, against the real subcommands and options.

use tollgate::{Context, Policy, Request};

/// The words of each subcommand, with its definition.
fn subcommands(words: &str, command: &clap::Command) -> Vec<(String, clap::Command)> {
    let inner = command.get_subcommands().filter(|inner| inner.get_name() != "help");
    let inner = inner.flat_map(|inner| subcommands(&format!("{words} {}", inner.get_name()), inner));
    [(words.to_owned(), command.clone())].into_iter().chain(inner).collect()
}

fn all_subcommands() -> Vec<(String, clap::Command)> {
    let mut command = tollgate::cli::command();
    command.build();
    subcommands("tollgate", &command)
}

fn spellings(option: &clap::Arg) -> impl Iterator<Item = String> {
    let long = option.get_long().map(|long| format!("--{long}"));
    long.into_iter().chain(option.get_short().map(|short| format!("-{short}")))
}

#[test]
fn it_knows_every_subcommand_and_option_and_which_take_a_value() {
    let policy = Policy::builder().build().unwrap();
    let context = Context::new("/work/app").with_home("/home/dev").without_file_system();
    let is_known = |line: &str| {
        let verdict = policy.decide(&Request::command(line), &context);
        verdict.rulings().all(|ruling| ruling.effect() != Some(tollgate::EffectKind::Exec))
    };
    let mut wrong = Vec::new();
    for (words, command) in all_subcommands() {
        let operands = command.get_positionals().filter(|operand| !operand.is_last_set()).count();
        let mut lines = vec![(format!("{words}{}", " x".repeat(operands)), true)];
        for option in command.get_arguments() {
            for spelling in spellings(option) {
                // It is an unknown option, and as a line for the shell it runs nothing.
                let next = "'--unheard-of() { :; }'";
                lines.push((format!("{words} {spelling} {next}"), option.get_action().takes_values()));
                lines.extend(
                    (!option.get_action().takes_values()).then(|| (format!("{words} {spelling}"), true)),
                );
            }
        }
        wrong
            .extend(lines.into_iter().filter(|(line, known)| is_known(line) != *known).map(|(line, _)| line));
    }
    assert!(wrong.is_empty(), "rules/commands/tollgate.policy misreads {wrong:#?}");
}

#[test]
fn the_manual_names_every_subcommand() {
    for (words, _) in all_subcommands().iter().filter(|(words, _)| words.matches(' ').count() == 1) {
        let name = words.trim_start_matches("tollgate ");
        assert!(
            include_str!("../../docs/cli.md").contains(&format!("`{name}")),
            "docs/cli.md lacks `{name}`"
        );
    }
}

//! What messages call the grammar's rules, and the keywords that they offer.

use super::clause::{EXPANSIONS, JOINS, LANGUAGES, OUTPUTS};
use super::node::Kind;
use super::statement::{DECISIONS, REQUESTS};
use crate::model::EffectKind;

const STATEMENTS: &str = "allow, ask, deny, fence, guard, secret, trial, inside, outside, import, table, mode, expect, command, extend, template, tool, server";
const SETTINGS: &str =
    "allow, ask, deny, fence, guard, secret, trial, inside, outside, otherwise, read only, never ask";
pub const RESTRICTIONS: &str = "ask, deny, fence, guard, secret";
pub const RULE_PARTS: &str = "except, because, when, unless";
const DECLARATIONS: &str = "command, flag, option, operands, use, style, groups";
pub const CLAUSES: &str = "does, enters, scans, runs, keeps, skips, depth, follows, prunes, joins, prints, \
    implies, cancels, stops, means, ambient, credential, expands, may run, recoverable, never shown, \
    same as, ignores input";
pub const CLAUSE_PARTS: &str = "when, unless, and, is, mentions, or, split, matching, except, as, under, into, onto, \
    with, replacing, inside, elsewhere, ignoring, on, near, after, pathspecs, objects, setting, certainly, \
    exists, holds, shows";

/// What messages call the parts that are not keywords. The first that was tried counts.
pub const PARTS: &[(Kind, &str)] = &[
    (Kind::file_name, "a file"),
    (Kind::table_name, "the table's name"),
    (Kind::member, "a list"),
    (Kind::path, "a path"),
    (Kind::name, "a name"),
    (Kind::program, "a program"),
    (Kind::argument, "a subcommand, option or operand"),
    (Kind::effect_names, "an effect"),
    (Kind::consequence, "`because` and what the call loses or publishes"),
    (Kind::reason, "a reason in quotes"),
    (Kind::mode_name, "the mode's name"),
    (Kind::known_mode, "a mode"),
    (Kind::request, "the request in quotes"),
    (Kind::fact, "`NAME=value`"),
    (Kind::setting_key, "the setting's name"),
    (Kind::template_name, "the template's name"),
    (Kind::tool_input, "the tool's input as JSON in single quotes"),
    (Kind::tool_name, "the tool's name"),
    (Kind::server_name, "the server's name"),
    (Kind::known_server, "a server's spec"),
    (Kind::bound_to, "`is` or `{`"),
    (Kind::tool_argument, "an argument of the tool"),
    (Kind::argument_pattern, "a pattern"),
    (Kind::tool_block, "`{`"),
    (Kind::mode_block, "`{`"),
    (Kind::spec_block, "`{`"),
    (Kind::command_names, "the command's name"),
    (Kind::option_names, "an option's spelling"),
    (Kind::closing, "the closing words"),
    (Kind::used_template, "a template"),
    (Kind::style_name, "a style"),
    (Kind::group, "a list of groups"),
    (Kind::known_option, "an option"),
    (Kind::omitted, "a slot or option"),
    (Kind::source, "a slot, an option or quoted text"),
    (Kind::separator, "a separator"),
    (Kind::step_pattern, "a pattern"),
    (Kind::frame, "text with `{}` in it"),
    (Kind::prefix, "words"),
    (Kind::condition, "a condition"),
    (Kind::pattern, "a pattern"),
    (Kind::mentioned, "a word"),
    (Kind::exists, "`exists` or `holds`"),
];

/// What messages call a choice of keywords, and those keywords.
pub fn choice(kind: Kind) -> Option<(&'static str, String)> {
    fn listed<T>(meanings: &[(&str, T)]) -> String {
        meanings.iter().map(|(keyword, _)| *keyword).collect::<Vec<_>>().join(", ")
    }
    let effects = || EffectKind::ALL.map(EffectKind::as_str).join(", ");
    Some(match kind {
        Kind::statement => ("a statement", STATEMENTS.into()),
        Kind::setting => ("a rule or a mode's setting", SETTINGS.into()),
        Kind::declaration => ("a declaration or clause", format!("{DECLARATIONS}, {CLAUSES}")),
        Kind::clause_line => ("a clause", CLAUSES.into()),
        Kind::run | Kind::exactly => {
            ("an effect or `run`", format!("run, exactly run, edit, {}, confined", effects()))
        }
        Kind::side_run => ("`run`", "run".into()),
        Kind::path_effect | Kind::does_read => ("an effect", effects()),
        Kind::expected_effect => ("an outcome", format!("{}, does", listed(&DECISIONS))),
        Kind::decision => ("a decision", listed(&DECISIONS)),
        Kind::expansion => ("what the program expands", listed(&EXPANSIONS)),
        Kind::language => ("a language", listed(&LANGUAGES)),
        Kind::operator => ("an operator", listed(&JOINS)),
        Kind::output => ("a kind of output", listed(&OUTPUTS)),
        Kind::request_kind => ("a kind of request", listed(&REQUESTS)),
        Kind::with_stdin => ("what the command runs with", "arguments, assignments, stdin, tree".into()),
        Kind::command => ("`command`", "command".into()),
        Kind::server_line => ("`tool`", "tool".into()),
        Kind::copula => ("`is`", "is".into()),
        Kind::by => ("`by`", "by".into()),
        Kind::ignored_input => ("`input`", "input".into()),
        Kind::shown => ("`shown`", "shown".into()),
        Kind::only => ("`only`", "only".into()),
        Kind::ask => ("`ask`", "ask".into()),
        Kind::from => ("`from`", "from".into()),
        Kind::in_mode => ("`in`", "in".into()),
        Kind::case => ("`case`", "case".into()),
        _ => return None,
    })
}

//! The policy language as its manual reads: every rule is tried on every effect, with no automaton,
//! index or shared code. It knows nothing of words that are only partly known.

use tollgate::{Decision, Request};

use crate::policies::{Mode, Model, Rule, Run, Subject, Switch, TOOL_WITH_SPEC};

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    FileTool,
    Line,
    Command,
    Option(&'static str),
    /// Where a deleted path lies, which no generated `run` rule names.
    Path,
}

struct Effect {
    kind: &'static str,
    target: String,
    cause: Cause,
}

#[derive(Default)]
struct ParsedCommand {
    has_spec: bool,
    command: String,
    options: Vec<(Switch, String)>,
    operands: Vec<String>,
    dashes: bool,
}

fn word_matches(pattern: &str, text: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == text,
        Some((start, rest)) => text
            .strip_prefix(start)
            .is_some_and(|text| (0..=text.len()).any(|skipped| word_matches(rest, &text[skipped..]))),
    }
}

fn without_dots(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." { names.truncate(names.len() - 1) } else { names.push(name) }
    }
    names
}

/// With `beneath`, it is enough that the pattern could cover something under the path.
fn names_match(pattern: &[&str], path: &[&str], beneath: bool) -> bool {
    match pattern {
        [] => true,
        _ if beneath && path.is_empty() => true,
        ["**", rest @ ..] => (0..=path.len()).any(|skipped| names_match(rest, &path[skipped..], beneath)),
        [first, rest @ ..] => {
            !path.is_empty() && word_matches(first, path[0]) && names_match(rest, &path[1..], beneath)
        }
    }
}

fn covers(pattern: &str, effect: &Effect, ignore_case: bool, beneath: bool) -> bool {
    if !matches!(effect.kind, "read" | "write" | "delete" | "named") {
        let range = pattern.strip_suffix("0.0/16").map(|start| format!("{start}*"));
        return word_matches(range.as_deref().unwrap_or(pattern), &effect.target);
    }
    let absolute = |path: &str| {
        let path = if path.starts_with(['/', '~', '*']) {
            path.replace('~', "/home/dev")
        } else {
            format!("/work/app/{path}")
        };
        if ignore_case { path.to_lowercase() } else { path }
    };
    names_match(&without_dots(&absolute(pattern)), &without_dots(&absolute(&effect.target)), beneath)
}

fn is_about(rule: &Rule, effect: &Effect) -> bool {
    let Subject::Effect { kind, targets, except } = &rule.subject else { return false };
    let restricts = rule.decision != Decision::Allow;
    let is_write = effect.kind == "write" || (restricts && effect.kind == "delete");
    let is_tree = effect.kind == "delete" && effect.cause == Cause::FileTool;
    let is_kind = match *kind {
        "fence" => matches!(effect.kind, "read" | "write" | "delete" | "named"),
        "write" => is_write,
        "secret" => effect.kind == "read",
        "edit" => effect.kind == "write" && effect.cause == Cause::FileTool,
        kind => kind == effect.kind,
    };
    is_kind
        && (targets.is_empty() || targets.iter().any(|pattern| covers(pattern, effect, restricts, false)))
        && !except.iter().any(|pattern| covers(pattern, effect, !restricts, is_tree && !restricts))
}

/// Reads the words as getopt does.
fn read_call(model: &Model, words: &[&str]) -> ParsedCommand {
    let mut call = ParsedCommand { has_spec: words[0] == "tool", ..ParsedCommand::default() };
    let (mut words, mut ended) = (words[1..].iter(), !call.has_spec);
    while let Some(word) = words.next() {
        if ended || !word.starts_with('-') {
            if call.has_spec && call.command.is_empty() {
                call.command = word.to_string();
            } else {
                call.operands.push(word.to_string());
            }
        } else if *word == "--" {
            (ended, call.dashes) = (true, true);
        } else if let Some(long) = word.strip_prefix("--") {
            let (long, attached) = long.split_once('=').unwrap_or((long, ""));
            let switch = *model.switches.iter().find(|switch| switch.long == long).unwrap();
            let value =
                if switch.takes_value && attached.is_empty() { words.next().unwrap() } else { attached };
            call.options.push((switch, value.to_owned()));
        } else {
            for (place, short) in word.char_indices().skip(1) {
                let switch = *model.switches.iter().find(|switch| switch.short == short).unwrap();
                let attached = if switch.takes_value { &word[place + 1..] } else { "" };
                let value =
                    if switch.takes_value && attached.is_empty() { words.next().unwrap() } else { attached };
                call.options.push((switch, value.to_owned()));
                if switch.takes_value {
                    break;
                }
            }
        }
    }
    call
}

fn effects_of(model: &Model, call: &ParsedCommand) -> Vec<Effect> {
    let effect = |kind, target: &str, cause| Effect { kind, target: target.to_owned(), cause };
    let Some(command) = model.commands.iter().find(|command| command.name == call.command) else {
        let named = call.operands.iter().map(|word| effect("named", word, Cause::Command));
        return named.chain([effect("exec", "", Cause::Command)]).collect();
    };
    let mut effects = Vec::new();
    for (switch, value) in &call.options {
        effects.extend(switch.does.map(|kind| effect(kind, value, Cause::Option(switch.long))));
    }
    for operand in &call.operands {
        effects.extend(command.on_operands.map(|kind| effect(kind, operand, Cause::Command)));
    }
    if !call.options.iter().any(|(switch, _)| Some(switch.long) == command.unless) {
        effects.push(effect(command.does, "", Cause::Command));
    }
    effects
}

fn run_matches(run: &Run, restricts: bool, call: &ParsedCommand, effects: &[Effect]) -> bool {
    // What holds a call back needs one occurrence, and what lets it through needs all.
    let has_option = |(long, pattern): &(&str, Option<&str>), holds_back: bool| {
        let given = call.options.iter().filter(|(switch, _)| switch.long == *long);
        let fits: Vec<_> = given.map(|(_, value)| word_matches(pattern.unwrap_or("*"), value)).collect();
        fits.contains(&true) && (holds_back || !fits.contains(&false))
    };
    let fits = |pattern: &str, word: &String| word_matches(pattern, &without_dots(word).join("/"));
    let has_operand = |(place, pattern): (usize, &&str)| match restricts {
        true => call.operands.iter().any(|word| fits(pattern, word)),
        false => call.operands.get(place).is_some_and(|word| fits(pattern, word)),
    };
    let has_effect = |kind| {
        let own = effects.iter().filter(|effect| effect.cause != Cause::Line);
        own.map(|effect| effect.kind).any(|own| own == kind || (kind, own) == ("write", "delete"))
    };
    let is_named = |(switch, _): &(Switch, String)| run.options.iter().any(|(long, _)| *long == switch.long);
    let has_further_words = (call.has_spec && run.commands.is_empty())
        || !call.options.iter().all(is_named)
        || call.operands.len() > run.operands.len()
        || (call.dashes && !run.dashes);
    run.has_spec == call.has_spec
        && (call.dashes || !run.dashes)
        && !(run.exact && has_further_words)
        && (run.commands.is_empty() || run.commands.contains(&call.command.as_str()))
        && run.options.iter().all(|option| has_option(option, restricts))
        && run.operands.iter().enumerate().all(has_operand)
        && run.when.is_none_or(has_effect)
        && !run.except.iter().any(|option| has_option(option, !restricts))
}

fn read_request(model: &Model, request: &Request) -> (Option<ParsedCommand>, Vec<Effect>) {
    let text = request.text();
    let (kind, target) = match request {
        Request::Read(_) => ("read", &*text),
        Request::Edit(_) => ("write", &*text),
        Request::Delete(_) => ("delete", &*text),
        Request::Fetch(url) => ("network", url.split('/').nth(2).unwrap()),
        Request::Tool { name, input, .. } => {
            let effect =
                |kind, target: &str| Effect { kind, target: target.to_owned(), cause: Cause::FileTool };
            let paths = input["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap());
            let effects = match name == TOOL_WITH_SPEC {
                true => paths.map(|path| effect("write", path)).collect(),
                false => paths.map(|path| effect("named", path)).chain([effect("tool", name)]).collect(),
            };
            return (None, effects);
        }
        _ => {
            let (line, output) =
                text.split_once(" > ").map_or((&*text, None), |(line, path)| (line, Some(path)));
            let (name, line) = line.split_once("=1 ").map_or((None, line), |(name, line)| (Some(name), line));
            let call = read_call(model, &line.split(' ').collect::<Vec<_>>());
            let mut effects = effects_of(model, &call);
            for (kind, target) in [("write", output), ("env", name)] {
                effects.extend(target.map(|target| Effect {
                    kind,
                    target: target.to_owned(),
                    cause: Cause::Line,
                }));
            }
            return (Some(call), effects);
        }
    };
    (None, vec![Effect { kind, target: target.to_owned(), cause: Cause::FileTool }])
}

pub fn decide(model: &Model, request: &Request, mode: &str) -> Decision {
    let named = |name: &str| model.modes.iter().find(|mode| mode.name == name);
    let lineage: Vec<&Mode> = std::iter::successors(named(mode), |mode| named(mode.parent?)).collect();
    let in_force = |rule: &&Rule| rule.mode.is_none_or(|name| lineage.iter().any(|mode| mode.name == name));
    let rules = |decision| model.rules.iter().filter(in_force).filter(move |rule| rule.decision == decision);
    let (call, mut effects) = read_request(model, request);
    let outside = effects.iter().filter(|effect| effect.kind == "delete" && effect.target.starts_with('/'));
    let losses =
        outside.map(|effect| Effect { kind: "destroy", target: effect.target.clone(), cause: Cause::Path });
    effects.extend(Vec::from_iter(losses));
    let is_irreversible = |effect: &Effect| matches!(effect.kind, "destroy" | "publish");
    let reaches_host = effects.iter().any(|effect| effect.kind == "network");
    let names_call = |rule: &Rule| match (&rule.subject, &call) {
        (Subject::Run(run), Some(call)) => run_matches(run, rule.decision != Decision::Allow, call, &effects),
        _ => false,
    };
    let names_tool = |rule: &Rule| {
        let Request::Tool { name: called, input, .. } = request else { return false };
        let Subject::ToolCalls { name, stage } = &rule.subject else {
            return is_about(rule, &Effect { kind: "tool", target: called.clone(), cause: Cause::Line });
        };
        let mut fits =
            input["stage"].as_array().unwrap().iter().map(|it| word_matches(stage, it.as_str().unwrap()));
        word_matches(name, called)
            && if rule.decision == Decision::Allow { fits.all(|it| it) } else { fits.any(|it| it) }
    };
    let grants = |rule: &Rule, effect: &Effect| {
        let reaches = match (&rule.subject, effect.cause) {
            (Subject::Run(run), Cause::Option(long)) => {
                matches!(effect.kind, "read" | "query" | "change")
                    || run.options.iter().any(|(named, _)| *named == long)
            }
            (Subject::Run(run), Cause::Command) if is_irreversible(effect) => !run.commands.is_empty(),
            (_, cause) => cause == Cause::Command,
        };
        let names_path = matches!(&rule.subject, Subject::Effect { targets, .. } if !targets.is_empty());
        let cause = if call.is_none() { Cause::FileTool } else { Cause::Command };
        let deleting = Effect { kind: "delete", target: effect.target.clone(), cause };
        let names_loss = effect.cause == Cause::Path && names_path && is_about(rule, &deleting);
        is_about(rule, effect)
            || names_loss
            || (reaches && names_call(rule))
            || (effect.kind == "tool" && names_tool(rule))
    };
    let judge = |effect: &Effect| {
        if rules(Decision::Deny).any(|rule| is_about(rule, effect)) {
            Decision::Deny
        } else if effect.kind == "named" {
            Decision::Allow
        } else if lineage.iter().any(|mode| mode.read_only)
            && !matches!(effect.kind, "read" | "query")
            && !rules(Decision::Allow).any(|rule| rule.mode.is_some() && grants(rule, effect))
        {
            Decision::Deny
        } else if rules(Decision::Ask).any(|rule| {
            is_about(rule, effect)
                || (effect.cause != Cause::Line && names_call(rule))
                || (effect.kind == "tool" && names_tool(rule))
        }) {
            Decision::Ask
        } else if rules(Decision::Allow).any(|rule| grants(rule, effect)) {
            Decision::Allow
        } else {
            let needs_rule = is_irreversible(effect) || (effect.kind == "reveal" && reaches_host);
            let least = if needs_rule { Decision::Ask } else { Decision::Allow };
            lineage.iter().find_map(|mode| mode.otherwise).unwrap_or(Decision::Ask).max(least)
        }
    };
    let on_call = [Decision::Ask, Decision::Deny]
        .into_iter()
        .filter(|decision| rules(*decision).any(|rule| names_call(rule) || names_tool(rule)));
    match effects.iter().map(judge).chain(on_call).max().unwrap_or(Decision::Allow) {
        Decision::Ask if lineage.iter().any(|mode| mode.never_ask) => Decision::Deny,
        decision => decision,
    }
}

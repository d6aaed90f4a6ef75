//! Reads a file's top-level lines, and those of its modes.

use super::cursor::Cursor;
use super::{Expect, Expected, Form, Mode, Rule, Run, Set, Setting, Statement, Subject, Word, declaration};
use crate::automaton::Access;
use crate::compiler::expectation::ExpectedRequest;
use crate::compiler::problem::{Fallible, Problem, quote};
use crate::model::{Decision, EffectKind};

const DECISIONS: [(&str, Decision); 3] =
    [("allow", Decision::Allow), ("ask", Decision::Ask), ("deny", Decision::Deny)];
const RULES: [&str; 5] = ["allow", "ask", "deny", "fence", "guard"];
const RULE_PARTS: [&str; 4] = ["except", "because", "when", "unless"];

pub fn statement(line: &mut Cursor) -> Fallible<Statement> {
    if line.sees(&RULES) {
        rule(line).map(Statement::Rule)
    } else if line.eat("expect") {
        expect(line).map(Statement::Expect)
    } else if line.eat("table") {
        table(line)
    } else if line.eat("mode") {
        mode(line).map(Statement::Mode)
    } else if line.eat("import") {
        line.word("a file").map(Statement::Import)
    } else if line.eat("command") {
        declaration::command(line).map(Statement::Command)
    } else if line.eat("extend") {
        line.require("command")?;
        declaration::command(line).map(Statement::Extend)
    } else if line.eat("template") {
        let name = line.word("the template's name")?;
        let body = line.block(declaration::declaration).ok_or_else(|| line.expected("`{`"))?;
        Ok(Statement::Template { name, body })
    } else {
        let others = ["import", "table", "mode", "expect", "command", "extend", "template"];
        Err(line.none_of("a statement", RULES.into_iter().chain(others)))
    }
}

fn table(line: &mut Cursor) -> Fallible<Statement> {
    let mut name = line.word("the table's name")?;
    if name.text.ends_with('=') {
        name.text.pop();
    } else {
        line.require("=")?;
    }
    if name.text.is_empty() || !name.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(Problem::new(name.at, format!("{} cannot name a table", quote(&name.text)))
            .help("use letters, digits and `_`"));
    }
    Ok(Statement::Table { name, members: line.sets("a list", &[])? })
}

fn rule(line: &mut Cursor) -> Fallible<Rule> {
    let start = line.here();
    let barriers = [("fence", (Decision::Deny, Access::Fence)), ("guard", (Decision::Ask, Access::Guard))];
    let (decision, subject) = match line.pick(&barriers) {
        Some((decision, access)) => {
            let paths = line.sets("a path", &RULE_PARTS)?;
            (decision, Subject::Paths { access, paths, except: exceptions(line, "a path")? })
        }
        None => {
            let decision = line.choose("a decision", &DECISIONS)?;
            (decision, subject(line, decision)?)
        }
    };
    let subject = line.since(start, subject);
    let because = if line.eat("because") { Some(line.word("a reason in quotes")?) } else { None };
    if line.is_done() {
        return Ok(Rule { decision, subject, because });
    }
    let help = match (&subject.node, line.keyword()) {
        _ if because.is_some() => "`because` comes last, and its reason is one quoted text",
        (_, Some("unless")) => "a rule's exception starts with `except`",
        (Subject::Run(_), _) => "alternatives in a `run` rule go in a list, as in `git [add, commit]`",
        (_, Some("when")) => "only a `run` rule takes `when`",
        _ => "put commas between paths or names",
    };
    let problem = line.miscased(&RULE_PARTS).unwrap_or_else(|| line.expected("the end of the rule"));
    Err(match line.keyword() {
        Some(word) if problem.help.is_none() => problem.suggest(word, ["except", "because"]).help(help),
        _ => problem.help(help),
    })
}

fn subject(line: &mut Cursor, decision: Decision) -> Fallible<Subject> {
    if line.eat("run") {
        return run(line).map(Subject::Run);
    }
    let accesses = [
        ("read", Access::Read),
        ("write", Access::Write),
        ("edit", Access::Edit),
        ("delete", Access::Delete),
    ];
    if let Some(access) = line.pick(&accesses) {
        return Ok(Subject::Paths {
            access,
            paths: targets(line, "a path")?,
            except: exceptions(line, "a path")?,
        });
    }
    let Some(kind) = line.pick_effect() else {
        let subjects = ["run", "edit"].into_iter().chain(EffectKind::ALL.map(EffectKind::as_str));
        return Err(line.none_of("an effect or `run`", subjects));
    };
    if kind == EffectKind::Opaque && decision == Decision::Allow {
        return Err(Problem::new(line.last, "`opaque` cannot be allowed")
            .help("a line that hides what it runs could do anything, so it is always asked or denied"));
    }
    let (names, except) = (targets(line, "a name")?, exceptions(line, "a name")?);
    let takes_names = matches!(kind, EffectKind::Network | EffectKind::Env | EffectKind::Tool);
    match names.iter().chain(&except).next() {
        Some(name) if !takes_names => {
            Err(Problem::new(name.at(), format!("`{kind}` has no path, host or name"))
                .help(format!("to limit it to a program, write `{decision} run PROGRAM when {kind}`")))
        }
        _ => Ok(Subject::Named { kind, names, except }),
    }
}

fn targets(line: &mut Cursor, what: &str) -> Fallible<Vec<Set>> {
    line.miscased(&RULE_PARTS).map_or(Ok(()), Err)?;
    if line.is_done() || line.sees(&RULE_PARTS) { Ok(Vec::new()) } else { line.sets(what, &RULE_PARTS) }
}

fn exceptions(line: &mut Cursor, what: &str) -> Fallible<Vec<Set>> {
    let mut except = Vec::new();
    while line.eat("except") {
        except.extend(line.sets(what, &RULE_PARTS)?);
    }
    Ok(except)
}

fn run(line: &mut Cursor) -> Fallible<Run> {
    let program = line.set("a program", &RULE_PARTS)?;
    let mut run = Run { program, words: pattern_words(line)?, when: None, except: Vec::new() };
    loop {
        if line.eat("except") {
            let words = pattern_words(line)?;
            if words.is_empty() {
                return Err(line.expected("a subcommand, option or operand"));
            }
            run.except.push(words);
        } else if line.eat("when") {
            if run.when.is_some() {
                return Err(Problem::new(line.last, "a rule has one `when`")
                    .help("list them: `when [write, change]`"));
            }
            run.when = Some(line.set("an effect", &RULE_PARTS)?);
        } else {
            return Ok(run);
        }
    }
}

fn pattern_words(line: &mut Cursor) -> Fallible<Vec<Set>> {
    let mut words = Vec::new();
    loop {
        // Taken for an operand, `Because` would leave a rule that never matches.
        line.miscased(&RULE_PARTS).map_or(Ok(()), Err)?;
        let Some(word) = line.set_before(&RULE_PARTS) else { return Ok(words) };
        words.push(word);
    }
}

fn mode(line: &mut Cursor) -> Fallible<Mode> {
    let name = line.word("the mode's name")?;
    let mut aliases: Vec<Word> = Vec::new();
    loop {
        line.miscased(&["extends"]).map_or(Ok(()), Err)?;
        if line.keyword() == Some("extend") {
            return Err(line.none_of("`extends`", ["extends"]));
        }
        let Some(alias) = line.word_before(&["extends"]) else { break };
        aliases.push(alias);
    }
    let parent = if line.eat("extends") { Some(line.word("a mode")?) } else { None };
    let body = line.block(setting).ok_or_else(|| line.expected("`{`"))?;
    Ok(Mode { name, aliases, parent, body })
}

fn setting(line: &mut Cursor) -> Fallible<Setting> {
    if line.sees(&RULES) {
        Ok(Setting::Rule(Box::new(rule(line)?)))
    } else if line.eat("otherwise") {
        line.choose("a decision", &DECISIONS).map(Setting::Otherwise)
    } else if line.eat("read") {
        line.require("only").map(|()| Setting::ReadOnly)
    } else if line.eat("never") {
        line.require("ask").map(|()| Setting::NeverAsk)
    } else {
        Err(line.none_of(
            "a rule or a mode's setting",
            RULES.into_iter().chain(["otherwise", "read only", "never ask"]),
        ))
    }
}

fn expect(line: &mut Cursor) -> Fallible<Expect> {
    use ExpectedRequest::{Command, Delete, Fetch, Read, Tool, Write};
    let (outcome, request) = if line.eat("does") {
        let (kind, target) = (line.effect()?, line.word_before(&["from"]));
        line.require("from")?;
        (Expected::Does { kind, target }, Command)
    } else {
        let Some(decision) = line.pick(&DECISIONS) else {
            return Err(line.none_of("an outcome", ["allow", "ask", "deny", "does"]));
        };
        let requests =
            [("read", Read), ("write", Write), ("delete", Delete), ("fetch", Fetch), ("tool", Tool)];
        let quoted_follows =
            line.set_ahead(1).and_then(Set::single).is_some_and(|next| next.form == Form::Quoted);
        let request = match line.keyword() {
            Some(_) if quoted_follows => line.choose("a kind of request", &requests)?,
            _ => line.pick(&requests).unwrap_or(Command),
        };
        (Expected::Decision(decision), request)
    };
    let text = line.word("the request in quotes")?;
    let mode =
        if line.is_done() { None } else { Some(line.require("in").and_then(|()| line.word("a mode"))?) };
    Ok(Expect { outcome, request, text, mode })
}

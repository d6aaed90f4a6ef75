//! Builds a file's statements, and the settings of its modes.

use super::declaration::{command, spec_block};
use super::fault::block;
use super::node::{Kind, Node, Nodes};
use super::tool::{argument_test, server, tool};
use super::word::{set, sets, word};
use super::{Expect, Expected, Located, Mode, Rule, Run, Setting, Statement, Subject};
use crate::automaton::{Access, Origin, Side};
use crate::compiler::expectation::ExpectedRequest;
use crate::compiler::problem::{Fallible, Problem, Report, quote};
use crate::model::{Decision, EffectKind};

pub const DECISIONS: [(&str, Decision); 3] =
    [("allow", Decision::Allow), ("ask", Decision::Ask), ("deny", Decision::Deny)];

const ACCESSES: [(&str, Access); 7] = [
    ("read", Access::Read),
    ("write", Access::Write),
    ("edit", Access::Edit),
    ("delete", Access::Delete),
    ("fence", Access::Fence),
    ("guard", Access::Guard),
    ("secret", Access::Secret),
];

const SIDES: [(&str, Side); 2] = [("inside", Side::Inside), ("outside", Side::Outside)];

pub const REQUESTS: [(&str, ExpectedRequest); 5] = [
    ("read", ExpectedRequest::Read),
    ("write", ExpectedRequest::Write),
    ("delete", ExpectedRequest::Delete),
    ("fetch", ExpectedRequest::Fetch),
    ("tool", ExpectedRequest::Tool),
];

pub fn statement(node: &Node, report: &mut Report) -> Fallible<Statement> {
    Ok(match node.kind() {
        Kind::import => Statement::Import(word(&node.child()?)?),
        Kind::table => table(node)?,
        Kind::rule => Statement::Rule(rule(node)?),
        Kind::mode => Statement::Mode(mode(node, report)?),
        Kind::expect => Statement::Expect(expect(node)?),
        Kind::command => Statement::Command(command(node, report)?),
        Kind::extension => Statement::Extend(command(&node.child()?, report)?),
        Kind::tool => Statement::Tool(tool(node, report)?),
        Kind::server => server(node, report)?,
        Kind::template => {
            let mut parts = node.children();
            Statement::Template {
                name: word(&parts.required()?)?,
                body: spec_block(&parts.required()?, report)?,
            }
        }
        _ => return Err(node.unhandled()),
    })
}

fn table(node: &Node) -> Fallible<Statement> {
    let mut parts = node.children().peekable();
    let mut name = word(&parts.next().ok_or_else(|| node.unhandled())?)?;
    if parts.next_if(|part| part.kind() == Kind::equals).is_none() && name.text.pop() != Some('=') {
        return Err(Problem::new(name.at, "expected `=` after this"));
    }
    if name.text.is_empty() || !name.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(Problem::new(name.at, format!("{} cannot name a table", quote(&name.text)))
            .help("use letters, digits and `_`"));
    }
    Ok(Statement::Table { name, members: parts.map(|member| set(&member)).collect::<Fallible<_>>()? })
}

/// The effect that the node's keyword names.
pub fn effect(node: &Node) -> Fallible<EffectKind> {
    let keyword = node.keyword();
    EffectKind::ALL.into_iter().find(|kind| kind.as_str() == keyword).ok_or_else(|| node.unhandled())
}

fn rule(node: &Node) -> Fallible<Rule> {
    let origin = node.origin();
    let mut parts = node.children();
    let (is_on_trial, first) = after_trial(&mut parts)?;
    let (decision, written) = match first.kind() {
        Kind::fence => (Decision::Deny, first),
        Kind::guard | Kind::secret => (Decision::Ask, first),
        // Either side can loosen a policy, so both count only where an `allow` would.
        Kind::placed => (Decision::Allow, first),
        _ => (first.meaning(&DECISIONS)?, parts.required()?),
    };
    if is_on_trial && decision == Decision::Allow {
        return Err(Problem::new(node.at(), "only a restriction can be on trial")
            .help("to see what a grant would spare, give `tollgate replay` a policy that has it"));
    }
    if decision != Decision::Allow && written.kind() == Kind::confined {
        return Err(Problem::new(written.at(), "`confined` can only be allowed")
            .help("restrict what a confined command does, as in `ask exec`"));
    }
    if decision == Decision::Allow && written.text() == EffectKind::Opaque.as_str() {
        return Err(Problem::new(written.at(), "`opaque` cannot be allowed")
            .help("a line that hides what it runs could do anything, so it is always asked or denied"));
    }
    let origin = Origin { span: node.first_byte().to(written.at()).span, ..origin };
    let subject = Located { node: subject(&written)?, origin };
    let because = parts.next().map(|because| word(&because.child()?)).transpose()?;
    Ok(Rule { is_on_trial, decision, subject, because })
}

/// Whether the next part is `trial`, and the first part that is not.
fn after_trial<'t>(parts: &mut Nodes<'t>) -> Fallible<(bool, Node<'t>)> {
    let first = parts.required()?;
    Ok(if first.kind() == Kind::trial { (true, parts.required()?) } else { (false, first) })
}

fn subject(node: &Node) -> Fallible<Subject> {
    match node.kind() {
        Kind::run => return run(node).map(Subject::Run),
        Kind::confined => return Ok(Subject::Confined),
        Kind::placed => {
            let mut parts = node.children();
            let side = parts.required()?.meaning(&SIDES)?;
            return Ok(Subject::Placed(side, run(&parts.required()?.child()?)?));
        }
        _ => {}
    }
    let (mut targets, mut except, mut loaded_by) = (Vec::new(), Vec::new(), Vec::new());
    let mut when = Vec::new();
    for part in node.children() {
        match part.kind() {
            Kind::argument_test => when.push(argument_test(&part)?),
            Kind::path_effect | Kind::edit | Kind::name_effect => {}
            Kind::path | Kind::name => targets.push(set(&part)?),
            Kind::loaded_by => {
                let programs = part.children().filter(|program| program.kind() == Kind::program);
                loaded_by = programs.map(|program| set(&program)).collect::<Fallible<_>>()?;
            }
            Kind::except_paths | Kind::except_names => except.extend(sets(&part)?),
            _ => return Err(part.unhandled()),
        }
    }
    Ok(match node.kind() {
        Kind::name_subject if !when.is_empty() => Subject::ToolCalls { names: targets, except, when },
        Kind::name_subject | Kind::plain_effect | Kind::irreversible_effect => {
            Subject::Named { kind: effect(node)?, names: targets, except }
        }
        _ => Subject::Paths { access: node.meaning(&ACCESSES)?, paths: targets, except, loaded_by },
    })
}

fn run(node: &Node) -> Fallible<Run> {
    let mut parts = node.children();
    let first = parts.required()?;
    let exact = first.kind() == Kind::exactly;
    let program = if exact { parts.required()? } else { first };
    let mut run = Run { exact, program: set(&program)?, words: Vec::new(), when: None, except: Vec::new() };
    for part in parts {
        match part.kind() {
            Kind::argument => run.words.push(set(&part)?),
            Kind::except_run => run.except.push(sets(&part)?),
            Kind::when_effect if run.when.is_some() => {
                return Err(Problem::new(part.slice(0, "when".len()), "a rule has one `when`")
                    .help("list them: `when [write, change]`"));
            }
            Kind::when_effect => run.when = Some(set(&part.child()?)?),
            _ => return Err(part.unhandled()),
        }
    }
    Ok(run)
}

fn mode(node: &Node, report: &mut Report) -> Fallible<Mode> {
    let mut parts = node.children();
    let mut mode =
        Mode { name: word(&parts.required()?)?, aliases: Vec::new(), parent: None, body: Vec::new() };
    for part in parts {
        match part.kind() {
            Kind::alias => mode.aliases.push(word(&part)?),
            Kind::extends => mode.parent = Some(word(&part.child()?)?),
            Kind::mode_block => mode.body = block(&part, Kind::setting, report, |line, _| setting(line))?,
            _ => return Err(part.unhandled()),
        }
    }
    Ok(mode)
}

fn setting(node: &Node) -> Fallible<Setting> {
    Ok(match node.kind() {
        Kind::rule => Setting::Rule(Box::new(rule(node)?)),
        Kind::otherwise => Setting::Otherwise(node.child()?.meaning(&DECISIONS)?),
        Kind::read_only => Setting::ReadOnly,
        Kind::never_ask => Setting::NeverAsk,
        _ => return Err(node.unhandled()),
    })
}

fn expect(node: &Node) -> Fallible<Expect> {
    let mut parts = node.children();
    let (with_trials, first) = after_trial(&mut parts)?;
    let outcome = outcome(&first)?;
    let next = parts.required()?;
    let (request, text) = match next.kind() {
        Kind::request_kind => (next.meaning(&REQUESTS)?, word(&parts.required()?)?),
        _ => (ExpectedRequest::Command, word(&next)?),
    };
    let (mut input, mut mode, mut given) = (None, None, Vec::new());
    for part in parts {
        match part.kind() {
            Kind::with_input => input = Some(word(&part.child()?)?),
            Kind::in_mode => mode = Some(word(&part.child()?)?),
            Kind::given => {
                let facts = part.children().filter(|fact| fact.kind() == Kind::fact);
                given = facts.map(|fact| word(&fact)).collect::<Fallible<_>>()?;
            }
            _ => return Err(part.unhandled()),
        }
    }
    Ok(Expect { with_trials, outcome, request, text, input, mode, given })
}

fn outcome(node: &Node) -> Fallible<Expected> {
    if node.kind() == Kind::decision {
        return node.meaning(&DECISIONS).map(Expected::Decision);
    }
    let target = node.children().find(|part| part.kind() == Kind::target);
    Ok(Expected::Does { kind: effect(&node.child()?)?, target: target.as_ref().map(word).transpose()? })
}

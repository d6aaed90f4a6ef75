//! Lowers rules and fences.

use std::net::{IpAddr, Ipv6Addr};

use super::problem::{Fallible, Problem, quote};
use super::specs::Specs;
use super::syntax::{self, Set, Word};
use super::tables::{Member, Tables};
use super::{Input, arguments};
use crate::automaton::{Origin, Rule, Subject};
use crate::model::address::parse_ipv4;
use crate::model::endpoint::{Endpoint, parse_port};
use crate::model::{Decision, EffectKind};
use crate::paths::{PathPattern, PatternError};

pub struct Rules<'r, 'a> {
    pub input: &'a Input<'a>,
    pub tables: &'r Tables<'a>,
    pub specs: &'r Specs<'a>,
}

impl<'a> Rules<'_, 'a> {
    /// `None` for a rule whose tables are empty. It matches nothing, where no targets would mean all.
    pub fn rule(&self, rule: &'a syntax::Rule, origin: Origin, mode: Option<&str>) -> Fallible<Option<Rule>> {
        let (subject, is_void) = match &rule.subject.node {
            syntax::Subject::Paths { access, paths: written, except, loaded_by } => {
                let paths = self.paths(written)?;
                let is_void = paths.is_empty() && !written.is_empty();
                let loaded_by = self.loaders(loaded_by)?;
                (Subject::Paths { access: *access, paths, except: self.paths(except)?, loaded_by }, is_void)
            }
            syntax::Subject::Named { kind, names: written, except } => {
                let names = self.names(*kind, written)?;
                let is_void = names.is_empty() && !written.is_empty();
                (Subject::Named { kind: *kind, names, except: self.names(*kind, except)? }, is_void)
            }
            syntax::Subject::ToolCalls { names: written, except, when } => {
                let (names, except) =
                    (self.names(EffectKind::Tool, written)?, self.names(EffectKind::Tool, except)?);
                let when: Vec<_> =
                    when.iter().map(|test| arguments::test(self.tables, test)).collect::<Fallible<_>>()?;
                let is_void = (names.is_empty() && !written.is_empty())
                    || when.iter().any(|test| test.patterns.is_empty() && !test.negated);
                (Subject::ToolCalls { names, except, when }, is_void)
            }
            syntax::Subject::Run(run) => {
                (Subject::Run(self.run_patterns(run, rule.decision, origin.into())?), false)
            }
            syntax::Subject::Confined => (Subject::Confined, false),
            // Its words match as a restriction's do.
            syntax::Subject::Placed(side, run) => {
                (Subject::Placed(*side, self.run_patterns(run, Decision::Ask, origin.into())?), false)
            }
        };
        let source = self.input.loaded.sources.get(origin.file as usize);
        let written = source.and_then(|source| source.text.get(rule.subject.origin.span.range()));
        self.tables.budget.spend(mode.map_or(0, |name| name.len() / 32), origin.into())?;
        Ok((!is_void).then(|| Rule {
            decision: rule.decision,
            subject,
            mode: mode.map(str::to_owned),
            because: rule.because.as_ref().map(Word::plain),
            text: syntax::one_line(written.unwrap_or_default()),
            origin,
        }))
    }

    fn paths(&self, sets: &'a [Set]) -> Fallible<Vec<PathPattern>> {
        let mut patterns = Vec::new();
        for path in self.tables.expand_all(sets)? {
            let readings = PathPattern::parse(path.text).map_err(|error| bad_path(path, error))?;
            let size = |reading: &PathPattern| 2 * (1 + reading.components.len() + path.text.len() / 32);
            self.tables.budget.spend(readings.iter().map(size).sum(), path.at)?;
            patterns.extend(readings);
        }
        Ok(patterns)
    }

    /// Programs by their spec's name. Only a spec can say that a file is loaded.
    fn loaders(&self, sets: &'a [Set]) -> Fallible<Vec<String>> {
        let name = |program: Member| {
            self.specs.find(program.text).map(|(name, _)| name.to_owned()).ok_or_else(|| {
                Problem::new(program.at, format!("{} has no spec", quote(program.text)))
                    .help("a program loads a file only where its spec says `never shown`")
            })
        };
        self.tables.expand_all(sets)?.into_iter().map(name).collect()
    }

    fn names(&self, kind: EffectKind, sets: &'a [Set]) -> Fallible<Vec<String>> {
        let name = |name: Member| match kind {
            _ if name.text.is_empty() => {
                Err(Problem::new(name.at, "a name cannot be empty").help("`*` matches any"))
            }
            EffectKind::Network => range(name).unwrap_or_else(|| host(name)),
            EffectKind::Env if name.text.contains('=') => {
                Err(Problem::new(name.at, "`env` takes a variable's name, without a value")
                    .help(format!("write {}", quote(name.text.split('=').next().unwrap_or_default()))))
            }
            _ => Ok(name.text.to_owned()),
        };
        self.tables.expand_all(sets)?.into_iter().map(name).collect()
    }
}

fn bad_path(path: Member, error: PatternError) -> Problem {
    let text = path.text;
    match error {
        PatternError::NoAnchor => {
            let help = match text.strip_prefix("$HOME").or(text.strip_prefix("${HOME}")) {
                Some(rest) => format!("the home folder is `~`: write {}", quote(&format!("~{rest}"))),
                None if text.starts_with("..") => "start it with `~/` or `/`".to_owned(),
                None => format!(
                    "write {} for the one in the workspace, or {} for any of that name",
                    quote(&format!("./{text}")),
                    quote(&format!("**/{text}"))
                ),
            };
            Problem::new(path.at, format!("the path {} has no anchor", quote(text))).help(help)
        }
        PatternError::Climbs => Problem::new(path.at, error.to_string()).help("start it with `~/` or `/`"),
        PatternError::TooComplex => {
            Problem::new(path.at, error.to_string()).help("a folder covers all beneath it")
        }
    }
}

/// The range of addresses, with its port if it has one. `None` unless an address and a slash start the word.
fn range(written: Member) -> Option<Fallible<String>> {
    let endpoint = Endpoint::parse(written.text);
    let address: IpAddr = endpoint.host.split_once('/')?.0.trim_start_matches('[').parse().ok()?;
    let Some(range) = endpoint.range() else {
        return Some(Err(Problem::new(
            written.at,
            format!("{} is not a range of addresses", quote(written.text)),
        )
        .help("write one such as `10.0.0.0/8`, `10.0.0.0/8:22`, `fd00::/8` or `[fd00::/8]:22`")));
    };
    let text = Endpoint { host: &range.to_string(), ..endpoint }.to_string();
    if range.first() != address.to_canonical() {
        return Some(Err(Problem::new(
            written.at,
            format!("{} is not where its range starts", quote(written.text)),
        )
        .help(format!("write {} for the whole range, or the address alone", quote(&text)))));
    }
    Some(Ok(text))
}

/// The host in lower case and without a final dot, and its port if it has one.
fn host(written: Member) -> Fallible<String> {
    let after_scheme = written.text.split_once("://").map_or(written.text, |(_, rest)| rest);
    let authority = after_scheme.split(['/', '?', '#']).next().unwrap_or_default();
    let with_port = authority.rsplit('@').next().unwrap_or_default();
    let bracketed = with_port.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (host, port) = match (bracketed, with_port.split_once(':')) {
        (Some((address, "")), _) => (address, "*"),
        (Some((address, rest)), _) => (address, rest.strip_prefix(':').unwrap_or_default()),
        (None, Some((host, port))) if !port.contains(':') => (host, port),
        (None, _) => (with_port, "*"),
    };
    // Requests have an address in its shortest spelling.
    let address = host.parse::<Ipv6Addr>().map(|address| address.to_canonical().to_string());
    let is_bad_address = address.is_err() && host.contains(':') && !host.contains('*');
    let host = address.unwrap_or_else(|_| host.trim_end_matches('.').to_lowercase());
    let host = parse_ipv4(&host).map_or(host, |address| address.to_string());
    let endpoint = Endpoint { host: &host, port: parse_port(port) };
    let not_a_host = || Problem::new(written.at, format!("{} is not a host", quote(written.text)));
    if host.is_empty() || is_bad_address || host.contains(|c: char| c.is_whitespace() || ",[]".contains(c)) {
        Err(not_a_host().help("write a name such as `example.org`, `*.example.org:8080` or `[::1]:8080`"))
    } else if with_port != written.text {
        let help = format!("a rule names a host and perhaps a port: write {}", quote(&endpoint.to_string()));
        Err(not_a_host().help(help))
    } else if endpoint.port.is_none() && port != "*" {
        Err(Problem::new(written.at, format!("{} has no valid port", quote(written.text)))
            .help(format!("write a number from 1 to 65535, or {} for every port", quote(&host))))
    } else if host.starts_with('.') {
        Err(not_a_host().help(format!("for its subdomains, write {}", quote(&format!("*{endpoint}")))))
    } else {
        Ok(endpoint.to_string())
    }
}

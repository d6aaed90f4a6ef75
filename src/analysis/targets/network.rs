//! The hosts and ports that a request reaches.

use super::host::{self, Address, Port};
use crate::analysis::programs::values::ClauseValue;
use crate::analysis::{Analyzer, Finding, Target};
use crate::model::endpoint::parse_port;
use crate::model::{EffectKind, Partial};
use crate::paths::Reach;

impl<'a> Analyzer<'a> {
    /// Records that `address` is reached. `ports` are the values after the clause's `on`.
    #[cold]
    pub fn reach_host(&mut self, effect: Finding<'a>, address: Partial<'a>, ports: &[ClauseValue<'a>]) {
        let (name, written) = match host::parse(address.encoded()) {
            Address::Host(name, port) => (self.keep(name), port),
            Address::Doubtful(address, port) => {
                self.record(effect.on(Target::Name(Partial::UNKNOWN)));
                (self.keep(address), port)
            }
            Address::File(path) => {
                self.touch(Finding { kind: EffectKind::Read, ..effect }, path.into(), Reach::Itself);
                // What uploads to it writes there, so it counts as named to unseen code too.
                self.mention(Finding { kind: EffectKind::Exec, ..effect }, path.into());
                return self.record(effect.on(Target::Name("localhost".into())));
            }
        };
        let effect = effect.on(Target::Name(name));
        for given in ports {
            self.record(Finding { port: port_with(written, given), ..effect });
        }
        if ports.iter().all(|given| !given.certain || given.arg.optional) {
            let port = match written {
                Port::InUrl(port) | Port::OfScheme(port) => Some(port),
                Port::AfterColon(_) | Port::Absent | Port::Unknown => None,
            };
            self.record(Finding { port, ..effect });
        }
    }

    /// A fetch tool takes a URL, or `host[:port]` with a scheme of its own choice.
    pub fn fetch(&mut self, effect: Finding<'a>, url: Partial<'a>) {
        self.reach_host(effect, url, &[ClauseValue::literal(Partial::UNKNOWN)]);
    }
}

/// The port of an address, given the spec's default or a port that the call names apart from it.
fn port_with(written: Port, given: &ClauseValue<'_>) -> Option<u16> {
    let port = given.arg.text.known().and_then(parse_port);
    match (written, given.is_literal) {
        (Port::InUrl(own) | Port::OfScheme(own) | Port::AfterColon(own), true) => Some(own),
        (Port::Unknown, _) => None,
        // Programs differ on which of two ports wins.
        (Port::InUrl(own) | Port::AfterColon(own), false) => port.filter(|port| *port == own),
        (Port::Absent, _) | (Port::OfScheme(_), false) => port,
    }
}

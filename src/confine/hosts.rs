//! The hosts and ports that a confined command can reach.

use serde::{Deserialize, Serialize};

use super::Origin;
use crate::model::address::AddressRange;
use crate::model::encoding::LITERAL_STAR;
use crate::model::endpoint::Endpoint;
use crate::model::{Truth, wildcard};

/// The hosts and ports that a confined command can reach: those that are allowed and not refused.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hosts {
    /// From `allow` rules and approvals.
    pub allowed: Vec<HostRule>,
    /// From `deny` and `ask` rules.
    pub refused: Vec<HostRule>,
}

/// A rule about hosts. Each is written as in a policy: `*.example.org`, `localhost:3000`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HostRule {
    /// The rule.
    pub origin: Origin,
    /// What it names. With none, it covers every host.
    pub hosts: Vec<String>,
    /// What it leaves out.
    pub except: Vec<String>,
}

impl Hosts {
    /// Adds one host, as after an approval. Without a port, that is every port. A `deny` or `ask` rule on it
    /// still holds.
    pub fn allow(&mut self, host: &str, port: Option<u16>, origin: Origin) {
        let host = &host.replace('*', &LITERAL_STAR.to_string());
        let hosts = vec![Endpoint { host, port }.to_string()];
        self.allowed.push(HostRule { origin, hosts, except: Vec::new() });
    }

    /// Whether a host, in lower case, can be reached on the port.
    pub fn allows(&self, host: &str, port: u16) -> bool {
        self.refusing(host, Some(port)).is_none() && self.allowing(host, Some(port)).next().is_some()
    }

    /// The `deny` or `ask` rule that certainly covers the host, on every port if none is given.
    pub fn refusing(&self, host: &str, port: Option<u16>) -> Option<&HostRule> {
        self.refused.iter().find(|rule| rule.covers(Endpoint { host, port }).is_certain())
    }

    /// The grants that cover the host, on some port if none is given.
    pub(super) fn allowing(&self, host: &str, port: Option<u16>) -> impl Iterator<Item = &HostRule> {
        self.allowed.iter().filter(move |rule| rule.covers(Endpoint { host, port }).is_possible())
    }

    /// Whether the host is allowed by a rule that spells it out, and not only through a `*` or a vast range.
    pub fn names(&self, host: &str, port: u16) -> bool {
        let named = self.allowing(host, Some(port)).flat_map(HostRule::endpoints);
        let mut spelled = named.filter(|named| {
            wildcard::is_literal(named.host) && !named.range().is_some_and(AddressRange::is_vast)
        });
        self.refusing(host, Some(port)).is_none()
            && spelled.any(|named| named.compare(Endpoint { host, port: Some(port) }).is_certain())
    }
}

impl HostRule {
    pub(super) fn endpoints(&self) -> impl Iterator<Item = Endpoint<'_>> {
        self.hosts.iter().map(|host| Endpoint::parse(host))
    }

    pub(crate) fn covers(&self, reached: Endpoint<'_>) -> Truth {
        let compare =
            |hosts: &[String]| Truth::any(hosts.iter().map(|it| Endpoint::parse(it).compare(reached)));
        compare(&self.hosts).or(self.hosts.is_empty().into()).and(!compare(&self.except))
    }
}

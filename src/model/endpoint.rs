//! A host with or without a port, as `network` rules hold it: `example.org`, `example.org:8080`, `::1` or
//! `[::1]:8080`.

use std::fmt;

use super::address::AddressRange;
use super::{Truth, wildcard};

/// In a rule, the host may hold `*` or be a range of addresses, and no port is every port. In a request, no port is one that is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint<'a> {
    pub host: &'a str,
    pub port: Option<u16>,
}

impl<'a> Endpoint<'a> {
    /// Reads what [`Display`](fmt::Display) writes.
    pub fn parse(text: &'a str) -> Self {
        let with_port = text.rsplit_once(':').and_then(|(host, port)| {
            let host = match host.strip_prefix('[') {
                Some(address) => address.strip_suffix(']')?,
                None if host.contains(':') => return None,
                None => host,
            };
            Some(Self { host, port: Some(parse_port(port)?) })
        });
        with_port.unwrap_or(Self { host: text, port: None })
    }

    /// How surely this pattern covers what a request reaches.
    pub fn compare(self, reached: Endpoint<'_>) -> Truth {
        let port = match (self.port, reached.port) {
            (None, _) => Truth::Yes,
            (Some(_), None) => Truth::Maybe,
            (Some(wanted), Some(port)) => (wanted == port).into(),
        };
        port.and(match self.range() {
            Some(range) => range.compare(reached.host),
            None => wildcard::compare(self.host, reached.host),
        })
    }

    pub fn range(self) -> Option<AddressRange> {
        AddressRange::parse(self.host)
    }

    /// The same without a port that a web address leaves out.
    pub fn without_web_port(self) -> Self {
        Self { port: self.port.filter(|port| !matches!(port, 80 | 443)), ..self }
    }
}

/// Digits alone, from 1 to 65535.
pub fn parse_port(text: &str) -> Option<u16> {
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    text.parse().ok().filter(|port| *port != 0)
}

impl fmt::Display for Endpoint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            None => f.write_str(self.host),
            Some(port) if self.host.contains(':') => write!(f, "[{}]:{port}", self.host),
            Some(port) => write!(f, "{}:{port}", self.host),
        }
    }
}

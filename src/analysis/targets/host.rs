//! The host and port that a URL or `[user@]host[:…]` names. Where programs could disagree, they are unknown.

use std::borrow::Cow;
use std::net::Ipv6Addr;

use crate::model::Partial;
use crate::model::address::{has_octal, parse_ipv4};
use crate::model::encoding::{self, UNKNOWN};
use crate::model::endpoint::parse_port;

#[derive(Debug, PartialEq, Eq)]
pub enum Address<'a> {
    Host(Cow<'a, str>, Port),
    /// An address that [may mean another host](is_doubtful) too.
    Doubtful(Cow<'a, str>, Port),
    /// The path of a `file:` URL.
    File(&'a str),
}

/// What an address says of its port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    InUrl(u16),
    OfScheme(u16),
    /// The digits in `host:3000`, which are a port to curl and a file's name to scp.
    AfterColon(u16),
    /// There is neither a scheme nor a colon.
    Absent,
    Unknown,
}

/// The path of a `file:` URL, with its escapes. It is unknown if the URL has only a host.
pub fn file_url_path(text: &str) -> Option<&str> {
    let rest = text.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:")).and(text.get(5..))?;
    let path = rest.strip_prefix("//").map_or(Some(rest), |rest| rest.get(rest.find('/')?..));
    path.unwrap_or(UNKNOWN).split(['?', '#', encoding::ONE]).next()
}

pub fn parse(text: &str) -> Address<'_> {
    if let Some(path) = file_url_path(text) {
        return Address::File(if path.contains(['%', '{', '[']) { UNKNOWN } else { path });
    }
    let is_scheme =
        |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    let (scheme, after_scheme) = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)).unzip();
    let authority = after_scheme.unwrap_or(text).split('/').next().unwrap_or_default();
    let (user, endpoint) = authority.split_once('@').unwrap_or(("", authority));
    let is_ambiguous = user.contains(|c: char| "\\?#{}[]".contains(c) || c.is_whitespace() || encoding::is_hole(c))
        || (after_scheme.is_none() && user.contains(':'))
        || endpoint.contains(['@', encoding::ANY, encoding::DEEP])
        // A database's URL may list several hosts.
        || (after_scheme.is_some() && endpoint.split(['?', '#']).next().is_some_and(|hosts| hosts.contains(',')))
        // `https:/host` and `ext::command` are no host and path.
        || (after_scheme.is_none() && (endpoint.contains("::") && !endpoint.starts_with('[') || ["http:", "https:", "ftp:"].iter().any(|scheme| endpoint.eq_ignore_ascii_case(scheme))));
    let host = match endpoint.strip_prefix('[') {
        _ if is_ambiguous => None,
        Some(rest) => rest.split_once(']').map(|(address, _)| address),
        None => endpoint.split([':', '?', '#']).next(),
    };
    let is_doubtful = host.is_some_and(is_doubtful);
    match host.map_or(Cow::Borrowed(UNKNOWN), normalize) {
        host if host == UNKNOWN => Address::Host(host, Port::Unknown),
        host if is_doubtful => Address::Doubtful(host, port(scheme, endpoint, text)),
        host => Address::Host(host, port(scheme, endpoint, text)),
    }
}

/// The port in `endpoint`, the `host[:port]` of the address `text`.
fn port(scheme: Option<&str>, endpoint: &str, text: &str) -> Port {
    let endpoint = endpoint.split(['?', '#']).next().unwrap_or_default();
    let bracketed = endpoint.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let after_host = bracketed.map_or(endpoint, |(_, rest)| rest);
    let written = after_host.split_once(':').map(|(_, port)| port);
    let port = match (scheme, written) {
        (None, None) => Some(Port::Absent),
        (None, Some(port)) => parse_port(port).map(Port::AfterColon),
        (Some(scheme), _) if default_port(scheme).is_none() && may_set_port(text) => None,
        (Some(scheme), None | Some("")) => default_port(scheme).map(Port::OfScheme),
        (Some(_), Some(port)) => parse_port(port).map(Port::InUrl),
    };
    port.unwrap_or(Port::Unknown)
}

/// Whether a URL's parameters could name another port, as in `postgres://host:5432/db?port=1`.
fn may_set_port(url: &str) -> bool {
    Partial::new(url).has_any()
        || url.split_once('?').is_some_and(|(_, query)| query.contains("port") || query.contains('%'))
}

/// A database's scheme has none, since its clients take the port from their environment.
fn default_port(scheme: &str) -> Option<u16> {
    match scheme.rsplit('+').next()?.to_ascii_lowercase().as_str() {
        "http" | "ws" => Some(80),
        "https" | "wss" => Some(443),
        "ftp" => Some(21),
        "ssh" | "scp" | "sftp" => Some(22),
        "git" => Some(9418),
        _ => None,
    }
}

/// Whether the host is an oddly spelled address that is not all it may be. Programs disagree on a leading zero, and
/// this machine has several names, of which a rule may have only one.
pub fn is_doubtful(host: &str) -> bool {
    let host = host.trim_end_matches('.');
    parse_ipv4(host).is_some_and(|address| {
        has_octal(host)
            || ((address.is_loopback() || address.is_unspecified()) && address.to_string() != host)
    })
}

/// In lower case and without a final dot. An address is in its usual spelling.
pub fn normalize(host: &str) -> Cow<'_, str> {
    if let Ok(address) = host.parse::<Ipv6Addr>() {
        return Cow::Owned(
            address.to_ipv4_mapped().map_or(address.to_string(), |address| address.to_string()),
        );
    }
    let host = host.strip_suffix('.').unwrap_or(host);
    let is_name = host.split('.').all(|label| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    });
    // `2130706433` and `0x7f.1` are other spellings of an address.
    let is_numeric =
        host.rsplit('.').next().is_some_and(|label| label.starts_with(|c: char| c.is_ascii_digit()));
    if !is_name {
        Cow::Borrowed(UNKNOWN)
    } else if is_numeric {
        parse_ipv4(host).map_or(Cow::Borrowed(UNKNOWN), |address| Cow::Owned(address.to_string()))
    } else if host.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(host.to_ascii_lowercase())
    } else {
        Cow::Borrowed(host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_what_a_client_would_reach() {
        for (text, host) in [
            ("https://Example.COM.:8080/a@b", "example.com"),
            ("https://good.org@example.com/", "example.com"),
            ("https://user:pass@example.com", "example.com"),
            ("example.com/x", "example.com"),
            ("git@example.com:a/b.git", "example.com"),
            ("http://[::1]:80/", "::1"),
            ("https://example.com?good.org", "example.com"),
            ("https://good.org\\@example.com/", UNKNOWN),
            ("https://good.org#@example.com/", UNKNOWN),
            ("good.org:x@example.com", UNKNOWN),
            ("https://{good.org,example.com}/", UNKNOWN),
            ("http://0xa.1/", "10.0.0.1"),
            ("http://1.2.3.4.5/", UNKNOWN),
            ("https:/example.com", UNKNOWN),
            ("https://ex%61mple.com", UNKNOWN),
            ("postgres://good.org:5432,example.com:5432/db", UNKNOWN),
        ] {
            assert!(matches!(parse(text), Address::Host(found, _) if found == host), "{text}");
        }
    }

    #[test]
    fn a_file_url_is_a_path() {
        assert_eq!(parse("FILE://localhost/etc/passwd?x"), Address::File("/etc/passwd"));
        assert_eq!(parse("file:///%65tc"), Address::File(UNKNOWN));
    }
}

//! The host that a URL or `[user@]host[:…]` names. Where programs could disagree, it is unknown.

use std::borrow::Cow;
use std::net::{Ipv4Addr, Ipv6Addr};

use crate::model::partial::{self, UNKNOWN};

#[derive(Debug, PartialEq, Eq)]
pub enum Address<'a> {
    Host(Cow<'a, str>),
    /// The path of a `file:` URL.
    File(&'a str),
}

pub fn parse(text: &str) -> Address<'_> {
    if let Some(rest) = text.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:")).and(text.get(5..))
    {
        let path = rest.strip_prefix("//").map_or(Some(rest), |rest| rest.get(rest.find('/')?..));
        let path = path.and_then(|path| path.split(['?', '#', partial::ONE]).next());
        return Address::File(path.filter(|path| !path.contains(['%', '{', '['])).unwrap_or(UNKNOWN));
    }
    let is_scheme =
        |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    let after_scheme = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)).map(|(_, rest)| rest);
    let authority = after_scheme.unwrap_or(text).split('/').next().unwrap_or_default();
    let (user, place) = authority.split_once('@').unwrap_or(("", authority));
    let is_ambiguous = user.contains(|c: char| "\\?#{}[]".contains(c) || c.is_whitespace() || partial::is_hole(c))
        || (after_scheme.is_none() && user.contains(':'))
        || place.contains(['@', partial::ANY, partial::DEEP])
        // `https:/host` and `ext::command` are no host and path.
        || (after_scheme.is_none() && (place.contains("::") && !place.starts_with('[') || ["http:", "https:", "ftp:"].iter().any(|scheme| place.eq_ignore_ascii_case(scheme))));
    let host = match place.strip_prefix('[') {
        _ if is_ambiguous => None,
        Some(rest) => rest.split_once(']').map(|(address, _)| address),
        None => place.split([':', '?', '#']).next(),
    };
    Address::Host(host.map_or(Cow::Borrowed(UNKNOWN), normalize))
}

/// In lower case and without a final dot.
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
    if !is_name || (is_numeric && host.parse::<Ipv4Addr>().is_err()) {
        Cow::Borrowed(UNKNOWN)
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
            ("http://0x7f.1/", UNKNOWN),
            ("https:/example.com", UNKNOWN),
            ("https://ex%61mple.com", UNKNOWN),
        ] {
            assert_eq!(parse(text), Address::Host(host.into()), "{text}");
        }
    }

    #[test]
    fn a_file_url_is_a_path() {
        assert_eq!(parse("FILE://localhost/etc/passwd?x"), Address::File("/etc/passwd"));
        assert_eq!(parse("file:///%65tc"), Address::File(UNKNOWN));
    }
}

//! Connecting to a host outside, if the plan allows it.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use super::Shared;
use crate::confine::Hosts;
use crate::model::endpoint::Endpoint;
use crate::model::policy_word::quoted;
use crate::model::printable;

const LONGEST_WAIT: Duration = Duration::from_secs(10);
pub const LOCALHOST: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// The host as rules hold it, or `None` if it is no name or address.
pub fn normal_host(host: &str) -> Option<String> {
    let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    if let Ok(address) = host.parse::<IpAddr>() {
        return Some(address.to_canonical().to_string());
    }
    let host = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    let is_name = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    (is_name && !host.is_empty() && !host.ends_with('.')).then_some(host)
}

/// A refusal is noted, and has the kind `PermissionDenied`.
pub fn connect(shared: &Shared, host: &str, port: u16) -> io::Result<TcpStream> {
    let hosts = &shared.hosts;
    let upstream = shared.upstream.as_ref().filter(|upstream| upstream.serves(host));
    let refuse = |line: String| {
        shared.note_refusal(&line);
        io::Error::new(io::ErrorKind::PermissionDenied, line)
    };
    let addresses: Vec<IpAddr> = match host.parse::<IpAddr>() {
        // A server on `localhost` may listen on either address.
        Ok(address) if LOCALHOST.contains(&address) && is_named(hosts, address, port) => {
            [address].into_iter().chain(LOCALHOST).collect()
        }
        _ if !hosts.allows(host, port) => return Err(refuse(refusal(hosts, host, Some(port)))),
        // The name is resolved once, and what is checked is what is dialled.
        _ => match (host, port).to_socket_addrs() {
            Ok(addresses) => addresses.map(|address| address.ip().to_canonical()).collect(),
            // Behind a proxy, names often resolve only there.
            Err(_) if upstream.is_some() => Vec::new(),
            Err(error) => return Err(error),
        },
    };
    if let Some(upstream) = upstream
        && addresses.iter().all(|address| !address.is_loopback() && may_reach(hosts, host, *address, port))
    {
        return upstream.tunnel(host, port);
    }
    let mut failure = None;
    for &address in addresses.iter().filter(|address| may_reach(hosts, host, **address, port)) {
        match TcpStream::connect_timeout(&SocketAddr::new(address, port), LONGEST_WAIT) {
            Ok(stream) => return Ok(stream),
            Err(error) => failure = Some(error),
        }
    }
    Err(failure.unwrap_or_else(|| {
        let address = addresses.first().map(IpAddr::to_string).unwrap_or_default();
        let named = Endpoint { host, port: Some(port) };
        let why = match hosts.refusing(&address, Some(port)).filter(|rule| !rule.hosts.is_empty()) {
            Some(rule) => format!("which is refused: {}", rule.origin),
            None => {
                format!("a local address that no rule names; {} would", allowing_rule(&address, Some(port)))
            }
        };
        refuse(format!("{named} leads to {address}, {why}"))
    }))
}

/// Whether an allowed host may be dialled at this address. Whoever owns a name can point it at this machine or its
/// network, so a `*` is not enough for those.
fn may_reach(hosts: &Hosts, host: &str, address: IpAddr, port: u16) -> bool {
    let (is_link_local, is_private) = match address {
        IpAddr::V4(it) => {
            let [first, second, ..] = it.octets();
            let is_shared = first == 100 && second & 0xc0 == 64;
            (it.is_link_local() || first == 0, it.is_private() || is_shared)
        }
        IpAddr::V6(it) => (it.is_unicast_link_local() || it.is_unspecified(), it.is_unique_local()),
    };
    // Only an address of this machine's own can be bound.
    let is_own = || std::net::UdpSocket::bind((address, 0)).is_ok();
    if address.is_loopback() || is_link_local || is_own() {
        is_named(hosts, address, port)
    } else {
        !is_refused_by_name(hosts, &address.to_string(), port)
            && (!is_private || hosts.names(host, port) || is_named(hosts, address, port))
    }
}

/// Whether a rule spells the address out. `localhost`, `127.0.0.1` and `::1` stand for each other.
pub fn is_named(hosts: &Hosts, address: IpAddr, port: u16) -> bool {
    let spelled = address.to_string();
    let spellings =
        if LOCALHOST.contains(&address) { &["localhost", "127.0.0.1", "::1"][..] } else { &[&*spelled] };
    spellings.iter().any(|host| hosts.names(host, port))
        && !spellings.iter().any(|host| is_refused_by_name(hosts, host, port))
}

/// A rule on all hosts but some is about what was asked for, and not about the other names of the same place.
fn is_refused_by_name(hosts: &Hosts, host: &str, port: u16) -> bool {
    let endpoint = Endpoint { host, port: Some(port) };
    let mut naming = hosts
        .refused
        .iter()
        .filter(|rule| rule.endpoints().any(|named| named.host != "*" || named.port.is_some()));
    naming.any(|rule| rule.covers(endpoint).is_certain())
}

/// The line that says why the host cannot be reached.
pub fn refusal(hosts: &Hosts, host: &str, port: Option<u16>) -> String {
    let endpoint = Endpoint { host, port }.to_string();
    match hosts.refusing(host, port) {
        Some(rule) => format!("{} cannot be reached: {}", printable(&endpoint), rule.origin),
        None => format!(
            "{} cannot be reached, as no rule allows it; {} would",
            printable(&endpoint),
            allowing_rule(host, port)
        ),
    }
}

fn allowing_rule(host: &str, port: Option<u16>) -> String {
    format!("`allow network {}`", quoted(&Endpoint { host, port }.without_web_port().to_string()))
}

//! Listeners inside for what a program reaches without asking the resolver: addresses, and names in `/etc/hosts`.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use super::dial::{self, LOCALHOST};
use super::{Shared, servers};
use crate::confine::{HostRule, Hosts};

/// What is forwarded for a rule that names no port. The proxy takes any.
const USUAL_PORTS: [u16; 3] = [22, 80, 443];

/// The ports on which a host gets listeners.
pub fn forwarded_ports(hosts: &Hosts, host: &str) -> BTreeSet<u16> {
    let named = hosts.allowing(host, None).flat_map(HostRule::endpoints).filter_map(|endpoint| endpoint.port);
    named.chain(USUAL_PORTS).filter(|port| hosts.allows(host, *port)).collect()
}

/// An address that cannot be bound, as without IPv6, is left closed.
pub fn open(shared: &Arc<Shared>) -> io::Result<()> {
    let hosts = &shared.hosts;
    if hosts.allowed.is_empty() {
        return Ok(());
    }
    let named: Vec<&str> = hosts.allowed.iter().flat_map(HostRule::endpoints).map(|it| it.host).collect();
    let mut addresses: BTreeSet<IpAddr> = named.iter().filter_map(|host| host.parse().ok()).collect();
    if named.contains(&"localhost") || LOCALHOST.iter().any(|address| addresses.contains(address)) {
        addresses.extend(LOCALHOST);
    }
    let (loopback, others): (Vec<_>, Vec<_>) = addresses.into_iter().partition(IpAddr::is_loopback);
    if !loopback.is_empty() {
        // A port on which the machine has no server stays free for one of the command's.
        let ports =
            BTreeSet::from_iter(servers::listeners(Path::new("/proc/self"))?.iter().map(SocketAddr::port));
        for address in
            ports.into_iter().flat_map(|port| loopback.iter().map(move |ip| SocketAddr::new(*ip, port)))
        {
            if dial::is_named(hosts, address.ip(), address.port()) {
                let _ = shared.forward(address, &address.ip().to_string());
            }
        }
    }
    let others = others.into_iter().map(|address| (address, address.to_string()));
    for (address, host) in others
        .chain(hosts_file())
        .filter(|(it, _)| !it.is_loopback() && !it.is_unspecified() && !it.is_multicast())
    {
        for port in forwarded_ports(hosts, &host) {
            let _ = shared.forward(SocketAddr::new(address, port), &host);
        }
    }
    Ok(())
}

fn hosts_file() -> Vec<(IpAddr, String)> {
    let mut entries = Vec::new();
    for line in fs::read_to_string("/etc/hosts").unwrap_or_default().lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        if let Some(Ok(address)) = words.next().map(str::parse) {
            entries.extend(words.filter_map(dial::normal_host).map(|name| (address, name)));
        }
    }
    entries
}

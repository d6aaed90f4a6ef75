//! Making the command's servers reachable on the machine's loopback.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::net::Shutdown;

use super::dial::LOCALHOST;
use super::{Shared, locked};

/// The state of a listening socket in the kernel's table.
const LISTENING: &str = "0A";
/// Reading that table takes the kernel through every socket of the machine. So while the count of sockets stays
/// the same, it is read only on one call in so many.
const CALLS_PER_READING: u32 = 10;

#[derive(Default)]
pub struct Servers {
    /// The listeners outside, by the address of the server inside. There are none where the port is taken.
    published: BTreeMap<SocketAddr, Vec<Arc<TcpListener>>>,
    socket_count: usize,
    calls: u32,
}

impl Servers {
    pub fn update(&mut self, shared: &Arc<Shared>, init: u32) {
        let process = PathBuf::from(format!("/proc/{init}"));
        let count = socket_count(&process).saturating_sub(locked(&shared.listening).len());
        self.calls = self.calls.wrapping_add(1);
        let has_changed = std::mem::replace(&mut self.socket_count, count) != count;
        if !has_changed && (count == 0 || !self.calls.is_multiple_of(CALLS_PER_READING)) {
            return;
        }
        let Ok(mut servers) = listeners(&process) else { return };
        servers.retain(|address| !locked(&shared.listening).contains(address));
        self.published.retain(|address, listeners| {
            let is_gone = !servers.contains(address);
            if is_gone {
                // This ends the threads that wait on them.
                listeners.iter().for_each(|listener| _ = rustix::net::shutdown(listener, Shutdown::Both));
            }
            !is_gone
        });
        for server in servers {
            let listeners = self.published.entry(server).or_default();
            if listeners.is_empty() {
                *listeners = publish(shared, server);
            }
        }
    }
}

fn publish(shared: &Arc<Shared>, server: SocketAddr) -> Vec<Arc<TcpListener>> {
    let addresses = match server.ip() {
        IpAddr::V4(address) if address.is_unspecified() => vec![Ipv4Addr::LOCALHOST.into()],
        IpAddr::V6(address) if address.is_unspecified() => LOCALHOST.to_vec(),
        address if address.to_canonical().is_loopback() => vec![address.to_canonical()],
        _ => Vec::new(),
    };
    let listen = |address: IpAddr| {
        let address = SocketAddr::new(address, server.port());
        let listener = Arc::new(TcpListener::bind(address)?);
        shared.accept(listener.clone(), move |shared, _| shared.inside(|| TcpStream::connect(address)))?;
        io::Result::Ok(listener)
    };
    addresses.into_iter().flat_map(listen).collect()
}

/// How many TCP sockets are open in the namespace of the process with this folder in `/proc`.
fn socket_count(process: &Path) -> usize {
    let count = |name| {
        let text = fs::read_to_string(process.join(name)).ok()?;
        text.lines().find(|line| line.starts_with("TCP"))?.split(' ').nth(2)?.parse::<usize>().ok()
    };
    ["net/sockstat", "net/sockstat6"].into_iter().filter_map(count).sum()
}

/// Where servers listen in that namespace.
pub fn listeners(process: &Path) -> io::Result<Vec<SocketAddr>> {
    let mut addresses = Vec::new();
    let tables = [Some(File::open(process.join("net/tcp"))?), File::open(process.join("net/tcp6")).ok()];
    for table in tables.into_iter().flatten() {
        for line in BufReader::new(table).lines().skip(1) {
            let line = line?;
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [_, local, _, LISTENING, ..] => addresses.extend(parse_address(local)),
                // The listening ones come first.
                _ => break,
            }
        }
    }
    Ok(addresses)
}

/// The kernel writes an address as 32-bit words in the machine's own byte order.
fn parse_address(text: &str) -> Option<SocketAddr> {
    let (words, port) = text.split_once(':')?;
    let mut octets = Vec::new();
    for start in (0..words.len()).step_by(8) {
        octets.extend(u32::from_str_radix(words.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    }
    let address = match <[u8; 4]>::try_from(&octets[..]) {
        Ok(octets) => IpAddr::from(octets),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(octets).ok()?),
    };
    Some(SocketAddr::new(address, u16::from_str_radix(port, 16).ok()?))
}

//! Setting up the loopback interface of the calling thread's network namespace.

use std::io;
use std::net::IpAddr;

use nix::libc;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};

/// It is the first interface of every namespace.
const LOOPBACK: u32 = 1;
const HEADER_LENGTH: usize = 16;

pub fn raise_loopback() -> io::Result<()> {
    // An `ifinfomsg`: family and type, index, flags, and which flags to change.
    let up = libc::IFF_UP as u32;
    request(libc::RTM_NEWLINK, 0, [0, LOOPBACK, up, up].map(u32::to_ne_bytes).as_flattened())
}

pub fn add_address(address: IpAddr) -> io::Result<()> {
    let (family, octets) = match address {
        IpAddr::V4(address) => (libc::AF_INET, address.octets().to_vec()),
        IpAddr::V6(address) => (libc::AF_INET6, address.octets().to_vec()),
    };
    // An `ifaddrmsg` of family, prefix length, flags, scope and index, and then one attribute.
    let mut body =
        vec![family as u8, 8 * octets.len() as u8, libc::IFA_F_NODAD as u8, libc::RT_SCOPE_UNIVERSE];
    body.extend(LOOPBACK.to_ne_bytes());
    body.extend([4 + octets.len() as u16, libc::IFA_LOCAL].map(u16::to_ne_bytes).as_flattened());
    body.extend(octets);
    request(libc::RTM_NEWADDR, libc::NLM_F_CREATE | libc::NLM_F_REPLACE, &body)
}

fn request(kind: u16, flags: i32, body: &[u8]) -> io::Result<()> {
    let flags = (flags | libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16;
    let length = (HEADER_LENGTH + body.len()) as u32;
    let message =
        [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], body].concat();
    let socket = net::socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
    net::send(&socket, &message, SendFlags::empty())?;
    let mut answer = [0; HEADER_LENGTH + 4];
    net::recv(&socket, &mut answer, RecvFlags::empty())?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}

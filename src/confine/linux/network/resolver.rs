//! A name server for the programs that ignore proxy variables, such as Node's `fetch`.
//!
//! It passes no query on, so a name cannot carry data out.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::Arc;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

use super::{Shared, addresses, dial};

/// The names get the addresses from here on.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 77, 0, 1);
const MOST_NAMES: usize = 256;
const SECONDS_TO_LIVE: u32 = 3600;

pub fn serve(shared: &Arc<Shared>, socket: &UdpSocket) {
    let mut resolver = Resolver { shared, given: HashMap::new() };
    let mut query = [0; 1500];
    while let Ok((length, client)) = socket.recv_from(&mut query) {
        if let Some(reply) = resolver.reply(&query[..length]) {
            let _ = socket.send_to(&reply, client);
        }
    }
}

struct Resolver<'a> {
    shared: &'a Arc<Shared>,
    given: HashMap<String, Ipv4Addr>,
}

impl Resolver<'_> {
    fn reply(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        let query = Packet::parse(query).ok()?;
        let question = query.questions.first()?;
        let mut reply = Packet::new_reply(query.id());
        reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
        reply.questions.push(question.clone());
        let name = dial::normal_host(&question.qname.to_string());
        match name.filter(|name| !name.ends_with(".arpa")).and_then(|name| self.address(name)) {
            Some(address) if question.qtype == QTYPE::TYPE(TYPE::A) => {
                let data = RData::A(address.into());
                reply.answers.push(ResourceRecord::new(
                    question.qname.clone(),
                    CLASS::IN,
                    SECONDS_TO_LIVE,
                    data,
                ));
            }
            Some(_) => {}
            None => *reply.rcode_mut() = RCODE::NameError,
        }
        reply.build_bytes_vec().ok()
    }

    /// The address at which an allowed name's ports are forwarded.
    fn address(&mut self, name: String) -> Option<Ipv4Addr> {
        if name == "localhost" || name.ends_with(".localhost") {
            return Some(Ipv4Addr::LOCALHOST);
        }
        if let Some(address) = self.given.get(&name) {
            return Some(*address);
        }
        let ports = addresses::forwarded_ports(&self.shared.hosts, &name);
        if ports.is_empty() {
            self.shared.note_refusal(&dial::refusal(&self.shared.hosts, &name, None));
            return None;
        }
        if self.given.len() >= MOST_NAMES {
            self.shared.note_refusal(&format!("no more than {MOST_NAMES} names are resolved in one run"));
            return None;
        }
        let address = Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + self.given.len() as u32);
        for port in ports {
            // It fails where a server of the command's has taken the port on every address.
            let _ = self.shared.forward(SocketAddr::from((address, port)), &name);
        }
        self.given.insert(name, address);
        Some(address)
    }
}

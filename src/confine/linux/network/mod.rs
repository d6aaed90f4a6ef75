//! The ways through the network namespace, which has only a loopback interface.
//!
//! A socket stays in the namespace in which it was made. So listeners are made by a thread that is inside, and
//! served by threads that are outside, which `dial` what the plan allows.
//!
//! | Way out | For |
//! |---|---|
//! | `proxy` | Programs that follow `HTTPS_PROXY` |
//! | `resolver` | The others: an allowed name gets an address of its own, with listeners |
//! | `addresses` | Allowed addresses, and the machine's own servers |
//!
//! `servers` is the way in.

mod addresses;
mod dial;
mod netlink;
mod proxy;
mod relay;
mod resolver;
mod servers;
mod upstream;

use std::collections::HashSet;
use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, TcpListener, TcpStream, UdpSocket};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use rustix::thread::LinkNameSpaceType;

use self::relay::Traffic;
use self::servers::Servers;
use self::upstream::Upstream;
use crate::confine::Hosts;

pub const RESOLVER: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 53);
const MOST_REFUSALS: usize = 100;

pub struct Network {
    shared: Arc<Shared>,
    proxy: Arc<TcpListener>,
    proxy_address: SocketAddr,
    resolver: Arc<UdpSocket>,
    servers: Servers,
}

/// What the threads have in common.
struct Shared {
    hosts: Hosts,
    upstream: Option<Upstream>,
    namespace: File,
    /// Where our own listeners are inside. They are no servers of the command's.
    listening: Mutex<HashSet<SocketAddr>>,
    refusals: Mutex<Vec<String>>,
    traffic: Traffic,
}

impl Network {
    /// Binds the proxy and the resolver in the calling thread's namespace, which must be new.
    pub fn listen_here(hosts: &Hosts) -> io::Result<Self> {
        netlink::raise_loopback()?;
        let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let proxy_address = proxy.local_addr()?;
        let shared = Shared {
            hosts: hosts.clone(),
            upstream: Upstream::from_environment(),
            namespace: File::open("/proc/thread-self/ns/net")?,
            listening: Mutex::new(HashSet::from([proxy_address])),
            refusals: Mutex::default(),
            traffic: Traffic::default(),
        };
        let resolver = Arc::new(UdpSocket::bind(RESOLVER)?);
        Ok(Self {
            shared: Arc::new(shared),
            proxy: Arc::new(proxy),
            proxy_address,
            resolver,
            servers: Servers::default(),
        })
    }

    /// The variables that lead programs to the proxy. The command's own servers are reached without it.
    pub fn variables(&self) -> Vec<(String, String)> {
        let proxy = format!("http://{}", self.proxy_address);
        let proxies = ["http_proxy", "https_proxy", "all_proxy"].map(|name| (name, proxy.as_str()));
        let all = proxies.into_iter().chain([("no_proxy", "localhost,.localhost,127.0.0.1,::1,0.0.0.0")]);
        all.flat_map(|(name, value)| {
            [name.to_owned(), name.to_uppercase()].map(|name| (name, value.to_owned()))
        })
        .collect()
    }

    /// Starts the threads. The calling one must be outside.
    pub fn serve(&self) -> io::Result<()> {
        self.shared.accept(self.proxy.clone(), proxy::serve)?;
        let (shared, socket) = (self.shared.clone(), self.resolver.clone());
        thread::Builder::new().spawn(move || resolver::serve(&shared, &socket))?;
        addresses::open(&self.shared)
    }

    /// Makes the servers that the command has now reachable on the machine's loopback. `init` is a process inside.
    pub fn publish_servers(&mut self, init: u32) {
        self.servers.update(&self.shared, init);
    }

    /// Lets what the command sent last get out, and gives a line for each host that was refused.
    pub fn finish(self) -> Vec<String> {
        self.shared.traffic.wait_until_sent();
        std::mem::take(&mut locked(&self.shared.refusals))
    }
}

impl Shared {
    /// Does `work` on a thread in the command's namespace.
    fn inside<T: Send>(&self, work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        let enter_and_work = || {
            rustix::thread::move_into_link_name_space(
                self.namespace.as_fd(),
                Some(LinkNameSpaceType::Network),
            )?;
            work()
        };
        thread::scope(|scope| {
            let thread = thread::Builder::new().spawn_scoped(scope, enter_and_work)?;
            thread.join().map_err(|_| io::Error::other("a thread panicked"))?
        })
    }

    /// Listens at an address inside, and joins each connection to `host` on the same port.
    fn forward(self: &Arc<Self>, address: SocketAddr, host: &str) -> io::Result<()> {
        locked(&self.listening).insert(address);
        let bound = self.inside(|| {
            if !address.ip().is_loopback() {
                netlink::add_address(address.ip())?;
            }
            TcpListener::bind(address)
        });
        let listener = bound.inspect_err(|_| _ = locked(&self.listening).remove(&address))?;
        let host = host.to_owned();
        self.accept(Arc::new(listener), move |shared, _| dial::connect(shared, &host, address.port()))
    }

    /// Gives each connection to `connect` on a thread of its own, and joins it to the one that this returns.
    fn accept(
        self: &Arc<Self>,
        listener: Arc<TcpListener>,
        connect: impl Fn(&Self, &TcpStream) -> io::Result<TcpStream> + Send + Sync + 'static,
    ) -> io::Result<()> {
        let (shared, connect) = (self.clone(), Arc::new(connect));
        self.traffic.watch(&listener);
        let serve = move || {
            while let Some((client, sending)) = shared.traffic.accept(&listener) {
                let (shared, connect) = (shared.clone(), connect.clone());
                // Without a thread, or with an error, the connection is closed.
                let _ = thread::Builder::new().spawn(move || {
                    if let Ok(server) = connect(&shared, &client) {
                        relay::join(&client, &server, sending);
                    }
                });
            }
        };
        thread::Builder::new().spawn(serve).map(drop)
    }

    fn note_refusal(&self, line: &str) {
        let mut refusals = locked(&self.refusals);
        if refusals.len() < MOST_REFUSALS && !refusals.iter().any(|known| known == line) {
            refusals.push(line.to_owned());
        }
    }
}

/// What these mutexes hold is whole between any two statements.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Joining two connections, and knowing when all that the command sent has left.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::locked;

const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// It is held for as long as a client may still have bytes on their way.
pub struct Sending(#[expect(dead_code, reason = "only its count is read")] Arc<()>);

#[derive(Default)]
pub struct Traffic {
    listeners: Mutex<Vec<Weak<TcpListener>>>,
    sending: Arc<()>,
}

impl Traffic {
    pub fn watch(&self, listener: &Arc<TcpListener>) {
        locked(&self.listeners).push(Arc::downgrade(listener));
    }

    /// The next connection, or `None` once the listener is shut down.
    pub fn accept(&self, listener: &TcpListener) -> Option<(TcpStream, Sending)> {
        loop {
            // A connection is counted before it leaves the queue, so that it is always in one or the other.
            let _ = poll(&mut [PollFd::new(listener, PollFlags::IN)], None);
            let sending = Sending(self.sending.clone());
            match listener.accept() {
                Ok((client, _)) => return Some((client, sending)),
                Err(error) if error.kind() == io::ErrorKind::InvalidInput => return None,
                // Descriptors may have run out for the moment.
                Err(_) => thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    /// A command may send and end at once, as `echo x > /dev/tcp/host/port` does.
    pub fn wait_until_sent(&self) {
        let listeners: Vec<_> = locked(&self.listeners).iter().filter_map(Weak::upgrade).collect();
        let has_queue = |listener: &Arc<TcpListener>| {
            poll(&mut [PollFd::new(listener, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
        };
        let start = Instant::now();
        while (listeners.iter().any(has_queue) || Arc::strong_count(&self.sending) > 1)
            && start.elapsed() < LONGEST_WAIT
        {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Copies in both directions until both have ended.
pub fn join(client: &TcpStream, server: &TcpStream, sending: Sending) {
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = to.set_nodelay(true);
        let ended = io::copy(&mut from, &mut to);
        let _ = to.shutdown(if ended.is_ok() { Shutdown::Write } else { Shutdown::Both });
    };
    thread::scope(|scope| {
        if thread::Builder::new().spawn_scoped(scope, || copy(server, client)).is_ok() {
            copy(client, server);
        }
        drop(sending);
    });
}

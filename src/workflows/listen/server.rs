//! Listens on the loopback addresses, and serves each client on a thread of its own.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::http::{Connection, RequestError};
use crate::execute::sys;
use crate::workflows::import::companion::Page;

/// The extension posts plain JSON to each of these ports. The ports of popular editors come last.
const EXTENSION_PORTS: [u16; 7] = [10043, 10042, 6174, 4244, 1327, 10045, 27121];

/// Binding this port number asks the system to choose any free port.
const ANY_PORT: u16 = 0;

/// The port that the system chooses for IPv4 may be taken in IPv6, so the system is asked up to
/// this many times.
const ANY_PORT_ATTEMPTS: usize = 16;

/// One address serves at most this many clients at once. A further client replaces the oldest.
const MAX_CLIENTS: usize = 32;

/// At most this many arrivals wait to be handled. A contest has far fewer problems.
const MAX_WAITING_ARRIVALS: usize = 256;

/// After a failure to accept a client, the server waits for this time before it tries again.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// A message from the server's threads to the loop that saves problems.
pub enum Arrival {
    /// A request brought this problem.
    Received(Box<Page>),
    /// A request was refused for this reason.
    Refused(String),
    /// No request arrived, but a signal asks the process to end.
    Signal,
}

/// A server whose sockets are bound, but which does not accept clients yet.
pub struct Server {
    /// The socket for IPv4, and then the socket for IPv6 if the machine has IPv6.
    listeners: Vec<TcpListener>,
}

impl Server {
    /// Binds `requested_port` on the loopback addresses. `Some(0)` means any free port, and `None`
    /// means the first free port that the extension posts to.
    pub fn bind(requested_port: Option<u16>) -> Result<Self> {
        let candidates = match requested_port {
            None => EXTENSION_PORTS.to_vec(),
            Some(ANY_PORT) => vec![ANY_PORT; ANY_PORT_ATTEMPTS],
            Some(port) => vec![port],
        };
        for port in candidates {
            match Self::bind_ipv4_and_ipv6(port) {
                Ok(server) => return Ok(server),
                Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                Err(error) => return Err(error).context(format!("cannot listen on port {port}")),
            }
        }

        match requested_port {
            Some(port) => {
                bail!(
                    "port {port} is in use; stop the program that uses it, or choose another --port"
                )
            }
            None => bail!(
                "every port that the extension sends to is in use; \
                 add a port in the extension's options, and pass it with --port"
            ),
        }
    }

    /// Binds `port` on both loopback addresses, since a browser may resolve `localhost` to either.
    /// Fails with `AddrInUse` if either is taken.
    fn bind_ipv4_and_ipv6(port: u16) -> io::Result<Self> {
        let ipv4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let bound_port = ipv4.local_addr()?.port();

        let mut listeners = vec![ipv4];
        match TcpListener::bind((Ipv6Addr::LOCALHOST, bound_port)) {
            Ok(ipv6) => listeners.push(ipv6),
            Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(error),
            // On a machine without IPv6, the IPv4 address is enough.
            Err(_) => {}
        }
        Ok(Self { listeners })
    }

    /// Returns the addresses that are bound, with IPv4 first.
    pub fn addresses(&self) -> io::Result<Vec<SocketAddr>> {
        self.listeners.iter().map(TcpListener::local_addr).collect()
    }

    /// Starts threads that serve clients until the process ends, and returns the channel on which
    /// their requests arrive. A client gets its reply without waiting for the channel's reader.
    pub fn start(self) -> io::Result<Receiver<Arrival>> {
        let (sender, receiver) = mpsc::sync_channel(MAX_WAITING_ARRIVALS);
        for listener in self.listeners {
            let sender = sender.clone();
            thread::spawn(move || accept_clients(&listener, &sender));
        }
        sys::on_signal(move || {
            let _ = sender.send(Arrival::Signal);
        })?;
        Ok(receiver)
    }
}

/// Accepts clients on `listener` for ever, and starts a thread for each client.
fn accept_clients(listener: &TcpListener, arrivals: &SyncSender<Arrival>) {
    // The oldest client is first. The references are weak, so that a connection closes as soon as
    // its thread ends.
    let mut clients: VecDeque<Weak<TcpStream>> = VecDeque::new();
    for accepted in listener.incoming() {
        let Ok(stream) = accepted else {
            // Most likely the process is out of file descriptors until some client is done.
            thread::sleep(ACCEPT_RETRY_DELAY);
            continue;
        };
        let stream = Arc::new(stream);
        make_room_for_client(&mut clients);
        clients.push_back(Arc::downgrade(&stream));

        let sender = arrivals.clone();
        let spawned = thread::Builder::new().spawn(move || serve_client(&stream, &sender));
        if let Err(error) = spawned {
            let reason = format!("no thread could be started: {error}");
            let _ = arrivals.send(Arrival::Refused(reason));
        }
    }
}

/// Removes the `clients` that are done. If the list is still full, disconnects the oldest client.
fn make_room_for_client(clients: &mut VecDeque<Weak<TcpStream>>) {
    clients.retain(|client| client.strong_count() > 0);
    if clients.len() >= MAX_CLIENTS
        && let Some(oldest) = clients.pop_front()
        && let Some(stream) = oldest.upgrade()
    {
        let _ = stream.shutdown(Shutdown::Both);
    }
}

/// Reads one request from `stream`, sends the result to `arrivals`, and replies to the client.
///
/// The result is queued before the reply is written, so that the problems of a contest stay in the
/// order in which they were sent.
fn serve_client(stream: &TcpStream, arrivals: &SyncSender<Arrival>) {
    let mut connection = Connection::new(stream);
    match receive_page(&mut connection) {
        Ok(None) => {}
        Ok(Some(page)) => {
            let _ = arrivals.send(Arrival::Received(Box::new(page)));
            connection.reply_ok();
        }
        Err(error) => {
            let _ = arrivals.send(Arrival::Refused(error.reason.clone()));
            connection.reply_error(&error);
        }
    }
}

/// Reads a request and parses its body as a problem. Returns `None` if the client sent nothing.
fn receive_page(connection: &mut Connection<'_>) -> Result<Option<Page>, RequestError> {
    let Some(body) = connection.receive_body()? else {
        return Ok(None);
    };
    match Page::parse(&body) {
        Ok(page) => Ok(Some(page)),
        Err(error) => Err(RequestError::bad_request(error.to_string())),
    }
}

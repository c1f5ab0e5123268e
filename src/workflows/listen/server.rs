//! Listens on the loopback addresses, with a thread for each client.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::http::{Connection, Refusal};
use crate::execute::sys;
use crate::workflows::import::companion::Page;

/// The ports that the extension posts plain JSON to. Those of the popular editors come last.
const PORTS: [u16; 7] = [10043, 10042, 6174, 4244, 1327, 10045, 27121];

/// How many clients one address serves at once. One more takes the place of the oldest.
const MAX_CLIENTS: usize = 32;

/// How many arrivals may wait to be handled. A contest is far smaller.
const MAX_WAITING: usize = 256;

/// What became of a request.
pub enum Arrival {
    /// It brought this problem.
    Received(Box<Page>),
    /// It was refused for this reason.
    Refused(String),
    /// There was none, and the process is asked to end.
    Signal,
}

/// Sockets that are bound, but not yet served.
pub struct Server {
    listeners: Vec<TcpListener>,
}

impl Server {
    /// Binds `port`, or else the first free port that the extension posts to. Zero is any port.
    pub fn bind(port: Option<u16>) -> Result<Self> {
        let ports = match port {
            None => PORTS.to_vec(),
            // The port that IPv4 is given may be taken in IPv6.
            Some(0) => vec![0; 16],
            Some(port) => vec![port],
        };
        for port in ports {
            match Self::bind_both(port) {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                bound => return bound.with_context(|| format!("cannot listen on port {port}")),
            }
        }
        match port {
            Some(port) => {
                bail!("port {port} is in use; stop the program that has it, or give another --port")
            }
            None => bail!(
                "every port that the extension posts to is in use; \
                 add a port in its options and give that as --port"
            ),
        }
    }

    /// `localhost` may mean either address to a browser. A host without IPv6 makes do with one.
    fn bind_both(port: u16) -> io::Result<Self> {
        let v4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        match TcpListener::bind((Ipv6Addr::LOCALHOST, v4.local_addr()?.port())) {
            Ok(v6) => Ok(Self {
                listeners: vec![v4, v6],
            }),
            Err(error) if error.kind() == ErrorKind::AddrInUse => Err(error),
            Err(_) => Ok(Self {
                listeners: vec![v4],
            }),
        }
    }

    /// The addresses that are bound, IPv4 first.
    pub fn addresses(&self) -> io::Result<Vec<SocketAddr>> {
        self.listeners.iter().map(TcpListener::local_addr).collect()
    }

    /// Serves clients until the process ends. They are answered without waiting for the receiver.
    pub fn start(self) -> io::Result<Receiver<Arrival>> {
        let (arrivals, receiver) = mpsc::sync_channel(MAX_WAITING);
        for listener in self.listeners {
            let arrivals = arrivals.clone();
            thread::spawn(move || accept(&listener, &arrivals));
        }
        sys::on_signal(move || drop(arrivals.send(Arrival::Signal)))?;
        Ok(receiver)
    }
}

fn accept(listener: &TcpListener, arrivals: &SyncSender<Arrival>) {
    let mut clients: VecDeque<Weak<TcpStream>> = VecDeque::new();
    for stream in listener.incoming() {
        let Ok(stream) = stream.map(Arc::new) else {
            // Most likely the process is out of descriptors, until some client is done.
            thread::sleep(Duration::from_millis(50));
            continue;
        };
        clients.retain(|client| client.strong_count() > 0);
        if clients.len() >= MAX_CLIENTS
            && let Some(oldest) = clients.pop_front().and_then(|client| client.upgrade())
        {
            let _ = oldest.shutdown(Shutdown::Both);
        }
        clients.push_back(Arc::downgrade(&stream));
        let sender = arrivals.clone();
        if let Err(error) = thread::Builder::new().spawn(move || serve(&stream, &sender)) {
            let _ = arrivals.send(Arrival::Refused(format!(
                "no thread could be started: {error}"
            )));
        }
    }
}

/// Each arrival is queued before its reply, so a contest's problems stay in the order of sending.
fn serve(stream: &TcpStream, arrivals: &SyncSender<Arrival>) {
    let mut connection = Connection::new(stream);
    let Some(body) = connection.receive().transpose() else {
        return;
    };
    let parse =
        |body: Vec<u8>| Page::parse(&body).map_err(|why| Refusal::malformed(why.to_string()));
    match body.and_then(parse) {
        Ok(problem) => {
            let _ = arrivals.send(Arrival::Received(Box::new(problem)));
            connection.accept();
        }
        Err(refusal) => {
            let _ = arrivals.send(Arrival::Refused(refusal.reason.clone()));
            connection.refuse(&refusal);
        }
    }
}

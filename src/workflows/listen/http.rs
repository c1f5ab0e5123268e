//! As much HTTP as it takes to receive one JSON body from the extension, and from no web page.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

/// The longest request line and headers.
const MAX_HEAD: usize = 16 << 10;

/// The longest body.
const MAX_BODY: usize = 16 << 20;

/// How long a client has for its whole request.
const PATIENCE: Duration = Duration::from_secs(10);

/// Browsers name the extension as the origin of its requests. A page cannot forge that header.
const EXTENSIONS: [&str; 3] = [
    "chrome-extension://",
    "moz-extension://",
    "safari-web-extension://",
];

/// Why a request was not taken.
pub struct Refusal {
    status: &'static str,
    pub reason: String,
}

impl Refusal {
    fn new(status: &'static str, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into(),
        }
    }

    /// The refusal of a request that makes no sense.
    pub fn malformed(reason: impl Into<String>) -> Self {
        Self::new("400 Bad Request", reason)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => Self::new(
                "408 Request Timeout",
                format!("it did not arrive within {PATIENCE:?}"),
            ),
            _ => Self::malformed(format!("the connection broke: {error}")),
        }
    }
}

/// A client, whose reads all end at one deadline however slowly it sends.
pub struct Connection<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

impl Read for Connection<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.stream.set_read_timeout(Some(left))?;
        self.stream.read(buffer)
    }
}

impl<'a> Connection<'a> {
    /// Starts the clock on a client that has just connected.
    pub fn new(stream: &'a TcpStream) -> Self {
        Self {
            stream,
            deadline: Instant::now() + PATIENCE,
        }
    }

    /// The body of the request, or `None` if the client sent nothing, as browsers' spares do.
    pub fn receive(&mut self) -> Result<Option<Vec<u8>>, Refusal> {
        let mut bytes = Vec::new();
        let (head_length, body_length) = loop {
            let mut chunk = [0; 4096];
            match self.read(&mut chunk) {
                Ok(0) | Err(_) if bytes.is_empty() => return Ok(None),
                Ok(0) => return Err(Refusal::malformed("it ends within its headers")),
                count => bytes.extend(&chunk[..count?]),
            }
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&bytes) {
                Ok(httparse::Status::Complete(head_length)) => {
                    let body_length = admit(&request)?;
                    if header(&request, "expect").next().is_some() {
                        self.stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
                    }
                    break (head_length, body_length);
                }
                Ok(httparse::Status::Partial) if bytes.len() <= MAX_HEAD => {}
                Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
                    let status = "431 Request Header Fields Too Large";
                    return Err(Refusal::new(status, "its headers are too long"));
                }
                Err(error) => return Err(Refusal::malformed(format!("it is not HTTP: {error}"))),
            }
        };
        let mut body = bytes.split_off(head_length);
        body.truncate(body_length);
        self.take((body_length - body.len()) as u64)
            .read_to_end(&mut body)?;
        if body.len() < body_length {
            return Err(Refusal::malformed(
                "its body is shorter than its Content-Length",
            ));
        }
        Ok(Some(body))
    }

    /// Tells the client that its problem has arrived.
    pub fn accept(self) {
        self.reply("200 OK", "received");
    }

    /// Tells the client why its request was not taken.
    pub fn refuse(self, refusal: &Refusal) {
        self.reply(refusal.status, &refusal.reason);
    }

    fn reply(mut self, status: &str, text: &str) {
        let reply = format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\n\
             Content-Length: {}\r\nConnection: close\r\n\r\n{text}\n",
            text.len() + 1
        );
        // The extension may have stopped listening, and loses nothing by that.
        let _ = self.stream.set_write_timeout(Some(PATIENCE));
        let _ = self.stream.write_all(reply.as_bytes());
        let _ = self.stream.shutdown(Shutdown::Write);
        // Closing with bytes unread would reset the connection, and could destroy the reply.
        let _ = io::copy(&mut self, &mut io::sink());
    }
}

/// The values of the headers called `name`.
fn header<'a>(request: &'a httparse::Request, name: &'a str) -> impl Iterator<Item = String> + 'a {
    let headers: &[httparse::Header] = request.headers;
    let found = headers
        .iter()
        .filter(move |header| header.name.eq_ignore_ascii_case(name));
    found.map(|header| String::from_utf8_lossy(header.value).trim().into())
}

/// The length of the body, if the request is one that the extension could have sent.
fn admit(request: &httparse::Request) -> Result<usize, Refusal> {
    let is_page = |origin: &String| !EXTENSIONS.iter().any(|scheme| origin.starts_with(scheme));
    if let Some(origin) = header(request, "origin").find(is_page) {
        let reason = format!("its origin is the web page {origin}, not a browser extension");
        return Err(Refusal::new("403 Forbidden", reason));
    }
    if request.method != Some("POST") {
        return Err(Refusal::new(
            "405 Method Not Allowed",
            "its method is not POST",
        ));
    }
    // A page can send the other types without the browser asking our leave first.
    let content_type = header(request, "content-type").next().unwrap_or_default();
    let media_type = content_type.split(';').next().unwrap_or_default().trim();
    if !media_type.eq_ignore_ascii_case("application/json") {
        let reason = format!("its content type is {content_type:?}, not application/json");
        return Err(Refusal::new("415 Unsupported Media Type", reason));
    }
    let length = header(request, "content-length")
        .next()
        .and_then(|text| text.parse::<u128>().ok());
    match length.filter(|_| header(request, "transfer-encoding").next().is_none()) {
        None => Err(Refusal::new(
            "411 Length Required",
            "it has no Content-Length",
        )),
        Some(length) if length > MAX_BODY as u128 => {
            let reason = format!("its body is larger than {} MiB", MAX_BODY >> 20);
            Err(Refusal::new("413 Content Too Large", reason))
        }
        Some(length) => Ok(length as usize),
    }
}

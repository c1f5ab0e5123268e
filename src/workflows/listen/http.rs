//! A minimal HTTP server side: it receives one JSON body from the browser extension, and refuses
//! requests from web pages.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

const MIB: usize = 1 << 20;

/// A request is refused if its request line and headers have not ended after this many bytes.
const MAX_HEAD_BYTES: usize = 16 * 1024;

/// A request may have at most this many headers.
const MAX_HEADERS: usize = 64;

/// The body of a request may have at most this many bytes.
const MAX_BODY_BYTES: usize = 16 * MIB;

/// The request line and the headers are read in chunks of this many bytes.
const CHUNK_BYTES: usize = 4096;

/// A client has this much time to send its whole request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// The `Origin` header of an extension's request starts with one of these schemes. The browser
/// sets that header, and a web page cannot forge it.
const EXTENSION_SCHEMES: [&str; 3] = [
    "chrome-extension://",
    "moz-extension://",
    "safari-web-extension://",
];

/// The reason why a request is refused.
pub struct RequestError {
    /// The HTTP status of the reply, such as `400 Bad Request`.
    status: &'static str,
    /// The explanation, which both the client and the user get.
    pub reason: String,
}

impl RequestError {
    fn new(status: &'static str, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into(),
        }
    }

    /// Returns the error for a request that cannot be understood.
    pub fn bad_request(reason: impl Into<String>) -> Self {
        Self::new("400 Bad Request", reason)
    }
}

impl From<io::Error> for RequestError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // A read that times out gives `WouldBlock` on Unix, and `TimedOut` on Windows.
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => Self::new(
                "408 Request Timeout",
                format!("it did not arrive within {REQUEST_TIMEOUT:?}"),
            ),
            _ => Self::bad_request(format!("the connection broke: {error}")),
        }
    }
}

/// What the *head* of an acceptable request says. The head is the request line and the headers.
struct RequestHead {
    /// The number of bytes in the head.
    length: usize,
    /// The number of bytes in the body that follows the head.
    body_length: usize,
    /// Whether the client waits for a `100 Continue` reply before it sends the body.
    expects_continue: bool,
}

/// The connection to one client. All reads share one deadline, however slowly the client sends.
pub struct Connection<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

impl Read for Connection<'_> {
    /// Reads from the client, and fails with a timeout when the connection's deadline has passed.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        if time_left.is_zero() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.stream.set_read_timeout(Some(time_left))?;
        self.stream.read(buffer)
    }
}

impl<'a> Connection<'a> {
    /// Wraps the stream of a client that has just connected. The time for its request starts now.
    pub fn new(stream: &'a TcpStream) -> Self {
        Self {
            stream,
            deadline: Instant::now() + REQUEST_TIMEOUT,
        }
    }

    /// Reads a request and returns its body. Returns `None` if the client sent nothing at all,
    /// which happens with the spare connections that browsers open in advance.
    pub fn receive_body(&mut self) -> Result<Option<Vec<u8>>, RequestError> {
        let mut received = Vec::new();
        let Some(head) = self.receive_head(&mut received)? else {
            return Ok(None);
        };
        if head.expects_continue {
            self.stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }

        // The start of the body may have arrived together with the head.
        let mut body = received.split_off(head.length);
        body.truncate(head.body_length);
        let missing_bytes = head.body_length - body.len();
        self.take(missing_bytes as u64).read_to_end(&mut body)?;
        if body.len() < head.body_length {
            return Err(RequestError::bad_request(
                "its body is shorter than its Content-Length",
            ));
        }
        Ok(Some(body))
    }

    /// Appends the client's bytes to `received` until they hold the whole head of a request, and
    /// returns that head. Returns `None` if the client sent nothing at all.
    fn receive_head(
        &mut self,
        received: &mut Vec<u8>,
    ) -> Result<Option<RequestHead>, RequestError> {
        let mut chunk = [0; CHUNK_BYTES];
        loop {
            match self.read(&mut chunk) {
                Ok(0) | Err(_) if received.is_empty() => return Ok(None),
                Ok(0) => {
                    return Err(RequestError::bad_request(
                        "it ends in the middle of its headers",
                    ));
                }
                Ok(count) => received.extend(&chunk[..count]),
                Err(error) => return Err(error.into()),
            }
            if let Some(head) = parse_head(received)? {
                return Ok(Some(head));
            }
        }
    }

    /// Tells the client that its problem has arrived.
    pub fn reply_ok(self) {
        self.reply("200 OK", "received");
    }

    /// Tells the client why its request was refused.
    pub fn reply_error(self, error: &RequestError) {
        self.reply(error.status, &error.reason);
    }

    /// Sends a reply with this HTTP `status` and one line of `text`, and ends the conversation.
    fn reply(mut self, status: &str, text: &str) {
        let content_length = text.len() + "\n".len();
        let reply = format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\n\
             Content-Length: {content_length}\r\nConnection: close\r\n\r\n{text}\n"
        );
        // Errors are ignored: the extension may have stopped listening, and loses nothing by that.
        let _ = self.stream.set_write_timeout(Some(REQUEST_TIMEOUT));
        let _ = self.stream.write_all(reply.as_bytes());
        let _ = self.stream.shutdown(Shutdown::Write);
        // Closing a socket that has unread bytes would reset the connection, which could destroy
        // the reply. So the rest of the request is read and dropped.
        let _ = io::copy(&mut self, &mut io::sink());
    }
}

/// Parses the head at the start of `received`, and checks that the extension could have sent it.
/// Returns `None` if the head is not complete yet.
fn parse_head(received: &[u8]) -> Result<Option<RequestHead>, RequestError> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let length = match request.parse(received) {
        Ok(httparse::Status::Complete(length)) => length,
        Ok(httparse::Status::Partial) if received.len() <= MAX_HEAD_BYTES => return Ok(None),
        Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
            let status = "431 Request Header Fields Too Large";
            return Err(RequestError::new(status, "its headers are too long"));
        }
        Err(error) => {
            return Err(RequestError::bad_request(format!(
                "it is not HTTP: {error}"
            )));
        }
    };

    check_origin(&request)?;
    check_is_json_post(&request)?;
    Ok(Some(RequestHead {
        length,
        body_length: body_length(&request)?,
        expects_continue: first_header(&request, "expect").is_some(),
    }))
}

/// Refuses a request that has an `Origin` header which does not name a browser extension. A
/// request without that header passes.
fn check_origin(request: &httparse::Request) -> Result<(), RequestError> {
    for origin in header_values(request, "origin") {
        let is_extension = EXTENSION_SCHEMES
            .iter()
            .any(|scheme| origin.starts_with(scheme));
        if !is_extension {
            let reason = format!("its origin is the web page {origin}, not a browser extension");
            return Err(RequestError::new("403 Forbidden", reason));
        }
    }
    Ok(())
}

/// Refuses a request unless it is a `POST` with the content type `application/json`.
fn check_is_json_post(request: &httparse::Request) -> Result<(), RequestError> {
    if request.method != Some("POST") {
        return Err(RequestError::new(
            "405 Method Not Allowed",
            "its method is not POST",
        ));
    }

    // A browser asks the server for permission before it lets a web page send JSON. A page can
    // send other content types without that question.
    let content_type = first_header(request, "content-type").unwrap_or_default();
    let media_type = content_type.split(';').next().unwrap_or_default().trim();
    if !media_type.eq_ignore_ascii_case("application/json") {
        let reason = format!("its content type is {content_type:?}, not application/json");
        return Err(RequestError::new("415 Unsupported Media Type", reason));
    }
    Ok(())
}

/// Returns the number of bytes in the body of `request`. Refuses a request whose body has no
/// stated length, or is too large.
fn body_length(request: &httparse::Request) -> Result<usize, RequestError> {
    let Some(length) = stated_length(request) else {
        return Err(RequestError::new(
            "411 Length Required",
            "it has no Content-Length",
        ));
    };
    if length > MAX_BODY_BYTES as u128 {
        let reason = format!("its body is larger than {} MiB", MAX_BODY_BYTES / MIB);
        return Err(RequestError::new("413 Content Too Large", reason));
    }
    Ok(length as usize)
}

/// Returns the `Content-Length` of `request`. Returns `None` if that header is missing or is not a
/// number, or if a `Transfer-Encoding` header overrides it.
fn stated_length(request: &httparse::Request) -> Option<u128> {
    if first_header(request, "transfer-encoding").is_some() {
        return None;
    }
    first_header(request, "content-length")?.parse().ok()
}

/// Returns the trimmed value of the first header called `name`, or `None` if there is none.
fn first_header(request: &httparse::Request, name: &str) -> Option<String> {
    header_values(request, name).into_iter().next()
}

/// Returns the trimmed values of all the headers called `name`, in upper or lower case.
fn header_values(request: &httparse::Request, name: &str) -> Vec<String> {
    request
        .headers
        .iter()
        .filter(|header| header.name.eq_ignore_ascii_case(name))
        .map(|header| String::from_utf8_lossy(header.value).trim().into())
        .collect()
}

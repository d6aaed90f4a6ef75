//! An HTTP proxy that reads one request's head, connects, and then only copies.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use super::{Shared, dial};
use crate::model::endpoint::Endpoint;

const LONGEST_HEAD: usize = 64 << 10;
const MOST_HEADERS: usize = 128;

/// What a client asks of the proxy.
struct ProxyRequest {
    host: String,
    port: u16,
    is_tunnel: bool,
    /// What the server gets first.
    opening: Vec<u8>,
}

/// The connection to the server that the client asks for. The client is told of a failure.
pub fn serve(shared: &Shared, mut client: &TcpStream) -> io::Result<TcpStream> {
    let connected =
        read_request(client).and_then(|asked| Ok((dial::connect(shared, &asked.host, asked.port)?, asked)));
    let (mut server, asked) = connected.inspect_err(|error| {
        let status = match error.kind() {
            io::ErrorKind::PermissionDenied => "403 Forbidden",
            io::ErrorKind::InvalidData => "400 Bad Request",
            _ => "502 Bad Gateway",
        };
        let body = format!("tollgate: {error}\n");
        let head =
            format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
        let _ = client.write_all((head + &body).as_bytes());
    })?;
    if asked.is_tunnel {
        client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
    }
    server.write_all(&asked.opening)?;
    Ok(server)
}

fn read_request(mut client: &TcpStream) -> io::Result<ProxyRequest> {
    let malformed = || io::Error::new(io::ErrorKind::InvalidData, "this is no request for a proxy");
    let mut received = Vec::new();
    let mut buffer = [0; 4096];
    while received.len() < LONGEST_HEAD {
        match client.read(&mut buffer)? {
            0 => break,
            length => received.extend_from_slice(&buffer[..length]),
        }
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        if let httparse::Status::Complete(length) = request.parse(&received).map_err(|_| malformed())? {
            let mut asked = ProxyRequest::from_head(&request).ok_or_else(malformed)?;
            asked.opening.extend_from_slice(&received[length..]);
            return Ok(asked);
        }
    }
    Err(malformed())
}

impl ProxyRequest {
    fn from_head(request: &httparse::Request<'_, '_>) -> Option<Self> {
        let (method, target) = (request.method?, request.path?);
        if method == "CONNECT" {
            let Endpoint { host, port } = Endpoint::parse(target);
            return Some(Self {
                host: dial::normal_host(host)?,
                port: port?,
                is_tunnel: true,
                opening: Vec::new(),
            });
        }
        let rest = target.strip_prefix("http://")?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let Endpoint { host, port } = Endpoint::parse(authority.rsplit('@').next()?);
        let slash = if path.starts_with('/') { "" } else { "/" };
        let mut opening = format!("{method} {slash}{path} HTTP/1.{}\r\n", request.version?).into_bytes();
        for header in request.headers.iter() {
            let name = header.name.to_ascii_lowercase();
            if name != "connection" && !name.starts_with("proxy-") {
                opening.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        // The client's next request may be for another host, so it must come on a new connection.
        opening.extend(b"Connection: close\r\n\r\n");
        Some(Self { host: dial::normal_host(host)?, port: port.unwrap_or(80), is_tunnel: false, opening })
    }
}

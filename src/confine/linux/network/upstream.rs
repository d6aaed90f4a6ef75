//! The proxy that the machine's own programs use, if its variables name one.

use std::env;
use std::io::{self, Read, Write};
use std::net::TcpStream;

use base64::Engine;
use percent_encoding::percent_decode_str;

use crate::model::endpoint::Endpoint;

const LONGEST_HEAD: usize = 16 << 10;

pub struct Upstream {
    host: String,
    port: u16,
    /// The header that signs in, or nothing.
    authorization: String,
    /// The hosts that are reached without it.
    direct: Vec<String>,
}

impl Upstream {
    /// Only a proxy that speaks plain HTTP can be used.
    pub fn from_environment() -> Option<Self> {
        let variable =
            |names: &[&str]| names.iter().find_map(|name| env::var(name).ok().filter(|it| !it.is_empty()));
        let url = variable(&["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"])?;
        let rest = url.strip_prefix("http://").or((!url.contains("://")).then_some(&url))?;
        let authority = rest.split('/').next()?;
        let (user, server) = authority.rsplit_once('@').unwrap_or(("", authority));
        let Endpoint { host, port } = Endpoint::parse(server);
        let credentials = base64::prelude::BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(user)));
        let authorization = if user.is_empty() {
            String::new()
        } else {
            format!("Proxy-Authorization: Basic {credentials}\r\n")
        };
        let direct = variable(&["no_proxy", "NO_PROXY"]).unwrap_or_default().to_ascii_lowercase();
        let direct = direct
            .split(',')
            .map(|host| host.trim().trim_start_matches("*.").trim_start_matches('.').to_owned());
        Some(Self {
            host: host.to_owned(),
            port: port.unwrap_or(80),
            authorization,
            direct: direct.collect(),
        })
    }

    pub fn serves(&self, host: &str) -> bool {
        let covers = |domain: &String| {
            domain == "*"
                || host.strip_suffix(domain).is_some_and(|start| start.is_empty() || start.ends_with('.'))
        };
        !self.direct.iter().any(covers)
    }

    pub fn tunnel(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        let target = Endpoint { host, port: Some(port) };
        let mut stream = TcpStream::connect((self.host.as_str(), self.port))?;
        let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", self.authorization);
        stream.write_all(request.as_bytes())?;
        // What follows the head is the server's, so no more than that is read.
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") && head.len() < LONGEST_HEAD {
            let mut byte = [0];
            stream.read_exact(&mut byte)?;
            head.extend(byte);
        }
        match String::from_utf8_lossy(&head).split(' ').nth(1) {
            Some("200") => Ok(stream),
            status => {
                Err(io::Error::other(format!("the machine's proxy answered {}", status.unwrap_or_default())))
            }
        }
    }
}

//! A client that sends exactly the bytes that it is told to, when it is told to.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use ureq::http::{HeaderMap, HeaderName};

use crate::server::{Reply, Server};

pub struct Raw(BufReader<TcpStream>);

impl Raw {
    pub fn connect(server: &Server) -> Self {
        let stream = TcpStream::connect(&server.address).unwrap();
        stream.set_nodelay(true).unwrap();
        // Only so that a failure ends.
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Self(BufReader::new(stream))
    }

    /// A request to encode that the server has taken, and whose body it awaits.
    pub fn begin(server: &Server, length: usize) -> Self {
        let mut raw = Self::connect(server);
        raw.send(head("POST /v1/encode", "expect: 100-continue\r\n", length));
        assert_eq!(raw.answer().unwrap().status, 100);
        raw
    }

    /// A failure to send shows in what is read next.
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.try_send(bytes);
        self
    }

    pub fn try_send(&mut self, bytes: impl AsRef<[u8]>) -> bool {
        self.0.get_mut().write_all(bytes.as_ref()).is_ok()
    }

    /// `line` is a method and a path, and each of `headers` ends its line.
    pub fn request(&mut self, line: &str, headers: &str, body: impl AsRef<[u8]>) -> &mut Self {
        self.send(head(line, headers, body.as_ref().len())).send(body)
    }

    pub fn answer(&mut self) -> io::Result<Reply> {
        let (status, headers, body) = self.answer_bytes()?;
        Ok(Reply { status, headers, text: String::from_utf8(body).unwrap() })
    }

    pub fn answer_bytes(&mut self) -> io::Result<(u16, HeaderMap, Vec<u8>)> {
        let mut lines = self.0.by_ref().lines();
        let status = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??[9..12].parse().unwrap();
        let mut headers = HeaderMap::new();
        while let Some((name, value)) = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??.split_once(": ") {
            headers.append(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
        }
        let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.to_str().unwrap().parse().unwrap())];
        self.0.read_exact(&mut body)?;
        Ok((status, headers, body))
    }

    /// Waits for the server to close the connection.
    pub fn is_dropped(&mut self) -> bool {
        self.answer().is_err_and(|error| error.kind() != io::ErrorKind::WouldBlock)
    }
}

fn head(line: &str, headers: &str, length: usize) -> String {
    format!("{line} HTTP/1.1\r\nhost: x\r\n{headers}content-length: {length}\r\n\r\n")
}

//! Sends plain HTTP to a proxy as a request for an absolute URL (RFC 9112, section 3.2.2).
//!
//! ureq would ask for a tunnel, which proxies such as Squid grant only to port 443.

use std::mem;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::config::Config;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport};
use ureq::{Error, Proxy, ProxyProtocol};

use super::redacted;

/// Leaves every other kind of connection to ureq.
#[derive(Debug)]
pub struct ForwardProxyConnector {
    inner: DefaultConnector,
    /// For the connection to the proxy itself.
    without_proxy: Config,
}

impl ForwardProxyConnector {
    pub fn new(without_proxy: Config) -> Self {
        Self { inner: DefaultConnector::new(), without_proxy }
    }
}

impl Connector for ForwardProxyConnector {
    type Out = Box<dyn Transport>;

    fn connect(&self, target: &ConnectionDetails, _: Option<()>) -> Result<Option<Self::Out>, Error> {
        let speaks_http = |proxy: &&Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
        let proxy = target.config.proxy().filter(speaks_http).filter(|_| !target.needs_tls());
        let Some((proxy, authority)) = proxy.zip(target.uri.authority()) else {
            return self.inner.connect(target, None);
        };
        let to_proxy = ConnectionDetails {
            uri: proxy.uri(),
            addrs: target.resolver.resolve(proxy.uri(), &self.without_proxy, target.timeout)?,
            config: &self.without_proxy,
            current_time: target.current_time.clone(),
            run_connector: target.run_connector.clone(),
            register_shutdown: target.register_shutdown.clone(),
            ..*target
        };
        Ok(self.inner.connect(&to_proxy, None)?.map(|inner| {
            let origin = format!("http://{}", redacted(authority.as_str()));
            ForwardProxyTransport { inner, origin, headers: authorization(proxy), is_at_request: true }.boxed()
        }))
    }
}

/// The header line for a proxy that has a user, and else nothing.
fn authorization(proxy: &Proxy) -> String {
    proxy.username().map_or_else(String::new, |user| {
        let credentials = BASE64_STANDARD.encode(format!("{user}:{}", proxy.password().unwrap_or_default()));
        format!("proxy-authorization: Basic {credentials}\r\n")
    })
}

/// A connection to the proxy, for the requests to one origin.
#[derive(Debug)]
struct ForwardProxyTransport {
    inner: Box<dyn Transport>,
    origin: String,
    headers: String,
    /// Whether the next output starts a request. None is sent before the last one was answered.
    is_at_request: bool,
}

impl Transport for ForwardProxyTransport {
    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if !mem::take(&mut self.is_at_request) {
            return self.inner.transmit_output(amount, timeout);
        }
        let output = self.inner.buffers().output();
        let (head, capacity) = (&output[..amount], output.len());
        let after = |byte| memchr::memchr(byte, head).map_or(amount, |at| at + 1);
        let (line, rest) = head.split_at(after(b'\n'));
        let (method, path) = line.split_at(after(b' ').min(line.len()));
        let head = [method, self.origin.as_bytes(), path, self.headers.as_bytes(), rest].concat();
        head.chunks(capacity).try_for_each(|chunk| {
            self.inner.buffers().output()[..chunk.len()].copy_from_slice(chunk);
            self.inner.transmit_output(chunk.len(), timeout)
        })
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.is_at_request = true;
        self.inner.await_input(timeout)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }
}

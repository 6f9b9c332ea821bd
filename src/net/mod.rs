//! Outgoing HTTP, for downloads and for calls to a server: the system's certificates, and curl's proxies.

mod forward_proxy;
mod proxy;
mod resolver;

use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, process};

use arc_swap::ArcSwap;
use ureq::config::{Config, ConfigBuilder};
use ureq::http::{Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{AsSendBody, Body};

use forward_proxy::ForwardProxyConnector;
use resolver::CachingResolver;

/// Returns an answer of any status, and follows no redirect, since each URL has its own proxy.
pub struct Agent(ArcSwap<Connections>);

/// The connections that one process keeps open.
struct Connections {
    agent: ureq::Agent,
    process: u32,
}

/// Why a request got no answer.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    pub cause: ureq::Error,
    /// The variable that named a proxy. Its value is not shown, since it may hold a password.
    proxy_variable: Option<&'static str>,
}

impl Agent {
    pub fn new(config: ConfigBuilder<AgentScope>) -> Self {
        let config = config
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .user_agent(concat!("tokend/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .build();
        Self(ArcSwap::from_pointee(Connections::new(config)))
    }

    /// `timeout` bounds the wait for the answer's head.
    pub fn send(&self, request: Request<impl AsSendBody>, timeout: Duration) -> Result<Response<Body>, Error> {
        let (proxy_variable, address) = proxy::choose(request.uri(), |name| env::var(name).ok()).unzip();
        let proxy = address.as_deref().map(proxy::parse).transpose();
        let Connections { agent, .. } = &*self.connections();
        let request = agent.configure_request(request).timeout_recv_response(Some(timeout));
        let response = proxy.and_then(|proxy| agent.run(request.proxy(proxy).build()));
        response.map_err(|cause| Error { cause, proxy_variable })
    }

    /// A forked process opens its own connections, or it would read the answers that its parent waits for.
    fn connections(&self) -> Arc<Connections> {
        let inherited = self.0.load_full();
        if inherited.process == process::id() {
            return inherited;
        }
        let own = Arc::new(Connections::new(inherited.agent.config().clone()));
        self.0.store(own.clone());
        own
    }
}

impl Connections {
    fn new(config: Config) -> Self {
        let connector = ForwardProxyConnector::new(config.clone());
        Self { agent: ureq::Agent::with_parts(config, connector, CachingResolver::default()), process: process::id() }
    }
}

/// A URL as a message may show it: without any user and password.
pub fn redacted(url: &str) -> &str {
    url.rsplit('@').next().unwrap_or_default()
}

impl<T: Into<ureq::Error>> From<T> for Error {
    fn from(cause: T) -> Self {
        Self { cause: cause.into(), proxy_variable: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.proxy_variable {
            Some(variable) => write!(f, "{} (with the proxy in {variable})", self.cause),
            None => self.cause.fmt(f),
        }
    }
}

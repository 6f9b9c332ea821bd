//! Remembers a host's addresses for a moment. ureq looks them up for every request, also on a connection
//! that is open, and starts a thread to do so. That costs more than a small request itself.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

/// Short, so that a replica which has moved is soon found again.
const LIFETIME: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct CachingResolver {
    inner: DefaultResolver,
    /// By host and port, with the time of the lookup.
    known: Mutex<HashMap<String, (Instant, ResolvedSocketAddrs)>>,
}

impl Resolver for CachingResolver {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let key =
            uri.scheme().zip(uri.authority()).and_then(|(scheme, host)| DefaultResolver::host_and_port(scheme, host));
        let Some(key) = key else { return self.inner.resolve(uri, config, timeout) };
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, addresses)) = known().get(&key).filter(|(found, _)| found.elapsed() < LIFETIME) {
            return Ok(addresses.clone());
        }
        let addresses = self.inner.resolve(uri, config, timeout)?;
        known().insert(key, (Instant::now(), addresses.clone()));
        Ok(addresses)
    }
}

//! Posts to a server, and tries again while what goes wrong may pass.

use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};

use crate::corpus::Error;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A replica that takes longer over one batch has hung.
const LONGEST_REQUEST: Duration = Duration::from_secs(60);

pub struct Client {
    agent: ureq::Agent,
    url: String,
    key: Option<String>,
    /// How long one request may go on failing.
    retry_for: Duration,
    /// Hears of the first failure of a request that will be tried again.
    on_retry: Box<dyn Fn(&Error) + Send + Sync>,
}

/// The API's form of an error.
#[derive(Deserialize)]
pub(super) struct ServerError {
    #[serde(default)]
    pub code: String,
    pub message: String,
}

impl Client {
    pub fn new(
        url: &str,
        key: Option<String>,
        connections: usize,
        retry_for: Duration,
        on_retry: impl Fn(&Error) + Send + Sync + 'static,
    ) -> Self {
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(connections)
            .max_idle_connections_per_host(connections)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(LONGEST_REQUEST));
        let scheme = if url.contains("://") { "" } else { "http://" };
        let url = format!("{scheme}{}", url.trim_end_matches('/'));
        Self { agent: config.build().into(), url, key, retry_for, on_retry: Box::new(on_retry) }
    }

    /// The first answer that another attempt would not improve on.
    pub(super) fn post(&self, path: &str, body: &[u8]) -> Result<Response<Vec<u8>>, Error> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            let cause = match self.attempt(path, body) {
                Ok(response) if matches!(response.status().as_u16(), 408 | 429 | 502..=504) => describe(&response),
                Ok(response) => return Ok(response),
                Err(error) if is_transient(&error) => error.to_string(),
                Err(error) => return Err(self.error(error)),
            };
            if started.elapsed() >= self.retry_for {
                return Err(self.error(format!("{cause}; gave up after --retry-seconds {}", self.retry_for.as_secs())));
            }
            if pause == FIRST_PAUSE {
                (self.on_retry)(&self.error(cause));
            }
            // At random between half the pause and all of it, so that the threads do not return together.
            thread::sleep(pause / 512 * (256 + u32::from(RandomState::new().hash_one(()) as u8)));
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    pub(super) fn error(&self, cause: impl ToString) -> Error {
        // An address may hold a password.
        Error::Server { server: self.url.rsplit('@').next().unwrap_or_default().into(), cause: cause.to_string() }
    }

    fn attempt(&self, path: &str, body: &[u8]) -> Result<Response<Vec<u8>>, ureq::Error> {
        let mut request = self.agent.post(format!("{}{path}", self.url)).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let (head, mut body) = request.send(body)?.into_parts();
        Ok(Response::from_parts(head, body.with_config().read_to_vec()?))
    }
}

fn is_transient(error: &ureq::Error) -> bool {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, Timeout};
    matches!(error, Io(_) | Timeout(_) | ConnectionFailed | HostNotFound | Protocol(_))
}

/// What a server, or a proxy before it, meant by an answer other than 200.
pub(super) fn describe(response: &Response<Vec<u8>>) -> String {
    #[derive(Deserialize)]
    struct Body {
        error: ServerError,
    }
    match (response.status(), serde_json::from_slice(response.body())) {
        (status @ StatusCode::UNAUTHORIZED, _) => format!("{status}: set TOKEND_API_KEY to a key of this server"),
        (status, Ok(Body { error })) => format!("{status}: {}", error.message),
        (status, Err(_)) => status.to_string(),
    }
}

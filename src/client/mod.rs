//! Posts to a server, and retries transient failures with exponential backoff until a deadline.

use std::mem;
use std::time::{Duration, Instant};

use backon::{BlockingRetryable, ExponentialBuilder};
use serde::Deserialize;
use ureq::http::{Request, Response, StatusCode};

use crate::net::{self, Agent};

/// The jitter keeps the threads from returning together, and adds up to as much again to each pause.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(25))
    .with_max_delay(Duration::from_millis(2500))
    .with_jitter()
    .without_max_times();
/// A replica that takes longer over one batch has hung.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Client {
    agent: Agent,
    url: String,
    key: Option<String>,
    /// How long one request may go on failing.
    retry_for: Duration,
    /// Called on the first failure of a request that will be tried again.
    on_retry: Box<dyn Fn(&Error) + Send + Sync>,
}

/// Why a request failed for good.
#[derive(Debug, thiserror::Error)]
#[error("{server}: {cause}")]
pub struct Error {
    server: String,
    cause: String,
}

/// The API's form of an error.
#[derive(Deserialize)]
pub struct ServerError {
    #[serde(default)]
    pub code: String,
    pub message: String,
}

/// Why one attempt at a request failed.
struct Failure {
    cause: String,
    is_transient: bool,
    /// The pause that the server asked for.
    retry_after: Option<Duration>,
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
            .max_idle_connections(connections)
            .max_idle_connections_per_host(connections)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(REQUEST_TIMEOUT));
        let scheme = if url.contains("://") { "" } else { "http://" };
        let url = format!("{scheme}{}", url.trim_end_matches('/'));
        Self { agent: Agent::new(config), url, key, retry_for, on_retry: Box::new(on_retry) }
    }

    /// The first answer that another attempt would not improve on.
    pub fn post(&self, path: &str, body: &[u8]) -> Result<Response<Vec<u8>>, Error> {
        let (started, mut is_first) = (Instant::now(), true);
        let retries = (|| self.attempt(path, body))
            .retry(BACKOFF)
            .when(|failure| failure.is_transient && started.elapsed() < self.retry_for)
            .notify(|failure, _| {
                if mem::take(&mut is_first) {
                    (self.on_retry)(&self.error(&failure.cause));
                }
                // The backoff follows, so that the threads do not return together.
                let left = self.retry_for.saturating_sub(started.elapsed());
                std::thread::sleep(failure.retry_after.unwrap_or_default().min(left));
            });
        retries.call().map_err(|Failure { cause, is_transient, .. }| {
            if is_transient {
                self.error(format!("{cause}; gave up after --retry-seconds {}", self.retry_for.as_secs()))
            } else {
                self.error(cause)
            }
        })
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        Error { server: net::redacted(&self.url).into(), cause: cause.to_string() }
    }

    fn attempt(&self, path: &str, body: &[u8]) -> Result<Response<Vec<u8>>, Failure> {
        let mut request = Request::post(format!("{}{path}", self.url)).header("content-type", "application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let (head, mut body) = self.agent.send(request.body(body)?, REQUEST_TIMEOUT)?.into_parts();
        let response = Response::from_parts(head, body.with_config().read_to_vec()?);
        match response.status().as_u16() {
            408 | 429 | 502..=504 => {
                let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                Err(Failure {
                    cause: describe(&response),
                    is_transient: true,
                    retry_after: seconds.map(Duration::from_secs),
                })
            }
            _ => Ok(response),
        }
    }
}

impl<E: Into<net::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Protocol, Timeout};
        let error = error.into();
        let is_transient = match &error.cause {
            // A proxy that cannot reach the server answers 5xx. ureq keeps the status only as text.
            ConnectProxyFailed(reason) => !reason.contains("responded 4"),
            cause => matches!(cause, Io(_) | Timeout(_) | ConnectionFailed | HostNotFound | Protocol(_)),
        };
        Self { cause: error.to_string(), is_transient, retry_after: None }
    }
}

/// What a server, or a proxy before it, meant by an answer other than 200.
pub fn describe(response: &Response<Vec<u8>>) -> String {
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

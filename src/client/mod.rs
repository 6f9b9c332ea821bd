//! Calls a server, or several replicas of one, and retries transient failures with exponential backoff
//! until a deadline.

mod batch;
mod replicas;

use std::ops::Range;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use backon::{BackoffBuilder, ExponentialBuilder};
use serde::Deserialize;
use ureq::http::{Method, Request, StatusCode};

pub use batch::{Batch, Options};

use crate::net::{self, Agent};
use replicas::Replicas;

/// The jitter keeps the threads from returning together, and adds up to as much again to each pause.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(25))
    .with_max_delay(Duration::from_millis(2500))
    .with_jitter()
    .without_max_times();

/// An answer with its whole body.
pub type Response = ureq::http::Response<Vec<u8>>;

/// Tells whether anyone still waits for an answer. A request that nobody waits for is not tried again.
pub type IsWanted<'a> = &'a dyn Fn() -> bool;

/// Threads can share one, and it keeps its connections open.
pub struct Client {
    agent: Agent,
    replicas: Replicas,
    key: Option<String>,
    patience: Patience,
    /// Called on the first failure of a request that will be tried again.
    on_retry: Box<dyn Fn(&Error) + Send + Sync>,
}

/// How long a client waits.
#[derive(Clone, Copy)]
pub struct Patience {
    /// A replica that takes longer over one attempt has hung.
    pub timeout: Duration,
    /// How long one request may go on failing. Each replica is tried once in any case.
    pub retry_for: Duration,
}

/// Why a request failed for good.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    /// Its address, without any password.
    pub server: String,
    /// What the last attempt met.
    pub cause: String,
    /// The API's code, if the server gave one.
    pub code: Option<String>,
    /// Set if the failure was a transient one that lasted this long.
    pub gave_up_after: Option<Duration>,
}

/// The API's form of an error.
#[derive(Deserialize)]
pub struct ServerError {
    /// What programs match on.
    #[serde(default)]
    pub code: String,
    /// What went wrong, for people.
    pub message: String,
}

/// Why one attempt at a request failed.
struct Failure {
    cause: String,
    code: Option<String>,
    is_transient: bool,
    /// The pause that the server asked for.
    retry_after: Option<Duration>,
}

impl Client {
    /// `urls` are replicas of one server. There must be at least one.
    pub fn new(
        urls: &[impl AsRef<str>],
        key: Option<String>,
        connections: usize,
        patience: Patience,
        on_retry: impl Fn(&Error) + Send + Sync + 'static,
    ) -> Self {
        let config = ureq::Agent::config_builder()
            .max_idle_connections(connections * urls.len())
            .max_idle_connections_per_host(connections)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(patience.timeout));
        Self { agent: Agent::new(config), replicas: Replicas::new(urls), key, patience, on_retry: Box::new(on_retry) }
    }

    /// Fetches a path such as `/v1/models`.
    pub fn get(&self, path: &str, is_wanted: IsWanted) -> Result<Response, Error> {
        self.send(path, None, is_wanted)
    }

    /// Sends these `items` of a batch in one request.
    pub fn post(&self, batch: &Batch, items: Range<usize>, is_wanted: IsWanted) -> Result<Response, Error> {
        self.send(&format!("/v1/batch/{}", batch.route), Some(&batch.body(items)), is_wanted)
    }

    /// Sends a batch, and in halves whatever is too large for the server. Gives each answer with the
    /// items that it is for, in order.
    pub fn post_in_parts(&self, batch: &Batch, is_wanted: IsWanted) -> Result<Vec<(Range<usize>, Response)>, Error> {
        let (mut answers, mut unsent) = (Vec::new(), vec![batch.all()]);
        while let Some(items) = unsent.pop() {
            let response = self.post(batch, items.clone(), is_wanted)?;
            if response.status() == StatusCode::PAYLOAD_TOO_LARGE && items.len() > 1 && is_wanted() {
                let middle = items.start.midpoint(items.end);
                unsent.extend([middle..items.end, items.start..middle]);
            } else {
                answers.push((items, response));
            }
        }
        Ok(answers)
    }

    /// An error that the caller found in an answer.
    pub fn error(&self, cause: impl ToString) -> Error {
        let servers: Vec<_> = (0..self.replicas.count()).map(|it| net::redacted(self.replicas.url(it))).collect();
        Error { server: servers.join(", "), cause: cause.to_string(), code: None, gave_up_after: None }
    }

    /// The first answer that another attempt would not improve on.
    fn send(&self, path: &str, body: Option<&[u8]>, is_wanted: IsWanted) -> Result<Response, Error> {
        let (started, retry_for, mut replica) = (Instant::now(), self.patience.retry_for, self.replicas.choose());
        // When each replica has said that it would take this request, counted from `started`.
        let mut ready_at = vec![Duration::ZERO; self.replicas.count()];
        for (retries, backoff) in BACKOFF.build().enumerate() {
            let Failure { cause, code, is_transient, retry_after } = match self.attempt(replica, path, body) {
                Ok(response) => return Ok(response),
                Err(failure) => failure,
            };
            let server = net::redacted(self.replicas.url(replica)).into();
            let (error, now) = (Error { server, cause, code, gave_up_after: None }, started.elapsed());
            self.replicas.mark_failed(replica);
            if !is_transient || (now >= retry_for && retries + 1 >= self.replicas.count()) {
                return Err(Error { gave_up_after: is_transient.then_some(retry_for), ..error });
            }
            if retries == 0 {
                (self.on_retry)(&error);
            }
            ready_at[replica] = now.saturating_add(retry_after.unwrap_or_default()).min(retry_for);
            replica = self.replicas.choose();
            thread::sleep(ready_at[replica].saturating_sub(now) + backoff);
            if !is_wanted() {
                return Err(error);
            }
        }
        unreachable!("the backoff has no end")
    }

    fn attempt(&self, replica: usize, path: &str, body: Option<&[u8]>) -> Result<Response, Failure> {
        let mut request = Request::builder().uri(format!("{}{path}", self.replicas.url(replica)));
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let response = match body {
            Some(body) => {
                let request = request.method(Method::POST).header("content-type", "application/json");
                self.agent.send(request.body(body)?, self.patience.timeout)
            }
            None => self.agent.send(request.body(())?, self.patience.timeout),
        };
        let (head, mut body) = response?.into_parts();
        let response = Response::from_parts(head, body.with_config().read_to_vec()?);
        match response.status().as_u16() {
            408 | 429 | 502..=504 => {
                let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                Err(Failure {
                    cause: describe(&response),
                    code: ServerError::of(&response).map(|error| error.code),
                    is_transient: true,
                    retry_after: seconds.map(Duration::from_secs),
                })
            }
            _ => Ok(response),
        }
    }
}

impl ServerError {
    /// `None` for an answer that is no error of the API, such as a proxy's.
    pub fn of(response: &Response) -> Option<Self> {
        Self::in_json(response.body())
    }

    /// The error that an answer, or one result of a batch, consists of.
    pub fn in_json(json: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Body {
            error: ServerError,
        }
        serde_json::from_slice(json).ok().map(|Body { error }| error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.server, self.cause)?;
        self.gave_up_after.map_or(Ok(()), |time| write!(f, "; gave up after --retry-seconds {}", time.as_secs()))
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
        Self { cause: error.to_string(), code: None, is_transient, retry_after: None }
    }
}

/// The fingerprint of the model that an answer came from.
pub fn fingerprint(response: &Response) -> Option<&str> {
    response.headers().get("x-model-fingerprint")?.to_str().ok()
}

/// What a server, or a proxy before it, meant by an answer other than 200.
pub fn describe(response: &Response) -> String {
    match (response.status(), ServerError::of(response)) {
        (status @ StatusCode::UNAUTHORIZED, _) => format!("{status}: set TOKEND_API_KEY to a key of this server"),
        (status, Some(error)) => format!("{status}: {}", error.message),
        (status, None) => status.to_string(),
    }
}

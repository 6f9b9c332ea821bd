//! Asks the hub for one file: follows its redirects, and turns its refusals into errors.
//!
//! The token goes only to the endpoint's own scheme, host and port.

use std::io::ErrorKind;
use std::sync::LazyLock;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokend_core::files::HubFile;
use ureq::Body;
use ureq::http::{Request, Response, StatusCode, Uri};

use super::environment::{self, Token};
use super::error::HubError;
use crate::net::{self, Agent};

const MAX_REDIRECTS: usize = 10;
/// What a URL's path must escape. `%` stays, for revisions such as `refs%2Fpr%2F1`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'%');

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    Agent::new(
        ureq::Agent::config_builder()
            .timeout_resolve(Some(Duration::from_secs(10)))
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_recv_body(Some(Duration::from_secs(600))),
    )
});

pub struct Endpoint {
    url: String,
    /// Read at the first request, so that local models touch no token.
    token: LazyLock<Option<Token>>,
}

impl Endpoint {
    pub fn from_env() -> Self {
        Self { url: environment::endpoint(), token: LazyLock::new(environment::token) }
    }

    /// The address to show in a message.
    pub fn name(&self) -> String {
        net::redacted(&self.url).into()
    }

    pub fn get(&self, file: &HubFile, timeout: Duration) -> Result<Body, HubError> {
        let token = self.token.as_ref();
        match self.get_as(file, token, timeout) {
            // A login that has expired must not bar public models.
            Err(denied @ HubError::Denied { status: 401, .. }) if token.is_some_and(|token| token.is_stored) => {
                let anonymous = self.get_as(file, None, timeout);
                anonymous.map_err(|error| if let HubError::Denied { .. } = error { denied } else { error })
            }
            outcome => outcome,
        }
    }

    fn get_as(&self, file: &HubFile, token: Option<&Token>, timeout: Duration) -> Result<Body, HubError> {
        let path = format!("{}/resolve/{}/{}", file.repo, file.revision.replace('/', "%2F"), file.file);
        let url = format!("{}/{}", self.url, utf8_percent_encode(&path, ESCAPED));
        let response = follow_redirects(&url, token, timeout).map_err(|error| HubError::Unreachable {
            endpoint: self.name(),
            cause: error.to_string(),
            was_connected: was_connected(&error.cause),
        })?;
        self.check(&response, file, token.is_some()).map(|()| response.into_body())
    }

    fn check(&self, response: &Response<Body>, file: &HubFile, sent_token: bool) -> Result<(), HubError> {
        let is_html = response.body().mime_type().is_some_and(|mime| mime.eq_ignore_ascii_case("text/html"));
        Err(match (response.status().as_u16(), header(response, "x-error-code")) {
            // Only the hub names a commit, which tells a repository's file from a portal's page.
            (200, _) if is_html && header(response, "x-repo-commit").is_none() => HubError::WebPage(self.name()),
            (200, _) => return Ok(()),
            (_, Some("RevisionNotFound")) => {
                HubError::NoRevision(percent_decode_str(&file.revision).decode_utf8_lossy().into())
            }
            (_, Some("GatedRepo")) => HubError::Gated { page: format!("{}/{}", self.name(), file.repo), sent_token },
            (status, Some("RepoNotFound")) | (status @ (401 | 403), _) => HubError::Denied { status, sent_token },
            (404, _) => HubError::NoFile,
            (status @ (408 | 429 | 500..), _) => HubError::Busy { status, retry_after: retry_after(response) },
            _ => HubError::Status(response.status()),
        })
    }
}

fn follow_redirects(url: &str, token: Option<&Token>, timeout: Duration) -> Result<Response<Body>, net::Error> {
    let parse = |url: &str| url.parse::<Uri>().map_err(ureq::http::Error::from);
    let first = parse(url)?;
    let mut url = first.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut request = Request::get(&url);
        if let Some(token) = token.filter(|_| may_have_token(&first, &url)) {
            request = request.header("authorization", format!("Bearer {}", token.secret));
        }
        let response = AGENT.send(request.body(())?, timeout)?;
        match header(&response, "location").filter(|_| response.status().is_redirection()) {
            Some(location) => url = parse(&join(&url, location))?,
            None => return Ok(response),
        }
    }
    Err(ureq::Error::TooManyRedirects.into())
}

/// Whether `url` has the origin of `hub`, or is the same host's HTTPS.
fn may_have_token(hub: &Uri, url: &Uri) -> bool {
    let is_as_secure = url.scheme() == hub.scheme() || url.scheme_str() == Some("https");
    is_as_secure && url.host() == hub.host() && url.port_u16() == hub.port_u16()
}

/// The URL that a `Location` header stands for.
fn join(base: &Uri, location: &str) -> String {
    let (scheme, authority) = (base.scheme_str().unwrap_or_default(), base.authority().map_or("", |it| it.as_str()));
    let first_part = location.split(['/', '?']).next().unwrap_or_default();
    if first_part.ends_with(':') {
        location.into()
    } else if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{scheme}://{authority}{location}")
    } else if location.starts_with('?') {
        format!("{scheme}://{authority}{}{location}", base.path())
    } else {
        format!("{scheme}://{authority}{}{location}", base.path().trim_end_matches(|c| c != '/'))
    }
}

fn was_connected(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    let ureq::Error::Io(error) = error else { return false };
    matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
}

/// The hub itself says `RateLimit: "resolvers";r=0;t=SECONDS`, and a proxy says `Retry-After: SECONDS`.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let limit = header(response, "ratelimit").filter(|_| response.status() == StatusCode::TOO_MANY_REQUESTS);
    let reset = limit.and_then(|limit| limit.split(';').find_map(|part| part.trim().strip_prefix("t=")));
    header(response, "retry-after").or(reset)?.parse().ok().map(Duration::from_secs)
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From RFC 3986, section 5.4.1.
    #[test]
    fn a_location_may_be_relative() {
        let base = Uri::from_static("http://a/b/c/d;p?q");
        let joined = ["http://g/h", "//g", "/g", "?y", "g?y"].map(|location| join(&base, location));
        assert_eq!(joined, ["http://g/h", "http://g", "http://a/g", "http://a/b/c/d;p?y", "http://a/b/c/g?y"]);
    }

    #[test]
    fn the_token_may_move_to_https_and_never_from_it() {
        let (plain, secure) = (Uri::from_static("http://hub/a"), Uri::from_static("https://hub/b"));
        assert!(may_have_token(&plain, &secure));
        assert!(!may_have_token(&secure, &plain));
    }
}

//! The layer that every request passes: it assigns an id, checks the key, and logs the outcome.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::dialect::Dialect;
use super::error::{ApiError, ErrorCode};
use super::{body, headers, pages};
use crate::server::Service;
use crate::server::keys::BearerKeys;
use crate::server::registry::Entry;

/// Beside the pages, only these need no key: none of them tokenizes or changes anything. The empty
/// one is any path that is no route.
const OPEN_ROUTES: [&str; 6] = ["", "/healthz", "/readyz", "/health", "/metrics", "/openapi.json"];
const MAX_ID_BYTES: usize = 128;

/// An extension of a response, for the log line.
#[derive(Clone)]
pub struct ServedBy(pub Arc<Entry>);

pub async fn receive(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    let (started, id) = (Instant::now(), request_id(request.headers()));
    // The route's pattern is logged, never the path, which is the client's text.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("", MatchedPath::as_str);
    let mut response =
        match check_origin(&service, &request).and_then(|()| authorize(&service, route, request.headers())) {
            Ok(()) => next.run(request).await,
            Err(error) => {
                service.metrics.record_failure(route, "", error.status.as_str(), started.elapsed());
                body::discard(&service, request.into_body());
                error.in_dialect(Dialect::of_route(route)).into_response()
            }
        };
    log(&id, route, &response, started);
    response.headers_mut().insert(headers::REQUEST_ID, id);
    if service.is_stopping() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// A browser sends a plain POST from any page without asking first, and only hides the answer.
fn check_origin(service: &Service, request: &Request) -> Result<(), ApiError> {
    let headers = request.headers();
    let Some(origin) = headers.get(header::ORIGIN).filter(|_| !request.method().is_safe()) else { return Ok(()) };
    let origin = origin.to_str().unwrap_or_default();
    let is_listed = service.origins.iter().any(|listed| listed.is_any() || listed.as_str() == origin);
    // A proxy may have changed `Host`, but only a secure page says where it is.
    let is_own = headers.get("sec-fetch-site").is_some_and(|site| site == "same-origin")
        || origin.split_once("://").zip(headers.get(header::HOST)).is_some_and(|((_, name), host)| host == name);
    if is_listed || is_own { Ok(()) } else { Err(ApiError::forbidden_origin()) }
}

fn authorize(service: &Service, route: &str, headers: &HeaderMap) -> Result<(), ApiError> {
    let demand = |keys: &BearerKeys| match headers::bearer_key(headers) {
        Some(key) if keys.contain(key.as_bytes()) => Ok(()),
        _ => Err(ApiError::unauthorized()),
    };
    if route.starts_with("/v1/admin/") {
        if service.admin_keys.are_set() { demand(&service.admin_keys) } else { Err(ApiError::admin_is_off()) }
    } else if !service.api_keys.are_set() || OPEN_ROUTES.contains(&route) || pages::is_page(route) {
        Ok(())
    } else {
        demand(&service.api_keys)
    }
}

/// The client's id if it looks like one, or else a new one.
fn request_id(headers: &HeaderMap) -> HeaderValue {
    static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| RandomState::new().hash_one(0).into());
    let is_id = |id: &&HeaderValue| {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.:/+=".contains(byte);
        (1..=MAX_ID_BYTES).contains(&id.len()) && id.as_bytes().iter().all(is_plain)
    };
    headers.get(headers::REQUEST_ID).filter(is_id).cloned().unwrap_or_else(|| {
        HeaderValue::try_from(format!("{:016x}", NEXT.fetch_add(1, Ordering::Relaxed))).expect("it is hexadecimal")
    })
}

/// A line costs a good part of a short request, so by default only failures get one. A 503 gets
/// none, or an overload would flood the log.
fn log(id: &HeaderValue, route: &str, response: &Response, started: Instant) {
    macro_rules! line_at {
        ($level:ident) => {
            tracing::$level!(
                id = id.to_str().ok(),
                route,
                model = response.extensions().get().map(|ServedBy(entry)| &entry.definition.name),
                status = response.status().as_u16(),
                code = response.extensions().get().map(|ErrorCode(code)| code),
                micros = started.elapsed().as_micros() as u64,
                "request"
            )
        };
    }
    match response.status() {
        StatusCode::INTERNAL_SERVER_ERROR => line_at!(error),
        status if status.is_client_error() => line_at!(info),
        _ => line_at!(debug),
    }
}

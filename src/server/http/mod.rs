//! The HTTP API: its routes, and the layers around them. Every error is an [`ApiError`], written as JSON.

mod admin;
mod body;
mod call;
mod compression;
mod connection;
mod decode;
mod dialect;
mod dispatch;
mod documents;
mod embedded;
mod encode;
mod error;
mod error_codes;
mod foreign;
mod headers;
mod listener;
mod middleware;
mod models;
mod openapi;
mod pages;
mod probes;
mod schemas;
mod served;
mod stall_timer;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, header};
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

pub use embedded::{BatchItem, Embedded, EmbeddedCall, EmbeddedError};
pub use listener::{bind, serve};
pub use wire::append_ids;

use crate::config::Origin;
use crate::server::Service;
use crate::server::metrics::Route;
use call::Handler;
use error::ApiError;

pub fn router(service: Arc<Service>) -> Router {
    let handlers: [(Route, Handler); 11] = [
        (Route::Encode, encode::one),
        (Route::BatchEncode, encode::many),
        (Route::Decode, decode::one),
        (Route::BatchDecode, decode::many),
        (Route::DocumentEncode, documents::encode::one),
        (Route::BatchDocumentEncode, documents::encode::many),
        (Route::DocumentDecode, documents::decode::one),
        (Route::BatchDocumentDecode, documents::decode::many),
        (Route::Tokenize, foreign::tokenize),
        (Route::TeiDecode, foreign::tei::decode),
        (Route::Detokenize, foreign::vllm::detokenize),
    ];
    let tokenizing = handlers.into_iter().fold(Router::new(), |router, (route, handler)| {
        router.route(
            route.path(),
            post(move |State(service), request: Request| dispatch::answer(service, route, handler, request)),
        )
    });
    let refuse = |error: fn() -> ApiError| {
        async move |State(service): State<Arc<Service>>, request: Request| {
            body::discard(&service, request.into_body());
            error()
        }
    };
    let router = tokenizing
        .route("/v1/models", get(models::list))
        .route("/v1/models/{name}", get(models::one))
        .route("/v1/models/{name}/vocab", get(models::vocabulary))
        .route("/v1/languages", get(models::languages))
        .route("/v1/admin/reload", post(admin::reload))
        .route("/info", get(foreign::tei::info))
        .route("/tokenizer_info", get(foreign::vllm::tokenizer_info))
        .route("/health", get(probes::foreign_health))
        .route("/healthz", get(probes::health))
        .route("/readyz", get(probes::readiness))
        .route("/metrics", get(probes::metrics))
        .route("/openapi.json", get(openapi::document))
        .merge(pages::router())
        .fallback(refuse(ApiError::unknown_route))
        .method_not_allowed_fallback(refuse(ApiError::wrong_method))
        .layer((
            from_fn_with_state(service.clone(), middleware::receive),
            CatchPanicLayer::custom(|_| ApiError::bug().into_response()),
        ))
        .with_state(service.clone());
    if service.origins.is_empty() { router } else { router.layer(cors(&service.origins)) }
}

fn cors(origins: &[Origin]) -> CorsLayer {
    let listed = origins.iter().filter_map(|origin| HeaderValue::from_str(origin.as_str()).ok());
    CorsLayer::new()
        .allow_origin(if origins.iter().any(Origin::is_any) { AllowOrigin::any() } else { AllowOrigin::list(listed) })
        .allow_methods([Method::GET, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([
            headers::FINGERPRINT,
            headers::MODEL,
            headers::CACHE,
            headers::REQUEST_ID,
            header::RETRY_AFTER,
        ])
        .max_age(Duration::from_secs(3600))
}

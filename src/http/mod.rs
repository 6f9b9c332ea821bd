//! The HTTP API.

mod batch;
mod body;
mod call;
mod decode;
mod encode;
mod error;
mod listener;
mod models;
mod probes;
mod wire;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use tower_http::catch_panic::CatchPanicLayer;

pub use listener::serve;

use crate::service::Service;
use crate::service::metrics::Route;
use call::Handler;
use error::ApiError;

fn router(service: Arc<Service>) -> Router {
    let handlers: [(Route, Handler); 4] = [
        (Route::Encode, encode::one),
        (Route::BatchEncode, encode::many),
        (Route::Decode, decode::one),
        (Route::BatchDecode, decode::many),
    ];
    let tokenizing = handlers.into_iter().fold(Router::new(), |router, (route, handler)| {
        router.route(
            route.path(),
            post(move |State(service), request: Request| call::answer(service, route, handler, request)),
        )
    });
    tokenizing
        .route("/v1/models", get(models::list))
        .route("/v1/models/{name}", get(models::one))
        .route("/v1/models/{name}/vocab", get(models::vocabulary))
        .route("/healthz", get(probes::health))
        .route("/readyz", get(probes::readiness))
        .route("/metrics", get(probes::metrics))
        .fallback(async || ApiError::unknown_route())
        .method_not_allowed_fallback(async || ApiError::wrong_method())
        .layer(CatchPanicLayer::custom(|_| ApiError::bug().into_response()))
        .with_state(service)
}

//! What orchestrators and monitors ask: `GET /healthz`, `/readyz`, `/health` and `/metrics`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::dialect::Dialect;
use super::error::ApiError;
use super::headers;
use crate::server::Service;

pub async fn health() -> Response {
    headers::json_response(r#"{"status":"ok"}"#.into())
}

pub async fn readiness(State(service): State<Arc<Service>>) -> Result<Response, ApiError> {
    if service.is_stopping() {
        Err(ApiError::stopping())
    } else if service.registry.is_ready() {
        Ok(headers::json_response(r#"{"status":"ready"}"#.into()))
    } else {
        Err(ApiError::loading())
    }
}

/// Other servers have one probe, which is readiness, in the words of [`health`].
pub async fn foreign_health(service: State<Arc<Service>>) -> Result<Response, ApiError> {
    readiness(service).await.map_err(|error| error.in_dialect(Dialect::LlamaCpp))?;
    Ok(health().await)
}

pub async fn metrics(State(service): State<Arc<Service>>) -> Result<Response, ApiError> {
    // With hundreds of models it takes too long for a thread that serves sockets.
    let page = tokio::task::spawn_blocking(move || service.render_metrics()).await.map_err(|_| ApiError::bug())?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], page).into_response())
}

//! `POST /v1/admin/reload`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use tokio::task;

use super::error::ApiError;
use crate::server::Service;
use crate::server::reload::Report;

pub async fn reload(State(service): State<Arc<Service>>) -> Result<Json<Report>, ApiError> {
    if !service.registry.is_ready() {
        return Err(ApiError::loading());
    }
    task::spawn_blocking(move || service.reload()).await.map(Json).map_err(|_| ApiError::bug())
}

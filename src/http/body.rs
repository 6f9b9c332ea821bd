//! Reads a request's body within the size limit.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};

use super::error::ApiError;

const DISCARD_FOR: Duration = Duration::from_secs(10);

pub async fn read(mut body: Body, limit: usize) -> Result<Bytes, ApiError> {
    if body.size_hint().lower() <= limit as u64 {
        match Limited::new(&mut body, limit).collect().await {
            Ok(collected) => return Ok(collected.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => {}
            Err(error) => return Err(ApiError::invalid_request(format!("the body could not be read: {error}"))),
        }
    }
    // Most clients read nothing until they have sent everything. If we hung up, they would see a
    // reset and never the refusal.
    tokio::spawn(tokio::time::timeout(DISCARD_FOR, async move { while let Some(Ok(_)) = body.frame().await {} }));
    Err(ApiError::body_too_large(limit))
}

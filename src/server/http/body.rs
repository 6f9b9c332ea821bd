//! Admission: reads a request's body within its size limit and the budget of all bodies.

use std::future;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;

use super::error::ApiError;
use super::stall_timer::{StallTimer, TooSlow};
use crate::server::Service;
use crate::server::budget::Claim;
use crate::server::memory::Account;

const DISCARD_FOR: Duration = Duration::from_secs(60);

/// A body that is being read, and charged as it grows.
pub struct BodyBuffer {
    bytes: Vec<u8>,
    limit: usize,
    claim: Claim,
}

impl BodyBuffer {
    pub fn new(service: &Service, account: &Arc<Account>) -> Self {
        Self { bytes: Vec::new(), limit: service.limits.body_bytes, claim: service.bodies.claim(account) }
    }

    pub fn push(&mut self, more: &[u8]) -> Result<(), ApiError> {
        self.check(more.len() as u64)?;
        self.claim.grow_to(self.bytes.len() + more.len())?;
        self.bytes.extend_from_slice(more);
        Ok(())
    }

    fn check(&self, more: u64) -> Result<(), ApiError> {
        if more > (self.limit - self.bytes.len()) as u64 { Err(ApiError::body_too_large(self.limit)) } else { Ok(()) }
    }

    /// The body stays charged until it is dropped.
    pub fn finish(self) -> Bytes {
        self.claim.attach(self.bytes.into())
    }
}

pub async fn read(service: &Service, account: &Arc<Account>, body: Body) -> Result<Bytes, ApiError> {
    let (mut upload, mut buffer) = (Upload::new(service, body), BodyBuffer::new(service, account));
    let mut admitted = buffer.check(upload.body.size_hint().lower());
    while admitted.is_ok() {
        let Some(more) = upload.next().await? else { return Ok(buffer.finish()) };
        admitted = buffer.push(&more);
    }
    upload.discard();
    admitted.map(|()| Bytes::new())
}

/// Reads and drops the body of a request that is refused unread.
pub fn discard(service: &Service, body: Body) {
    Upload::new(service, body).discard();
}

struct Upload {
    body: Body,
    timer: StallTimer,
}

impl Upload {
    fn new(service: &Service, body: Body) -> Self {
        Self { body, timer: StallTimer::new(service.limits.stall) }
    }

    async fn next(&mut self) -> Result<Option<Bytes>, ApiError> {
        let frame = future::poll_fn(|cx| {
            let step = Pin::new(&mut self.body).poll_frame(cx);
            self.timer.watch(cx, step)
        });
        let frame = frame.await.map_err(|TooSlow| ApiError::too_slow())?.transpose();
        let frame =
            frame.map_err(|error| ApiError::invalid_request(format!("the request body could not be read: {error}")))?;
        Ok(frame
            .map(|frame| frame.into_data().unwrap_or_default())
            .inspect(|data| self.timer.record_progress(data.len(), 0.0)))
    }

    /// Most clients read nothing until they have sent everything. If we hung up, they would see a
    /// reset and never the error.
    fn discard(mut self) {
        if !self.body.is_end_stream() {
            tokio::spawn(tokio::time::timeout(
                DISCARD_FOR,
                async move { while let Ok(Some(_)) = self.next().await {} },
            ));
        }
    }
}

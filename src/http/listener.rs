//! Accepts connections until told to stop.

use std::io;
use std::sync::Arc;

use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use crate::service::Service;

/// After `stop` it accepts nothing more, and returns once the requests under way are answered.
pub async fn serve(
    listener: TcpListener,
    service: Arc<Service>,
    stop: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    // This fails only for a connection that is already gone.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, super::router(service)).with_graceful_shutdown(stop).await
}

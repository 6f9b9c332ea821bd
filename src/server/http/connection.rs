//! One client's connection. A client that is silent, trickles or does not read is dropped.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;

use super::stall_timer::{StallTimer, TooSlow};
use crate::config::Limits;

/// Bounds a request's head, and what an idle connection holds.
const BUFFER_BYTES: usize = 64 << 10;

/// Unbounded, the kernel takes megabytes at once and then hides that a slow client is reading them.
#[cfg(target_os = "linux")]
const UNSENT_BYTES: u32 = 128 << 10;

/// A connection being served. Dropping this closes it.
pub struct Connection {
    task: JoinHandle<()>,
    phase: SharedPhase,
}

#[derive(Clone, Copy)]
enum Phase {
    /// Waiting since this instant for a request's head.
    Waiting(Instant),
    Handling,
    Sending,
}

#[derive(Clone)]
struct SharedPhase(Arc<Mutex<Phase>>);

impl SharedPhase {
    fn get(&self) -> Phase {
        *self.0.lock().expect("no holder panics")
    }

    fn set(&self, phase: Phase) {
        *self.0.lock().expect("no holder panics") = phase;
    }
}

impl Connection {
    pub fn serve(stream: TcpStream, router: Router, limits: &Limits) -> Self {
        // Setting these options fails only for a connection that is already gone.
        let _ = stream.set_nodelay(true);
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(UNSENT_BYTES);
        let phase = SharedPhase(Arc::new(Mutex::new(Phase::Waiting(Instant::now()))));
        let socket = Socket { stream, stall_timer: StallTimer::new(limits.stall), phase: phase.clone() };
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(limits.idle).max_buf_size(BUFFER_BYTES);

        let (router, shared) = (TowerToHyperService::new(router), phase.clone());
        let task = tokio::spawn(async move {
            let answer = service_fn(|request| async {
                shared.set(Phase::Handling);
                let response = router.call(request).await;
                shared.set(Phase::Sending);
                response
            });
            // An error here is the client's, and there is nobody left to tell.
            let _ = http.serve_connection(TokioIo::new(socket), answer).await;
        });
        Self { task, phase }
    }

    /// Closes the connection, and returns once its file descriptor is free.
    pub async fn close(mut self) {
        self.task.abort();
        let _ = (&mut self.task).await;
    }

    pub fn is_open(&self) -> bool {
        !self.task.is_finished()
    }

    /// How long the connection has been without a request. A partial head does not count as one.
    pub fn idle_for(&self) -> Duration {
        match self.phase.get() {
            Phase::Waiting(since) => since.elapsed(),
            Phase::Handling | Phase::Sending => Duration::ZERO,
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A stream whose writes time out, and which records when an answer has left.
struct Socket {
    stream: TcpStream,
    stall_timer: StallTimer,
    phase: SharedPhase,
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        let step = Pin::new(&mut self.stream).poll_write_vectored(cx, parts);
        let written = ready!(self.stall_timer.watch(cx, step)).map_err(|TooSlow| io::ErrorKind::TimedOut)??;
        self.stall_timer.record_progress(written);
        Poll::Ready(Ok(written))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper flushes once it has written all that it holds, and holds each of our answers whole.
    fn poll_flush(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        self.stall_timer.finish();
        if let Phase::Sending = self.phase.get() {
            self.phase.set(Phase::Waiting(Instant::now()));
        }
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

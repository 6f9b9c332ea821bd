//! One client's connection. A client that is silent, trickles or does not read is dropped.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;

use super::stall_timer::{MIN_BYTES_PER_SECOND, StallTimer, TooSlow};
use crate::server::Service as Server;
use crate::server::budget::Budget;

/// Bounds a request's head, and what an idle connection holds.
const BUFFER_BYTES: usize = 64 << 10;

/// While answers are short of room, one that would not be sent within this many seconds gives up its own.
const TIGHT_SECONDS: f64 = 20.0;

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
    /// Waiting for more of a body, of which the slowest link would have sent this much by that instant.
    Receiving(Instant),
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
    pub fn serve(stream: TcpStream, router: Router, server: &Server) -> Self {
        let (limits, answers) = (&server.limits, server.answers.clone());
        // Setting these options fails only for a connection that is already gone.
        let _ = stream.set_nodelay(true);
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(UNSENT_BYTES);
        let phase = SharedPhase(Arc::new(Mutex::new(Phase::Waiting(Instant::now()))));
        let socket = Socket { stream, stall_timer: StallTimer::new(limits.stall), answers, phase: phase.clone() };
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(limits.idle).max_buf_size(BUFFER_BYTES);

        let (router, shared) = (TowerToHyperService::new(router), phase.clone());
        let task = tokio::spawn(async move {
            let answer = service_fn(|request: hyper::Request<Incoming>| async {
                shared.set(Phase::Handling);
                let request = request.map(|body| WatchedBody { body, due: None, phase: shared.clone() });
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
            Phase::Receiving(_) | Phase::Handling | Phase::Sending => Duration::ZERO,
        }
    }

    /// How far its body has fallen behind the slowest link.
    pub fn behind_by(&self) -> Duration {
        if let Phase::Receiving(due) = self.phase.get() { due.elapsed() } else { Duration::ZERO }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A request's body, which tells its connection when the client keeps it waiting.
struct WatchedBody {
    body: Incoming,
    /// Unset until it first has to wait.
    due: Option<Instant>,
    phase: SharedPhase,
}

impl Body for WatchedBody {
    type Data = bytes::Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<hyper::Result<Frame<Self::Data>>>> {
        let step = Pin::new(&mut self.body).poll_frame(cx);
        let next = match (&step, self.due) {
            (Poll::Pending, _) => Phase::Receiving(*self.due.get_or_insert_with(Instant::now)),
            (Poll::Ready(_), None) => return step,
            (Poll::Ready(frame), Some(due)) => {
                let bytes = frame.iter().flatten().filter_map(Frame::data_ref).map(|data| data.len()).sum::<usize>();
                self.due = Some(due + Duration::from_secs_f64(bytes as f64 / MIN_BYTES_PER_SECOND));
                Phase::Handling
            }
        };
        // The rest of a refused body is read after its answer has left.
        if let Phase::Handling | Phase::Receiving(_) = self.phase.get() {
            self.phase.set(next);
        }
        step
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// A stream whose writes time out, and which records when an answer has left.
struct Socket {
    stream: TcpStream,
    stall_timer: StallTimer,
    answers: Arc<Budget>,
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
        let unsent = if self.answers.is_tight() { parts.iter().map(|part| part.len()).sum() } else { 0 };
        self.stall_timer.record_progress(written, unsent as f64 / TIGHT_SECONDS);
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

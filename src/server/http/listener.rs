//! Accepts connections until told to stop. When there is no room for another, the one that has been
//! idle or has trickled for longest goes, so that such clients cannot lock out the rest.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::time;

use super::connection::Connection;
use crate::server::Service;

/// A connection that has been quiet for less than this may have a request on the wire.
const SAFELY_IDLE: Duration = Duration::from_millis(250);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const BACKLOG: i32 = 4096;

pub async fn bind(address: &str) -> io::Result<TcpListener> {
    // The usual soft limit of 1,024 files is for programs that call `select`. If it cannot be
    // raised, it just becomes the cap on connections.
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    let listener = TcpListener::bind(address).await?;
    rustix::net::listen(&listener, BACKLOG)?;
    Ok(listener)
}

/// After `stop` it accepts nothing more, and returns once every request that it took is answered.
pub async fn serve(listener: TcpListener, router: Router, service: Arc<Service>, stop: impl Future<Output = ()>) {
    let (mut clients, mut stop) = (Clients { open: Vec::new(), router, service }, pin!(stop));
    loop {
        tokio::select! {
            accepted = listener.accept() => clients.take(accepted.map(|(stream, _)| stream)).await,
            () = &mut stop => break,
        }
    }
    // These clients are connected already, and closing the listener would reset them.
    let waiting: Vec<_> = listener.into_std().map_or(Vec::new(), |it| it.incoming().map_while(Result::ok).collect());
    for stream in waiting {
        clients.take(stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream))).await;
    }
    clients.drain().await;
}

struct Clients {
    /// Closed connections linger here until the room is needed.
    open: Vec<Connection>,
    router: Router,
    service: Arc<Service>,
}

impl Clients {
    async fn take(&mut self, accepted: io::Result<TcpStream>) {
        match accepted {
            Ok(stream) => {
                while self.open.len() >= self.service.limits.connections {
                    self.make_room().await;
                }
                self.open.push(Connection::serve(stream, self.router.clone(), &self.service));
            }
            Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::MFILE | Errno::NFILE)) => {
                self.make_room().await;
            }
            // That client has left already, or the system is short of memory.
            Err(_) => time::sleep(POLL_INTERVAL).await,
        }
    }

    /// Forgets the closed connections, or else closes the idlest or the slowest, or else waits a moment.
    async fn make_room(&mut self) {
        let before = self.open.len();
        self.open.retain(Connection::is_open);
        if self.open.len() < before {
            return;
        }
        let longest = |time: fn(&Connection) -> Duration| {
            self.open.iter().map(time).zip(0..).max().filter(|&(it, _)| it >= SAFELY_IDLE)
        };
        match longest(Connection::idle_for).or_else(|| longest(Connection::behind_by)) {
            Some((_, index)) => self.open.swap_remove(index).close().await,
            None => time::sleep(POLL_INTERVAL).await,
        }
    }

    /// Waits for the busy connections, which close themselves since every answer now says `Connection: close`.
    async fn drain(mut self) {
        while !self.open.is_empty() {
            time::sleep(POLL_INTERVAL).await;
            self.open.retain(|connection| connection.is_open() && connection.idle_for() < SAFELY_IDLE);
        }
    }
}

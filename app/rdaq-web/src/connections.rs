//! Our own accept loop. axum's has no time-outs and no cap, so silent clients would hold sockets
//! for ever, and one half-sent request would block shutdown.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::Request;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use tokio_io_timeout::TimeoutStream;

use crate::guard::Peer;

const MAX_HEADER_BYTES: usize = 32 << 10;
/// How long answers under way may take once the server is told to stop.
const SHUTDOWN_DEADLINE: Duration = Duration::from_secs(1);
/// Accepting fails when descriptors run out; trying again at once would only spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    /// Further clients wait in the kernel's queue.
    connections: usize,
    /// The time allowed for a request's headers, between requests, and for a write to progress.
    patience: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        // Half of the usual 1024 descriptors, so that the recorder can always open its files.
        Self { connections: 512, patience: Duration::from_secs(10) }
    }
}

/// Serves until the sender of `stopped` is dropped.
pub(crate) async fn serve(
    listener: TcpListener,
    router: Router,
    limits: Limits,
    stopped: oneshot::Receiver<()>,
) {
    let open = GracefulShutdown::new();
    tokio::select! {
        () = accept(listener, router, limits, &open) => {}
        _ = stopped => {}
    }
    // Whatever outlasts the deadline goes with the runtime.
    let _ = tokio::time::timeout(SHUTDOWN_DEADLINE, open.shutdown()).await;
}

async fn accept(listener: TcpListener, router: Router, limits: Limits, open: &GracefulShutdown) {
    let places = Arc::new(Semaphore::new(limits.connections));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(limits.patience)
        .max_buf_size(MAX_HEADER_BYTES)
        .half_close(true);
    while let Ok(place) = places.clone().acquire_owned().await {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::debug!("cannot accept an HTTP connection: {error}");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        // Failure costs only latency.
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(limits.patience));
        let routes = TowerToHyperService::new(router.clone());
        let service = service_fn(move |mut request: Request<_>| {
            request.extensions_mut().insert(Peer(peer.ip()));
            routes.call(request)
        });
        let connection = open.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
        tokio::spawn(async move {
            if let Err(error) = connection.await {
                tracing::debug!("HTTP connection from {peer} ended: {error}");
            }
            drop(place);
        });
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpStream;
    use std::time::Instant;

    use serde_json::Value;

    use super::*;
    use crate::{Instrument, Server};

    struct Verbose;

    impl Instrument for Verbose {
        fn status(&self) -> Value {
            // More than the sockets' buffers can hide.
            "x".repeat(16 << 20).into()
        }
        fn spectrum(&self, _: Option<usize>) -> Option<Value> {
            None
        }
        fn healthy(&self) -> bool {
            true
        }
        fn reset_spectrum(&self) {}
        fn start_recording(&self) -> Result<(), String> {
            Ok(())
        }
        fn stop_recording(&self) -> Result<(), String> {
            Ok(())
        }
    }

    #[test]
    fn a_stalled_client_holds_its_place_only_until_the_time_out() {
        let patience = Duration::from_millis(300);
        let mut server = Server::bind(([127, 0, 0, 1], 0).into()).unwrap();
        server.limits = Limits { connections: 1, patience };
        let address = server.address();
        let _running = server.serve(Arc::new(Verbose)).unwrap();
        let send = |text: &str| {
            let mut stream = TcpStream::connect(address).unwrap();
            stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
            stream.write_all(text.as_bytes()).unwrap();
            stream
        };
        let stalls = [
            ("silent", "", true),
            ("half a header", "GET / HTTP/1.1\r\nHo", true),
            ("idle", "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", true),
            ("never reads", "GET /api/v1/status HTTP/1.1\r\nHost: localhost\r\n\r\n", true),
            (
                "half a body",
                "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nx",
                false,
            ),
        ];
        for (name, text, waits) in stalls {
            let start = Instant::now();
            let _stalled = send(text);
            let mut next = send("GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n");
            let mut answer = String::new();
            next.read_to_string(&mut answer).expect(name);
            assert!(answer.contains("200 OK"), "{name}: {answer}");
            assert!(!waits || start.elapsed() >= patience, "{name}: the cap was passed");
        }
    }
}

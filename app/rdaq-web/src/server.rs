//! The server's life. Binding comes first and apart, so that a busy port is reported before
//! anything has been acquired.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::oneshot;

use crate::connections::{self, Limits};
use crate::{Instrument, WebError, api};

/// How long shutdown waits for a call into the instrument before leaving it behind.
const CALL_DEADLINE: Duration = Duration::from_millis(500);

/// A port that is held but not yet served.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    pub(crate) limits: Limits,
}

/// A server at work. Dropping it stops the server within two seconds, whatever its clients do.
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct Running(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Server {
    /// Takes `address`. Port 0 takes any free port.
    pub fn bind(address: SocketAddr) -> Result<Self, WebError> {
        let bound = TcpListener::bind(address).and_then(|listener| {
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, listener, limits: Limits::default() })
        });
        bound.map_err(|error| WebError::Bind { address, error })
    }

    /// The address held, with its real port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves `instrument` from a new thread.
    pub fn serve(self, instrument: Arc<dyn Instrument>) -> Result<Running, WebError> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(api::THREADS)
            .thread_name("rdaq-http-call")
            .build()
            .map_err(WebError::Start)?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(self.listener).map_err(WebError::Start)?
        };
        let router = api::router(instrument, self.address.ip());
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("rdaq-http".into()).spawn(move || {
            runtime.block_on(connections::serve(listener, router, self.limits, stopped));
            runtime.shutdown_timeout(CALL_DEADLINE);
        });
        Ok(Running(Some((stop, thread.map_err(WebError::Start)?))))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            if thread.join().is_err() {
                tracing::error!("the HTTP server's thread panicked");
            }
        }
    }
}

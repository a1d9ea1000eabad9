//! The two kinds of failure: the server cannot start, or one request is refused.

use std::io;
use std::net::SocketAddr;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// The server cannot start.
#[derive(Debug, thiserror::Error)]
pub enum WebError {
    /// The address cannot be had.
    #[error("cannot listen on {address}: {}, or use --listen off", cure(error))]
    Bind {
        /// The address asked for.
        address: SocketAddr,
        /// The system's refusal.
        error: io::Error,
    },
    /// Its thread or event loop cannot be made.
    #[error("cannot start the HTTP server: {0}; use --listen off to run without it")]
    Start(io::Error),
}

fn cure(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::AddrInUse => {
            "the port is in use, perhaps by another rdaq; choose another with --listen PORT".into()
        }
        io::ErrorKind::PermissionDenied => {
            "this user may not use that port; choose one above 1023 with --listen PORT".into()
        }
        io::ErrorKind::AddrNotAvailable => {
            "this machine has no such address; give one of its own with --listen".into()
        }
        _ => format!("{error}; choose another address with --listen"),
    }
}

/// A refused request. All have one shape: `{"error": {"code": ..., "message": ...}}`.
#[derive(Debug)]
pub(crate) struct Refusal {
    status: StatusCode,
    pub(crate) code: &'static str,
    message: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = json!({ "error": { "code": self.code, "message": self.message } });
        (self.status, Json(body)).into_response()
    }
}

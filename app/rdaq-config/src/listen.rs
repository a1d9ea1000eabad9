//! Where to serve HTTP. Names are never looked up, so a config means the same on every network,
//! and a bare port stays on this machine.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use crate::error::excerpt;

/// Whether and where the page and the API are served.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listen {
    /// Nowhere.
    Off,
    /// On this address. Port 0 takes any free one.
    On(SocketAddr),
}

/// Text that is not a place to listen.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "\"{0}\" is not an address to listen on; use off, a port up to 65535, or an IP address and \
     port such as 127.0.0.1:8080 or [::1]:8080 (the only host name allowed is localhost)"
)]
pub struct ListenError(String);

impl Listen {
    fn loopback(port: u16) -> Self {
        Self::On((Ipv4Addr::LOCALHOST, port).into())
    }
}

impl Default for Listen {
    fn default() -> Self {
        Self::loopback(8080)
    }
}

impl FromStr for Listen {
    type Err = ListenError;

    fn from_str(text: &str) -> Result<Self, ListenError> {
        let lower = text.trim().to_ascii_lowercase();
        let address = lower.strip_prefix("http://").map_or(&*lower, |it| it.trim_end_matches('/'));
        // Tools that speak YAML 1.1 rewrite `off` as `false`.
        if matches!(address, "off" | "false") {
            return Ok(Self::Off);
        }
        let port = address.strip_prefix("localhost:").or(address.strip_prefix(':'));
        let local = port.unwrap_or(address).parse().map(Self::loopback);
        local.or(address.parse().map(Self::On)).map_err(|_| ListenError(excerpt(text)))
    }
}

impl fmt::Display for Listen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.pad("off"),
            Self::On(address) => address.fmt(f),
        }
    }
}

//! What the owner chooses, and what follows from it.

use std::net::SocketAddr;
use std::path::PathBuf;

/// Where and how to serve.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    /// Where to listen. Port 0 takes any free port.
    pub address: SocketAddr,
    /// Whether to speak TLS. `None` does so off loopback, or with a certificate.
    pub tls: Option<bool>,
    /// The owner's certificate chain and private key, as PEM. Without them TLS is self-signed.
    pub certificate: Option<(PathBuf, PathBuf)>,
    /// Further names that `Host` may hold.
    pub hosts: Vec<String>,
    /// Asks for a token on loopback too, for a reverse proxy there.
    pub always_sign_in: bool,
    /// The folder for the tokens and the self-signed certificate. `None` is `$STATE_DIRECTORY`,
    /// else `$XDG_STATE_HOME/rdaq`, else `~/.local/state/rdaq`.
    pub state_dir: Option<PathBuf>,
}

impl Settings {
    /// The defaults for `address`.
    #[cfg(test)]
    pub(crate) fn on(address: SocketAddr) -> Self {
        Self {
            address,
            tls: None,
            certificate: None,
            hosts: Vec::new(),
            always_sign_in: false,
            state_dir: None,
        }
    }

    pub(crate) fn on_loopback(&self) -> bool {
        self.address.ip().to_canonical().is_loopback()
    }

    pub(crate) fn wants_sign_in(&self) -> bool {
        self.always_sign_in || !self.on_loopback()
    }

    pub(crate) fn wants_tls(&self) -> bool {
        self.tls.unwrap_or(self.certificate.is_some() || !self.on_loopback())
    }

    /// `hosts`, spelled as the guard compares them.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        self.hosts.iter().map(|name| crate::origin::plain_name(name))
    }

    pub(crate) fn warning(&self) -> Option<&'static str> {
        if !self.on_loopback() && !self.wants_tls() {
            Some(
                "TLS is off, so anyone on the network can read the tokens and the data as they \
                 pass; set http.tls to auto",
            )
        } else if !self.wants_sign_in() && !self.hosts.is_empty() {
            Some(
                "sign-in is off on loopback, so a proxy's clients are refused, or are all the owner; set \
                 http.sign_in to always",
            )
        } else {
            None
        }
    }
}

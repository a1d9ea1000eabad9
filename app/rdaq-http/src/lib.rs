//! The HTTP server: connections, TLS, guards and sign-in. It serves whatever router it is given,
//! and knows only which routes are public and which take a large body.

mod body;
mod connections;
mod error;
mod extract;
mod guard;
mod lane;
mod limits;
mod machine;
mod origin;
mod permit;
mod places;
mod refusal;
mod server;
mod settings;
mod sign_in;
mod socket;
mod state;
mod stopping;
#[cfg(test)]
mod tests;
mod text;
mod tls;
mod tokens;
mod upload;

pub use error::HttpError;
pub use extract::{JsonBody, PathOf, QueryOf};
pub use lane::Lane;
pub use permit::{Owner, Permit, Role};
pub use refusal::{ErrorDocument, FieldError, Refusal};
pub use server::{Running, Server};
pub use settings::Settings;
pub use sign_in::session_routes;
pub use stopping::Stopping;
pub use text::{attachment, csv_field};
pub use tokens::TokenFile;
pub use upload::Upload;

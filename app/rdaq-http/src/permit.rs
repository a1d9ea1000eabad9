//! What a request was let in as.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::Serialize;
use utoipa::ToSchema;

use crate::Refusal;
use crate::sign_in::Keyring;
use crate::tokens::Tokens;

/// What a token allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Everything.
    Owner,
    /// Looking and downloading.
    Viewer,
}

impl Role {
    pub(crate) const ALL: [Self; 2] = [Self::Owner, Self::Viewer];
}

/// An extension of every request but the public ones.
#[derive(Debug, Clone)]
pub struct Permit {
    role: Role,
    /// The tokens then and now; none where sign-in is off.
    tokens: Option<(Arc<Tokens>, Arc<Keyring>)>,
}

impl Permit {
    pub(crate) const WITHOUT_SIGN_IN: Self = Self { role: Role::Owner, tokens: None };

    pub(crate) fn by_token(role: Role, tokens: Arc<Tokens>, keyring: Arc<Keyring>) -> Self {
        Self { role, tokens: Some((tokens, keyring)) }
    }

    /// False once the token behind it has been renewed. Cheap enough to ask for every frame.
    pub fn is_valid(&self) -> bool {
        self.tokens.as_ref().is_none_or(|(then, keyring)| {
            keyring.tokens().of(self.role).is(then.of(self.role).bytes())
        })
    }

    pub(crate) fn role(&self) -> Role {
        self.role
    }
}

/// An extractor for a GET that a viewer may not make. Refuses with 403 `read_only`.
#[derive(Debug, Clone, Copy)]
pub struct Owner;

impl<S: Send + Sync> FromRequestParts<S> for Owner {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let role = parts.extensions.get().map(Permit::role);
        if role == Some(Role::Owner) { Ok(Self) } else { Err(read_only()) }
    }
}

pub(crate) fn read_only() -> Refusal {
    let message = "this token is read-only; sign in with the owner's, which `rdaq token` prints";
    Refusal::new(StatusCode::FORBIDDEN, "read_only", message)
}

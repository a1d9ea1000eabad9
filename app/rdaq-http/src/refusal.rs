//! The one shape in which any request is refused.

use std::borrow::Cow;

use axum::Json;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

/// The body of every refusal.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ErrorDocument {
    error: ErrorDetail,
}

/// Why a request was refused.
#[derive(Debug, Clone, Serialize, ToSchema)]
struct ErrorDetail {
    /// A fixed word, for programs.
    code: Cow<'static, str>,
    /// The cause and the cure, for people.
    message: String,
    /// What is wrong with each field, where the request has fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    fields: Vec<FieldError>,
}

/// What is wrong with one field of a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct FieldError {
    /// Its dotted name, such as `spectrum.fft`.
    pub field: String,
    /// The cause and the cure.
    pub message: String,
}

/// A refused request. It answers with an [`ErrorDocument`].
#[derive(Debug, Clone)]
pub struct Refusal {
    status: StatusCode,
    error: ErrorDetail,
    headers: Vec<(HeaderName, HeaderValue)>,
}

impl Refusal {
    /// `code` is for programs; `message` names the cause and the cure.
    pub fn new(
        status: StatusCode,
        code: impl Into<Cow<'static, str>>,
        message: impl Into<String>,
    ) -> Self {
        let error = ErrorDetail { code: code.into(), message: message.into(), fields: Vec::new() };
        Self { status, error, headers: Vec::new() }
    }

    /// Says which fields are at fault.
    pub fn with_fields(mut self, fields: Vec<FieldError>) -> Self {
        self.error.fields = fields;
        self
    }

    /// Adds a header to the answer, such as `Retry-After`.
    pub fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.push((name, value));
        self
    }

    /// The word for programs.
    pub fn code(&self) -> &str {
        &self.error.code
    }

    /// The sentence for people.
    pub fn message(&self) -> &str {
        &self.error.message
    }

    pub(crate) fn internal() -> Self {
        let message = "rdaq failed while answering; see its log";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(ErrorDocument { error: self.error })).into_response();
        response.headers_mut().extend(self.headers);
        if self.status == StatusCode::UNAUTHORIZED {
            // RFC 9110 wants a challenge with every 401.
            let challenge = HeaderValue::from_static("Bearer realm=\"rdaq\"");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        response
    }
}

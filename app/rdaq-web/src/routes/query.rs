//! What several routes take in their path, query or body, and how they refuse it.

use axum::http::StatusCode;
use rdaq_core::Timestamp;
use rdaq_http::{FieldError, Refusal};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use utoipa::IntoParams;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct Named {
    /// Its name in the config.
    pub(super) name: String,
}

impl Named {
    /// Its place in the list `section` of the settings' `values`. Otherwise 404 with `code`.
    pub(super) fn place_in(
        &self,
        values: &Value,
        section: &str,
        code: &'static str,
    ) -> Result<usize, Refusal> {
        let mut entries = values[section].as_array().into_iter().flatten();
        entries.position(|entry| entry["name"] == *self.name).ok_or_else(|| {
            let name: String = self.name.chars().take(100).collect();
            let message = format!("nothing in `{section}` is named {name:?}; see /api/v1/settings");
            Refusal::new(StatusCode::NOT_FOUND, code, message)
        })
    }
}

/// An RFC 3339 time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Time(pub(super) Timestamp);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        // The `+` of an offset arrives as a space unless it was escaped, and by hand it never is.
        let mended = || text.rsplit_once(' ').map(|(time, offset)| format!("{time}+{offset}"));
        let time = text.parse().ok().or_else(|| mended()?.parse().ok());
        let cure = "give a time with its zone, such as 2026-12-25T10:00:00Z";
        time.map(Self).ok_or_else(|| serde::de::Error::custom(cure))
    }
}

pub(super) fn bad_query(message: impl ToString) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, "bad_query", message.to_string())
}

/// Refuses the value of one `field` of a body.
pub(super) fn unusable(field: &str, code: &'static str, message: impl ToString) -> Refusal {
    let field = FieldError { field: field.to_owned(), message: message.to_string() };
    Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, code, &field.message).with_fields(vec![field])
}

/// Refuses a `limit` over `most`.
pub(super) fn within(limit: usize, most: usize) -> Result<usize, Refusal> {
    let cure = "and page with after";
    let refusal = || bad_query(format!("limit is {limit}; ask for at most {most}, {cure}"));
    (limit <= most).then_some(limit).ok_or_else(refusal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_as_people_put_it_in_a_url() {
        let read =
            |text: &str| Time::deserialize(Value::from(text)).ok().map(|it| it.0.as_second());
        // By `date -d 2026-12-25T10:00:00Z +%s`.
        for text in [
            "2026-12-25T10:00:00Z",
            "2026-12-25T10:00:00.000000001Z",
            "2026-12-25T11:00:00+01:00",
            "2026-12-25T11:00:00 01:00",
            "2026-12-25 11:00:00 01:00",
            "2026-12-25 05:00-05:00",
        ] {
            assert_eq!(read(text), Some(1_798_192_800), "{text}");
        }
        assert_eq!(["", "2026-12-25T10:00:00", "2026-12-25 10:00", "now"].map(read), [None; 4]);
    }
}

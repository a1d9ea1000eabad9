//! Answers of many megabytes. One that is made whole stays in memory until its client has taken
//! it, so all of those share an allowance. A long table is made a piece at a time instead.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use rdaq_http::{Lane, Permit, Refusal, attachment};
use serde::Serialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Three of the largest pages of history.
const ALLOWANCE_MIB: usize = 256;

#[derive(Clone)]
pub(super) struct Bulk {
    lane: Lane,
    free_mib: Arc<Semaphore>,
}

/// Gives its share back when the last of its bytes has left.
struct Held {
    bytes: Vec<u8>,
    _share: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Bulk {
    pub(super) fn new() -> Self {
        Self { lane: Lane::new(2), free_mib: Arc::new(Semaphore::new(ALLOWANCE_MIB)) }
    }

    pub(super) async fn json<T: Serialize>(
        &self,
        make: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<Response, Refusal> {
        let body = self.whole(|| serde_json::to_vec(&make()?).map_err(unwritable)).await?;
        Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
    }

    pub(super) async fn whole(
        &self,
        make: impl FnOnce() -> Result<Vec<u8>, Refusal> + Send + 'static,
    ) -> Result<Body, Refusal> {
        let free_mib = Arc::clone(&self.free_mib);
        let held = self.lane.run(move || {
            let mut bytes = make()?;
            bytes.shrink_to_fit();
            // Rounded down, so that a small answer is never refused.
            let share = free_mib.try_acquire_many_owned((bytes.len() >> 20) as u32);
            let why = "other large answers are still being sent; try again, or ask for less";
            Ok(Held { bytes, _share: share.map_err(|_| too_many_downloads(why))? })
        });
        Ok(Bytes::from_owner(held.await?).into())
    }

    /// Calls `next` whenever the client has room, until that gives `None`. An error breaks the
    /// connection, so that the client cannot take a part for the whole.
    pub(super) fn in_pieces(
        &self,
        permit: Permit,
        next: impl FnMut() -> Result<Option<Vec<u8>>, &'static str> + Send + 'static,
    ) -> Body {
        let start = (self.lane.clone(), permit, next);
        Body::from_stream(futures_util::stream::try_unfold(
            start,
            |(lane, permit, mut next)| async {
                if !permit.is_valid() {
                    return Err("its token was renewed");
                }
                let made = lane.run(move || Ok((next(), next))).await;
                let (piece, next) = made.map_err(|_| "rdaq failed while answering")?;
                Ok(piece?.map(|piece| (piece, (lane, permit, next))))
            },
        ))
    }
}

/// `body` as the file `stem.csv`, whose name says so if its data are computed.
pub(super) fn csv_file(stem: &str, modelled: bool, body: impl Into<Body>) -> Response {
    let name = format!("{stem}{}.csv", if modelled { "-modelled" } else { "" });
    let kind = (CONTENT_TYPE, HeaderValue::from_static("text/csv; charset=utf-8"));
    ([kind, (CONTENT_DISPOSITION, attachment(&name))], body.into()).into_response()
}

pub(super) fn unwritable(error: impl std::fmt::Display) -> Refusal {
    let message = format!("cannot write the answer: {error}");
    Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
}

pub(super) fn too_many_downloads(why: &str) -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too_many_downloads", why)
        .with_header(RETRY_AFTER, HeaderValue::from_static("10"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn answers_that_nobody_takes_keep_out_only_large_ones_and_only_while_they_last() {
        let bulk = Bulk { free_mib: Arc::new(Semaphore::new(5)), ..Bulk::new() };
        let ask = async |bytes: usize| bulk.whole(move || Ok(vec![0; bytes])).await;
        let untaken = [ask(3 << 20).await.unwrap(), ask(2 << 20).await.unwrap()];
        assert_eq!(ask(1 << 20).await.unwrap_err().code(), "too_many_downloads");
        assert!(ask((1 << 20) - 1).await.is_ok());
        drop(untaken);
        assert!(ask(5 << 20).await.is_ok());
    }
}

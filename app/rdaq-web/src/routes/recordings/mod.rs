//! The routes of the folder of recordings. Every call may wait for the disk, so each kind of work
//! has a lane, and a slow list cannot hold up a download.

mod conditions;
mod csv;
mod download;
mod entries;
mod transfer;

use std::sync::Arc;

use axum::http::StatusCode;
use rdaq_http::{Lane, Refusal};
use rdaq_library::{Library, LibraryError};
use tokio::sync::Semaphore;
use transfer::Transfers;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::query::unusable;

/// Downloads that have files open but no place yet. More wait unopened, so that a crowd of small
/// ones cannot take the descriptors that the recorder needs.
const MAX_OPENINGS: usize = 16;

#[derive(Clone)]
struct Shelf {
    library: Arc<Library>,
    lists: Lane,
    previews: Lane,
    /// Work on one recording's metadata.
    lookups: Lane,
    openings: Arc<Semaphore>,
    transfers: Transfers,
}

pub(crate) fn routes(library: Arc<Library>) -> OpenApiRouter {
    OpenApiRouter::new()
        .routes(routes!(entries::list))
        .routes(routes!(csv::list))
        .routes(routes!(entries::details, entries::change, entries::delete))
        .routes(routes!(entries::preview))
        .routes(routes!(download::archive))
        .routes(routes!(download::data))
        .routes(routes!(download::meta))
        .with_state(Shelf::new(library))
}

impl Shelf {
    fn new(library: Arc<Library>) -> Self {
        let (lists, previews, lookups) = (Lane::new(1), Lane::new(1), Lane::new(2));
        let openings = Arc::new(Semaphore::new(MAX_OPENINGS));
        Self { library, lists, previews, lookups, openings, transfers: Transfers::default() }
    }

    async fn ask<T: Send + 'static>(
        &self,
        lane: &Lane,
        call: impl FnOnce(&Library) -> Result<T, LibraryError> + Send + 'static,
    ) -> Result<T, Refusal> {
        let library = Arc::clone(&self.library);
        lane.run(move || call(&library).map_err(refusal)).await
    }
}

fn refusal(error: LibraryError) -> Refusal {
    let (status, code) = match error {
        LibraryError::NoSuchRecording(_) => (StatusCode::NOT_FOUND, "no_such_recording"),
        LibraryError::NoSuchChannel { .. } => (StatusCode::NOT_FOUND, "no_such_channel"),
        LibraryError::Kept(_) | LibraryError::Needed { .. } => (StatusCode::CONFLICT, "kept"),
        LibraryError::InUse(_) => (StatusCode::CONFLICT, "in_use"),
        LibraryError::Unreadable(_) | LibraryError::Changed(_) => {
            (StatusCode::CONFLICT, "unreadable")
        }
        LibraryError::BadSlice(_) => (StatusCode::UNPROCESSABLE_ENTITY, "bad_slice"),
        LibraryError::NoteTooLong(_) => return unusable("note", "bad_note", error),
        LibraryError::Storage { .. } => (StatusCode::INTERNAL_SERVER_ERROR, "storage"),
        LibraryError::Processing(_) => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
    };
    Refusal::new(status, code, error.to_string())
}

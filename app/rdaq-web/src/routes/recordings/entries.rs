//! The list, and what is asked of one recording short of downloading it.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use rdaq_http::{ErrorDocument, JsonBody, PathOf, QueryOf, Refusal};
use rdaq_library::{
    Library, RecordingChange, RecordingDetails, RecordingList, RecordingPreview, RecordingSummary,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Shelf;
use crate::routes::query::bad_query;

const USUAL_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct Named {
    /// The name of the recording's files, without the extension.
    pub(super) name: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// How many to pass over.
    offset: Option<usize>,
    /// The most to give.
    #[param(default = 100, maximum = 1000)]
    limit: Option<usize>,
    /// Words that must all be in the name or the note, in any letter case.
    search: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Channel {
    /// Counted from 0, which is the default.
    channel: Option<usize>,
}

/// List the recordings, newest first
#[utoipa::path(
    get, path = "/api/v1/recordings", tag = "recordings", operation_id = "list_recordings",
    params(Paging),
    responses((status = 200, description = "One page of them", body = RecordingList)),
)]
pub(super) async fn list(
    State(shelf): State<Shelf>,
    QueryOf(Paging { offset, limit, search }): QueryOf<Paging>,
) -> Result<Response, Refusal> {
    let (offset, limit) = (offset.unwrap_or(0), limit.unwrap_or(USUAL_LIMIT));
    if limit > MAX_LIMIT {
        let message =
            format!("limit is {limit}; ask for at most {MAX_LIMIT}, and page with offset");
        return Err(bad_query(message));
    }
    let search = search.unwrap_or_default();
    shelf.ask(&shelf.lists, move |it| it.list(&search, offset, limit).map(json)).await
}

/// Describe a recording and its captures
#[utoipa::path(
    get, path = "/api/v1/recordings/{name}", tag = "recordings", operation_id = "get_recording",
    params(Named),
    responses(
        (status = 200, description = "The recording", body = RecordingDetails),
        (status = 404, description = "`no_such_recording`", body = ErrorDocument),
    ),
)]
pub(super) async fn details(
    State(shelf): State<Shelf>,
    PathOf(Named { name }): PathOf<Named>,
) -> Result<Response, Refusal> {
    shelf.ask(&shelf.lookups, move |it| it.details(&name).map(json)).await
}

/// Keep a recording, or change its note
#[utoipa::path(
    patch, path = "/api/v1/recordings/{name}", tag = "recordings",
    operation_id = "change_recording", params(Named), request_body = RecordingChange,
    responses(
        (status = 200, description = "The change is on the disk", body = RecordingSummary),
        (status = 404, description = "`no_such_recording`", body = ErrorDocument),
        (status = 409, description = "`unreadable`: a later rdaq wrote its note", body = ErrorDocument),
        (status = 422, description = "`bad_note`: it is too long", body = ErrorDocument),
    ),
)]
pub(super) async fn change(
    State(shelf): State<Shelf>,
    PathOf(Named { name }): PathOf<Named>,
    JsonBody(change): JsonBody<RecordingChange>,
) -> Result<Response, Refusal> {
    shelf.ask(&shelf.lookups, move |it| it.change(&name, change).map(json)).await
}

/// Delete all of a recording's files
#[utoipa::path(
    delete, path = "/api/v1/recordings/{name}", tag = "recordings",
    operation_id = "delete_recording", params(Named),
    responses(
        (status = 204, description = "It is gone"),
        (status = 404, description = "`no_such_recording`", body = ErrorDocument),
        (status = 409, description = "`kept` or `in_use`", body = ErrorDocument),
    ),
)]
pub(super) async fn delete(
    State(shelf): State<Shelf>,
    PathOf(Named { name }): PathOf<Named>,
) -> Result<StatusCode, Refusal> {
    let delete = move |library: &Library| {
        library.delete(&name).inspect(|()| tracing::info!("deleted the recording {name:?}"))
    };
    shelf.ask(&shelf.lookups, delete).await.map(|()| StatusCode::NO_CONTENT)
}

/// Get a recording's spectrum and waterfall
///
/// They come from up to 128 short excerpts, so a burst between two is missed.
#[utoipa::path(
    get, path = "/api/v1/recordings/{name}/preview", tag = "recordings",
    operation_id = "preview_recording", params(Named, Channel),
    responses(
        (status = 200, description = "At most 512 points and 128 rows", body = RecordingPreview),
        (status = 404, description = "`no_such_recording` or `no_such_channel`", body = ErrorDocument),
        (status = 409, description = "`unreadable`, or nothing is committed yet", body = ErrorDocument),
    ),
)]
pub(super) async fn preview(
    State(shelf): State<Shelf>,
    PathOf(Named { name }): PathOf<Named>,
    QueryOf(Channel { channel }): QueryOf<Channel>,
) -> Result<Response, Refusal> {
    shelf.ask(&shelf.previews, move |it| it.preview(&name, channel.unwrap_or(0)).map(json)).await
}

/// Called in the lane, because these documents can be large.
fn json(document: impl serde::Serialize) -> Response {
    Json(document).into_response()
}

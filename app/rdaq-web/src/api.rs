//! The routes. Calls into the instrument run off the event loop, in lanes, so that neither a slow
//! disk nor a crowd asking for large spectra can delay the status or the health check.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::error::Refusal;
use crate::{Instrument, guard, page};

const QUICK_CALLS: usize = 2;
const SPECTRUM_CALLS: usize = 2;
const RECORDER_CALLS: usize = 1;
/// Enough for every lane to be full at once.
pub(crate) const THREADS: usize = QUICK_CALLS + SPECTRUM_CALLS + RECORDER_CALLS;

/// A way into the instrument for a fixed number of calls at a time.
#[derive(Clone)]
struct Lane {
    instrument: Arc<dyn Instrument>,
    places: Arc<Semaphore>,
}

impl Lane {
    /// The JSON is also written off the loop, since a spectrum can be megabytes.
    async fn answer(
        self,
        call: impl FnOnce(&dyn Instrument) -> Result<Value, Refusal> + Send + 'static,
    ) -> Response {
        let place = self.places.acquire_owned().await;
        let answer = tokio::task::spawn_blocking(move || {
            let _place = place;
            call(&*self.instrument).map(Json).into_response()
        });
        answer.await.unwrap_or_else(|_| {
            let message = "rdaq failed while answering; see its log";
            Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message).into_response()
        })
    }
}

pub(crate) fn router(instrument: Arc<dyn Instrument>, bound: IpAddr) -> Router {
    let lane =
        |calls| Lane { instrument: instrument.clone(), places: Semaphore::new(calls).into() };
    let (quick, recorder) = (lane(QUICK_CALLS), lane(RECORDER_CALLS));
    page::router()
        .route("/healthz", get(health).with_state(quick.clone()))
        .route("/api/v1/status", get(status).with_state(quick.clone()))
        .route("/api/v1/spectrum", get(spectrum).with_state(lane(SPECTRUM_CALLS)))
        .route("/api/v1/spectrum/reset", post(reset).with_state(quick))
        .route("/api/v1/recording/start", post(start).with_state(recorder.clone()))
        .route("/api/v1/recording/stop", post(stop).with_state(recorder))
        .fallback(async || {
            let message = "no such route; try / or /api/v1/status";
            Refusal::new(StatusCode::NOT_FOUND, "not_found", message)
        })
        .method_not_allowed_fallback(async || {
            let message = "this route takes another method; see the Allow header";
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", message)
        })
        .layer(middleware::from_fn_with_state(bound, guard::guard))
}

async fn health(State(lane): State<Lane>) -> Response {
    lane.answer(|instrument| {
        let message = "acquisition is not running; see /api/v1/status";
        let unhealthy = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "unhealthy", message);
        instrument.healthy().then(|| json!({ "healthy": true })).ok_or_else(unhealthy)
    })
    .await
}

async fn status(State(lane): State<Lane>) -> Response {
    lane.answer(|instrument| Ok(instrument.status())).await
}

#[derive(Deserialize)]
struct SpectrumQuery {
    channel: Option<usize>,
}

async fn spectrum(
    State(lane): State<Lane>,
    query: Result<Query<SpectrumQuery>, QueryRejection>,
) -> Response {
    let Ok(Query(SpectrumQuery { channel })) = query else {
        let message = "channel must be one whole number, as in ?channel=0";
        return Refusal::new(StatusCode::BAD_REQUEST, "bad_query", message).into_response();
    };
    lane.answer(move |instrument| {
        let message = "no such channel; they count from 0, and the status says how many there are";
        let missing = || Refusal::new(StatusCode::NOT_FOUND, "no_such_channel", message);
        instrument.spectrum(channel).ok_or_else(missing)
    })
    .await
}

async fn reset(State(lane): State<Lane>) -> Response {
    lane.answer(|instrument| {
        instrument.reset_spectrum();
        Ok(instrument.status())
    })
    .await
}

async fn start(State(lane): State<Lane>) -> Response {
    lane.answer(|instrument| status_after(instrument.start_recording(), instrument)).await
}

async fn stop(State(lane): State<Lane>) -> Response {
    lane.answer(|instrument| status_after(instrument.stop_recording(), instrument)).await
}

fn status_after(done: Result<(), String>, instrument: &dyn Instrument) -> Result<Value, Refusal> {
    done.map(|()| instrument.status())
        .map_err(|why| Refusal::new(StatusCode::CONFLICT, "recorder", why))
}

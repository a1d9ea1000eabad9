//! Saving the last seconds by hand, and learning a mask.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use rdaq_capture::{CaptureError, EventRecord};
use rdaq_engine::LiveSpectrum;
use rdaq_http::{ErrorDocument, JsonBody, PathOf, Refusal};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::query::{Named, unusable};
use super::{Shared, Ways};
use crate::Instrument;
use crate::documents::ChangedSettings;

const USUAL_MARGIN_DB: f64 = 10.0;
const MAX_MARGIN_DB: f64 = 100.0;
/// Half of what a mask may have, so that there is room to add points by hand.
const LEARNED_POINTS: usize = 512;

pub(super) fn routes() -> OpenApiRouter<Arc<Ways>> {
    OpenApiRouter::new().routes(routes!(capture)).routes(routes!(learn))
}

/// How much to save.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CaptureRequest {
    /// Up to `record.look_back`.
    #[schema(exclusive_minimum = 0)]
    seconds: f64,
}

/// Save the last seconds as a capture
///
/// It answers when the capture is on the disk.
#[utoipa::path(
    post, path = "/api/v1/capture", tag = "events", operation_id = "save_last",
    request_body = CaptureRequest,
    responses(
        (status = 200, description = "Its event, of the kind `manual`.", body = EventRecord),
        (
            status = 409, body = ErrorDocument,
            description = "`capture`: there is no look-back, or no run, or others are being saved.",
        ),
        (status = 422, description = "`bad_seconds`, with `fields`.", body = ErrorDocument),
        (status = 507, description = "`storage`: the disk or the quota refused.", body = ErrorDocument),
    ),
)]
async fn capture(State(ways): Shared, JsonBody(request): JsonBody<CaptureRequest>) -> Response {
    let save = move |instrument: &dyn Instrument| {
        let span = Duration::try_from_secs_f64(request.seconds).map_err(|_| {
            unusable("seconds", "bad_seconds", "give more than 0 s, and at most record.look_back")
        })?;
        let monitor = instrument.run().monitor;
        let why_not = match monitor.status().state {
            rdaq_engine::State::Running | rdaq_engine::State::Interrupted => {
                CaptureError::NoLookBack
            }
            _ => CaptureError::Ended,
        };
        let captures = monitor.stages().captures.as_ref().ok_or(why_not);
        captures.and_then(|it| it.save_last(span)).map_err(not_saved)
    };
    ways.captures.json(save).await
}

fn not_saved(error: CaptureError) -> Refusal {
    let (status, code) = match error {
        CaptureError::Span { .. } => return unusable("seconds", "bad_seconds", error),
        CaptureError::NotSaved(_) => (StatusCode::INSUFFICIENT_STORAGE, "storage"),
        CaptureError::Thread(_) => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        _ => (StatusCode::CONFLICT, "capture"),
    };
    Refusal::new(status, code, error.to_string())
}

/// How far above the spectrum the mask is to lie.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct LearnRequest {
    /// Added to the max-hold.
    #[schema(default = 10, minimum = 0, maximum = 100)]
    margin_db: Option<f64>,
}

/// Set a mask's points from the max-hold since the last reset
///
/// This is a change of settings: it is saved, and begins a new run. Ignored bands are kept.
#[utoipa::path(
    post, path = "/api/v1/triggers/{name}/learn", tag = "events", operation_id = "learn_mask",
    params(Named), request_body = Option<LearnRequest>,
    responses(
        (status = 200, description = "The settings afterwards.", body = ChangedSettings),
        (status = 404, description = "`no_such_trigger`.", body = ErrorDocument),
        (
            status = 409, body = ErrorDocument,
            description = "`not_a_mask`, `no_spectrum`, `not_applied` or `config_changed`.",
        ),
        (status = 422, description = "`bad_margin` or `invalid_settings`.", body = ErrorDocument),
    ),
)]
async fn learn(
    State(ways): Shared,
    PathOf(named): PathOf<Named>,
    request: Option<JsonBody<LearnRequest>>,
) -> Response {
    let margin_db = request.and_then(|it| it.0.margin_db).unwrap_or(USUAL_MARGIN_DB);
    // In the lane of commands, so that no other change comes between reading and patching.
    ways.commands.json(move |instrument| learn_now(instrument, &named, margin_db)).await
}

fn learn_now(
    instrument: &dyn Instrument,
    named: &Named,
    margin_db: f64,
) -> Result<ChangedSettings, Refusal> {
    if !(0.0..=MAX_MARGIN_DB).contains(&margin_db) {
        let message = format!("give a margin of 0 to {MAX_MARGIN_DB} dB");
        return Err(unusable("margin_db", "bad_margin", message));
    }
    let values = instrument.settings().values;
    let place = named.place_in(&values, "triggers", "no_such_trigger")?;
    let mut triggers = values["triggers"].clone();
    if triggers[place]["kind"] != "mask" {
        let message = "only a mask can be learned; give this trigger `kind: mask`, or add one";
        return Err(Refusal::new(StatusCode::CONFLICT, "not_a_mask", message));
    }
    let channel = triggers[place]["channel"].as_u64().unwrap_or(0) as usize;
    let live = instrument.run().monitor.spectrum(Some(channel));
    let points = live.filter(|it| is_current(it, &values)).and_then(|it| points(&it, margin_db));
    triggers[place]["points"] = points.ok_or_else(|| {
        let message = "there is no spectrum to learn from yet; let acquisition run for a while";
        Refusal::new(StatusCode::CONFLICT, "no_spectrum", message)
    })?;
    Ok(instrument.change_settings(&json!({"triggers": triggers}), false)?)
}

/// After a stop the spectrum is the last run's, and the settings may have changed since.
fn is_current(live: &LiveSpectrum, values: &Value) -> bool {
    let (made_with, rate) = (json!(live.settings), values["source"]["rate"].as_f64());
    ["fft", "window"].iter().all(|key| made_with[key] == values["spectrum"][key])
        && rate.is_none_or(|hz| (hz / live.sample_rate_hz - 1.0).abs() < 1e-9)
}

fn points(live: &LiveSpectrum, margin_db: f64) -> Option<Value> {
    let spectrum = &live.channels.first()?.spectrum;
    let to_tone_db = 10.0 * spectrum.noise_bandwidth_hz.log10();
    let tones: Vec<_> = spectrum.max_hold_dbfs_per_hz.iter().map(|it| it + to_tone_db).collect();
    let points =
        rdaq_dsp::learn_mask(&tones, live.first_hz, live.step_hz, margin_db, LEARNED_POINTS);
    (!points.is_empty()).then(|| json!(points))
}

//! The resolved config for scripts. It uses the keys of the file, so it can be fed back as one.

use rdaq_core::{PowerTrigger, Rate};
use serde_json::{Value, json};

use crate::config::VERSION;
use crate::{Config, SourceConfig, StreamConfig};

pub(crate) fn config(config: &Config) -> Value {
    let Config { source: from, pool, spectrum, processing, triggers, record, listen } = config;
    // Dividing once rounds once, so the seconds print as the decimal that they are.
    let seconds = record.max_file_duration.map(|span| number(span.as_nanos() as f64 / 1e9));
    json!({
        "version": VERSION,
        "source": from.as_ref().map(source),
        "pool": {
            "block": pool.block_bytes,
            "size": pool.size_bytes,
            "memory": pool.memory.map_or("auto", |memory| memory.name()),
            "gpu_access": pool.gpu_access,
        },
        "spectrum": {
            "fft": spectrum.fft,
            "window": spectrum.window,
            "overlap": number(spectrum.overlap.fraction()),
        },
        "processing": {
            "backend": processing.backend,
            "threads": processing.threads.map_or(json!("auto"), Value::from),
        },
        "triggers": triggers.iter().map(trigger).collect::<Value>(),
        "record": {
            "dir": record.dir.to_string_lossy(),
            "mode": record.mode,
            "max_file_size": record.max_file_bytes,
            "max_file_duration": seconds,
        },
        "http": { "listen": listen.to_string() },
    })
}

fn source(source: &SourceConfig) -> Value {
    match source {
        SourceConfig::Card(card) => stream("card", card),
        SourceConfig::Model { stream: model, signal, first_sample } => {
            let mut keys = stream("model", model);
            keys["signal"] = json!(signal);
            keys["first_sample"] = json!(first_sample);
            keys
        }
        SourceConfig::Replay(replay) => {
            let keys = json!({
                "kind": "replay",
                "file": replay.file.to_string_lossy(),
                "format": replay.format,
                "rate": replay.rate.map(|rate| number(rate.hz())),
                "center": replay.center_hz.map(number),
                "channels": replay.channels,
                "bits": replay.bits,
                "align": replay.align,
                "skip": replay.skip_bytes,
                "loop": replay.repeat,
                "paced": replay.paced,
            });
            with_exact_rate(keys, replay.rate)
        }
    }
}

fn stream(kind: &str, stream: &StreamConfig) -> Value {
    let keys = json!({
        "kind": kind,
        "format": stream.format.datatype(),
        "rate": number(stream.rate.hz()),
        "center": stream.center_hz.map(number),
        "channels": stream.format.channels(),
        "bits": stream.format.bits(),
        "align": stream.format.align(),
    });
    with_exact_rate(keys, Some(stream.rate))
}

/// `rate` stays a plain number, so one that no decimal can state is given beside it.
fn with_exact_rate(mut keys: Value, rate: Option<Rate>) -> Value {
    if let Some(rate) = rate.filter(|rate| Rate::from_hz(rate.hz()) != Ok(*rate)) {
        keys["exact_rate"] = json!(format!("{}/{}", rate.numerator(), rate.denominator()));
    }
    keys
}

fn trigger(trigger: &PowerTrigger) -> Value {
    json!({
        "name": trigger.name,
        "kind": "power",
        "channel": trigger.channel,
        "window": trigger.window,
        "above": number(trigger.above_dbfs),
        "merge": trigger.merge,
        "min_length": trigger.min_length,
    })
}

/// Whole numbers print without a point.
fn number(value: f64) -> Value {
    let whole = value as i64;
    if whole as f64 == value { whole.into() } else { value.into() }
}

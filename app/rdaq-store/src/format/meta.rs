//! The SigMF metadata that a ledger implies, and as much of a metadata file as is needed to
//! compare the two.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::ledger::{Hole, Ledger};
use super::sidecar::{Ending, Missed};
use crate::StoreError;

/// No gap adds more than this to the text: a capture and an annotation with the longest numbers.
pub(crate) const BYTES_PER_GAP: u64 = 768;
const GAP_LABEL: &str = "gap";

/// A metadata file, less the fields of captures and annotations that we do not write.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Meta {
    pub(crate) global: Map<String, Value>,
    #[serde(default)]
    pub(crate) captures: Vec<Capture>,
    #[serde(default)]
    annotations: Vec<Annotation>,
}

/// An unbroken run of samples.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Capture {
    #[serde(rename = "core:sample_start")]
    sample_start: Option<u64>,
    #[serde(rename = "core:global_index")]
    global_index: Option<u64>,
    #[serde(rename = "core:datetime")]
    datetime: Option<String>,
    #[serde(rename = "core:frequency", skip_serializing_if = "Option::is_none")]
    frequency: Option<f64>,
    #[serde(rename = "core:header_bytes", skip_serializing_if = "Option::is_none")]
    header_bytes: Option<u64>,
}

/// The statement of one gap, or somebody else's note.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Annotation {
    #[serde(rename = "core:sample_start")]
    sample_start: u64,
    #[serde(rename = "core:sample_count", skip_serializing_if = "Option::is_none")]
    sample_count: Option<u64>,
    #[serde(rename = "core:label")]
    label: String,
    #[serde(rename = "core:comment")]
    comment: String,
    #[serde(rename = "rdaq:gap_start", skip_serializing_if = "Option::is_none")]
    gap_start: Option<u64>,
    #[serde(rename = "rdaq:gap_samples", skip_serializing_if = "Option::is_none")]
    gap_samples: Option<u64>,
    #[serde(rename = "rdaq:cause", skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    #[serde(rename = "rdaq:recorder_samples", skip_serializing_if = "Option::is_none")]
    recorder_samples: Option<u64>,
}

impl Annotation {
    fn of(hole: &Hole) -> Self {
        let (cause, why) = match hole.missed {
            Missed { recorder: 0, .. } => ("card", "the source did not deliver them"),
            Missed { card: 0, .. } => ("recorder", "the recorder could not store them"),
            _ => ("card+recorder", "some at the source, some in the recorder"),
        };
        Self {
            sample_start: hole.at,
            // The gap lies between two samples of the file, so it covers none.
            sample_count: Some(0),
            label: GAP_LABEL.to_owned(),
            comment: format!("{} samples lost: {why}", hole.missed.total()),
            gap_start: Some(hole.start),
            gap_samples: Some(hole.missed.total()),
            cause: Some(cause.to_owned()),
            recorder_samples: Some(hole.missed.recorder),
        }
    }

    /// Tells readers that know nothing of our extension where the true samples end.
    fn unfinished(committed: u64) -> Self {
        let comment = "This recording is unfinished. From here on the data file may hold reserved \
                       space instead of samples; `rdaq recover` trims it.";
        let (label, comment) = ("not samples".to_owned(), comment.to_owned());
        Self { sample_start: committed, label, comment, ..Self::default() }
    }
}

impl Meta {
    pub(crate) fn of(ledger: &Ledger) -> Self {
        let about = &ledger.description;
        let clock = about.clock();
        let time = |index| clock.map(|(anchor, rate)| anchor.time_of(index, rate));
        let captures = ledger.runs().map(|(sample_start, index)| Capture {
            sample_start: Some(sample_start),
            global_index: Some(index),
            datetime: time(index).map(|time| format!("{time:.9}")),
            frequency: about.center_hz,
            header_bytes: None,
        });
        let description = match about.modelled {
            true => "Modelled samples: computed by rdaq, not measured.".to_owned(),
            false => format!("Recorded by rdaq; the source was: {}.", about.source),
        };
        let (state, (last_key, last_value)) = match ledger.ending {
            None => ("recording", ("rdaq:committed_samples", json!(ledger.samples))),
            Some(ending @ Ending::Interruption) => {
                ("interrupted", ("rdaq:ended_by", json!(ending)))
            }
            Some(ending) => ("complete", ("rdaq:ended_by", json!(ending))),
        };
        let unfinished = ledger.ending.is_none().then(|| Annotation::unfinished(ledger.samples));
        let global = [
            ("core:datatype", json!(about.datatype)),
            ("core:sample_rate", json!(clock.map(|(_, rate)| rate.hz()))),
            ("core:num_channels", json!(about.channels)),
            ("core:version", json!("1.2.6")),
            ("core:recorder", json!(about.recorder)),
            ("core:description", json!(description)),
            ("core:extensions", json!([{"name": "rdaq", "version": "1.0.0", "optional": true}])),
            ("rdaq:rate", json!(about.rate)),
            ("rdaq:bits", json!(about.bits)),
            ("rdaq:source", json!(about.source)),
            ("rdaq:modelled", json!(about.modelled)),
            // A replay may carry its file's dates, of which nothing is known here.
            ("rdaq:time_source", json!(if about.source == "replay" { "replay" } else { "host" })),
            ("rdaq:start_index", json!(about.start_index)),
            ("rdaq:end_index", json!(ledger.end_index)),
            ("rdaq:state", json!(state)),
            (last_key, last_value),
        ];
        Self {
            global: global.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
            captures: captures.collect(),
            annotations: ledger.holes.iter().map(Annotation::of).chain(unfinished).collect(),
        }
    }

    pub(crate) fn text(&self) -> Vec<u8> {
        // Every key is a string, so this cannot fail.
        let mut text = serde_json::to_vec_pretty(self).unwrap_or_default();
        text.push(b'\n');
        text
    }

    /// Memory grows with the file, so the caller must know that it is within the limits.
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        parse(path)
    }

    /// The same without captures and annotations, which are skipped however many there are.
    pub(crate) fn read_global(path: &Path) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct GlobalOnly {
            global: Map<String, Value>,
        }
        let GlobalOnly { global } = parse(path)?;
        Ok(Self { global, captures: Vec::new(), annotations: Vec::new() })
    }

    /// Whether the file starts as we write an unfinished one. Cheap enough for anybody's files.
    pub(crate) fn starts_as_unfinished(path: &Path) -> bool {
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).is_ok()
            && String::from_utf8_lossy(&start).contains(r#""rdaq:state": "recording""#)
    }

    /// `None` in files that are not ours.
    pub(crate) fn state(&self) -> Option<&str> {
        self.global.get("rdaq:state")?.as_str()
    }

    pub(crate) fn committed_samples(&self) -> Option<u64> {
        self.global.get("rdaq:committed_samples")?.as_u64()
    }

    /// Refuses a later major version of our extension.
    pub(crate) fn check_version(&self, path: &Path) -> Result<(), StoreError> {
        let declared = self.global.get("core:extensions").and_then(Value::as_array);
        let ours = declared.into_iter().flatten().find(|entry| entry["name"] == "rdaq");
        let version = ours.and_then(|entry| entry["version"].as_str()).unwrap_or_default();
        match version.split('.').next().and_then(|major| major.parse::<u64>().ok()) {
            Some(2..) => {
                let found = version.chars().take(40).collect();
                Err(StoreError::Newer { path: path.to_owned(), what: "rdaq extension", found })
            }
            _ => Ok(()),
        }
    }

    /// Each stated gap: its place in the file, its start, its length and its cause.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = (u64, u64, u64, &str)> {
        self.annotations.iter().filter_map(|it| {
            Some((it.sample_start, it.gap_start?, it.gap_samples?, it.cause.as_deref()?))
        })
    }
}

fn parse<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let mut reader = BufReader::new(File::open(path)?);
    // Some editors add a byte order mark.
    if reader.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
        reader.consume(3);
    }
    Ok(serde_json::from_reader(reader)?)
}

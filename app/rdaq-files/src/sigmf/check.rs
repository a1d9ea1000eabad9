//! A strict look at any SigMF recording, ours or not: its metadata, its size and its hash.

use std::path::Path;

use rdaq_core::SampleFormat;
use sha2::{Digest, Sha512};

use super::findings::Findings;
use super::object::{Document, Object};
use super::recording::{Dataset, Recording};
use super::{Survey, narrowed, schema};
use crate::Overrides;
use crate::detect::{self, Detected};
use crate::error::{FileError, Problem};
use crate::notes::Notes;

const HASH_STEP_BYTES: u64 = 1 << 20;

/// What a strict look at a SigMF recording found. It is sound if there are no faults.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SigmfCheck {
    /// Samples stored, counting one channel.
    pub samples: u64,
    /// What breaks the specification or shows damage, a wrong hash included.
    pub faults: Vec<String>,
    /// What is legal but suspect.
    pub warnings: Vec<String>,
    /// Whether the data matches `core:sha512`; `None` when no hash is stored, or the recording is
    /// meant to be only metadata.
    pub sha512: Option<bool>,
}

/// Checks a SigMF recording. `progress` gets the bytes hashed and their total.
///
/// An error means that there was nothing to judge: no such file, not SigMF, not JSON, or past a
/// limit. Everything else is a fault in the result.
pub fn check_sigmf(
    path: &Path,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<SigmfCheck, FileError> {
    let recording = match detect::detect(path)? {
        Detected::Sigmf(meta) => Recording::pair(meta),
        Detected::Archive(tar) => Recording::archive(tar)?,
        Detected::LoneData(data, meta) => return Err(data.error(Problem::NothingToCheck(meta))),
        Detected::Wav(input) | Detected::Raw(input) => return Err(input.error(Problem::NotSigmf)),
    };
    let failed = |problem| recording.error(problem);
    let mut findings = Findings::default();
    let text = recording.read_metadata(&mut findings)?;
    let document = Document::parse(&text.json, &mut findings).map_err(failed)?;
    let survey = Survey::new(&recording, &document, &Overrides::default(), &mut findings)?;
    schema::check(&document, &survey, &mut findings).map_err(failed)?;

    let Findings { blockers, mut faults, mut warnings } = findings;
    let Survey { global, dataset, layout } = survey;
    if let Some(Ok(format)) = global.datatype.map(|datatype| SampleFormat::new(datatype, 1)) {
        narrowed(format, global.own.bits, &mut faults);
    }
    if let Some(encoding) = text.unusual_encoding {
        let text = format!("the metadata is {encoding}; other programs may need plain UTF-8");
        warnings.add("encoding", text);
    }
    let sha512 = match (&dataset, global.metadata_only) {
        (None, true) => {
            warnings.add("no dataset", "the recording is only metadata, so no data was checked");
            None
        }
        (dataset, _) => check_hash(&document.global, dataset.as_ref(), &mut faults, progress)?,
    };
    if dataset.is_some() && global.datatype.is_some() && layout.samples == 0 {
        warnings.add("no samples", "the dataset holds no samples");
    }
    Ok(SigmfCheck {
        samples: layout.samples,
        faults: blockers.into_lines().chain(faults.into_lines()).collect(),
        warnings: warnings.into_lines().collect(),
        sha512,
    })
}

fn check_hash(
    global: &Object<'_>,
    dataset: Option<&Dataset>,
    faults: &mut Notes,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<Option<bool>, FileError> {
    const KEY: &str = "core:sha512";
    if !global.has(KEY) {
        return Ok(None);
    }
    let stored = global.typed(KEY, "128 hexadecimal digits", faults, |json| {
        json.string()
            .filter(|hash| hash.len() == 128 && hash.bytes().all(|b| b.is_ascii_hexdigit()))
    });
    let (Some(stored), Some(dataset)) = (stored, dataset) else { return Ok(Some(false)) };
    let matches = hash(dataset, progress)?.eq_ignore_ascii_case(&stored);
    if !matches {
        faults.add("hash", format!("the dataset does not match {KEY}; restore it from a copy"));
    }
    Ok(Some(matches))
}

fn hash(dataset: &Dataset, progress: &mut dyn FnMut(u64, u64)) -> Result<String, FileError> {
    let total = dataset.bytes.end - dataset.bytes.start;
    let mut buffer = vec![0; total.min(HASH_STEP_BYTES) as usize];
    let mut hasher = Sha512::new();
    let mut done = 0;
    progress(done, total);
    while done < total {
        let step = &mut buffer[..(total - done).min(HASH_STEP_BYTES) as usize];
        dataset.input.read(dataset.bytes.start + done, step)?;
        hasher.update(&*step);
        done += step.len() as u64;
        progress(done, total);
    }
    Ok(format!("{:x}", hasher.finalize()))
}

//! A kernel as other threads see it: its state, its counts and the latest of its output.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use rdaq_core::{Encoding, KernelSettings, Rate, lock};
use serde::Serialize;
use utoipa::ToSchema;

use crate::shape::Shape;

/// Values that are kept to be shown, unless one frame has more.
const KEPT_VALUES: usize = 8192;

rdaq_core::keyword_enum! {
    /// Whether a kernel is loaded.
    pub enum KernelState as "kernel state" {
        /// It gets the stream.
        Running = "running",
        /// It faulted or hung, and is left out.
        Disabled = "disabled",
    }
}

rdaq_core::keyword_enum! {
    /// Who writes to the card's doorbell when a kernel rings.
    pub enum Ringer as "ringer" {
        /// The kernel itself.
        Gpu = "gpu",
        /// The CPU, once the kernel has finished its block.
        Cpu = "cpu",
    }
}

/// One of the owner's kernels.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct KernelStatus {
    /// Its name in the config.
    pub name: String,
    /// Its source.
    pub file: String,
    /// Whether it is loaded.
    pub state: KernelState,
    /// Why it is disabled.
    #[schema(required)]
    pub cause: Option<String>,
    /// The SigMF datatype of its output; null if it was not loaded.
    #[schema(required)]
    pub output_type: Option<String>,
    /// Values that it has given in this run.
    pub produced: u64,
    /// The latest recording of its output.
    #[schema(required)]
    pub recording: Option<String>,
    /// Values that are missing from its recordings, at gaps or for want of a disk.
    pub unrecorded: u64,
    /// Why its output is not being recorded, if it should be.
    #[schema(required)]
    pub alarm: Option<String>,
    /// Who rings the doorbell for it; null if there is none.
    #[schema(required)]
    pub doorbell: Option<Ringer>,
    /// How often it has rung.
    pub rings: u64,
    /// Those rings that the CPU could not pass on to the doorbell.
    pub rings_lost: u64,
    /// What the compiler had against it.
    pub warnings: Vec<String>,
}

impl KernelStatus {
    /// Whether its output goes to the disk, if its run is still going.
    pub fn is_recorded(&self) -> bool {
        self.recording.is_some() && self.alarm.is_none()
    }
}

/// The latest output of a kernel: whole frames, with no gap among them.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct KernelOutput {
    /// The kernel.
    pub name: String,
    /// The SigMF datatype that it writes.
    pub datatype: String,
    /// Stream index of the sample at which the first of these frames was due.
    pub first_index: u64,
    /// Samples of the stream for each value.
    pub samples_per_value: f64,
    /// Values in a frame.
    pub width: u64,
    /// Values a second.
    pub rate_hz: f64,
    /// The numbers as the kernel wrote them, I then Q if they are complex. What is not finite is
    /// null.
    #[schema(value_type = Vec<Option<f64>>)]
    pub values: Vec<f64>,
}

/// The frames just before frame `end`.
struct Latest {
    shape: Shape,
    rate: Rate,
    bytes: VecDeque<u8>,
    end: u64,
}

struct Seen {
    status: KernelStatus,
    latest: Option<Latest>,
}

/// A view of one kernel. It outlives the run.
#[derive(Clone)]
pub struct KernelView(Arc<Mutex<Seen>>);

/// How many of its last frames are worth giving to [`KernelView::show`].
pub(crate) fn frames_shown(shape: &Shape) -> usize {
    (KEPT_VALUES / shape.width as usize).max(1)
}

impl KernelView {
    pub(crate) fn new(settings: &KernelSettings) -> Self {
        let status = KernelStatus {
            name: settings.name.clone(),
            file: settings.file.display().to_string(),
            state: KernelState::Running,
            cause: None,
            output_type: None,
            produced: 0,
            recording: None,
            unrecorded: 0,
            alarm: None,
            doorbell: None,
            rings: 0,
            rings_lost: 0,
            warnings: Vec::new(),
        };
        Self(Arc::new(Mutex::new(Seen { status, latest: None })))
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        lock(&self.0)
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut KernelStatus)) {
        change(&mut self.seen().status);
    }

    pub(crate) fn loaded(&self, shape: Shape, stream: Rate) {
        let mut seen = self.seen();
        seen.status.output_type = Some(shape.datatype.to_string());
        seen.latest = Some(Latest { shape, rate: stream, bytes: VecDeque::new(), end: 0 });
    }

    pub(crate) fn disable(&self, cause: String) {
        self.update(|it| (it.state, it.cause) = (KernelState::Disabled, Some(cause)));
    }

    /// The frames `frames` were made, and `last` ends with the last of them.
    pub(crate) fn show(&self, frames: std::ops::Range<u64>, last: &[u8]) {
        let Seen { status, latest: Some(latest) } = &mut *self.seen() else { return };
        if frames.is_empty() {
            return;
        }
        status.produced += (frames.end - frames.start) * latest.shape.width;
        if frames.start != latest.end {
            latest.bytes.clear();
        }
        let most = frames_shown(&latest.shape) * latest.shape.frame_bytes();
        latest.bytes.extend(&last[last.len().saturating_sub(most)..]);
        latest.bytes.drain(..latest.bytes.len().saturating_sub(most));
        latest.end = frames.end;
    }

    /// Shows that it is disabled no longer, and will be in the next run.
    pub fn forget_fault(&self) {
        self.update(|it| (it.state, it.cause) = (KernelState::Running, None));
    }

    /// Its state and counts now.
    pub fn status(&self) -> KernelStatus {
        self.seen().status.clone()
    }

    /// What one second of its output takes in a recording; 0 if it was not loaded.
    pub fn bytes_per_s(&self) -> f64 {
        let seen = self.seen();
        let Some(Latest { shape, rate, .. }) = &seen.latest else { return 0.0 };
        rate.hz() / shape.step as f64 * shape.frame_bytes() as f64
    }

    /// Its latest output, if it has given any.
    pub fn output(&self) -> Option<KernelOutput> {
        let seen = self.seen();
        let latest = seen.latest.as_ref().filter(|it| !it.bytes.is_empty())?;
        let Latest { shape, rate, end, .. } = *latest;
        let (name, bytes) = (seen.status.name.clone(), Vec::from(latest.bytes.clone()));
        drop(seen);
        let samples_per_value = shape.step as f64 / shape.width as f64;
        Some(KernelOutput {
            name,
            datatype: shape.datatype.to_string(),
            first_index: (end - (bytes.len() / shape.frame_bytes()) as u64) * shape.step,
            samples_per_value,
            width: shape.width,
            rate_hz: rate.hz() / samples_per_value,
            values: numbers(shape.datatype.encoding(), &bytes),
        })
    }
}

fn numbers(encoding: Encoding, bytes: &[u8]) -> Vec<f64> {
    fn all<const N: usize, T: Into<f64>>(bytes: &[u8], read: fn([u8; N]) -> T) -> Vec<f64> {
        bytes.as_chunks().0.iter().map(|word| read(*word).into()).collect()
    }
    match encoding {
        Encoding::I8 => all(bytes, i8::from_le_bytes),
        Encoding::U8 | Encoding::Packed12 => all(bytes, u8::from_le_bytes),
        Encoding::I16 => all(bytes, i16::from_le_bytes),
        Encoding::U16 => all(bytes, u16::from_le_bytes),
        Encoding::I32 => all(bytes, i32::from_le_bytes),
        Encoding::U32 => all(bytes, u32::from_le_bytes),
        Encoding::F32 => all(bytes, f32::from_le_bytes),
        Encoding::F64 => all(bytes, f64::from_le_bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shape::tests::shape;
    use crate::source::tests::source;

    #[test]
    fn the_output_is_the_latest_whole_frames_and_spans_no_gap() {
        let view = KernelView::new(&source("k", "", &[]).settings);
        view.loaded(shape("ci16_le", 10, 3), Rate::whole(1000));
        assert_eq!((view.output(), view.bytes_per_s()), (None, 1200.0));
        // Each value is its frame's number and the negative of that.
        let show = |frames: std::ops::Range<u64>| {
            let words = frames.clone().flat_map(|it| [[it as i16, -(it as i16)]; 3]).flatten();
            view.show(frames, &words.flat_map(i16::to_le_bytes).collect::<Vec<_>>());
            let output = view.output().unwrap();
            (output.first_index, output.values.len() / 6, [output.values[0], output.values[5]])
        };
        assert_eq!(show(5..7), (50, 2, [5.0, -5.0]));
        assert_eq!(show(7..7), (50, 2, [5.0, -5.0]));
        assert_eq!(show(7..8), (50, 3, [5.0, -5.0]));
        assert_eq!(show(9..10), (90, 1, [9.0, -9.0]));
        assert_eq!(show(10..5000), (22700, 2730, [2270.0, -2270.0]));
        assert_eq!(show(5000..5001), (22710, 2730, [2271.0, -2271.0]));
        assert_eq!((view.status().produced, view.output().unwrap().rate_hz), (3 * 4995, 300.0));
    }
}

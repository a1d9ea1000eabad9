//! Finds the stretches of a channel whose mean power is above a level.
//!
//! Windows are counted from stream index 0, so the result does not depend on blocks. A window
//! with any sample missing is not judged.

use std::ops::Range;

use rdaq_core::{PowerTrigger, SampleFormat};

use crate::cpu::zero_invalid;

const CHUNK_SAMPLES: usize = 1024;

/// The running state of one [`PowerTrigger`].
#[derive(Debug)]
pub struct PowerDetector {
    trigger: PowerTrigger,
    format: SampleFormat,
    values: Vec<f32>,
    /// The energy above which a whole window is a hit.
    threshold: f64,
    /// The samples of the current window seen so far, and their energy.
    seen: Range<u64>,
    energy: f64,
    run: Option<Range<u64>>,
}

impl PowerDetector {
    /// A detector for `trigger`; `None` if the format has no such channel or the window is empty.
    pub fn new(trigger: &PowerTrigger, format: SampleFormat) -> Option<Self> {
        (trigger.channel < format.channels() && trigger.window > 0).then(|| Self {
            trigger: trigger.clone(),
            format,
            values: vec![0.0; CHUNK_SAMPLES * format.sample_components()],
            threshold: 10f64.powf(trigger.above_dbfs / 10.0) * trigger.window as f64,
            seen: 0..0,
            energy: 0.0,
            run: None,
        })
    }

    /// Reads the samples in `bytes`, the first at stream index `start`, and reports each event
    /// that can no longer grow.
    pub fn feed(&mut self, start: u64, bytes: &[u8], found: &mut dyn FnMut(Range<u64>)) {
        if start != self.seen.end {
            (self.seen, self.energy) = (start..start, 0.0);
        }
        let (width, stride) =
            (self.format.datatype().components(), self.format.sample_components());
        let mut values = std::mem::take(&mut self.values);
        let mut left = self.trigger.window - start % self.trigger.window;
        for chunk in bytes.chunks(CHUNK_SAMPLES * self.format.sample_bytes()) {
            let values = &mut values[..chunk.len() / self.format.sample_bytes() * stride];
            self.format.decode(chunk, values);
            zero_invalid(values);
            for sample in values.chunks_exact(stride) {
                let components = sample[self.trigger.channel * width..][..width].iter();
                self.energy += components.map(|value| f64::from(*value).powi(2)).sum::<f64>();
                self.seen.end += 1;
                left -= 1;
                if left == 0 {
                    self.close_window(found);
                    left = self.trigger.window;
                }
            }
        }
        self.values = values;
    }

    /// Reports the event that was still open, if any.
    pub fn finish(&mut self, found: &mut dyn FnMut(Range<u64>)) {
        if let Some(run) = self.run.take().filter(|it| it.end - it.start >= self.trigger.min_length)
        {
            found(run);
        }
    }

    fn close_window(&mut self, found: &mut dyn FnMut(Range<u64>)) {
        let window = self.seen.clone();
        if window.end - window.start == self.trigger.window && self.energy > self.threshold {
            match &mut self.run {
                Some(run) if window.start - run.end <= self.trigger.merge => run.end = window.end,
                _ => {
                    self.finish(found);
                    self.run = Some(window.clone());
                }
            }
        }
        (self.seen, self.energy) = (window.end..window.end, 0.0);
    }
}

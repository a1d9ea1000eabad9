//! The shape of the kernels for one format and transform, and their source with that shape
//! compiled in.

use std::fmt::Write;

use rdaq_core::{SampleFormat, SpectrumSettings};
use rdaq_cuda::Abilities;

use crate::MAX_MASKS;
use crate::integration::bin_count;
use crate::processor::MAX_BATCH_BLOCKS;

/// The carry and the blocks of one batch.
pub(super) const MAX_SEGMENTS: usize = MAX_BATCH_BLOCKS + 1;
/// The block size of the kernels that transform nothing.
pub(super) const PLAIN_THREADS: usize = 256;
/// The most thread blocks that report a batch.
pub(super) const REPORT_BLOCKS: usize = 256;
/// Points that one thread of a transform holds.
pub(super) const POINTS_PER_THREAD: usize = 16;
/// The size of `Tally` in totals.cuh.
pub(super) const TALLY_BYTES: usize = 48;

/// So many threads can have 128 registers each.
const RESIDENT_THREADS: usize = 512;
/// The table of segments and each warp's levels, which are in static shared memory, rounded up.
const STATIC_SHARED_BYTES: usize = 1280;

macro_rules! kernel_files {
    ($($file:literal),+) => {
        concat!($("#line 1 \"", $file, "\"\n", include_str!(concat!("kernels/", $file))),+)
    };
}

/// Which kernels serve a stream on a given GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KernelPlan {
    pub(super) format: SampleFormat,
    pub(super) settings: SpectrumSettings,
    gpu: Abilities,
    /// The channel that each mask watches.
    masks: [Option<u8>; MAX_MASKS],
}

impl KernelPlan {
    /// The plan for a GPU with these abilities.
    pub fn new(format: SampleFormat, settings: SpectrumSettings, gpu: Abilities) -> Self {
        Self { format, settings, gpu, masks: [None; MAX_MASKS] }
    }

    /// With one mask on each of `channels`, up to [`MAX_MASKS`]. Their limits are a table, so a
    /// change of those compiles nothing.
    pub fn with_masks(self, channels: impl IntoIterator<Item = usize>) -> Self {
        let mut channels = channels.into_iter().fuse().map(|channel| (channel % 16) as u8);
        Self { masks: std::array::from_fn(|_| channels.next()), ..self }
    }

    pub(super) fn masks(&self) -> usize {
        self.masks.iter().flatten().count()
    }

    /// Whether one kernel does everything. Otherwise it is split in two.
    pub fn is_fused(&self) -> bool {
        self.group() <= self.resident_fused_threads()
            && self.shared_bytes_of(self.group()) + STATIC_SHARED_BYTES <= self.gpu.shared_bytes
    }

    /// Points that are wide, or come in two loads, need more than 128 registers.
    fn resident_fused_threads(&self) -> usize {
        let bits = self.format.datatype().encoding().bits();
        let is_in_two = self.format.channels() > 1 && (bits == 12 || !self.format.is_complex());
        if bits > 16 || is_in_two { RESIDENT_THREADS / 2 } else { RESIDENT_THREADS }
    }

    /// Complex values in one transform. A real frame is transformed as half as many.
    pub(super) fn points(&self) -> usize {
        self.settings.fft.points() * self.format.datatype().components() / 2
    }

    /// Threads that share one frame.
    pub(super) fn group(&self) -> usize {
        self.points() / POINTS_PER_THREAD
    }

    /// The block size of the kernels that transform.
    pub(super) fn threads(&self) -> usize {
        if self.is_fused() { self.group().max(128) } else { self.group() / 8 }
    }

    #[cfg(feature = "cuda")]
    pub(super) fn shared_bytes(&self) -> usize {
        self.shared_bytes_of(self.threads())
    }

    fn shared_bytes_of(&self, threads: usize) -> usize {
        threads * (POINTS_PER_THREAD + self.spare_points()) * size_of::<[f32; 2]>()
    }

    /// What shared memory leaves free after each thread's points. Two let the last pass load in
    /// pairs, but conflict in a pass whose blocks have fewer than 16 threads.
    fn spare_points(&self) -> usize {
        if self.format.is_complex() && self.points().ilog2().is_multiple_of(4) { 2 } else { 1 }
    }

    /// The size of `Totals` in totals.cuh.
    pub(super) fn totals_bytes(&self) -> usize {
        let channel = TALLY_BYTES + self.copies() * self.bins() * size_of::<[u32; 3]>();
        (size_of::<u64>() + self.format.channels() * channel).next_multiple_of(8)
    }

    /// Copies of each spectrum in the results, so that atomics on few bins do not queue.
    pub(super) fn copies(&self) -> usize {
        (2048 / self.points()).max(1)
    }

    pub(super) fn bins(&self) -> usize {
        bin_count(&self.format, &self.settings)
    }

    /// The code that stands for 1.
    pub(super) fn full_scale(&self) -> f32 {
        self.format.integer_layout().map_or(1.0, |_| (1u64 << (self.format.bits() - 1)) as f32)
    }

    /// CUDA source for the kernels. The window is a table, so all windows share it.
    pub fn source(&self) -> String {
        let datatype = self.format.datatype();
        let layout = self.format.integer_layout();
        let word_bits = datatype.encoding().bits() as usize;
        let is_fused = self.is_fused();
        let resident = if is_fused { self.resident_fused_threads() } else { RESIDENT_THREADS };
        let watched = || self.masks.into_iter().flatten().map(usize::from);
        let integers = [
            ("ARCHITECTURE", self.gpu.architecture.0 as usize),
            ("COMPLEX", datatype.is_complex().into()),
            ("FLOAT", layout.is_none().into()),
            ("BIG_ENDIAN_WORDS", datatype.is_big_endian().into()),
            ("WORD_BITS", word_bits),
            ("CODE_BITS", self.format.bits().min(32) as usize),
            ("SHIFT", layout.map_or(0, |layout| layout.shift as usize)),
            ("CHANNELS", self.format.channels()),
            ("SAMPLE_BYTES", self.format.sample_bytes()),
            ("FRAME", self.settings.fft.points()),
            ("HOP", self.settings.hop()),
            ("POINTS", self.points()),
            ("POINT_BITS", self.points().ilog2() as usize),
            ("BINS", self.bins()),
            ("COPIES", self.copies()),
            ("MAX_SEGMENTS", MAX_SEGMENTS),
            ("PLAIN_THREADS", PLAIN_THREADS),
            ("REPORT_BLOCKS", REPORT_BLOCKS),
            ("TOTALS_BYTES", self.totals_bytes()),
            ("GROUP", self.group()),
            ("SPARE", self.spare_points()),
            // Threads that share one stretch of shared memory.
            ("TEAM", if is_fused { self.group() } else { self.threads() }),
            ("SPECTRUM_THREADS", self.threads()),
            ("SPECTRUM_BLOCKS", resident / self.threads()),
            ("MASKS", self.masks()),
            ("MASK_CHANNELS", watched().rev().fold(0, |digits, it| digits << 4 | it)),
            ("WATCHED_CHANNELS", watched().fold(0, |bits, it| bits | 1 << it)),
        ];
        let floats = [
            ("FULL_SCALE", self.full_scale()),
            ("HIGHEST_CODE", self.format.highest_value() * self.full_scale()),
            ("LARGEST_FLOAT", SampleFormat::LARGEST_FLOAT),
        ];
        let mut source = format!("#define FLIP {}u\n", layout.map_or(0, |layout| layout.flip));
        // Writing to a string cannot fail.
        for (name, value) in integers {
            let _ = writeln!(source, "#define {name} {value}");
        }
        for (name, value) in floats {
            let _ = writeln!(source, "#define {name} {value:e}f");
        }
        source += kernel_files!("machine.cuh", "samples.cuh", "totals.cuh", "levels.cuh");
        source += kernel_files!("edges.cuh", "order.cuh", "report.cuh");
        source += kernel_files!("complex.cuh", "turns.cuh", "group_fft.cuh");
        if self.masks() > 0 {
            source += kernel_files!("masks.cuh");
        }
        source += kernel_files!("frames.cuh", "bins.cuh");
        source + if is_fused { kernel_files!("fused.cuh") } else { kernel_files!("split.cuh") }
    }
}

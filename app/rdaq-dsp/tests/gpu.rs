//! CUDA against the CPU back end. These need a GPU and fail without one; `cargo xtask gpu` packs
//! them for a machine that has it.
#![allow(clippy::unwrap_used)]

mod common;

use std::sync::Mutex;

use common::bursts::Bursts;
use common::masks::{Heard, Trial, assert_same, joined, task};
use common::{Cut, Random, format, layout, on_cpu, process, settings, signal, worst_difference_db};
use rdaq_core::{
    Align, Datatype, FftSize, GpuAccess, MemoryKind, Overlap, Pool, SampleFormat, SpectrumSettings,
    Trigger, Window,
};
use rdaq_cuda::{Abilities, Gpu, pool_memory};
use rdaq_dsp::{Integration, Processor};

const ROUTES: [(MemoryKind, GpuAccess); 6] = [
    (MemoryKind::Device, GpuAccess::Auto),
    (MemoryKind::Registered, GpuAccess::Copy),
    (MemoryKind::Registered, GpuAccess::InPlace),
    (MemoryKind::Pinned, GpuAccess::Copy),
    (MemoryKind::Pinned, GpuAccess::InPlace),
    (MemoryKind::Host, GpuAccess::Auto),
];

#[derive(Debug, Clone)]
struct Case {
    format: SampleFormat,
    settings: SpectrumSettings,
    route: (MemoryKind, GpuAccess),
    cuts: Vec<Cut>,
    samples: usize,
}

impl Case {
    /// Some frames in ragged blocks, longer and shorter than a frame, with a gap among them.
    fn ragged(format: SampleFormat, settings: SpectrumSettings, route: usize) -> Self {
        let frame = settings.fft.points();
        let long = (2 * frame).max(3000);
        let cuts = vec![(0, long), (0, 33), (0, long + 1), (0, frame / 2), (9, long - 2), (0, 1)];
        let samples = 4 * long + frame / 3;
        Self { format, settings, route: ROUTES[route % ROUTES.len()], cuts, samples }
    }

    /// Checks the masks against the reference that the CPU is held to, and the spectra as ever.
    fn masked_difference_db(&self, gpu: &Gpu, masks: usize) -> f64 {
        let trial = Trial::new(self.format, self.settings, masks, self.samples, &self.cuts);
        let (worst, heard) = self.run(gpu, &trial.bytes, &trial.triggers);
        assert_same(&joined(heard.hits, &self.settings), &trial.expected, &format!("{self:?}"));
        worst
    }

    fn difference_db(&self, gpu: &Gpu, bytes: &[u8]) -> f64 {
        self.run(gpu, bytes, &[]).0
    }

    fn run(&self, gpu: &Gpu, bytes: &[u8], triggers: &[Trigger]) -> (f64, Heard) {
        let Self { format, settings, route: (memory, access), .. } = *self;
        let layout = layout(&format, self.cuts.iter().map(|cut| cut.1).max().unwrap(), 7);
        let memory = pool_memory(gpu, memory, layout.total_bytes()).unwrap();
        let pool = Pool::new(layout, memory).unwrap();
        let task = task(triggers, format, settings);
        let mut processor = Processor::on_gpu(format, task, &pool, 6, gpu, access).unwrap();
        let sums = Integration::new(&format, &settings);
        let (found, heard) = process(&mut processor, &pool, sums, bytes, &self.cuts);
        let expected = on_cpu(format, settings, bytes, &self.cuts, 1);
        assert!(expected.frames > 0);
        let worst = worst_difference_db(&found, &expected, &format!("{self:?}"));
        assert!(worst < 0.005, "{self:?}: {worst} dB");
        (worst, heard)
    }
}

fn agree(each: usize, cases: impl Iterator<Item = Vec<Case>> + Send) {
    on_every_core(each, cases, |gpu, case| {
        case.difference_db(gpu, &signal(&case.format, case.samples, case.samples as u64))
    });
}

/// This GPU as it is, and held to the instructions and the shared memory of each Jetson.
fn gpus() -> [Gpu; 3] {
    let [xavier, orin] = Abilities::JETSONS.map(Gpu::open_within);
    [Gpu::open(), xavier, orin].map(Result::unwrap)
}

fn arbitrary_bytes(case: &Case, seed: u64) -> Vec<u8> {
    let mut random = Random(seed);
    (0..case.samples * case.format.sample_bytes()).map(|_| random.next() as u8).collect()
}

/// Most of the cases' time goes to compiling kernels. Each group of cases is run on the next
/// `each` of [`gpus`].
fn on_every_core<T: Clone>(
    each: usize,
    cases: impl Iterator<Item = Vec<T>> + Send,
    difference_db: impl Fn(&Gpu, T) -> f64 + Sync,
) {
    let (gpus, cases, results) = (gpus(), Mutex::new(cases.enumerate()), Mutex::new(Vec::new()));
    let next = || cases.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                for (turn, group) in std::iter::from_fn(next) {
                    for gpu in gpus.iter().cycle().skip(turn).take(each) {
                        let found = group.iter().map(|case| difference_db(gpu, case.clone()));
                        let found: Vec<_> = found.collect();
                        results.lock().unwrap().extend(found);
                    }
                }
            });
        }
    });
    let results = results.into_inner().unwrap();
    let worst = results.iter().copied().fold(0.0, f64::max);
    println!(
        "{} cases on {}: at worst {worst:.6} dB apart",
        results.len(),
        gpus[0].attributes().name
    );
}

/// Overlaps and routes take turns; the next test has every overlap at every size.
#[test]
fn every_format_size_and_window() {
    let shapes = Datatype::all().enumerate().flat_map(|(row, datatype)| {
        FftSize::all().enumerate().map(move |(column, fft)| (row + column, datatype, fft))
    });
    agree(
        1,
        shapes.map(|(turn, datatype, fft)| {
            let format = SampleFormat::new(datatype, 1).unwrap();
            let overlap = Overlap::ALL[turn % 3];
            let case = |(route, &window)| {
                Case::ragged(format, SpectrumSettings { fft, window, overlap }, turn + route)
            };
            Window::ALL.iter().enumerate().map(case).collect()
        }),
    );
}

#[test]
fn every_overlap_at_every_size_over_long_runs() {
    let shapes = FftSize::all().flat_map(|fft| Overlap::ALL.iter().map(move |it| (fft, *it)));
    agree(
        3,
        shapes.flat_map(|(fft, overlap)| {
            ["ci16_le", "ri16_le"].map(|datatype| {
                let settings = SpectrumSettings { fft, window: Window::Hann, overlap };
                let case = Case::ragged(format(datatype, 1), settings, 0);
                vec![Case { cuts: vec![(0, 3 << 20), (0, 999_999)], samples: 9_000_001, ..case }]
            })
        }),
    );
}

#[test]
fn every_channel_count_and_converter_width() {
    let interleaved = (2..=8).flat_map(|channels| {
        ["ci16_le", "ri8", "ru16_be", "ci12_msb", "rf32_le", "cf64_be"]
            .map(|it| format(it, channels))
    });
    let narrow = ["ci16_le", "ru16_le", "ri16_be"].into_iter().flat_map(|datatype| {
        [10, 12, 14].into_iter().flat_map(move |bits| {
            [Align::Left, Align::Right].map(|it| format(datatype, 1).with_bits(bits, it).unwrap())
        })
    });
    agree(
        1,
        interleaved.chain(narrow).enumerate().map(|(turn, format)| {
            let points = [64, 512, 4096, 16384, 65536][turn % 5];
            vec![Case::ragged(
                format,
                settings(points, Window::Hann, Overlap::ALL[turn / 5 % 3]),
                turn,
            )]
        }),
    );
}

/// Random codes reach a rail now and then, and far more often come near one.
#[test]
fn every_clipped_sample_of_long_loud_runs() {
    let whole = ["ci16_le", "cu16_be", "ci8", "cu8", "ci12_lsb", "ci12_msb", "ri16_be", "ru8"];
    let narrow =
        [Align::Left, Align::Right].map(|it| format("cu16_le", 1).with_bits(12, it).unwrap());
    let formats = whole.map(|it| format(it, 1)).into_iter().chain(narrow).enumerate();
    let cases = formats.flat_map(|(row, format)| {
        [64, 4096, 8192, 32768].into_iter().enumerate().map(move |(column, points)| {
            let settings = settings(points, Window::Hann, Overlap::ALL[(row + column) % 3]);
            // The odd block moves packed points off the edges of words.
            let (cuts, samples) = (vec![(0, 1 << 22), (0, 999_999)], 7_000_001);
            vec![Case { cuts, samples, ..Case::ragged(format, settings, 0) }]
        })
    });
    on_every_core(3, cases, |gpu, case| case.difference_db(gpu, &arbitrary_bytes(&case, 1)));
}

/// Among them each width for which the kernels have a short cut, in a word that has none.
#[test]
fn converters_much_narrower_than_their_words() {
    let widths = [
        ("ci32_le", 16),
        ("cu32_be", 8),
        ("ri32_le", 16),
        ("cu32_le", 24),
        ("ci16_le", 8),
        ("ru16_be", 8),
        ("cu8", 4),
        ("ri8", 2),
    ];
    let cases = widths.into_iter().flat_map(|(datatype, bits)| {
        [Align::Left, Align::Right].map(|align| {
            let format = format(datatype, 1).with_bits(bits, align).unwrap();
            vec![Case::ragged(format, settings(1024, Window::Hann, Overlap::Half), 0)]
        })
    });
    on_every_core(3, cases, |gpu, case| case.difference_db(gpu, &arbitrary_bytes(&case, 3)));
}

/// Enough frames that each group of threads takes several, and so reuses its shared memory.
#[test]
fn long_runs_for_the_sanitizer() {
    for gpu in gpus() {
        for (datatype, points) in [("ci16_le", 4096), ("ci12_lsb", 1024), ("ri16_le", 32768)] {
            let settings = settings(points, Window::Hann, Overlap::ThreeQuarters);
            let (cuts, samples) = (vec![(0, 1 << 20)], 1 << 20);
            let case = Case { cuts, samples, ..Case::ragged(format(datatype, 1), settings, 0) };
            case.difference_db(&gpu, &arbitrary_bytes(&case, 2));
        }
    }
}

/// Small enough to run under compute-sanitizer, and through every kernel and every route.
#[test]
fn every_route_with_arbitrary_bytes_for_the_sanitizer() {
    let gpu = Gpu::open().unwrap();
    let shapes = [
        (format("ci16_le", 1), 4096, Overlap::None),
        (format("ci12_lsb", 3), 64, Overlap::ThreeQuarters),
        (format("ru8", 1), 2048, Overlap::Half),
        (format("rf32_be", 2), 256, Overlap::Half),
        (format("cf64_le", 1), 1024, Overlap::ThreeQuarters),
        (format("ri16_le", 1).with_bits(10, Align::Right).unwrap(), 32768, Overlap::Half),
        (format("ci8", 2), 32768, Overlap::Half),
        (format("ri32_le", 1), 65536, Overlap::None),
    ];
    for (format, points, overlap) in shapes {
        for route in 0..ROUTES.len() {
            let case = Case::ragged(format, settings(points, Window::Flattop, overlap), route);
            case.difference_db(&gpu, &arbitrary_bytes(&case, route as u64));
        }
    }
}

#[test]
fn masks_at_every_size_and_overlap() {
    let shapes = FftSize::all().flat_map(|fft| Overlap::ALL.iter().map(move |it| (fft, *it)));
    let cases = shapes.enumerate().flat_map(|(turn, (fft, overlap))| {
        [["ci16_le", "ci12_lsb", "cf32_le"], ["ri16_le", "ru8", "rf32_le"]].map(|datatypes| {
            let format = format(datatypes[turn / 3 % 3], [1, 1, 2, 3, 8][turn % 5]);
            let settings = SpectrumSettings { fft, window: Window::ALL[turn / 2 % 4], overlap };
            let short = Case::ragged(format, settings, turn);
            let short = Case { samples: 4 * short.samples, ..short };
            // Long enough that a group of threads takes several frames.
            let samples = 6_000_001 / format.channels();
            let long = Case { cuts: vec![(0, samples / 2), (0, 99_999)], samples, ..short };
            vec![(short, 1 + turn % 4), (long, 1 + turn % 4)]
        })
    });
    on_every_core(1, cases, |gpu, (case, masks)| case.masked_difference_db(gpu, masks));
}

#[test]
fn a_thousand_shortest_bursts_each_hit_once_at_full_level() {
    let gpu = Gpu::open().unwrap();
    for (route, datatype) in ["ci16_le", "ri16_le"].into_iter().enumerate() {
        let case = Case::ragged(format(datatype, 1), SpectrumSettings::default(), route);
        let case = Case { cuts: vec![(0, 1 << 18), (0, 1001)], ..case };
        let bursts = Bursts::new(case.format, case.settings);
        let (_, heard) = case.run(&gpu, &bursts.bytes, std::slice::from_ref(&bursts.trigger));
        bursts.assert_each_hit_once_at_full_level(heard.hits);
    }
}

#[test]
fn masks_in_each_kernel_for_the_sanitizer() {
    let gpu = Gpu::open().unwrap();
    let shapes = [("ci16_le", 1, 4096), ("ri8", 3, 64), ("ri16_le", 2, 65536), ("ci8", 1, 32768)];
    for (route, (datatype, channels, points)) in shapes.into_iter().enumerate() {
        let settings = settings(points, Window::Hann, Overlap::Half);
        Case::ragged(format(datatype, channels), settings, route).masked_difference_db(&gpu, 4);
    }
}

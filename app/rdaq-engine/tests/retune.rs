//! Changing the spectrum of a stream that is running. With the `cuda` feature this needs a GPU.
#![allow(clippy::unwrap_used)]

use std::time::{Duration, Instant};

use rdaq_core::units::decibels;
use rdaq_core::{
    BackendChoice, Budget, Datatype, FftSize, GpuAccess, MemoryKind, PoolLayout, Rate, RecordMode,
    RecordSettings, SampleFormat, Signal, SourceKind, SpectrumSettings, StreamInfo,
};
use rdaq_engine::{Acquisition, Compute, ComputeRequest, EngineError, Outlets, Plots, StagePlan};
use rdaq_model::{Generator, ModelSource};

fn start(rate: u32, memory: Option<MemoryKind>, samples: u64) -> Acquisition {
    let (format, rate) = (SampleFormat::single(Datatype::CI16_LE), Rate::whole(rate));
    let layout = PoolLayout::new(&format, 16 << 10, 128 << 20).unwrap();
    let budget = Budget::live(&layout).unwrap();
    let compute = Compute::new(&ComputeRequest {
        format,
        spectrum: SpectrumSettings::default(),
        layout,
        quota: budget.processing,
        backend: if cfg!(feature = "cuda") { BackendChoice::Cuda } else { BackendChoice::Cpu },
        threads: None,
        memory,
        access: GpuAccess::Auto,
    });
    let (compute, kind) = (compute.unwrap(), SourceKind::Model);
    let info = StreamInfo { kind, modelled: true, format, rate, center_hz: None };
    let generator = Generator::new(Signal::Scene, format, rate).unwrap();
    let model = ModelSource::new(info, generator, 0, compute.pool.clone(), budget.source);
    let (dir, mode) = ("unused".into(), RecordMode::Off);
    let record = RecordSettings { dir, mode, max_file_bytes: None, max_file_duration: None };
    let (source, plan, outlets) = (Box::new(model), StagePlan::default(), Outlets::default());
    Acquisition::start(source, compute, &record, budget, samples, &plan, outlets).unwrap()
}

fn first_plots(acquisition: &Acquisition) -> Plots {
    let began = Instant::now();
    loop {
        let plots = acquisition.monitor().plots(0);
        if !plots.curves.latest.is_empty() {
            return plots;
        }
        assert!(began.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn every_size_takes_over_with_the_right_carrier_and_no_sample_is_missed() {
    let on_device = cfg!(feature = "cuda").then_some(Some(MemoryKind::Device));
    for memory in [None].into_iter().chain(on_device) {
        let mut acquisition = start(1_000_000, memory, u64::MAX);
        for fft in FftSize::all().skip(2) {
            acquisition.set_spectrum(SpectrumSettings { fft, ..Default::default() }).unwrap();
            let Plots { curves, scale, .. } = first_plots(&acquisition);
            assert_eq!(curves.average.len(), fft.points());
            // The scene has a carrier of -12 dBFS at an eighth of the rate.
            let density = f64::from(curves.average[fft.points() / 2 + fft.points() / 8]);
            let level = decibels(density * scale.noise_bandwidth_hz());
            assert!((level + 12.0).abs() < 1.2, "{fft:?}: {level}");
            assert_eq!(curves.trace.values.len(), 2 * 512);
            assert!(curves.trace.values.iter().any(|value| value.abs() > 0.2));
        }
        let monitor = acquisition.monitor();
        let last = acquisition.finish();
        assert_eq!((last.lost, last.processed), (0, monitor.plots(0).end_index));
    }
}

#[test]
fn the_accounts_hold_when_processing_is_full_as_it_changes_hands() {
    let mut acquisition = start(4_000_000_000, None, u64::MAX);
    for points in [65536, 64, 16384, 128] {
        let fft = FftSize::new(points).unwrap();
        acquisition.set_spectrum(SpectrumSettings { fft, ..Default::default() }).unwrap();
    }
    first_plots(&acquisition);
    let monitor = acquisition.monitor();
    let last = acquisition.finish();
    let end = monitor.plots(0).end_index.max(last.gaps.last().map_or(0, |gap| gap.end()));
    assert_eq!((last.produced, last.alarms), (end, Vec::new()));
}

#[test]
fn a_stream_that_has_ended_refuses_and_keeps_its_spectrum() {
    let mut acquisition = start(1_000_000, None, 10_000);
    while !acquisition.has_ended() {
        std::thread::sleep(Duration::from_millis(5));
    }
    let other = SpectrumSettings { fft: FftSize::new(64).unwrap(), ..Default::default() };
    assert!(matches!(acquisition.set_spectrum(other), Err(EngineError::Unresponsive)));
    let last = acquisition.finish();
    assert_eq!((last.processed, last.spectrum), (10_000, SpectrumSettings::default()));
}

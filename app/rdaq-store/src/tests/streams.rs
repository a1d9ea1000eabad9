//! What is stored when nothing goes wrong.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use nix::errno::Errno;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rdaq_core::{Align, Datatype, SampleFormat};
use serde_json::json;

use super::reader::joined;
use super::rig::{BLOCK, FIRST, PASS, Setup, disk, is_data_write};
use crate::io::disk::Call;

fn formats() -> Vec<SampleFormat> {
    let whole = Datatype::all().zip([1, 3, 8, 2, 7].into_iter().cycle());
    let whole: Vec<_> =
        whole.map(|(it, channels)| SampleFormat::new(it, channels).unwrap()).collect();
    let right =
        whole.iter().filter_map(|it| it.with_bits(u64::from(it.bits()) - 3, Align::Right).ok());
    whole.iter().copied().chain(right).collect()
}

#[test]
fn metadata_describes_the_stream() {
    let mut rig = Setup::default().start();
    rig.play_mixture();
    let done = rig.finish();
    let [stored] = &done.read()[..] else { panic!("not one recording") };
    assert_eq!(stored.meta_path, done.dir.join("2026-12-25T10-00-00Z.sigmf-meta"));
    assert_eq!(stored.runs, [FIRST + 7..FIRST + 9199, FIRST + 9699..FIRST + 17_918]);
    assert_eq!(stored.span, FIRST..FIRST + 17_929);
    assert!(stored.gaps.iter().all(|(_, cause)| cause == "card"));
    assert_eq!((done.status.lost, done.status.alarm), (518, None));
    for (key, value) in [
        ("core:datatype", json!("ci16_le")),
        ("core:sample_rate", json!(3e6)),
        ("core:extensions", json!([{"name": "rdaq", "version": "1.0.0", "optional": true}])),
        ("rdaq:rate", json!([3_000_000, 1])),
        ("rdaq:bits", json!(16)),
        ("rdaq:modelled", json!(true)),
        ("rdaq:source", json!("model")),
        ("rdaq:state", json!("complete")),
        ("rdaq:ended_by", json!("end-of-stream")),
        ("rdaq:committed_samples", json!(null)),
    ] {
        assert_eq!(stored.global[key], value, "{key}");
    }
}

#[test]
fn every_format_is_stored_from_either_kind_of_pool() {
    for (format, on_device) in formats().into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut rig = Setup { format, on_device, ..Setup::default() }.start();
        [BLOCK * 4, 333, BLOCK * 4].into_iter().for_each(|samples| rig.send(samples));
        let done = rig.finish();
        let global = &done.read()[0].global;
        assert_eq!(done.status.recorded, done.span);
        let name = format.datatype().to_string();
        assert_eq!(global["core:datatype"], if name.contains("12") { "ci16_le" } else { &name });
        assert_eq!(global["core:num_channels"], format.channels());
        assert_eq!(global["rdaq:bits"], format.bits());
        assert_eq!(done.status.method.unwrap().contains("device memory"), on_device);
    }
}

#[test]
fn every_fallback_writes_the_same_bytes_and_is_reported() {
    let refusals = [
        (Call::Ring, Errno::EPERM, "pwrite (io_uring is refused: Operation not permitted"),
        (Call::Direct, Errno::EINVAL, "buffered (O_DIRECT is refused: Invalid argument"),
        (Call::WriteFromPool, Errno::EFAULT, "bounce buffer"),
        (Call::Allocate, Errno::EOPNOTSUPP, ""),
    ];
    let outputs = (0..1 << refusals.len()).map(|choice: usize| {
        let chosen = move || (0..).zip(refusals).filter(move |(at, _)| choice >> at & 1 == 1);
        let refuse = disk(move |call, _| {
            let refusal = chosen().find(|(_, (refused, ..))| *refused == call);
            refusal.map_or(PASS, |(_, (_, errno, _))| Err(io::Error::from(errno)))
        });
        let mut rig = Setup::on(refuse).start();
        rig.play_mixture();
        let done = rig.finish();
        let (stored, method) = (done.read().remove(0), done.status.method.unwrap());
        assert!(chosen().all(|(_, (.., words))| method.contains(words)), "{method}");
        assert_eq!(method.contains("bounce"), choice & 4 != 0);
        (stored.data, std::fs::read(stored.meta_path).unwrap())
    });
    let outputs: Vec<_> = outputs.collect();
    assert!(outputs.iter().all(|output| *output == outputs[0]));
}

#[test]
fn whole_blocks_are_not_copied_even_across_files() {
    let copies = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&copies);
    let mut setup = Setup::on(disk(move |call, path| {
        let copied = is_data_write(call, path) && call != Call::WriteFromPool;
        counter.fetch_add(copied.into(), Ordering::Relaxed);
        PASS
    }));
    setup.settings.max_file_bytes = Some(50_000);
    let mut rig = setup.start();
    for _ in 0..10 {
        rig.send(BLOCK);
        rig.skip(3);
    }
    assert_eq!(rig.finish().read().len(), 4);
    assert_eq!(copies.load(Ordering::Relaxed), 0);
}

#[test]
fn a_gap_that_the_source_left_unsaid_is_stated() {
    let mut rig = Setup::default().start();
    rig.send(10);
    rig.next += 5;
    rig.send(10);
    assert_eq!(rig.finish().read()[0].gaps, [(FIRST + 10..FIRST + 15, "card".to_owned())]);
}

#[derive(Debug, Clone)]
enum Event {
    Block(usize),
    Gap(u64),
    Pause,
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        3 => Just(Event::Block(usize::MAX)),
        3 => (1..5000usize).prop_map(Event::Block),
        1 => (1..4usize).prop_map(|pages| Event::Block(pages * 1024)),
        2 => (1..9000u64).prop_map(Event::Gap),
        1 => Just(Event::Pause),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_stream_is_stored_exactly_within_the_limits(
        events in prop::collection::vec(event(), 0..16),
        format in prop::sample::select(formats()),
        max_bytes in prop::option::of(3000..80_000u64),
        max_micros in prop::option::of(300..9000u64),
        max_captures in 1..6usize,
    ) {
        let mut setup = Setup { format, ..Setup::default() };
        setup.settings.max_file_bytes = max_bytes;
        setup.settings.max_file_duration = max_micros.map(Duration::from_micros);
        setup.tuning.max_captures = max_captures;
        let (mut rig, mut sent) = (setup.start(), Vec::new());
        for event in events {
            let start = rig.next;
            match event {
                Event::Block(samples) => {
                    rig.send(samples);
                    sent.push(start..rig.next);
                }
                Event::Gap(samples) => rig.skip(samples),
                Event::Pause if sent.last().is_some_and(|run| run.end == start) => rig.settle(),
                Event::Pause => {}
            }
        }
        let done = rig.finish();
        let stored = done.read();
        prop_assert_eq!(&done.status.alarm, &None);
        prop_assert_eq!(done.status.recorded + done.status.lost, done.span);
        prop_assert_eq!(joined(stored.iter().flat_map(|it| it.runs.clone())), joined(sent));
        for span in joined(stored.iter().map(|it| it.span.clone())) {
            prop_assert_eq!(span, FIRST..FIRST + done.span);
        }
        for file in &stored {
            let extent = file.runs.last().unwrap().end - file.runs[0].start;
            prop_assert!(max_bytes.is_none_or(|limit| file.data.len() as u64 <= limit));
            prop_assert!(max_micros.is_none_or(|limit| extent <= limit * 3));
            prop_assert!(file.runs.len() <= max_captures);
        }
    }
}

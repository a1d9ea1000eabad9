//! What a watcher sees when the source goes out, and the accounts afterwards.
#![allow(clippy::unwrap_used)]

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use rdaq_core::{
    Anchor, BackendChoice, Budget, Datatype, Gap, GapCause, GpuAccess, Pool, PoolLayout, Rate,
    RecordMode, RecordSettings, SampleFormat, Source, SourceError, SourceEvent, SourceKind,
    SpectrumSettings, StreamInfo, Timestamp,
};
use rdaq_engine::{Acquisition, Compute, ComputeRequest, Outlets, StagePlan, State, Status};

const FORMAT: SampleFormat = SampleFormat::single(Datatype::CI16_LE);

enum Step {
    Block(usize),
    Gap(u64),
    Out(&'static str),
    Back,
    Fail,
}

/// Does what the test sends it, when it is sent.
struct Remote {
    pool: Pool,
    steps: Receiver<Step>,
    index: u64,
    is_stopped: bool,
}

impl Source for Remote {
    fn info(&self) -> StreamInfo {
        let (kind, rate) = (SourceKind::Card, Rate::whole(1000));
        StreamInfo { kind, modelled: true, format: FORMAT, rate, center_hz: None }
    }

    fn can_wait(&self) -> bool {
        false
    }

    fn start(&mut self) -> Result<Anchor, SourceError> {
        Ok(Anchor { index: 0, time: Timestamp::UNIX_EPOCH })
    }

    fn next(&mut self, patience: Duration) -> Result<SourceEvent, SourceError> {
        let start = self.index;
        Ok(match self.steps.recv_timeout(patience) {
            Ok(Step::Block(samples)) => {
                self.index += samples as u64;
                SourceEvent::Block(self.pool.take().unwrap().publish(start, samples))
            }
            Ok(Step::Gap(samples)) => {
                self.index += samples;
                SourceEvent::Gap(Gap { start, samples, cause: GapCause::Card })
            }
            Ok(Step::Out(cause)) => SourceEvent::Interrupted(cause.to_owned()),
            Ok(Step::Fail) => return Err(SourceError::Card("its memory was freed".into())),
            Ok(Step::Back) => {
                let time = "2030-01-02T03:04:05Z".parse().unwrap();
                SourceEvent::Resumed(Anchor { index: start, time })
            }
            Err(_) if self.is_stopped => SourceEvent::End,
            Err(_) => SourceEvent::Idle,
        })
    }

    fn stop(&mut self) {
        self.is_stopped = true;
    }
}

fn start(dir: &std::path::Path, limit: u64) -> (Acquisition, Sender<Step>) {
    let spectrum = SpectrumSettings::default();
    let compute = Compute::new(&ComputeRequest {
        format: FORMAT,
        spectrum,
        layout: PoolLayout::new(&FORMAT, 64 << 10, 1 << 20).unwrap(),
        quota: 4,
        backend: BackendChoice::Cpu,
        threads: Some(1),
        memory: None,
        access: GpuAccess::Auto,
    });
    let (compute, (remote, steps)) = (compute.unwrap(), channel());
    let source =
        Box::new(Remote { pool: compute.pool.clone(), steps, index: 0, is_stopped: false });
    let (dir, mode) = (dir.to_owned(), RecordMode::Continuous);
    let record = RecordSettings { dir, mode, max_file_bytes: None, max_file_duration: None };
    let budget = Budget { recorder: 8, ..Budget::default() };
    let (plan, outlets) = (StagePlan::default(), Outlets::default());
    let started = Acquisition::start(source, compute, &record, budget, limit, &plan, outlets);
    (started.unwrap(), remote)
}

/// Sends `steps` and waits until `produced` samples are accounted for.
fn play(run: &(Acquisition, Sender<Step>), steps: Vec<Step>, produced: u64) -> Status {
    steps.into_iter().for_each(|step| run.1.send(step).unwrap());
    let began = Instant::now();
    loop {
        let status = run.0.monitor().status();
        if status.produced == produced {
            return status;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "{status:?}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn an_outage_is_an_alarm_until_it_is_over_and_no_frame_spans_it() {
    let dir = tempfile::tempdir().unwrap();
    let run = start(dir.path(), u64::MAX);
    let steps = vec![Step::Block(4000), Step::Out("no link"), Step::Out("no node"), Step::Gap(1)];
    let out = play(&run, steps, 4001);
    assert_eq!((out.state, run.0.monitor().is_healthy()), (State::Interrupted, false));
    assert!(out.alarms[0].contains("no link") && out.alarms[1].contains("no node"), "{out:?}");

    let back = play(&run, vec![Step::Gap(9), Step::Back, Step::Block(4000), Step::Gap(5)], 8015);
    assert_eq!((back.state, back.alarms.len(), back.outage_count), (State::Running, 0, 1));
    let outage = &back.outages[0];
    assert_eq!((outage.start, outage.estimated_samples, outage.resumed), (4000, 10, true));
    // Together the two blocks would make frames of 4096.
    assert_eq!(run.0.monitor().spectrum(None).unwrap().sequence, 0);

    let last = run.0.finish();
    assert_eq!((last.state, last.processed, last.lost), (State::Stopped, 8000, 15));
    assert_eq!((last.recorder.recorded, last.recorder.lost), (8000, 15));
    let names: Vec<_> = last.recordings.iter().map(|it| it.file_stem().unwrap()).collect();
    assert_eq!(names, ["1970-01-01T00-00-00Z", "2030-01-02T03-04-05Z"]);
}

#[test]
fn a_run_that_reaches_its_limit_in_an_outage_ends_in_a_fault() {
    let dir = tempfile::tempdir().unwrap();
    let (acquisition, remote) = start(dir.path(), 1000);
    for step in [Step::Block(300), Step::Out("gone"), Step::Gap(5000)] {
        remote.send(step).unwrap();
    }
    let last = acquisition.finish();
    assert_eq!((last.state, last.processed, last.lost), (State::Fault, 300, 700));
    assert_eq!((last.outages[0].estimated_samples, last.outages[0].resumed), (700, false));
    assert!(last.alarms[0].contains("gone"), "{last:?}");
}

#[test]
fn a_fatal_error_closes_the_recording_as_a_fault() {
    let dir = tempfile::tempdir().unwrap();
    let run = start(dir.path(), u64::MAX);
    play(&run, vec![Step::Block(300)], 300);
    run.1.send(Step::Fail).unwrap();
    let last = run.0.finish();
    let metadata = std::fs::read_to_string(&last.recordings[0]).unwrap();
    assert_eq!(last.state, State::Fault);
    assert!(metadata.contains(r#""rdaq:ended_by": "fault""#), "{metadata}");
}

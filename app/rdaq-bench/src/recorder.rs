//! The recorder against fio on the same disk, with the same page size and queue depth. Each
//! writes a new file and syncs it; ours also checksums, commits and writes metadata, while a
//! spectrum takes as many of the blocks as it can.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rdaq_core::{Anchor, Pool, Quota, RecordMode, RecordSettings, Timestamp, units};
use rdaq_dsp::{Integration, Processor};
use rdaq_store::{QUEUE_DEPTH, Recorder};

use crate::machine::process_bytes;
use crate::outcome::{Case, Target};
use crate::workload::{FORMAT, HandOver, check_spectrum, layout, prefill, settings, stream_info};
use crate::{Failure, Figures, Options, plain_loop};

const BLOCK_BYTES: u64 = 1 << 20;
const POOL_BLOCKS: u64 = 64;
const SPECTRUM_BLOCKS: usize = 16;
const REST: Duration = Duration::from_secs(1);

pub(crate) fn measure(options: &Options) -> Result<Figures, Failure> {
    let laps = options.record_bytes.div_ceil(BLOCK_BYTES * POOL_BLOCKS).max(1);
    let bytes = laps * POOL_BLOCKS * BLOCK_BYTES;

    // Where fio cannot get huge pages, we go without them too.
    let huge = fio(options.scratch()?.path(), bytes)?.had_huge_pages;
    let set_small_pages =
        |small| nix::sys::prctl::set_thp_disable(small).map_err(std::io::Error::from);
    set_small_pages(!huge)?;
    let pool = Pool::on_host(layout(BLOCK_BYTES, BLOCK_BYTES * POOL_BLOCKS)?);
    set_small_pages(false)?;
    let pool = pool?;

    let mut last = Recorded::default();
    let case = Case::in_rounds("", options, || {
        let baseline = fio(options.scratch()?.path(), bytes)?.bytes_per_second;
        last = record(options.scratch()?.path(), &pool, laps)?;
        Ok([bytes as f64 / last.time.as_secs_f64() / 1e9, baseline / 1e9])
    })?;
    let (size, pages) = (units::bytes(bytes), if huge { "huge" } else { "4 KiB" });
    let Recorded { time, method, transformed } = last;
    let spectrum = units::si_rounded(transformed as f64 / time.as_secs_f64(), "S/s", 3);
    let words = [
        format!(
            "recorder, {size} with checksums ({method}; pool filled beforehand), beside a spectrum \
             on one core at {spectrum}"
        ),
        format!(
            "fio, io_uring and O_DIRECT, 1 MiB writes, depth {QUEUE_DEPTH}; {pages} pages for both"
        ),
    ];
    Target::AtLeast(0.9).judge(vec![case], words, "GB/s")
}

/// So that neither side pays for the other's writes, or for the removal of its file.
fn let_the_disk_rest(dir: &Path) -> std::io::Result<()> {
    nix::unistd::syncfs(File::open(dir)?)?;
    std::thread::sleep(REST);
    Ok(())
}

#[derive(Default)]
struct Recorded {
    time: Duration,
    method: String,
    /// Samples that the spectrum took.
    transformed: u64,
}

/// Records `laps` of the pool, and checks the files and the spectrum.
fn record(dir: &Path, pool: &Pool, laps: u64) -> Result<Recorded, Failure> {
    let samples = prefill(pool)?;
    let (dir, mode) = (dir.to_owned(), RecordMode::Continuous);
    let record = RecordSettings { dir, mode, max_file_bytes: None, max_file_duration: None };
    let quota = Quota::new(POOL_BLOCKS as usize);
    let (recorder, mut feed) = Recorder::spawn(&record, stream_info(), pool, quota.clone())?;
    // Holding every block keeps their order fixed, whatever order the writes finish in.
    let mut source = HandOver::new(pool);
    let blocks: Vec<_> = std::iter::from_fn(|| source.block()).collect();
    let mut processor = Processor::on_cpu(FORMAT, settings(), pool, SPECTRUM_BLOCKS, 1)?;
    let (mut sums, mut taken) = (Integration::new(&FORMAT, &settings()), vec![0; blocks.len()]);

    let_the_disk_rest(&record.dir)?;
    let (started, mut index) = (Instant::now(), 0);
    feed.begin(Anchor { index, time: Timestamp::now() });
    for (place, block) in (0..laps).flat_map(|_| blocks.iter().enumerate()) {
        while processor.advance(&mut sums, Duration::ZERO)?.is_some() || !feed.has_room() {
            if !feed.has_room() {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        let block = block.clone().starting_at(index);
        index = block.end();
        feed.offer(&block);
        taken[place] += u32::from(processor.offer(&block));
    }
    drop(feed);
    let status = recorder.finish();
    let (time, transformed) = (started.elapsed(), sums.samples);

    while !processor.is_idle() {
        processor.advance(&mut sums, Duration::from_millis(1))?;
    }
    let mut expected = vec![0.0; settings().fft.points()];
    for (block, times) in samples.chunks(BLOCK_BYTES as usize).zip(taken) {
        let once = plain_loop::reference(block, &settings());
        expected.iter_mut().zip(once).for_each(|(sum, power)| *sum += power * f64::from(times));
    }
    check_spectrum(&sums.channels[0].power, 1, &expected)?;

    let wrong = |what: &str| Err(Failure::Wrong(status.alarm.clone().unwrap_or(what.to_owned())));
    let [recording] = &status.recordings[..] else { return wrong("not one recording") };
    if status.recorded != index || !rdaq_store::verify(recording, &mut |_, _| {})?.ok {
        return wrong("the recording is short or does not verify");
    }
    let (mut data, mut lap) =
        (File::open(recording.with_extension("sigmf-data"))?, samples.clone());
    for _ in 0..laps {
        data.read_exact(&mut lap)?;
        if lap != samples {
            return wrong("the recorded samples differ from the pool's");
        }
    }
    Ok(Recorded { time, method: status.method.unwrap_or_default(), transformed })
}

struct FioRun {
    bytes_per_second: f64,
    had_huge_pages: bool,
}

fn fio(dir: &Path, bytes: u64) -> Result<FioRun, Failure> {
    let_the_disk_rest(dir)?;
    let mut child = Command::new("fio")
        .args(["--name=baseline", "--thread", "--ioengine=io_uring", "--direct=1", "--rw=write"])
        .args(["--bs=1M", "--end_fsync=1", "--iomem_align=2097152", "--output-format=json"])
        .args([format!("--iodepth={QUEUE_DEPTH}"), format!("--size={bytes}")])
        // Makes malloc ask for transparent huge pages, from glibc 2.35 on.
        .env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
        .current_dir(dir)
        .stdout(File::create(dir.join("report.json"))?)
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| Failure::NotRun(format!("cannot start fio ({error}); install it")))?;
    let mut huge_bytes = 0;
    while child.try_wait()?.is_none() {
        if huge_bytes < QUEUE_DEPTH as u64 * BLOCK_BYTES / 2 {
            huge_bytes = process_bytes(child.id(), "smaps_rollup", "AnonHugePages").unwrap_or(0);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let output = child.wait_with_output()?;
    let report = serde_json::from_slice(&std::fs::read(dir.join("report.json"))?);
    let report: serde_json::Value = report.unwrap_or_default();
    match report["jobs"][0]["write"]["bw_bytes"].as_f64() {
        Some(bytes_per_second) if output.status.success() => {
            let had_huge_pages = huge_bytes >= QUEUE_DEPTH as u64 * BLOCK_BYTES / 2;
            Ok(FioRun { bytes_per_second, had_huge_pages })
        }
        _ => {
            let complaint = String::from_utf8_lossy(&output.stderr);
            Err(Failure::NotRun(format!("fio failed: {}", complaint.trim())))
        }
    }
}

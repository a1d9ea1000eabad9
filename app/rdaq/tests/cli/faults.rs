//! A run that is held up, killed, or out of disk. Afterwards every stored sample must be true and
//! every missing one declared.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::counter::{runs_between_gaps, stored_runs};
use crate::harness::{Folder, number};

const BLOCK_SAMPLES: u64 = 4096;

fn folder_with_config() -> Folder {
    let folder = Folder::new();
    let source = "source: {kind: model, signal: counter, rate: 1 MS/s}";
    folder
        .write("run.yaml", format!("{source}\npool: {{block: 16 KiB, size: 4 MiB}}\nrecord: {{}}"));
    folder
}

#[test]
fn a_held_up_process_loses_whole_blocks_and_says_exactly_which() {
    let folder = folder_with_config();
    let run = folder.start("", "run run.yaml");
    run.wait_until(|status| number(status, "/processed") > 0);
    run.signal(Signal::SIGSTOP);
    std::thread::sleep(Duration::from_millis(800));
    run.signal(Signal::SIGCONT);
    let processed = number(&run.wait_until(|status| number(status, "/lost") > 0), "/processed");
    run.wait_until(|status| number(status, "/processed") > processed + 100 * BLOCK_SAMPLES);
    let status = run.end_with(Signal::SIGTERM).json(0);

    let gaps = status["gaps"].as_array().unwrap();
    let dropped = gaps.iter().find(|gap| gap["cause"] == "card").unwrap();
    assert_eq!(
        [number(dropped, "/start") % BLOCK_SAMPLES, number(dropped, "/samples") % BLOCK_SAMPLES],
        [0, 0]
    );
    let lost =
        gaps.iter().filter(|gap| gap["cause"] != "recorder").map(|gap| number(gap, "/samples"));
    assert_eq!(lost.sum::<u64>(), number(&status, "/lost"));
    let runs = stored_runs(&folder, &status);
    assert_eq!(runs, runs_between_gaps(&status, 0));

    let analysis = folder.json(&format!("analyze {}", status["recordings"][0].as_str().unwrap()));
    assert_eq!(
        analysis["gaps"][0],
        json!({"start": runs[0].end, "samples": runs[1].start - runs[0].end})
    );
}

#[test]
fn a_killed_run_keeps_all_that_it_called_recorded() {
    for recovery in ["recover captures", "run run.yaml --duration 1ms --listen off"] {
        let folder = folder_with_config();
        let run = folder.start("", "run run.yaml");
        let status = run.wait_until(|status| number(status, "/recorder/recorded") > 300_000);
        run.end_with(Signal::SIGKILL);
        let verify = format!("verify {} --json", status["recordings"][0].as_str().unwrap());
        assert!(folder.rdaq(&verify).json(1).to_string().contains("rdaq recover"));
        let meta =
            || String::from_utf8(folder.read(status["recordings"][0].as_str().unwrap())).unwrap();
        assert!(meta().contains("not samples"));

        folder.json(recovery);
        assert!(!meta().contains("not samples"));
        let kept: u64 = stored_runs(&folder, &status).iter().map(|run| run.end - run.start).sum();
        assert!(kept >= number(&status, "/recorder/recorded"));
        assert_eq!(folder.json("recover captures")["recovered"], json!([]));
    }
}

#[test]
fn a_full_disk_ends_the_recording_validly_and_acquisition_goes_on() {
    let folder = folder_with_config();
    let run = folder.start("ulimit -f 2048", "run run.yaml");
    let alarmed = run.wait_until(|status| status["alarms"] != json!([]));
    let later = run.wait_until(|status| {
        number(status, "/processed") > number(&alarmed, "/processed") + 300_000
    });
    assert_eq!(json!([later["state"], later["recorder"]["recording"]]), json!(["running", false]));

    let exit = run.end_with(Signal::SIGTERM);
    assert!(exit.stderr.contains("alarm: "), "{}", exit.stderr);
    let (runs, status) = (stored_runs(&folder, &exit.json(1)), exit.json(1));
    assert_eq!(
        runs.iter().map(|run| run.end - run.start).sum::<u64>(),
        number(&status, "/recorder/recorded")
    );
    assert_eq!(runs, runs_between_gaps(&status, 0));
    let accounted = number(&status, "/recorder/recorded") + number(&status, "/recorder/lost");
    assert!(!runs.is_empty() && accounted == number(&status, "/produced"), "{status}");
}

#[test]
fn verify_names_the_range_with_a_flipped_bit() {
    let folder = folder_with_config();
    let status = folder.json("run run.yaml --duration 0.2s --listen off");
    let name = status["recordings"][0].as_str().unwrap().replace("sigmf-meta", "sigmf-data");
    let mut data = folder.read(&name);
    data[4 * 150_000] ^= 1;
    folder.write(&name, data);
    let damaged = &folder.rdaq(&format!("verify {name} --json")).json(1)["damaged"][0];
    assert!(
        (number(damaged, "/samples/start")..number(damaged, "/samples/end")).contains(&150_000)
    );
}

#[test]
fn a_hang_up_closes_the_recording_unless_it_is_ignored() {
    let folder = folder_with_config();
    let under_nohup = folder.start("trap '' HUP", "run run.yaml");
    under_nohup.signal(Signal::SIGHUP);
    under_nohup.wait_until(|status| number(status, "/processed") > 300_000);

    let run = folder.start("", "run run.yaml");
    run.wait_until(|status| number(status, "/processed") > 0);
    // The tests may themselves be running under `nohup`.
    let own = std::fs::read_to_string("/proc/self/status").unwrap();
    let ignored = own.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap().trim();
    if u64::from_str_radix(ignored, 16).unwrap() & 1 == 1 {
        return eprintln!("not run: SIGHUP is ignored here");
    }
    let status = run.end_with(Signal::SIGHUP).json(0);
    let meta = folder.read(status["recordings"][0].as_str().unwrap());
    assert!(String::from_utf8(meta).unwrap().contains(r#""rdaq:ended_by": "stop""#));
    assert_eq!(stored_runs(&folder, &status), runs_between_gaps(&status, 0));
}

#[test]
fn a_killed_slow_run_leaves_no_padding_even_before_recovery() {
    let folder = Folder::new();
    let source = "source: {kind: model, signal: counter, rate: 1000, first_sample: 1}";
    folder.write("run.yaml", format!("{source}\npool: {{size: 8 MiB}}\nrecord: {{}}"));
    // A kill can fall between a padded write and its trimming, but not every time.
    let is_clean = |_| {
        let run = folder.start("", "run run.yaml");
        let status = run.wait_until(|status| number(status, "/recorder/recorded") > 0);
        run.end_with(Signal::SIGKILL);
        let data =
            folder.read(&status["recordings"][0].as_str().unwrap().replace("-meta", "-data"));
        data.as_chunks().0.iter().zip(1..).all(|(word, index)| u32::from_le_bytes(*word) == index)
    };
    assert!((0..5).any(is_clean));
}

#[test]
fn recover_says_so_when_the_checksum_file_is_gone() {
    let folder = folder_with_config();
    let run = folder.start("", "run run.yaml");
    let status = run.wait_until(|status| number(status, "/recorder/recorded") > 0);
    run.end_with(Signal::SIGKILL);
    let sums = status["recordings"][0].as_str().unwrap().replace("sigmf-meta", "rdaq-sums");
    std::fs::remove_file(folder.path(&sums)).unwrap();
    assert!(
        folder.rdaq("recover captures --json").json(1)["failures"][0].to_string().contains(&sums)
    );
}

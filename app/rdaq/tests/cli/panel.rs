//! Start and stop, alerts, and the system's routes.

use std::io::Read;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::counter::stored_runs;
use crate::harness::{Folder, Running, number};

fn start(config: &str, flags: &str) -> (Folder, Running) {
    let folder = Folder::new();
    folder.write("run.yaml", config);
    let run = folder.start("", &format!("run run.yaml --backend cpu {flags}"));
    run.wait_until(|status| number(status, "/processed") > 0);
    (folder, run)
}

const RECORDING: &str = "source: {kind: model, signal: counter, rate: 1 MS/s}\n\
    pool: {block: 64 KiB, size: 128 MiB}\nrecord: {}";

#[test]
fn a_stop_completes_the_recording_frees_the_pool_and_keeps_serving() {
    let (folder, run) = start(RECORDING, "");
    let resident_mib = || {
        let pages = std::fs::read_to_string(format!("/proc/{}/statm", run.pid())).unwrap();
        pages.split(' ').nth(1).unwrap().parse::<u64>().unwrap() / 256
    };
    let before = resident_mib();
    for _ in 0..2 {
        let stopped = run.call("POST /api/v1/acquisition/stop", None, 200);
        assert_eq!(json!([stopped["state"], stopped["run"]]), json!(["stopped", 1]));
        assert_eq!(stored_runs(&folder, &stopped), vec![0..number(&stopped, "/produced"); 1]);
    }
    assert!(resident_mib() + 100 < before, "the pool is still held");
    run.call("GET /healthz", None, 503);
    assert_eq!(run.call("POST /api/v1/recording/start", None, 409)["error"]["code"], "recorder");

    for _ in 0..2 {
        let status = run.call("POST /api/v1/acquisition/start", None, 200);
        let seen = json!([status["state"], status["run"], status["recorder"]["recording"]]);
        assert_eq!(seen, json!(["running", 2, true]));
    }
    run.call("GET /healthz", None, 200);
    assert_eq!(run.end_with(Signal::SIGTERM).json(0)["run"], 2);
}

#[test]
fn a_duration_counts_across_runs() {
    let (_folder, run) = start(RECORDING, "--duration 4s");
    let first = number(&run.call("POST /api/v1/acquisition/stop", None, 200), "/produced");
    run.call("POST /api/v1/acquisition/start", None, 200);
    assert_eq!(first + number(&run.end().json(0), "/produced"), 4_000_000);
}

#[test]
fn a_start_that_fails_is_an_alarm_with_a_cure_until_one_succeeds() {
    let (folder, run) = start(RECORDING, "");
    run.http("POST /api/v1/acquisition/stop");
    std::fs::remove_dir_all(folder.path("captures")).unwrap();
    folder.write("captures", "in the way");
    run.call("POST /api/v1/acquisition/start", None, 409);
    let alert = run.wait_until(|_| true)["alerts"][0].clone();
    assert_eq!(json!([alert["id"], alert["severity"]]), json!(["start", "alarm"]));
    assert_eq!(alert["cure"], "A file is in the way, so move it or use another folder.");

    std::fs::remove_file(folder.path("captures")).unwrap();
    assert_eq!(run.call("POST /api/v1/acquisition/start", None, 200)["alarms"], json!([]));
}

#[test]
fn loss_is_dated_and_raises_an_alarm() {
    let (_folder, run) = start("source: {kind: model, rate: 1M}\npool: {block: 64K, size: 1M}", "");
    run.signal(Signal::SIGSTOP);
    std::thread::sleep(Duration::from_millis(500));
    run.signal(Signal::SIGCONT);
    let status = run.wait_until(|status| number(status, "/lost") > 200_000);
    let time = |value: &Value| value.as_str().unwrap().parse::<rdaq_core::Timestamp>().unwrap();
    let since_start = time(&status["last_gap_at"]).duration_since(time(&status["origin"]["time"]));
    assert!(since_start.as_secs_f64() > 0.2, "{status}");
    assert_eq!(status["alerts"][0]["severity"], "alarm");
    let mut alerts = status["alerts"].as_array().unwrap().iter();
    assert!(alerts.any(|alert| alert["id"] == "loss_source"), "{status}");
    let disk = |key| status["disk"][key].as_f64().unwrap();
    assert_eq!(disk("seconds_left"), (disk("free_bytes") / 4e6).floor());
}

#[test]
fn a_disk_that_a_channel_or_captures_would_soon_fill_is_an_alert() {
    let free = rdaq_host::disk_space(&std::env::temp_dir()).unwrap().free_bytes;
    // At this rate the stream fills it in 300 s, and so does a channel of half the rate.
    let half = free / 300 / 8;
    let source = format!(
        "source: {{kind: model, signal: counter, rate: {}}}\npool: {{block: 16 KiB, size: 4 MiB}}",
        2 * half
    );
    let armed = "triggers: [{name: never, window: 256, above: 100 dBFS}]\n\
        record: {mode: triggered, before: 0 s, after: 0 s";
    for (writer, expected) in [
        (format!("channels_out: [{{name: a, rate: {half}}}]"), None),
        (format!("channels_out: [{{name: a, rate: {half}, record: true}}]"), Some("of recording")),
        (format!("{armed}}}"), Some("captures could fill")),
        (format!("{armed}, quota: 1 MiB}}"), None),
    ] {
        let (_folder, run) = start(&format!("{source}\n{writer}"), "");
        let status = run.wait_until(|status| status["disk"].is_object());
        let alert = status["alerts"].as_array().unwrap().iter().find(|it| it["id"] == "disk");
        assert_eq!(alert.is_some(), expected.is_some(), "{writer}: {status}");
        if let Some((alert, words)) = alert.zip(expected) {
            assert_eq!(alert["severity"], "warning");
            assert!(alert["message"].as_str().unwrap().contains(words), "{alert}");
        }
    }
}

#[test]
fn the_self_test_reads_a_tone_right_with_every_window_and_does_not_pass_a_missing_card() {
    let (_folder, run) = start(RECORDING, "");
    for (window, fft) in
        [("rect", 64), ("hann", 65536), ("blackman-harris", 256), ("flattop", 4096)]
    {
        let patch = json!({"spectrum": {"window": window, "fft": fft}});
        run.call("PATCH /api/v1/settings", Some(&patch), 200);
        let outcome = run.call("POST /api/v1/selftest", None, 200);
        assert_eq!(outcome["checks"][0]["status"], "pass", "{outcome}");
        assert!(outcome["card"].is_object() || outcome["checks"][1]["status"] != "pass");
    }
}

#[test]
fn the_support_bundle_holds_the_facts_and_no_secret() {
    let (_folder, run) = start(&format!("# The gate's code is hunter2.\n{RECORDING}"), "");
    let (status, head, bundle) = run.exchange("GET /api/v1/support-bundle", None);
    assert!(status == 200 && head.contains("rdaq-support-"), "{head}");
    let mut files = std::collections::BTreeMap::new();
    for entry in tar::Archive::new(&bundle[..]).entries().unwrap() {
        let (mut entry, mut text) = (entry.unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        assert!(!text.contains("hunter2"));
        files.insert(entry.path().unwrap().file_name().unwrap().to_str().unwrap().to_owned(), text);
    }
    let document = |name: &str| serde_json::from_str::<Value>(&files[name]).unwrap();
    assert_eq!(document("status.json")["state"], "running");
    assert_eq!(document("settings.json")["values"]["source"]["rate"], 1_000_000);
    assert_eq!(document("system.json")["versions"][0]["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(document("doctor.json")["path"], "host");
    assert!(files["log.txt"].contains("info acquiring: model"), "{files:?}");
}

#[test]
fn the_log_is_read_on_from_a_number_and_the_csv_has_the_spectrum() {
    let (_folder, run) =
        start("source: {kind: model, rate: 1M, center: 100M}\npool: {size: 16M, block: 64K}", "");
    let entries =
        |after| run.call(&format!("GET /api/v1/log?after={after}"), None, 200)["entries"].clone();
    let last = entries(0).as_array().unwrap().len();
    run.http("POST /api/v1/acquisition/stop");
    assert_eq!(entries(last)[0]["number"], last + 1);

    let live = run.call("GET /api/v1/spectrum", None, 200)["channels"][0]["spectrum"].clone();
    let table = run.http("GET /api/v1/spectrum.csv");
    let row = table.lines().nth(1 + 2560).unwrap().split(',').map(|it| it.parse::<f64>().unwrap());
    let levels =
        ["density", "average", "max_hold"].map(|it| &live[format!("{it}_dbfs_per_hz")][2560]);
    assert_eq!(
        row.collect::<Value>(),
        json!([0.0, 125e3, 100.125e6, levels[0], levels[1], levels[2]])
    );
    assert_eq!(table.lines().count(), 1 + 4096);
    run.call("GET /api/v1/spectrum.csv?channel=1", None, 404);
}

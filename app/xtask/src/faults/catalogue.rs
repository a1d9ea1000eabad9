//! Each fault that rdaq must survive and each bug that others have met, with what proves it.

/// Where a proof lives.
#[derive(Clone, Copy)]
pub(super) enum Proof {
    /// A scenario of `checks/faults`, against the real program.
    Scenario(&'static str),
    /// A test of the workspace.
    Test(&'static str),
    /// A suite of `driver/tests/suites`: the real program and driver, and a virtual card.
    Suite(&'static str),
    /// What this tier cannot do, and what does.
    Elsewhere(&'static str),
}

use Proof::{Elsewhere, Scenario, Suite, Test};

#[rustfmt::skip]
pub(super) const CATALOGUE: &[(&str, &[Proof])] = &[
    ("the pool is overrun", &[
        Scenario("overrun"),
        Scenario("schedules"),
        Test("no_frame_spans_a_gap_and_no_result_depends_on_the_block_size"),
        Test("a_block_is_written_again_only_after_every_holder_has_read_it"),
        Test("a_consumer_within_its_quota_never_leaves_the_source_without_a_block"),
    ]),
    ("a DMA block is dropped, repeated, reordered or corrupt", &[
        Suite("stream-recovery"),
        Suite("selftest"),
        Test("fuzz_trailers"),
    ]),
    ("the FPGA stalls, is reset or loses its link", &[Suite("app-faults")]),
    ("the bitstream is the wrong one", &[Suite("app-stream")]),
    ("the GPU fails, hangs or is missing", &[
        Test("what_this_machine_cannot_do_is_a_fault_and_never_a_silent_substitute"),
        Test("a_successor_goes_on_with_the_stream_and_its_recording_opens_with_the_gap"),
        Test("what_was_in_flight_when_processing_died_becomes_a_gap"),
        Elsewhere("a real fault and hang: `on_gpu.sh kernels`"),
    ]),
    ("the disk is slow", &[Scenario("slow_disk")]),
    ("the disk is full", &[Scenario("full_disk"), Scenario("no_room_to_reserve")]),
    ("a write is short or fails, a sync fails, or the drive goes", &[
        Scenario("fallbacks"),
        Scenario("any_call_of_a_recording"),
        Scenario("any_call_of_captures"),
        Scenario("vanished_drive"),
        Test("samples_under_a_failed_sync_are_lost_though_the_next_sync_succeeds"),
    ]),
    ("a kill or a power cut, in recovery too", &[
        Scenario("any_call_of_a_recording"),
        Scenario("any_call_of_recovery"),
        Scenario("power_cuts"),
        Test("fuzz_commits"),
    ]),
    ("stored data is corrupt or misplaced", &[
        Scenario("misplaced_data"),
        Test("verify_names_the_range_with_a_flipped_bit"),
        Test("fuzz_sigmf"),
        Test("fuzz_archive"),
        Test("fuzz_wav"),
    ]),
    ("no io_uring, O_DIRECT, huge pages or lockable memory", &[
        Scenario("fallbacks"),
        Test("a_refused_pool_is_told_its_cure"),
    ]),
    ("the clock steps, or the sample clock dies", &[Scenario("clock_steps"), Suite("app-faults")]),
    ("a config is bad, or changes race", &[
        Scenario("changes_at_once"),
        Scenario("schedules"),
        Test("a_refusal_names_the_place_the_field_and_the_cure"),
        Test("fuzz_quantities"),
        Test("fuzz_lspci"),
    ]),
    ("clients stall, crowd, send too much or come from another site", &[
        Scenario("bad_clients"),
        Test("a_stalled_client_holds_its_place_only_until_the_time_out"),
        Elsewhere("flat memory for minutes: `--only soak`, and `cargo xtask load`"),
    ]),
    ("SIGTERM or a panic at full rate", &[
        Scenario("stop_at_full_rate"),
        Scenario("panics"),
        Test("a_panic_on_any_thread_ends_recording_with_an_alarm"),
        Test("dropping_a_capture_stops_the_card_before_it_frees_the_blocks"),
    ]),
    ("Red Pitaya 199: loss, and a log that says none", &[Scenario("overrun"), Suite("app-stream")]),
    ("Digital RF 33: wrong times after a drop", &[
        Scenario("overrun"),
        Test("a_tone_keeps_its_level_and_phase_at_any_index_and_after_a_gap"),
        Elsewhere("a channel's time in GNU Radio: `cargo xtask clients`"),
    ]),
    ("GNSS-SDR 442: a sample lost every 2^32", &[
        Scenario("schedules"),
        Test("a_timed_run_records_every_sample_across_files_and_counter_wraps"),
        Test("the_trace_is_the_samples_at_an_exact_index_past_2_to_the_53"),
    ]),
    ("SDR++ 92: a file past 4 GiB", &[Scenario("past_4_gib")]),
    ("EUDAQ 13: a full disk and no warning", &[Scenario("full_disk")]),
    ("SDR++ 1173: levels that change with size and window", &[Scenario("tone_levels")]),
    ("OpenWebRX 115, RaspSDR 62: a waterfall that grows or lags", &[
        Test("a_client_that_falls_behind_is_sent_the_latest_frame_and_not_a_queue"),
        Elsewhere("a hidden page, a stale one, and hours of rows: `cargo xtask web`"),
    ]),
    ("GNU Radio 6192: ZeroMQ drops silently", &[
        Scenario("stalled_subscriber"),
        Test("a_stalled_subscriber_affects_nobody_and_can_measure_its_gap"),
    ]),
    ("M2SDR 150: an IOMMU address taken as physical", &[
        Suite("selftest"),
        Elsewhere("a Jetson's SMMU: `rdaq selftest` on the board"),
    ]),
    ("M2SDR 156: a link that dies under DMA", &[Suite("app-faults")]),
    ("SDRangel 2325: captures that share one time", &[
        Test("a_thousand_shortest_bursts_each_trigger_once_and_are_saved_bit_for_bit"),
        Test("events_and_an_open_capture_survive_a_kill"),
        Scenario("any_call_of_captures"),
    ]),
    ("Red Pitaya 337: spikes when the writer is lapped", &[Scenario("overrun"), Scenario("slow_disk")]),
    ("stream1090 79: false drops from the wall clock", &[Scenario("clock_steps")]),
];

//! `rdaq bench`. A missed target is reported; only a wrong or broken run fails.

use std::path::Path;

use rdaq_bench::{Benchmark, Case, Figures, Job, Machine, Options, Outcome};
use rdaq_config::{Config, SourceConfig};
use rdaq_core::RecordMode;
use serde::Serialize;
use serde_json::json;

use crate::cli::BenchOptions;
use crate::failure::Failure;
use crate::source::{OpenSource, compute_request, stage_plan};
use crate::{Report, console, signals};

const WORKLOAD: &str =
    "ci16_le, random samples, Hann, 4096 points, no overlap unless a row says so";

#[derive(Serialize)]
struct Row {
    name: Benchmark,
    #[serde(flatten)]
    outcome: Outcome,
}

pub(crate) fn bench(flags: &BenchOptions) -> Result<Report, Failure> {
    let job = flags.config.as_deref().map(job_in).transpose()?;
    let recording = job.as_ref().map(|it| &it.record).filter(|it| it.mode != RecordMode::Off);
    let on_its_disk = recording.and_then(|it| it.dir.ancestors().find(|folder| folder.is_dir()));
    let dir = flags.dir.as_deref().or(on_its_disk).unwrap_or(Path::new(".")).to_owned();
    if !dir.is_dir() {
        let cause = format!("{}: not a folder; name one that exists with --dir", dir.display());
        return Err(Failure::bad_input(cause));
    }
    if cfg!(debug_assertions) {
        console::say("warning", "this is a debug build; measure one made with --release");
    }
    let options = Options {
        rounds: flags.rounds,
        dir,
        job,
        python: flags.python.clone(),
        record_bytes: flags.record,
        soak: flags.soak,
        rate: flags.rate,
        duration: flags.duration,
        program: std::env::current_exe().map_err(Failure::fault)?,
        interrupted: signals::stop_flag()?,
    };
    let wanted = Benchmark::ALL.iter().filter(|it| match flags.only[..] {
        [] => (**it == Benchmark::LossFree) == options.job.is_some(),
        _ => flags.only.contains(it),
    });
    let measure = |&name: &Benchmark| {
        console::say("measuring", name);
        Row { name, outcome: name.run(&options) }
    };
    let rows: Vec<_> = wanted.map(measure).collect();

    let machine = Machine::describe(&options.dir);
    let only_config =
        flags.config.as_ref().filter(|_| rows.iter().all(|it| it.name == Benchmark::LossFree));
    let workload = only_config.map_or(WORKLOAD.to_owned(), |path| path.display().to_string());
    let mut text = format!("Machine   {machine}\nWorkload  {workload}\n");
    for Row { name, outcome } in &rows {
        text += &match outcome {
            Outcome::Measured(figures) => format!("\n{name}: {}", describe(figures)),
            Outcome::NotRun { reason } => format!("\n{name}: not run: {reason}\n"),
            Outcome::Failed { reason } => format!("\n{name}: FAILED: {reason}\n"),
        };
    }
    let passed = !rows.iter().any(|row| matches!(row.outcome, Outcome::Failed { .. }));
    Report::new(
        json!({ "machine": machine, "workload": workload, "benchmarks": rows }),
        text,
        passed,
    )
}

fn job_in(path: &Path) -> Result<Job, Failure> {
    let config = Config::load(path)?;
    let source = config.source.as_ref().ok_or_else(|| {
        Failure::bad_input(format!("{}: `bench` needs a `source` section", path.display()))
    })?;
    let open = OpenSource::open(source, &config).map_err(|misfit| misfit.in_file(path))?;
    Ok(Job {
        info: open.info,
        signal: if let SourceConfig::Model { signal, .. } = source { Some(*signal) } else { None },
        request: compute_request(&config, open.info.format, (open.layout, open.budget), None),
        plan: stage_plan(&config),
        record: config.record,
    })
}

fn describe(figures: &Figures) -> String {
    let Figures { measure, against, unit, ours, baseline, ratio, target, .. } = figures;
    let ([low, high], met) = (figures.ratio_range, if figures.met { "met" } else { "MISSED" });
    let verdict =
        if target == "none" { "no target".to_owned() } else { format!("target {target}: {met}") };
    let line = |Case { name, ours, baseline, ratio, .. }: &Case| {
        format!("{ratio:>10.2}x {ours:>8.1} against {baseline:>7.1} {unit}  {name}\n")
    };
    let cases: String = figures.cases.iter().map(line).collect();
    format!(
        "{ratio:.2}x ({low:.2} to {high:.2}); {verdict}\n\
         {ours:>10.2} {unit}  {measure}\n{baseline:>10.2} {unit}  {against}\n{cases}"
    )
}

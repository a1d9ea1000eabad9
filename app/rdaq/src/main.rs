//! The `rdaq` command. Each subcommand returns a [`Report`] or a [`Failure`]; only this file
//! writes to standard output, which is how `--json` gives exactly one document.

mod allocator;
mod analyze;
mod bench;
mod card;
mod check;
mod cli;
mod console;
mod doctor;
mod failure;
mod health;
mod log;
mod panics;
mod plain_pool;
mod play;
mod recordings;
mod restart;
mod run;
mod run_summary;
mod selftest;
mod signals;
mod source;
mod station;
mod systemd;
mod token;
mod update;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};
use crate::failure::Failure;

/// What a command has to say, both ways.
struct Report {
    json: serde_json::Value,
    text: String,
    /// False if a check failed or a run ended in a fault.
    passed: bool,
}

impl Report {
    fn new(json: impl serde::Serialize, text: String, passed: bool) -> Result<Self, Failure> {
        Ok(Self { json: serde_json::to_value(json).map_err(Failure::fault)?, text, passed })
    }
}

fn main() -> ExitCode {
    console::show_library_logs();
    let (json, outcome) = match Cli::try_parse() {
        Ok(cli) => (cli.json, dispatch(cli.command)),
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            (true, Err(Failure::bad_input(usage.to_string().trim_start_matches("error: ").trim())))
        }
        Err(usage) => usage.exit(),
    };
    let (output, status) = match outcome {
        Ok(report) if json => (Some(report.json.to_string()), u8::from(!report.passed)),
        Ok(report) => (Some(console::printable(&report.text)), u8::from(!report.passed)),
        Err(failure) => {
            console::say("error", &failure.message);
            let mut document = serde_json::json!({ "error": failure.message });
            if let Some(code) = failure.code {
                document["code"] = code.into();
            }
            (json.then(|| document.to_string()), failure.status)
        }
    };
    match output.map(|text| writeln!(std::io::stdout(), "{}", text.trim_end())) {
        Some(Err(error)) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            console::say("error", format!("cannot write to standard output: {error}"));
            ExitCode::from(status.max(1))
        }
        _ => ExitCode::from(status),
    }
}

fn dispatch(command: Command) -> Result<Report, Failure> {
    signals::survive_file_size_limit()?;
    match command {
        Command::Demo(options) => run::demo(&options),
        Command::Run { config, options } => run::run(&config, &options),
        Command::Analyze(options) => analyze::analyze(&options).map_err(restart::blame),
        Command::Check { config, parse_only } => check::check(&config, parse_only),
        Command::Token(options) => token::token(&options),
        Command::Doctor(options) => doctor::doctor(&options),
        Command::Selftest(options) => selftest::selftest(&options),
        Command::Play(options) => play::play(&options),
        Command::Verify { recording } => recordings::verify(&recording),
        Command::Recover { dir } => recordings::recover(&dir),
        Command::Bench(options) => bench::bench(&options),
        Command::Update(command) => update::update(&command),
    }
}

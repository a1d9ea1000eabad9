//! Runs a user's own program against virtual cards, as if it ran here.

use std::path::Path;

use anyhow::{Result, bail};

use super::guest::{Guest, Workshop};
use super::kernel::Kernel;
use super::suite::Suite;
use super::transcript::{Line, Speaker};
use super::{Options, programs, suite_run};
use crate::files;

/// Gives the program's exit status.
pub(super) fn run(mut workshop: Workshop, program: &Path, options: &Options) -> Result<u8> {
    programs::check_runnable(program)?;
    let inside = format!("/in/{}", files::name(program));
    let words = [&inside].into_iter().chain(&options.arguments).map(String::as_str);
    let script = format!("insmod /modules/rdaq.ko || exit\nexec {}\n", shlex::try_join(words)?);
    let mut suite = Suite::parse("program", &script)?;
    suite.cards = options.card.iter().map(|card| vec![card.clone()]).collect();
    options.override_timeout(&mut suite);
    workshop.build_card([&suite])?;

    let guest = Guest::new(&workshop, &suite, options.kernel.unwrap_or(Kernel::Debian6_12))?;
    workshop.shell.copy_file(program, guest.inputs())?;
    // `init` ends the program's last line for it, so an empty line counts only if more follows.
    let mut held_back = false;
    let (_, verdict) = guest.run(&mut |line: &Line| {
        if options.verbose {
            println!("{line}");
        } else if line.speaker == Speaker::Guest {
            if std::mem::replace(&mut held_back, line.text.is_empty()) {
                println!();
            }
            if !held_back {
                println!("{line}");
            }
        }
    })?;
    if !files::entries(workshop.shell, guest.outputs())?.is_empty() {
        eprintln!("What it left in /out is in {}", guest.outputs().display());
    }
    match verdict.status {
        Some(status) if verdict.faults.is_empty() => Ok(status),
        _ => bail!("{}", suite_run::explain(&verdict.faults, &guest)),
    }
}

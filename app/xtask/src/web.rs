//! Loads the demo's page in real Chromium and checks that it comes alive without an error.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::build;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update \
                     --enable-logging=stderr --virtual-time-budget=8000 --dump-dom";

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let mut demo = Command::new(build::rdaq(shell, false)?)
        .args(["demo", "--listen", "127.0.0.1:0", "--duration", "5min"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut said = BufReader::new(demo.stderr.take().context("no pipe")?).lines();
    let url = said.find_map(|line| Some(line.ok()?.strip_prefix("page: ")?.to_owned()));
    let outcome = url.context("the demo named no page").and_then(|url| look_at(shell, &url));
    demo.kill()?;
    demo.wait()?;
    outcome
}

fn look_at(shell: &Shell, url: &str) -> Result<()> {
    let scratch = shell.create_temp_dir()?;
    // Chromium refuses to start as root with its sandbox on.
    let as_root = (scratch.path().metadata()?.uid() == 0).then_some("--no-sandbox");
    let (flags, profile) = (FLAGS.split(' '), scratch.path());
    let output =
        cmd!(shell, "chromium {flags...} {as_root...} --user-data-dir={profile} {url}").output()?;
    let (page, log) = (String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr));
    let complaints: Vec<_> = log.lines().filter(|line| line.contains(":CONSOLE")).collect();
    ensure!(complaints.is_empty(), "the console has messages: {complaints:#?}");

    // The scene's strongest carrier is an eighth of 20 MS/s above 1.42 GHz.
    for (id, expected) in
        [("state", "running"), ("modelled", "modelled"), ("peak", "1422.5"), ("rate", "ms/s")]
    {
        let element =
            page.split_once(&format!("id=\"{id}\"")).and_then(|(_, rest)| rest.split_once("</"));
        let (attributes, text) =
            element.and_then(|(element, _)| element.split_once('>')).unwrap_or_default();
        let shown = !attributes.contains("hidden") && text.to_lowercase().contains(expected);
        ensure!(shown, "#{id} shows {text:?} ({attributes}), not {expected:?}");
        println!("#{id}: {text}");
    }
    Ok(())
}

//! Runs the proofs that `fpga-bitstream/formal/proofs.toml` lists, and shows that each could fail.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use xshell::cmd;

use super::Bench;
use super::jobs::{self, Job};
use crate::summary::{Outcome, Summary};
use crate::{files, tools};

const FOLDER: &str = "fpga-bitstream/formal";
const COVER: &str = ": cover ";
/// For each run of SymbiYosys, which then fails.
const TIME_LIMIT_S: u32 = 600;
/// The lemmas make each proof inductive within this many steps.
const INDUCTION_STEPS: u32 = 2;
/// With memories as plain registers, z3 can use its SAT solver, which is many times faster.
const Z3: &str = "smtbmc --nomem --unroll z3 -- --logic QF_BV";

type Parameters = BTreeMap<String, u32>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Proof {
    #[serde(default)]
    multiclock: bool,
    /// The modules that it is made of, besides its own.
    uses: Vec<String>,
    sizes: Vec<Parameters>,
    search: Search,
    bugs: Vec<Bug>,
}

/// Where the covers and the planted bugs are looked for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    size: Parameters,
    steps: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bug {
    /// The label of an assertion.
    breaks: String,
    module: String,
    replace: String,
    with: String,
}

#[derive(Clone, Copy)]
enum Goal<'a> {
    Prove(&'a Parameters),
    /// The label of a cover.
    Reach(&'a str),
    Catch(&'a Bug),
}

struct Prover<'a> {
    bench: &'a Bench<'a>,
    python: PathBuf,
    work: PathBuf,
    versions: String,
}

pub(super) fn run(bench: &Bench, summary: &mut Summary) -> Result<()> {
    let shell = bench.shell;
    let proofs: BTreeMap<String, Proof> =
        toml::from_str(&shell.read_file(format!("{FOLDER}/proofs.toml"))?)?;
    let work = shell.create_dir(bench.work.join("formal"))?;
    let _in_use = tools::lock(&work.join("lock"))?;
    let versions = cmd!(shell, "yosys -V").read()? + &shell.read_file("checks/requirements.txt")?;
    let prover = Prover { bench, python: tools::python(shell)?, work, versions };
    for (name, proof) in &proofs {
        summary.step(&format!("formal {name}"), || prover.prove(name, proof));
    }
    Ok(())
}

impl Prover<'_> {
    fn prove(&self, name: &str, proof: &Proof) -> Result<Outcome> {
        ensure!(!proof.sizes.is_empty() && !proof.bugs.is_empty(), "it needs a size and a bug");
        let read = |module: String| {
            let home = if module.starts_with("rdaq_") { "fpga-bitstream/rtl" } else { FOLDER };
            Ok((self.bench.shell.read_file(format!("{home}/{module}.sv"))?, module))
        };
        let modules = proof.uses.iter().cloned().chain([format!("{name}_proof")]);
        let sources = modules.map(read).collect::<Result<Vec<_>>>()?;
        let covers = Vec::from_iter(sources.iter().flat_map(|(text, _)| covers(text)));
        ensure!(!covers.is_empty(), "it needs a cover");
        let goals = proof.sizes.iter().map(Goal::Prove).chain(proof.bugs.iter().map(Goal::Catch));
        let goals = goals.chain(covers.iter().copied().map(Goal::Reach)).enumerate();
        let jobs = goals.map(|(number, goal)| self.job(name, number, proof, &sources, goal));
        jobs::run(jobs.collect::<Result<_>>()?)?;
        let sizes = Vec::from_iter(proof.sizes.iter().map(|size| spelled(size, "")));
        let figures = vec![
            format!("unbounded, at {}", sizes.join("; ")),
            format!("covers reached: {}; planted bugs caught: {}", covers.len(), proof.bugs.len()),
        ];
        Ok(Outcome::Passed { checks: 0, figures })
    }

    fn job(
        &self,
        name: &str,
        number: usize,
        proof: &Proof,
        sources: &[(String, String)],
        goal: Goal,
    ) -> Result<Job> {
        let Self { bench: Bench { shell, .. }, python, versions, .. } = self;
        let (folder, top) = (self.work.join(format!("{name}-{number}")), format!("{name}_proof"));
        let mut copies = Vec::new();
        for (text, module) in sources {
            let text = match goal {
                Goal::Catch(bug) if bug.module == *module => bug.plant(text)?,
                Goal::Reach(cover) => denied(text, cover).unwrap_or_else(|| text.clone()),
                _ => text.clone(),
            };
            let copy = folder.join(format!("{module}.sv"));
            shell.write_file(&copy, text)?;
            copies.push(copy);
        }
        let names = Vec::from_iter(copies.iter().map(|it| files::name(it)));
        let script = script(&top, proof, goal, &names);
        shell.write_file(folder.join("run.sby"), &script)?;
        let inputs = format!("{versions}{script}{}", files::fingerprint(shell, &copies)?);

        let path = shell.var_os("PATH").context("no PATH")?;
        let path =
            std::env::join_paths([python.clone()].into_iter().chain(std::env::split_paths(&path)))?;
        let _inside = shell.push_dir(&folder);
        let sby = cmd!(shell, "{python}/yowasp-sby -f --yosys yosys --abc yosys-abc");
        let sby = sby.args(["--smtbmc", "yosys-smtbmc", "--witness", "yosys-witness", "run.sby"]);
        let name = match goal {
            Goal::Prove(size) => format!("the proof at {}", spelled(size, "")),
            Goal::Reach(cover) => format!("the cover {cover}"),
            Goal::Catch(bug) => format!("the planted bug that {} must catch", bug.breaks),
        };
        Ok(Job { name, folder, inputs, command: sby.env("PATH", path).into() })
    }
}

impl Bug {
    fn plant(&self, text: &str) -> Result<String> {
        let Self { module, replace, with, .. } = self;
        ensure!(
            text.matches(replace).count() == 1,
            "{module} must hold `{replace}` exactly once: bring {FOLDER}/proofs.toml up to date"
        );
        Ok(text.replace(replace, with))
    }
}

fn covers(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.split_once(COVER)?.0.split_whitespace().last())
}

/// Makes a cover the claim that it never happens, which ABC refutes far sooner than z3 covers it.
fn denied(text: &str, cover: &str) -> Option<String> {
    let (before, rest) = text.split_once(&format!(" {cover}{COVER}"))?;
    let (condition, after) = rest.split_once(';')?;
    Some(format!("{before} {cover}: assert (!{condition});{after}"))
}

fn spelled(size: &Parameters, prefix: &str) -> String {
    Vec::from_iter(size.iter().map(|(name, value)| format!("{prefix}{name}={value}"))).join(" ")
}

fn script(top: &str, proof: &Proof, goal: Goal, files: &[String]) -> String {
    let Search { size: small, steps } = &proof.search;
    // A run from reset must break that very claim: a lemma that fails would show nothing.
    let search = |claim: &str| {
        let options = format!("mode bmc\ndepth {steps}\nexpect fail\naigsmt none");
        let only =
            format!("select -assert-any c:*{claim}\nchformal -assert -remove c:* c:*{claim} %d");
        (small, options, "abc bmc3", only)
    };
    let (size, options, engine, selection) = match goal {
        Goal::Prove(size) => {
            (size, format!("mode prove\ndepth {INDUCTION_STEPS}"), Z3, String::new())
        }
        Goal::Catch(Bug { breaks, .. }) => search(breaks),
        Goal::Reach(cover) => search(cover),
    };
    let multiclock = if proof.multiclock { "on" } else { "off" };
    format!(
        "[options]\n{options}\nmulticlock {multiclock}\ntimeout {TIME_LIMIT_S}\n\n\
         [engines]\n{engine}\n\n\
         [script]\nread_slang --top {top} {} {}\nprep -flatten -top {top}\n\
         memory_map -formal\n{selection}\n\n\
         [files]\n{}\n",
        spelled(size, "-G "),
        files.join(" "),
        files.join("\n")
    )
}

//! The `triggers` list. Events are told apart by their trigger's name, so names are unique.

use rdaq_core::{PowerTrigger, SampleFormat};

use super::count_in;
use crate::error::Problem;
use crate::fields::Section;
use crate::quantity;

const MAX_TRIGGERS: usize = 64;
const MAX_NAME_CHARACTERS: usize = 64;
/// Days of samples, yet small enough that adding it to a stream index cannot overflow.
const MAX_SPAN: u64 = 1 << 48;

rdaq_core::keyword_enum! {
    enum Kind as "kind of trigger" {
        Power = "power",
    }
}

pub(super) fn read(top: &Section, channels: Option<u64>) -> Result<Vec<PowerTrigger>, Problem> {
    let sections = top.list("triggers")?;
    if sections.len() > MAX_TRIGGERS {
        let message = format!("past the limit of {MAX_TRIGGERS} triggers; remove some");
        return Err(top.problem("triggers", message));
    }
    let mut triggers: Vec<PowerTrigger> = Vec::new();
    for section in &sections {
        let trigger = match section.word("kind")?.unwrap_or(Kind::Power) {
            Kind::Power => power(section, channels.unwrap_or(SampleFormat::MAX_CHANNELS as u64))?,
        };
        if triggers.iter().any(|earlier| earlier.name == trigger.name) {
            let message = format!("{:?} names an earlier trigger too; rename one", trigger.name);
            return Err(section.problem("name", message));
        }
        triggers.push(trigger);
    }
    Ok(triggers)
}

fn power(section: &Section, channels: u64) -> Result<PowerTrigger, Problem> {
    section.allow(&["name", "kind", "channel", "window", "above", "merge", "min_length"])?;
    let window = section.get("window", count_in(1..=MAX_SPAN))?;
    let above = section.get("above", quantity::level)?;
    Ok(PowerTrigger {
        name: section.get("name", name)?.ok_or_else(|| section.missing("name", "burst"))?,
        channel: section.get("channel", count_in(0..=channels - 1))?.unwrap_or(0) as usize,
        window: window.ok_or_else(|| section.missing("window", "48"))?,
        above_dbfs: above.ok_or_else(|| section.missing("above", "-30 dBFS"))?,
        merge: section.get("merge", count_in(0..=MAX_SPAN))?.unwrap_or(0),
        min_length: section.get("min_length", count_in(0..=MAX_SPAN))?.unwrap_or(0),
    })
}

fn name(text: &str) -> Result<String, String> {
    let name = text.trim();
    let fits = (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count());
    if fits && !name.contains(char::is_control) {
        return Ok(name.to_owned());
    }
    Err(format!("not a usable name; use 1 to {MAX_NAME_CHARACTERS} printable characters"))
}

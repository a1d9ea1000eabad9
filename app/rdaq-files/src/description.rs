//! Joins what a file says with what the user says, by the same rules for every container: a
//! difference is noted, and an option that cannot apply is refused.

use rdaq_core::{Align, Anchor, Datatype, Rate, SampleFormat, units};

use crate::error::Problem;
use crate::notes::Notes;
use crate::{Container, FileInfo, Overrides};

/// What a file says about itself.
#[derive(Debug)]
pub(crate) struct Description {
    pub(crate) container: Container,
    pub(crate) format: SampleFormat,
    pub(crate) rate: Option<Rate>,
    pub(crate) center_hz: Option<f64>,
    pub(crate) first_index: u64,
    pub(crate) samples: u64,
    pub(crate) anchor: Option<Anchor>,
    pub(crate) modelled: bool,
    pub(crate) notes: Notes,
}

impl Description {
    /// `samples` from index 0, of which nothing more is known.
    pub(crate) fn new(container: Container, format: SampleFormat, samples: u64) -> Self {
        Self {
            container,
            format,
            rate: None,
            center_hz: None,
            first_index: 0,
            samples,
            anchor: None,
            modelled: false,
            notes: Notes::default(),
        }
    }

    pub(crate) fn resolve(mut self, given: &Overrides) -> Result<FileInfo, Problem> {
        if self.samples == 0 {
            return Err(Problem::NoSamples);
        }
        let format = self.resolve_bits(given)?;
        let rate = self.resolve_rate(given)?;
        let center_hz = self.resolve_center(given)?;
        Ok(FileInfo {
            container: self.container,
            format,
            rate,
            center_hz,
            first_index: self.first_index,
            samples: self.samples,
            start_time: self.anchor.map(|anchor| anchor.time_of(self.first_index, rate)),
            modelled: self.modelled,
            notes: self.notes.into_lines().collect(),
        })
    }

    fn resolve_bits(&mut self, given: &Overrides) -> Result<SampleFormat, Problem> {
        let stated = self.format;
        let bits = given.bits.unwrap_or(stated.bits().into());
        let align = given.align.unwrap_or(Align::Left);
        let format = stated
            .with_bits(bits, align)
            .map_err(|why| Problem::BadOption { option: "bits", why: why.to_string() })?;
        if given.bits.is_none() && format.align() != align {
            let why = "it needs --bits (source.bits), the width of the converter".to_owned();
            return Err(Problem::BadOption { option: "align", why });
        }
        if format != stated && self.container != Container::Raw {
            self.notes.add("given bits", format!("read as {format}, not the file's {stated}"));
        }
        Ok(format)
    }

    fn resolve_rate(&mut self, given: &Overrides) -> Result<Rate, Problem> {
        if let (Some(given), Some(stated)) = (given.rate, self.rate)
            && given.hz() != stated.hz()
        {
            let text = format!("the rate is taken as {given}, not the file's {stated}");
            self.notes.add("given rate", text);
        }
        given.rate.or(self.rate).ok_or(Problem::NoRate(match self.container {
            Container::Sigmf | Container::SigmfArchive => "global has no core:sample_rate",
            Container::Wav => "the fmt chunk gives a sample rate of 0",
            Container::Raw => "a raw file does not state its sample rate",
        }))
    }

    fn resolve_center(&mut self, given: &Overrides) -> Result<Option<f64>, Problem> {
        let Some(center) = given.center_hz else { return Ok(self.center_hz) };
        if !center.is_finite() {
            let why = format!("{center} is not a frequency; give one such as 1.42GHz");
            return Err(Problem::BadOption { option: "center", why });
        }
        if let Some(stated) = self.center_hz.filter(|stated| *stated != center) {
            let (center, stated) = (units::si(center, "Hz"), units::si(stated, "Hz"));
            let text = format!("the centre is taken as {center}, not the file's {stated}");
            self.notes.add("given centre", text);
        }
        Ok(Some(center))
    }
}

/// For a file that states its own layout: refuses the options that say otherwise.
pub(crate) fn require_layout(
    given: &Overrides,
    datatype: Datatype,
    channels: u64,
) -> Result<(), Problem> {
    agree("format", given.format, datatype)?;
    agree("channels", given.channels, channels)?;
    if given.skip_bytes.is_some_and(|bytes| bytes > 0) {
        let why = "this file says where its samples start; leave the option out, or add --format \
                   (source.format) to read the file as raw samples";
        return Err(Problem::BadOption { option: "skip", why: why.to_owned() });
    }
    Ok(())
}

fn agree<T: PartialEq + ToString>(
    option: &'static str,
    given: Option<T>,
    stated: T,
) -> Result<(), Problem> {
    given.filter(|given| *given != stated).map_or(Ok(()), |given| {
        Err(Problem::Contradicted { option, given: given.to_string(), stated: stated.to_string() })
    })
}

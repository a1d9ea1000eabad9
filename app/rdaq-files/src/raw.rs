//! Files of bare samples. Only the name can describe them, and only conventions that leave no
//! doubt are followed: a wrong guess would give plausible, wrong numbers.

use std::path::Path;

use rdaq_core::{Datatype, Rate, SampleFormat, units};

use crate::description::Description;
use crate::error::{FileError, Problem};
use crate::extents::{Extent, Extents};
use crate::input::Input;
use crate::{Container, Overrides, Reader, detect};

/// The extensions of inspectrum, rtl_433, GNU Radio, UHD and Universal Radio Hacker. The last
/// counts the bits of I and Q together.
const EXTENSIONS: &[(&str, &[&str])] = &[
    ("cu8", &["uc8", "complex16u"]),
    ("ci8", &["cs8", "sc8", "c8", "complex16s"]),
    ("ci12_lsb", &["cs12"]),
    ("cu16_le", &["complex32u"]),
    ("ci16_le", &["cs16", "sc16", "c16", "complex32s"]),
    ("ci32_le", &["cs32", "sc32", "c32"]),
    ("cf32_le", &["fc32", "cfile", "complex"]),
    ("cf64_le", &["fc64"]),
    ("ru8", &["u8"]),
    ("ri8", &["s8", "i8"]),
    ("ru16_le", &["u16"]),
    ("ri16_le", &["s16", "i16"]),
    ("ru32_le", &["u32"]),
    ("ri32_le", &["s32", "i32"]),
    ("rf32_le", &["f32"]),
    ("rf64_le", &["f64"]),
];

pub(crate) fn open(input: Input, given: &Overrides) -> Result<Reader, FileError> {
    let offset = given.skip_bytes.unwrap_or(0);
    let description = describe(&input, offset, given).map_err(|problem| input.error(problem))?;
    let extents = Extents::listed(vec![Extent::Stored { offset, samples: description.samples }]);
    let info = description.resolve(given).map_err(|problem| input.error(problem))?;
    Ok(Reader::new(input, info, extents))
}

fn describe(input: &Input, offset: u64, given: &Overrides) -> Result<Description, Problem> {
    if input.len == 0 {
        return Err(Problem::Empty);
    }
    let tuning = Tuning::in_name(&input.path);
    let named = datatype_of_extension(&input.path).or(tuning.as_ref().and_then(|it| it.datatype));
    let datatype = given.format.or(named).ok_or_else(|| {
        detect::metadata_beside(&input.path)
            .map_or(Problem::NoFormat, Problem::NoFormatBesideMetadata)
    })?;
    let format = SampleFormat::new(datatype, given.channels.unwrap_or(1))
        .map_err(|why| Problem::BadOption { option: "channels", why: why.to_string() })?;
    if offset >= input.len {
        let why = format!("the file has only {} bytes; skip fewer", input.len);
        return Err(Problem::BadOption { option: "skip", why });
    }
    let (bytes, sample_bytes) = (input.len - offset, format.sample_bytes() as u64);
    let mut description = Description::new(Container::Raw, format, bytes / sample_bytes);
    let notes = &mut description.notes;
    match (given.format, named) {
        (None, _) => notes.add("format", format!("read as {datatype}, going by the file's name")),
        (_, Some(named)) if named != datatype => {
            notes.add("format", format!("read as {datatype}, though the name suggests {named}"));
        }
        _ => {}
    }
    if let spare @ 1.. = bytes % sample_bytes {
        notes.add("partial", format!("the last {spare} bytes are less than a sample: left out"));
    }
    if let Some(Tuning { rate, center_hz, .. }) = tuning {
        let center = units::si(center_hz, "Hz");
        notes.add("name", format!("the file's name gives {rate} and a centre of {center}"));
        (description.rate, description.center_hz) = (Some(rate), Some(center_hz));
    }
    Ok(description)
}

fn datatype_of_extension(path: &Path) -> Option<Datatype> {
    let extension = detect::extension(path);
    let known = EXTENSIONS.iter().find(|(_, aliases)| aliases.contains(&extension.as_str()));
    let name = known.map_or(extension.as_str(), |(name, _)| name);
    // A datatype's own name serves too, with or without the byte order of every common host.
    name.parse().or_else(|_| format!("{name}_le").parse()).ok()
}

/// What gqrx and rtl_433 put in a file's name.
struct Tuning {
    rate: Rate,
    center_hz: f64,
    datatype: Option<Datatype>,
}

impl Tuning {
    fn in_name(path: &Path) -> Option<Self> {
        let parts: Vec<&str> = path.file_stem()?.to_str()?.split('_').collect();
        let (center_hz, rate, datatype) = match parts[..] {
            ["gqrx", _date, _time, center, rate, "fc"] => {
                (scaled(center, 0)?, scaled(rate, 0)?, "cf32_le".parse().ok())
            }
            // Both must be there: a lone "2M" could be a rate, a frequency or a size.
            [.., center, rate] => {
                (scaled(center.strip_suffix('M')?, 6)?, scaled(rate.strip_suffix('k')?, 3)?, None)
            }
            _ => return None,
        };
        Some(Self { rate: Rate::from_hz(rate).ok()?, center_hz, datatype })
    }
}

/// `digits` times a power of ten, rounded once.
fn scaled(digits: &str, power: u32) -> Option<f64> {
    format!("{digits}e{power}").parse().ok().filter(|value: &f64| value.is_finite())
}

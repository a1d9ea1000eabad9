//! Numbers as people write them, held exactly: a rate or a sample index must not be rounded by a
//! float on its way in.

/// Why text is not a quantity. Each reads on from the text itself.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("is not a number")]
    NotANumber,
    #[error("is negative")]
    Negative,
    #[error("is not a whole number")]
    NotWhole,
    #[error("is out of range")]
    Range,
    #[error("has the wrong unit")]
    Unit,
    #[error("lacks a unit")]
    NoUnit,
    #[error("could mean {0}{1} or {0}.{1}, so leave out the comma")]
    Comma(String, String),
}

/// `digits` x 10^`exponent` / `divisor`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Number {
    digits: u128,
    exponent: i32,
    divisor: u128,
}

/// Lower case, with one kind each of space, minus, apostrophe and micro.
pub(super) fn normalise(text: &str) -> String {
    let plain = |c: char| match c {
        '\u{2212}' | '\u{2010}'..='\u{2014}' => '-',
        'µ' | 'μ' | 'Μ' => 'u',
        '’' => '\'',
        c if c.is_whitespace() => ' ',
        c => c.to_ascii_lowercase(),
    };
    text.trim().chars().map(plain).collect()
}

/// Whether normalised text is negative, and what follows its sign.
pub(super) fn sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text).trim_start())
}

/// The one number in unsigned text, and its unit without spaces. A divisor may come on either
/// side of the unit: `100/3 MHz` or `100 MHz / 3`.
pub(super) fn with_unit(text: &str) -> Result<(Number, String), Flaw> {
    let (mut number, rest) = Number::take(text)?;
    let mut unit = rest.to_owned();
    if let Some((before, after)) = rest.match_indices('/').find_map(|(at, _)| {
        let after = rest[at + 1..].trim_start();
        after.starts_with(|c: char| c.is_ascii_digit()).then_some((&rest[..at], after))
    }) {
        let (divisor, after) = Number::take(after)?;
        if divisor.digits == 0 {
            return Err(Flaw::NotANumber);
        }
        number.divisor = divisor.digits;
        number.exponent -= divisor.exponent;
        unit = format!("{before}{after}");
    }
    if unit.contains(|c: char| c.is_ascii_digit()) {
        return Err(Flaw::NotANumber);
    }
    Ok((number, unit.replace(' ', "")))
}

impl Number {
    /// The number at the start of `text`, and what follows it.
    pub(super) fn take(text: &str) -> Result<(Self, &str), Flaw> {
        if let Some(hex) = text.strip_prefix("0x") {
            let (digits, rest) = split_while(hex, |c| c.is_ascii_hexdigit() || c == '_');
            let digits = u128::from_str_radix(&digits.replace('_', ""), 16);
            let digits = digits.map_err(|_| Flaw::NotANumber)?;
            return Ok((Self { digits, exponent: 0, divisor: 1 }, rest));
        }
        let (written, rest) = split_while(text, |c| c.is_ascii_digit() || "._,' ".contains(c));
        let (whole, fraction) = whole_and_fraction(&written.trim_end().replace('_', ""))?;
        let (power, rest) = exponent(rest)?;
        let fraction = fraction.trim_end_matches('0');
        let digits = format!("0{whole}{fraction}").parse().map_err(|_| Flaw::Range)?;
        let places = i16::try_from(fraction.len()).map_err(|_| Flaw::Range)?;
        Ok((Self { digits, exponent: i32::from(power) - i32::from(places), divisor: 1 }, rest))
    }

    pub(super) fn is_zero(self) -> bool {
        self.digits == 0
    }

    pub(super) fn times_ten_to(self, power: i32) -> Self {
        Self { exponent: self.exponent + power, ..self }
    }

    pub(super) fn times(self, factor: u64) -> Result<Self, Flaw> {
        Ok(Self { digits: self.digits.checked_mul(factor.into()).ok_or(Flaw::Range)?, ..self })
    }

    /// Numerator and denominator in lowest terms.
    pub(super) fn ratio(self) -> Result<(u128, u128), Flaw> {
        let scaled = |value: u128, power: i32| {
            let scale = 10u128.checked_pow(power.max(0).unsigned_abs());
            scale.and_then(|scale| value.checked_mul(scale)).ok_or(Flaw::Range)
        };
        let top = scaled(self.digits, self.exponent)?;
        let bottom = scaled(self.divisor, -self.exponent)?;
        let (mut common, mut rest) = (bottom, top);
        while rest != 0 {
            (common, rest) = (rest, common % rest);
        }
        Ok((top / common, bottom / common))
    }

    pub(super) fn rounded_down(self) -> Result<u64, Flaw> {
        let (top, bottom) = self.ratio()?;
        u64::try_from(top / bottom).map_err(|_| Flaw::Range)
    }

    pub(super) fn whole(self) -> Result<u64, Flaw> {
        if self.ratio()?.1 == 1 { self.rounded_down() } else { Err(Flaw::NotWhole) }
    }

    /// The nearest float. Going through text rounds once, so 1.42 GHz is exactly 1.42e9.
    pub(super) fn float(self) -> f64 {
        let decimal = format!("{}e{}", self.digits, self.exponent).parse();
        decimal.unwrap_or(f64::INFINITY) / self.divisor as f64
    }
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

fn exponent(text: &str) -> Result<(i16, &str), Flaw> {
    let Some(signed) = text.strip_prefix('e') else { return Ok((0, text)) };
    let unsigned = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let (digits, rest) = split_while(unsigned, |c| c.is_ascii_digit());
    if digits.is_empty() {
        return Ok((0, text));
    }
    Ok((signed[..signed.len() - rest.len()].parse().map_err(|_| Flaw::Range)?, rest))
}

/// The digits before and after the decimal mark, which is a point, or a comma that cannot be a
/// thousands separator.
fn whole_and_fraction(written: &str) -> Result<(String, String), Flaw> {
    let mark = written.rfind(['.', ',']).filter(|at| {
        let mark = &written[*at..=*at];
        written.matches(mark).count() == 1
    });
    let (whole, fraction) = mark.map_or((written, ""), |at| (&written[..at], &written[at + 1..]));
    let could_lead = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
    let groups: Vec<_> = whole.split(['.', ',', '\'', ' ']).collect();
    let in_threes = could_lead(groups[0]) && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !in_threes
        || !fraction.bytes().all(|byte| byte.is_ascii_digit())
        || whole.len() + fraction.len() == 0
    {
        return Err(Flaw::NotANumber);
    }
    if written.contains(',') && could_lead(whole) && fraction.len() == 3 {
        return Err(Flaw::Comma(whole.to_owned(), fraction.to_owned()));
    }
    Ok((groups.concat(), fraction.to_owned()))
}

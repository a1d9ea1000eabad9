//! Turns the bytes of a metadata file into text that a JSON parser takes, however an editor or a
//! script saved them.

use super::findings::Findings;
use crate::error::Problem;

/// Most arrays and objects inside each other.
const MAX_NESTING: usize = 64;
/// What Python's `json` writes for floats that JSON cannot hold.
const NON_NUMBERS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

pub(super) struct Text {
    pub(super) json: String,
    /// How the file departs from plain UTF-8, which only a strict check cares about.
    pub(super) unusual_encoding: Option<&'static str>,
}

impl Text {
    pub(super) fn decode(bytes: Vec<u8>, findings: &mut Findings) -> Result<Self, Problem> {
        // JSON starts with ASCII, so a zero byte gives UTF-16 away even without its mark.
        let (mut json, mut unusual_encoding) = match bytes[..] {
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => {
                (utf16(&bytes, u16::from_le_bytes), Some("UTF-16"))
            }
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => {
                (utf16(&bytes, u16::from_be_bytes), Some("UTF-16"))
            }
            _ => match String::from_utf8(bytes) {
                Ok(json) => (json, None),
                Err(error) => {
                    let lossy = String::from_utf8_lossy(error.as_bytes()).into_owned();
                    (lossy, Some("text that is not valid UTF-8"))
                }
            },
        };
        if json.starts_with('\u{FEFF}') {
            json.remove(0);
            unusual_encoding.get_or_insert("UTF-8 with a byte order mark");
        }
        Ok(Self { json: quote_non_numbers(&json, findings)?.unwrap_or(json), unusual_encoding })
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// Makes strings of NaN and infinity, so that one in a field we do not use costs nothing. Returns
/// `None` if there are none. The same scan enforces the nesting limit.
fn quote_non_numbers(json: &str, findings: &mut Findings) -> Result<Option<String>, Problem> {
    let bytes = json.as_bytes();
    let mut quoted = String::new();
    let (mut at, mut copied, mut line, mut depth, mut in_string) = (0, 0, 1, 0usize, false);
    while at < bytes.len() {
        match (bytes[at], in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => at += 1,
            (b'\n', _) => line += 1,
            (b'[' | b'{', false) if depth == MAX_NESTING => {
                return Err(Problem::Limit {
                    found: format!("the nesting at line {line}"),
                    limit: format!("{MAX_NESTING} levels"),
                    cure: "flatten or remove that field",
                });
            }
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            (b'N' | b'I' | b'-', false) => {
                if let Some(word) = NON_NUMBERS.iter().find(|word| json[at..].starts_with(**word)) {
                    let text = format_args!("line {line}: {word} is not JSON; remove that field");
                    findings.faults.add("non-number", text);
                    quoted.extend([&json[copied..at], "\"", word, "\""]);
                    copied = at + word.len();
                    at = copied - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    Ok((copied > 0).then(|| quoted + &json[copied..]))
}

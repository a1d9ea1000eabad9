//! JSON taken apart one level at a time, as slices of its text. A tree of values would take ten
//! times the memory of a file with 100,000 captures, and would round indices written as floats.

use std::borrow::Cow;
use std::fmt;

use rdaq_core::MAX_SAMPLE_INDEX;
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Problem, excerpt};

/// Most fields in one object.
const MAX_FIELDS: usize = 10_000;

/// A value that is known to be well formed.
#[derive(Debug, Clone, Copy, serde::Deserialize)]
#[serde(transparent)]
pub(super) struct Json<'a>(#[serde(borrow)] &'a RawValue);

/// A string that is only copied if it has escapes.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

pub(super) type Entries<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

impl<'a> Json<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, Problem> {
        serde_json::from_str(text).map_err(Problem::Json)
    }

    pub(super) fn as_written(self) -> &'a str {
        self.0.get()
    }

    pub(super) fn is_null(self) -> bool {
        self.as_written() == "null"
    }

    pub(super) fn is_string(self) -> bool {
        self.as_written().starts_with('"')
    }

    pub(super) fn string(self) -> Option<Cow<'a, str>> {
        serde_json::from_str(self.as_written()).ok().map(|Borrowed(text)| text)
    }

    /// A finite number, in quotes or not.
    pub(super) fn number(self) -> Option<f64> {
        self.unquoted().parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// A whole number that SigMF allows, however it is spelled: `1000`, `1000.0` or `1e3`.
    pub(super) fn count(self) -> Option<u64> {
        let digits = match self.unquoted().split_once('.') {
            Some((whole, zeros)) if zeros.bytes().all(|digit| digit == b'0') => whole,
            _ => self.unquoted(),
        };
        let count = digits.parse().ok().or_else(|| self.number()?.to_string().parse().ok());
        count.filter(|count| *count <= MAX_SAMPLE_INDEX)
    }

    pub(super) fn flag(self) -> Option<bool> {
        self.unquoted().to_ascii_lowercase().parse().ok()
    }

    fn unquoted(self) -> &'a str {
        self.as_written().trim_matches('"').trim()
    }

    /// The fields in file order, or `None` if this is not an object.
    pub(super) fn entries(self, name: impl fmt::Display) -> Result<Option<Entries<'a>>, Problem> {
        if !self.as_written().starts_with('{') {
            return Ok(None);
        }
        let mut parser = serde_json::Deserializer::from_str(self.as_written());
        parser.deserialize_map(EntriesVisitor).map(Some).map_err(|error| match error.is_data() {
            true => Problem::Limit {
                found: format!("the number of fields in {name}"),
                limit: MAX_FIELDS.to_string(),
                cure: "remove some",
            },
            false => Problem::Metadata(format!("{name} has a key that is not text; correct it")),
        })
    }

    /// The items, or `None` if this is not an array.
    pub(super) fn items(self, name: &str, limit: usize) -> Result<Option<Vec<Self>>, Problem> {
        if !self.as_written().starts_with('[') {
            return Ok(None);
        }
        let mut parser = serde_json::Deserializer::from_str(self.as_written());
        parser.deserialize_seq(ItemsVisitor { limit }).map(Some).map_err(|_| Problem::Limit {
            found: format!("the length of {name}"),
            limit: limit.to_string(),
            cure: "remove some, or split the recording",
        })
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&excerpt(self.as_written()))
    }
}

struct EntriesVisitor;

impl<'a> Visitor<'a> for EntriesVisitor {
    type Value = Entries<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((Borrowed(key), value)) = map.next_entry()? {
            if entries.len() == MAX_FIELDS {
                return Err(A::Error::custom("too many fields"));
            }
            entries.push((key, value));
        }
        Ok(entries)
    }
}

struct ItemsVisitor {
    limit: usize,
}

impl<'a> Visitor<'a> for ItemsVisitor {
    type Value = Vec<Json<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element()? {
            if items.len() == self.limit {
                return Err(A::Error::custom("too many items"));
            }
            items.push(item);
        }
        Ok(items)
    }
}

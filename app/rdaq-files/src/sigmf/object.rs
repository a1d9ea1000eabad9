//! Typed fields of one JSON object. A value of the wrong kind becomes a finding that names the
//! field, so that a check can report them all and not only the first.

use std::borrow::Cow;
use std::fmt;

use super::findings::Findings;
use super::json::{Entries, Json};
use crate::error::Problem;
use crate::notes::Notes;

/// Where an object is in the metadata: `global`, `captures[3]`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place(pub(super) &'static str, pub(super) Option<usize>);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)?;
        self.1.map_or(Ok(()), |index| write!(f, "[{index}]"))
    }
}

pub(super) struct Object<'a> {
    pub(super) place: Place,
    pub(super) entries: Entries<'a>,
}

impl<'a> Object<'a> {
    pub(super) fn new(place: Place, json: Json<'a>) -> Result<Option<Self>, Problem> {
        Ok(json.entries(place)?.map(|entries| Self { place, entries }))
    }

    /// Every value under `key`. A key in the wrong letter case counts, since skipping a field such
    /// as the channel count would misread the samples. A null counts as absent.
    fn values(&self, key: &'static str) -> impl Iterator<Item = Json<'a>> {
        let named = self.entries.iter().filter(move |it| it.0.trim().eq_ignore_ascii_case(key));
        named.map(|(_, value)| *value).filter(|value| !value.is_null())
    }

    pub(super) fn has(&self, key: &'static str) -> bool {
        self.values(key).next().is_some()
    }

    /// The value under `key`. If there are several that differ, `doubts` hears of it.
    pub(super) fn get(&self, key: &'static str, doubts: &mut Notes) -> Option<Json<'a>> {
        let mut values = self.values(key);
        let first = values.next()?;
        if values.any(|other| other.as_written() != first.as_written()) {
            doubts.add(key, format_args!("{} has {key} twice; remove one", self.place));
        }
        Some(first)
    }

    /// The value under `key` as `read` takes it. `wrong` hears of one that is not `wanted`.
    pub(super) fn typed<T>(
        &self,
        key: &'static str,
        wanted: &str,
        wrong: &mut Notes,
        read: impl FnOnce(Json<'a>) -> Option<T>,
    ) -> Option<T> {
        let value = self.get(key, wrong)?;
        read(value).or_else(|| {
            wrong.add(key, format_args!("{}: {key} is {value}; make it {wanted}", self.place));
            None
        })
    }

    pub(super) fn count(&self, key: &'static str, wrong: &mut Notes) -> Option<u64> {
        self.typed(key, "a whole number from 0 to 2^63 - 1", wrong, Json::count)
    }

    pub(super) fn number(&self, key: &'static str, wrong: &mut Notes) -> Option<f64> {
        self.typed(key, "a plain number", wrong, Json::number)
    }

    pub(super) fn flag(&self, key: &'static str, wrong: &mut Notes) -> Option<bool> {
        self.typed(key, "true or false", wrong, Json::flag)
    }

    pub(super) fn string(&self, key: &'static str, wrong: &mut Notes) -> Option<Cow<'a, str>> {
        self.typed(key, "a string", wrong, Json::string)
    }

    /// Calls `visit` with each object in the array under `key`. `wrong` picks who hears of
    /// anything else there.
    pub(super) fn each_in(
        &self,
        key: &'static str,
        limit: usize,
        findings: &mut Findings,
        wrong: fn(&mut Findings) -> &mut Notes,
        mut visit: impl FnMut(&Object<'a>, &mut Findings),
    ) -> Result<(), Problem> {
        let Some(list) = self.get(key, wrong(findings)) else { return Ok(()) };
        let Some(items) = list.items(key, limit)? else {
            wrong(findings).add(key, format_args!("{key} is {list}; make it an array of objects"));
            return Ok(());
        };
        for (index, item) in items.into_iter().enumerate() {
            let place = Place(key, Some(index));
            match Object::new(place, item)? {
                Some(object) => visit(&object, findings),
                None => wrong(findings).add(key, format_args!("{place} is {item}; use an object")),
            }
        }
        Ok(())
    }
}

/// The top of a metadata file.
pub(super) struct Document<'a> {
    pub(super) root: Object<'a>,
    pub(super) global: Object<'a>,
}

impl<'a> Document<'a> {
    pub(super) fn parse(text: &'a str, findings: &mut Findings) -> Result<Self, Problem> {
        let not_sigmf = || {
            let text = "there is no \"global\" object at the top level; SigMF metadata looks like \
                        {\"global\": {...}, \"captures\": [], \"annotations\": []}";
            Problem::Metadata(text.to_owned())
        };
        let root = Object::new(Place("the top level", None), Json::parse(text)?)?;
        let root = root.ok_or_else(not_sigmf)?;
        let global = root.get("global", &mut findings.blockers).ok_or_else(not_sigmf)?;
        let global = Object::new(Place("global", None), global)?.ok_or_else(not_sigmf)?;
        Ok(Self { root, global })
    }
}

//! Takes typed values out of the tree, and puts the place and the field's full name on whatever
//! goes wrong, so that the sections need only say what they want.

use std::fmt::Display;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use crate::error::{Place, Problem, excerpt};
use crate::yaml::{COMMA_IN_BRACES, Node, Value};

/// A map of keys, perhaps empty or left out.
pub(crate) struct Section<'a> {
    name: String,
    place: Option<Place>,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    key: &'a str,
    place: Option<Place>,
    node: &'a Node,
}

impl<'a> Section<'a> {
    pub(crate) fn root(node: &'a Node) -> Result<Self, Problem> {
        Self::new(String::new(), node.place, &node.value)
    }

    fn new(name: String, place: Option<Place>, value: &'a Value) -> Result<Self, Problem> {
        let misshapen = |place, found: &str| {
            let cure = "write `key: value` lines, with a space after each colon";
            Problem::new(place, &name, format!("expected keys but found {found}; {cure}"))
        };
        let pairs = match value {
            Value::Map(pairs) => pairs.as_slice(),
            Value::Empty => &[],
            Value::List(_) => return Err(misshapen(place, "a list")),
            Value::Text(text) => return Err(misshapen(place, &format!("\"{}\"", excerpt(text)))),
        };
        let entries = pairs.iter().map(|(key, node)| match &key.value {
            Value::Text(text) => Ok(Entry { key: text, place: key.place, node }),
            _ => Err(misshapen(key.place, "a value with no name")),
        });
        let entries = entries.collect::<Result<_, _>>()?;
        Ok(Self { name, place, entries })
    }

    /// Refuses the first key that is not in `known`.
    pub(crate) fn allow(&self, known: &[&str]) -> Result<(), Problem> {
        let Some(entry) = self.entries.iter().find(|it| !known.contains(&it.key)) else {
            return Ok(());
        };
        let advice = if entry.key.starts_with(|c: char| c.is_ascii_digit()) {
            COMMA_IN_BRACES.into()
        } else if entry.key.contains(':') {
            "put a space after the colon".into()
        } else if let Some(nearest) = nearest(entry.key, known) {
            format!("did you mean `{nearest}`?")
        } else {
            format!("check its indentation, or use one of: {}", known.join(", "))
        };
        Err(Problem::new(entry.place, &self.field(entry.key), format!("unknown key; {advice}")))
    }

    /// Whether `key` has a value. One left blank counts as left out.
    pub(crate) fn has(&self, key: &str) -> bool {
        !matches!(self.value(key), Value::Empty)
    }

    pub(crate) fn section(&self, key: &str) -> Result<Self, Problem> {
        Self::new(self.field(key), self.entry(key).and_then(|it| it.place), self.value(key))
    }

    /// The sections listed under `key`.
    pub(crate) fn list(&self, key: &str) -> Result<Vec<Self>, Problem> {
        let item = |(index, node): (usize, &'a Node)| {
            Self::new(format!("{}[{index}]", self.field(key)), node.place, &node.value)
        };
        match self.value(key) {
            Value::Empty => Ok(Vec::new()),
            Value::List(items) => items.iter().enumerate().map(item).collect(),
            _ => Err(self.problem(key, "expected a list; start each item with \"- \"")),
        }
    }

    /// The value of `key` as `parse` reads it, if there is one.
    pub(crate) fn get<T, E: Display>(
        &self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Problem> {
        match self.value(key) {
            Value::Empty => Ok(None),
            Value::Text(text) => parse(text).map(Some).map_err(|error| self.problem(key, error)),
            _ => Err(self.problem(key, "expected one value, not a list or keys; write just one")),
        }
    }

    pub(crate) fn word<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>, Problem> {
        self.get(key, str::parse)
    }

    /// As [`Self::get`], with `auto` the same as no value.
    pub(crate) fn unless_auto<T, E: Display>(
        &self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Problem> {
        let value = self.get(key, |text| match text.trim().eq_ignore_ascii_case("auto") {
            true => Ok(None),
            false => parse(text).map(Some).map_err(|error| format!("{error}, or auto")),
        });
        value.map(Option::flatten)
    }

    pub(crate) fn flag(&self, key: &str) -> Result<Option<bool>, Problem> {
        self.get(key, |text| {
            let flag = text.trim().to_ascii_lowercase().parse();
            flag.map_err(|_| format!("\"{}\" is not a boolean; use true or false", excerpt(text)))
        })
    }

    /// A path, from `folder` if it is relative.
    pub(crate) fn path(&self, key: &str, folder: &Path) -> Result<Option<PathBuf>, Problem> {
        self.get(key, |text| {
            if text.trim().is_empty() {
                return Err("the path is empty; name one, or use . for the config's folder");
            }
            if text.contains(char::is_control) {
                return Err("the path holds a control character; put it in single quotes");
            }
            if text.starts_with(['“', '‘', '„']) {
                return Err("the path is in typographic quotes; use straight ones, or none");
            }
            let path = match Path::new(text).strip_prefix("~") {
                Ok(rest) => std::env::home_dir().ok_or("~ is unknown; write it out")?.join(rest),
                Err(_) => folder.join(text),
            };
            let plain: PathBuf = path.components().filter(|it| *it != Component::CurDir).collect();
            Ok(if plain.as_os_str().is_empty() { path } else { plain })
        })
    }

    pub(crate) fn missing(&self, key: &str, example: &str) -> Problem {
        self.problem(key, format!("missing; add it, as in `{key}: {example}`"))
    }

    /// A complaint about `key`, placed at its value, or at the section if it has none.
    pub(crate) fn problem(&self, key: &str, message: impl Display) -> Problem {
        let place = self.entry(key).and_then(|entry| match entry.node.value {
            Value::Text(_) => entry.node.place,
            _ => entry.place,
        });
        Problem::new(place.or(self.place), &self.field(key), message)
    }

    fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    fn value(&self, key: &str) -> &'a Value {
        self.entry(key).map_or(&Value::Empty, |entry| &entry.node.value)
    }

    fn field(&self, key: &str) -> String {
        let dot = if self.name.is_empty() { "" } else { "." };
        format!("{}{dot}{}", self.name, excerpt(key))
    }
}

/// The known key that `typed` is a slip for, or that it says at greater length (`sample_rate`).
fn nearest<'k>(typed: &str, known: &[&'k str]) -> Option<&'k str> {
    let typed = excerpt(typed).to_lowercase();
    let distance = |key: &&str| strsim::osa_distance(&typed, key);
    let close = known.iter().copied().filter(|key| distance(key) <= key.len().div_ceil(3));
    let longer = || known.iter().copied().find(|key| typed.contains(key));
    close.min_by_key(distance).or_else(longer)
}

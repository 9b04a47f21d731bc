//! What to say when a name leads to no key, or to several.

use std::fmt;

/// Where a key of the wanted name is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The name of the dump.
    pub source: String,
    /// The database number.
    pub database: u32,
}

/// A name that does not lead to exactly one key. Names in it are printable text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LookupError {
    /// No database has it.
    Missing {
        /// The name.
        key: String,
        /// The closest names that there are, unless names are redacted.
        near: Vec<String>,
    },
    /// It is only in databases that were not asked for.
    Elsewhere {
        /// The name.
        key: String,
        /// Where it is.
        places: Vec<Place>,
    },
    /// More than one database or dump has it.
    Ambiguous {
        /// The name.
        key: String,
        /// Where it is.
        places: Vec<Place>,
    },
}

impl fmt::Display for LookupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |f: &mut fmt::Formatter<'_>, places: &[Place]| {
            places.iter().try_for_each(|Place { source, database }| write!(f, "\n  database {database} of {source}"))
        };
        match self {
            Self::Missing { key, near } if near.is_empty() => {
                write!(f, "there is no key \"{key}\"; `keyweight keys --match PATTERN` searches by name")
            }
            Self::Missing { key, near } => {
                write!(f, "there is no key \"{key}\"; the closest names are:")?;
                near.iter().try_for_each(|name| write!(f, "\n  \"{name}\""))
            }
            Self::Elsewhere { key, places } => {
                write!(f, "the key \"{key}\" is not in that database, but in:")?;
                list(f, places)
            }
            Self::Ambiguous { key, places } => {
                let is_one_dump = places.iter().all(|place| place.source == places[0].source);
                let remedy = if is_one_dump { "choose one with --db" } else { "name one dump, with --db if need be" };
                write!(f, "the key \"{key}\" is in {} places; {remedy}:", places.len())?;
                list(f, places)
            }
        }
    }
}

/// The names that are closest to a wanted one.
///
/// The distance is the length of the part between their common start and their common end, in any letter case. That
/// finds a typing error or a missing prefix or suffix, and is cheap enough for every key of a dump.
#[derive(Debug, Default)]
pub(super) struct NearNames(Vec<(usize, Box<[u8]>)>);

impl NearNames {
    const MOST: usize = 5;
    /// A name that is longer than the wanted one by more than this would only flood the message.
    const FARTHEST: usize = 200;

    #[inline]
    pub fn see(&mut self, wanted: &[u8], name: &[u8]) {
        let is_same = |(left, right): &(&u8, &u8)| left.eq_ignore_ascii_case(right);
        let start = wanted.iter().zip(name).take_while(is_same).count();
        let end = wanted[start..].iter().rev().zip(name[start..].iter().rev()).take_while(is_same).count();
        let distance = wanted.len().max(name.len()) - start - end;
        if 2 * (start + end) > wanted.len() && distance <= Self::FARTHEST {
            self.offer(distance, name);
        }
    }

    #[inline]
    fn offer(&mut self, distance: usize, name: &[u8]) {
        if self.0.get(Self::MOST - 1).is_some_and(|(worst, last)| (distance, name) >= (*worst, last)) {
            return;
        }
        if let Err(place) = self.0.binary_search_by(|(other, known)| (*other, &**known).cmp(&(distance, name))) {
            self.0.insert(place, (distance, name.into()));
            self.0.truncate(Self::MOST);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.iter().for_each(|(distance, name)| self.offer(*distance, name));
    }

    /// The closest first.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|(_, name)| &**name)
    }
}

//! A second look at a dump, for keys that its report does not name.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use foldhash::HashSet;

use super::keys::{Held, Identity, Listed, can_pair};
use crate::family::Redactor;
use crate::report::Report;
use crate::scan::{Dump, KeyStats, Sink, Worker};
use crate::summary::{Census, Counted};
use crate::{Error, name};

/// Tells a key that is new or gone from one that was merely small. Run it over each dump of one side, and give it to
/// [`Diff::with_lookups`](super::Diff::with_lookups).
pub struct Lookup {
    /// Names, or if redacted their keyed hashes in hexadecimal.
    wanted: Arc<HashSet<Vec<u8>>>,
    redactor: Option<Redactor>,
    /// Room to print a keyed hash.
    id: Vec<u8>,
    found: BTreeMap<Identity, Held>,
}

impl Lookup {
    /// Looks for the big keys of `other` in the dumps of `own`, which was made with `redactor`. `None` if the reports
    /// leave no doubt.
    pub fn new(own: &Report, other: &Report, redactor: Option<Redactor>) -> Option<Self> {
        let (ours, theirs) = (Listed::of(own), Listed::of(other));
        let missing = theirs.big().filter(|(identity, _)| !ours.keys.contains_key(identity));
        let wanted: HashSet<_> = missing.filter_map(|((_, name), _)| name::unescape(name.as_bytes()).ok()).collect();
        let is_needed = can_pair(own, other) && ours.floor.is_some() && !wanted.is_empty();
        is_needed.then(|| Self { wanted: Arc::new(wanted), redactor, id: Vec::new(), found: BTreeMap::new() })
    }

    /// Takes the answers from the census of a side's only dump, if it has them all. No pass may follow if it did.
    pub fn settle(&mut self, census: &Census) -> bool {
        if self.redactor.is_some() {
            return false;
        }
        let Some(keys) = census.find(&self.wanted) else { return false };
        for Counted { name, database, weight, elements } in keys {
            self.found.entry((database, name::escape(name))).or_default().add(Held { weight, elements });
        }
        true
    }

    /// `None` if the key was not looked for.
    pub(super) fn find(&self, identity: &Identity) -> Option<Held> {
        let was_wanted = self.wanted.contains(&name::unescape(identity.1.as_bytes()).ok()?);
        was_wanted.then(|| self.found.get(identity).copied().unwrap_or_default())
    }
}

impl Sink for Lookup {
    type Worker = Self;

    fn worker(&mut self, _: &Dump) -> Self {
        Self { wanted: self.wanted.clone(), redactor: self.redactor.clone(), id: Vec::new(), found: BTreeMap::new() }
    }

    fn commit(&mut self, _: &mut Self) -> Result<(), Error> {
        Ok(())
    }

    fn retire(&mut self, worker: Self) {
        worker.found.into_iter().for_each(|(identity, held)| self.found.entry(identity).or_default().add(held));
    }
}

impl Worker for Lookup {
    const CHOOSES_NAMES: bool = true;

    #[inline]
    fn chooses(&mut self, name: &[u8]) -> bool {
        self.wanted.contains(identity(name, self.redactor.as_ref(), &mut self.id))
    }

    fn add(&mut self, name: &[u8], key: &KeyStats) {
        let name = name::escape(identity(name, self.redactor.as_ref(), &mut self.id));
        let held = Held { weight: key.weight(), elements: key.elements.unwrap_or(0) };
        self.found.entry((key.database, name)).or_default().add(held);
    }
}

#[inline(always)]
fn identity<'n>(name: &'n [u8], redactor: Option<&Redactor>, room: &'n mut Vec<u8>) -> &'n [u8] {
    let Some(redactor) = redactor else { return name };
    room.clear();
    write!(room, "{}", redactor.id(name)).expect("a vector takes any text");
    room
}

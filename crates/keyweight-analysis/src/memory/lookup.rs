//! The formulas' answers for short names and values, worked out ahead. Most keys then cost one look-up on any line.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use keyweight_rdb::Str;

use super::allocator::Quantum;
use super::footprint::{Cost, Encoding, Footprint};
use super::model::Model;
use super::object::{Content, Head, length};
use super::server::Server;

/// Names shorter than this are looked up.
const NAMES: u64 = 128;
/// The same for a name alone, whose table is far smaller.
const BARE_NAMES: u64 = 1024;
/// The columns for one name: each length of text below `TEXTS`, then an integer, then a shared integer.
const TEXTS: u64 = 126;
const CONTENTS: u64 = TEXTS + 2;
const FIELDS: u64 = 64;
const VALUES: u64 = 256;

#[derive(Clone, Copy)]
struct Small {
    reported: u16,
    held: u16,
}

impl From<Cost> for Small {
    fn from(cost: Cost) -> Self {
        Self { reported: cost.reported as u16, held: cost.held as u16 }
    }
}

impl From<Small> for Cost {
    #[inline(always)]
    fn from(small: Small) -> Self {
        Self { reported: small.reported.into(), held: small.held.into() }
    }
}

/// What a table lacks is worked out when it is asked for, so empty ones give the same answers.
#[derive(Clone, Copy, Default)]
pub(super) struct Lookup {
    keys: &'static [Small],
    string_keys: &'static [(Small, Encoding)],
    strings: &'static [Small],
    pairs: &'static [Small],
    sorted_members: &'static [u64],
}

impl Lookup {
    /// Sizes this small depend on nothing but these three, so a process builds each set of about 250 KiB once and keeps it.
    pub fn shared(model: &Model, server: Server, quantum: Quantum, cluster: bool) -> Self {
        static BUILT: Mutex<BTreeMap<(Server, Quantum, bool), Lookup>> = Mutex::new(BTreeMap::new());
        let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
        *built.entry((server, quantum, cluster)).or_insert_with(|| Self::build(model))
    }

    fn build(model: &Model) -> Self {
        fn table<T>(len: u64, entry: impl Fn(u64) -> T) -> &'static [T] {
            (0..len).map(entry).collect::<Vec<_>>().leak()
        }
        Self {
            keys: table(2 * BARE_NAMES, |row| model.work_out_key(Head(row)).into()),
            string_keys: table(2 * NAMES * CONTENTS, |index| {
                let content = match index % CONTENTS {
                    len @ ..TEXTS => Content::Text(len),
                    column => Content::Integer { shared: column > TEXTS },
                };
                let (cost, encoding) = model.work_out_string_key(Head(index / CONTENTS), content);
                (cost.into(), encoding)
            }),
            strings: table(VALUES, |len| model.work_out_string(len).into()),
            pairs: table(FIELDS * VALUES, |index| model.work_out_pair(index / VALUES, index % VALUES, false).into()),
            sorted_members: table(VALUES, |len| model.work_out_sorted_member(len)),
        }
    }
}

#[inline(always)]
fn get<T: Copy>(table: &[T], index: u64) -> Option<T> {
    table.get(usize::try_from(index).ok()?).copied()
}

impl Model {
    /// The name and the object of a key whose value is not embedded.
    #[inline(always)]
    pub(super) fn key(&self, head: Head) -> Cost {
        match get(self.lookup.keys, head.0) {
            Some(small) => small.into(),
            None => self.work_out_key(head),
        }
    }

    /// A whole key of the type `string`. `shares` is whether a small integer is a shared object.
    #[inline(always)]
    pub(super) fn string_key(&self, head: Head, value: &Str<'_>, shares: bool) -> Footprint {
        /// Integers below this are shared objects where names are kept apart.
        const SHARED_INTEGERS: u64 = 10_000;
        let look_up = |column| get(self.lookup.string_keys, head.0 * CONTENTS + column);
        let (found, content) = match value.as_int() {
            Some(number) => {
                let shared = shares & (number.cast_unsigned() < SHARED_INTEGERS);
                (look_up(TEXTS + u64::from(shared)), Content::Integer { shared })
            }
            None => {
                let len = length(value);
                (if len < TEXTS { look_up(len) } else { None }, Content::Text(len))
            }
        };
        let (cost, encoding) = match found {
            Some((small, encoding)) => (small.into(), encoding),
            None => self.work_out_string_key(head, content),
        };
        cost.labelled(encoding, self.best_estimate)
    }

    /// A string in an allocation of its own.
    #[inline(always)]
    pub(super) fn string(&self, len: u64) -> Cost {
        match get(self.lookup.strings, len) {
            Some(small) => small.into(),
            None => self.work_out_string(len),
        }
    }

    /// A field and its value in a table.
    #[inline(always)]
    pub(super) fn pair(&self, field: u64, value: u64) -> Cost {
        match get(self.lookup.pairs, field * VALUES + value) {
            Some(small) if value < VALUES => small.into(),
            _ => self.work_out_pair(field, value, false),
        }
    }

    /// The mean size of a skip list's node with its member, in fractions of a byte.
    #[inline(always)]
    pub(super) fn sorted_member(&self, len: u64) -> u64 {
        match get(self.lookup.sorted_members, len) {
            Some(mean) => mean,
            None => self.work_out_sorted_member(len),
        }
    }
}

//! What a set, hash or sorted set would take as one blob.

use keyweight_rdb::{Container, Element, Str};

use super::blob::{Blob, EMPTY_LISTPACK, Entry, wider_than};
use super::facts::FieldExpiries;
use super::field_expiry::BUCKETS_LISTING;
use super::footprint::{Cost, Encoding};
use super::model::Model;
use super::object::length;

/// An intset's encoding and length.
const EMPTY_INTSET: u64 = 8;

/// The elements so far, as if they were being packed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Packing {
    blob: Blob,
    count: u64,
    /// The longest field, value or member.
    pub longest: u64,
    /// The position of the first element that is over the length limit.
    pub first_long: Option<u64>,
    /// How many members came before the first that is no integer.
    pub leading_integers: u64,
    /// The least and the greatest of those.
    range: [i64; 2],
}

impl Packing {
    pub fn new(model: &Model) -> Self {
        Self { blob: Blob::new(&model.line.blobs), range: [i64::MAX, i64::MIN], ..Self::default() }
    }

    /// `score` stands in for the element's own.
    #[inline(always)]
    pub fn push(
        &mut self,
        model: &Model,
        element: &Element<'_>,
        score: Option<Str<'_>>,
        value_limit: u64,
        with_expiry: bool,
    ) {
        let value = Entry::of(&element.value);
        self.longest = self.longest.max(length(&element.value));
        if let Some(field) = &element.field {
            self.longest = self.longest.max(length(field));
            self.blob.push(Entry::of(field));
        } else if let (Entry::Integer(number), true) = (value, self.is_all_integers()) {
            self.leading_integers += 1;
            self.range = [self.range[0].min(number), self.range[1].max(number)];
        }
        self.blob.push(value);
        if let Some(score) = &score {
            self.blob.push(if let Str::Float(score) = score {
                model.line.blobs.scores.entry(*score)
            } else {
                Entry::of(score)
            });
        }
        if with_expiry {
            self.blob.push(Entry::Integer(element.expiry.unwrap_or(0)));
        }
        if self.longest > value_limit && self.first_long.is_none() {
            self.first_long = Some(self.count);
        }
        self.count += 1;
    }

    pub fn is_all_integers(&self) -> bool {
        self.leading_integers == self.count
    }

    pub fn as_intset(&self, model: &Model) -> (Cost, Encoding) {
        let width = 2 << self.range.map(|end| wider_than(end, [16, 32])).into_iter().fold(0, u64::max);
        (model.blob(EMPTY_INTSET + self.count.saturating_mul(width)), Encoding::Intset)
    }

    pub fn as_blob(&self, model: &Model, with_expiries: bool) -> (Cost, Encoding) {
        model.packed_value(model.line.blobs.container, self.blob.bytes(), with_expiries)
    }

    /// A set that begins as an intset gets a listpack with room for that many of its widest integer, and keeps the room.
    pub fn as_former_intset(&self, model: &Model) -> (Cost, Encoding) {
        let widest = self.range.map(|end| Entry::Integer(end).listpack_bytes(false)).into_iter().fold(0, u64::max);
        let bytes = self.blob.bytes();
        let held = model.round(bytes.max(EMPTY_LISTPACK + self.leading_integers * widest));
        (Cost { reported: if model.line.blobs.unrounded { bytes } else { held }, held }, Encoding::Listpack)
    }
}

impl Model {
    /// A value that is one blob of `bytes`.
    #[inline(always)]
    pub(super) fn packed_value(&self, container: Container, bytes: u64, with_expiries: bool) -> (Cost, Encoding) {
        let blob = self.blob(bytes);
        if with_expiries && let FieldExpiries::Buckets { listpack_header } = self.line.field_expiries {
            return (blob + self.blob(listpack_header) + Cost::unreported(BUCKETS_LISTING), Encoding::Listpackex);
        }
        let encoding = match container {
            Container::Listpack => Encoding::Listpack,
            Container::Ziplist | Container::Zipmap => Encoding::Ziplist,
            Container::Intset => Encoding::Intset,
        };
        (blob, encoding)
    }
}

//! Deals a key's elements out to shards, and weighs each shard.

use std::collections::BTreeSet;

use keyweight_rdb::{DataType, Element, Fault, Item, Key, Storage, Str};
use serde::Serialize;

use super::names::shard_name;
use crate::inspect::walk::{Depth, Sides, Walker};
use crate::inspect::{Inspection, KeyFacts};
use crate::memory::{Encoding, Footprint, Meter, Model};
use crate::scan::Follower;
use crate::{Weight, name, slot};

/// The most shards in a plan: the last prime below the number of slots.
pub const MOST_SHARDS: u64 = 16381;
/// Half of the count at which a collection is big, so that a shard can double.
const SHARD_ELEMENTS: u64 = 2500;
const SHARD_BYTES: u64 = 1 << 20;
/// With its header, a piece fills an allocation of 8 KiB, and is not a big string itself.
const PIECE_BYTES: u64 = 8180;

/// How elements find their shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum Rule {
    /// The CRC-32 of the field or member, modulo the number of shards.
    Crc32 {
        /// The number of shards.
        modulo: u64,
    },
    /// The index in a list or the offset in a string, divided by a fixed length.
    Position {
        /// The elements or bytes in each shard but the last.
        length: u64,
    },
}

/// The keys that replace a big one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Split {
    /// How many there are.
    pub shard_count: u64,
    /// Each is named by this and its number, from 0. No key in the input starts with it.
    pub prefix: String,
    /// How an element finds its shard.
    pub rule: Rule,
    /// The elements in a shard.
    pub elements: Balance,
    /// The `MEMORY USAGE` of a shard.
    pub size_in_bytes: Balance,
    /// How many cluster slots they fall in.
    pub slots: u64,
    /// All of them together. A shard without elements is no key.
    pub after: Weight,
    /// Each of them.
    pub shards: Vec<Shard>,
}

/// How even the shards are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Balance {
    /// The least.
    pub min: u64,
    /// The mean, rounded.
    pub mean: u64,
    /// The most.
    pub max: u64,
}

/// One of the new keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shard {
    /// Its name.
    pub key: String,
    /// Its elements, or a string's bytes.
    pub num_elements: u64,
    /// Its `MEMORY USAGE`.
    pub size_in_bytes: u64,
    /// Its encoding, if it has any elements.
    pub encoding: Option<Encoding>,
    /// Its cluster slot.
    pub slot: u16,
}

impl Rule {
    /// The rule for a key that can be split, with `shards` shards or as many as it needs.
    pub(super) fn choose(inspection: &Inspection, shards: Option<u64>) -> Option<Self> {
        let KeyFacts { data_type, size_in_bytes, num_elements, .. } = inspection.key;
        let count = num_elements?.max(1);
        let needed = count.div_ceil(SHARD_ELEMENTS).max(size_in_bytes.div_ceil(SHARD_BYTES)).min(count);
        let position = |usual: u64| {
            let length = shards.map_or(usual, |shards| count.div_ceil(shards.max(1)));
            Self::Position { length: length.max(count.div_ceil(MOST_SHARDS)) }
        };
        match data_type {
            // A CRC is linear, so a power of two would see only part of how names differ.
            DataType::Hash | DataType::Set | DataType::SortedSet => {
                let is_prime = |&number: &u64| (2..=number.isqrt()).all(|factor| number % factor != 0);
                let prime = || (needed.max(2)..MOST_SHARDS).find(is_prime);
                Some(Self::Crc32 { modulo: shards.or_else(prime).unwrap_or(MOST_SHARDS).clamp(1, MOST_SHARDS) })
            }
            DataType::List => {
                let fitting = u128::from(count) * u128::from(SHARD_BYTES) / u128::from(size_in_bytes.max(1));
                Some(position(fitting.clamp(1, SHARD_ELEMENTS.into()) as u64))
            }
            DataType::String => Some(position(PIECE_BYTES)),
            _ => None,
        }
    }
}

/// Takes a key's elements, and weighs the shards that they go to.
pub(super) struct Dealer<'d> {
    walker: Walker,
    hands: Hands<'d>,
}

struct Hands<'d> {
    model: &'d Model,
    prefix: &'d [u8],
    rule: Rule,
    count: u64,
    dealt: u64,
    /// A meter and a count of elements for each shard.
    shards: Vec<(Meter, u64)>,
    /// For a string: the length that it compresses to, and the meter for that.
    compressed: Option<(u64, Meter)>,
    is_string: bool,
    is_hyperloglog: bool,
}

/// What a [`Dealer`] found.
pub(super) struct Dealt {
    pub split: Split,
    pub compressed: Option<Footprint>,
    pub is_hyperloglog: bool,
}

impl<'d> Dealer<'d> {
    pub fn new(model: &'d Model, prefix: &'d [u8], rule: Rule, inspection: &Inspection) -> Self {
        let walker = match inspection.key.data_type {
            DataType::Hash => Walker::new(Depth::Checksum, Depth::Length),
            DataType::Set | DataType::SortedSet => Walker::new(Depth::Length, Depth::Checksum),
            DataType::String => Walker::new(Depth::Length, Depth::Head),
            _ => Walker::default(),
        };
        let hands = Hands {
            model,
            prefix,
            rule,
            count: inspection.key.num_elements.unwrap_or(0),
            dealt: 0,
            shards: Vec::new(),
            compressed: inspection.compressed_bytes.map(|bytes| (bytes, Meter::default())),
            is_string: inspection.key.data_type == DataType::String,
            is_hyperloglog: false,
        };
        Self { walker, hands }
    }

    pub fn finish(self) -> Dealt {
        let Hands { model, prefix, rule, shards: meters, compressed, is_hyperloglog, is_string, .. } = self.hands;
        let mut after = Weight::default();
        let weigh = |(index, (mut meter, num_elements)): (u64, (Meter, u64))| {
            let footprint = (num_elements > 0 || is_string).then(|| meter.finish(model));
            after += footprint.map(Weight::from).unwrap_or_default();
            let name = shard_name(prefix, index);
            Shard {
                key: name::escape(&name),
                num_elements,
                size_in_bytes: footprint.map_or(0, |footprint| footprint.size_in_bytes),
                encoding: footprint.map(|footprint| footprint.encoding),
                slot: slot::slot_of(&name),
            }
        };
        let shards: Vec<_> = (0..).zip(meters).map(weigh).collect();
        let balance = |figure: fn(&Shard) -> u64| {
            let (figures, count) = (shards.iter().map(figure), shards.len().max(1) as u64);
            let mean = crate::weight::total(figures.clone()).saturating_add(count / 2) / count;
            Balance { min: figures.clone().min().unwrap_or(0), mean, max: figures.max().unwrap_or(0) }
        };
        let split = Split {
            shard_count: shards.len() as u64,
            prefix: name::escape(prefix),
            rule,
            elements: balance(|shard| shard.num_elements),
            size_in_bytes: balance(|shard| shard.size_in_bytes),
            slots: shards.iter().map(|shard| shard.slot).collect::<BTreeSet<_>>().len() as u64,
            after,
            shards,
        };
        Dealt { split, compressed: compressed.map(|(_, mut meter)| meter.finish(model)), is_hyperloglog }
    }
}

impl Follower for Dealer<'_> {
    fn begin(&mut self, key: &Key<'_>) {
        let Hands { model, prefix, rule, count, shards, compressed, .. } = &mut self.hands;
        let shard_count = match *rule {
            Rule::Crc32 { modulo } => modulo,
            Rule::Position { length } => count.div_ceil(length).max(1),
        };
        let meter = |index| {
            let (name, mut shard, mut meter) = (shard_name(prefix, index), *key, Meter::default());
            // The count only tells the meter whether a shard could be small enough to pack, so a low guess is safe.
            (shard.name, shard.storage, shard.count) = (Str::Plain(&name), Storage::Elements, *count / shard_count / 2);
            meter.begin(model, &shard);
            meter
        };
        *shards = (0..shard_count).map(|index| (meter(index), 0)).collect();
        if let Some((_, compressed)) = compressed {
            *compressed = meter(0);
        }
    }

    fn item(&mut self, item: Item<'_>) -> Result<(), Fault> {
        self.walker.walk(item, |item, sides| match item {
            Item::Element(element) => self.hands.deal(element, sides),
            _ => Ok(()),
        })
    }
}

impl Hands<'_> {
    #[inline]
    fn deal(&mut self, element: Element<'_>, sides: &mut Sides) -> Result<(), Fault> {
        let index = match (self.rule, element.field) {
            (Rule::Position { length }, _) if self.is_string => return self.cut(element, length, sides),
            (Rule::Position { length }, _) => self.dealt / length,
            (Rule::Crc32 { modulo }, Some(field)) => u64::from(sides.field.checksum(field)?) % modulo,
            (Rule::Crc32 { modulo }, None) => u64::from(sides.value.checksum(element.value)?) % modulo,
        };
        let (meter, elements) = self.shards.get_mut(index as usize).ok_or(Fault::Invalid("number of elements"))?;
        meter.element(self.model, &element);
        *elements += 1;
        self.dealt += 1;
        Ok(())
    }

    fn cut(&mut self, mut element: Element<'_>, length: u64, sides: &mut Sides) -> Result<(), Fault> {
        /// A header of 16 bytes, and 16,384 registers of 6 bits.
        const DENSE_HYPERLOGLOG: u64 = 12304;
        let mut rest = element.value.len();
        self.is_hyperloglog = rest <= DENSE_HYPERLOGLOG && sides.value.head(element.value)?.starts_with(b"HYLL");
        for (meter, bytes) in &mut self.shards {
            *bytes = rest.min(length);
            rest -= *bytes;
            element.value = Str::Chunked { len: *bytes };
            meter.element(self.model, &element);
        }
        if let Some((len, meter)) = &mut self.compressed {
            element.value = Str::Chunked { len: *len };
            meter.element(self.model, &element);
        }
        Ok(())
    }
}

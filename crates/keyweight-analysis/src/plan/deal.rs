//! Deals a key's elements out to shards, and weighs each shard.

use std::collections::BTreeSet;

use keyweight_rdb::{Batch, DataType, Element, Fault, Item, Key, Scratch, Storage, Str};

use super::names::shard_name;
use super::split::{Balance, MOST_SHARDS, Rule, Shard, Split};
use crate::inspect::walk::{Depth, Sides, Walker};
use crate::memory::{Footprint, Members, Meter, Model};
use crate::scan::Follower;
use crate::{Error, Weight, name, slot};

/// Where a dealer gets its rule.
#[derive(Clone, Copy)]
pub(super) enum Aim {
    Known(Rule),
    /// From the length that the key starts with, and the number of shards if the user gave one. That is the right rule
    /// for all but keys of very large elements.
    Guess(Option<u64>),
}

/// Takes a key's elements, and weighs the shards that they go to.
pub(super) struct Dealer {
    walker: Walker,
    hands: Hands,
}

struct Hands {
    model: Model,
    prefix: Vec<u8>,
    aim: Aim,
    /// What each shard starts as. `None` unless there is a key that can be split.
    key: Option<Key<'static>>,
    /// Settled at the first element.
    rule: Option<Rule>,
    /// The key's length, as far as it is known.
    count: u64,
    dealt: u64,
    /// A meter and a count of elements for each shard.
    shards: Vec<(Meter, u64)>,
    /// What a helper has for each shard, in place of that.
    sums: Vec<Members>,
    is_hyperloglog: bool,
}

impl Dealer {
    pub fn new(model: Model, prefix: Vec<u8>, aim: Aim) -> Self {
        let (key, rule, count, dealt, shards, sums, is_hyperloglog) = Default::default();
        let hands = Hands { model, prefix, aim, key, rule, count, dealt, shards, sums, is_hyperloglog };
        Self { walker: Walker::default(), hands }
    }

    /// Whether it has dealt by this rule to shards of this prefix.
    pub fn has_dealt(&self, rule: Rule, prefix: &[u8]) -> bool {
        self.hands.rule == Some(rule) && self.hands.prefix == prefix
    }

    pub fn finish(self, rule: Rule, compressed_bytes: Option<u64>) -> Dealt {
        self.hands.finish(rule, compressed_bytes)
    }
}

/// What a [`Dealer`] found.
pub(super) struct Dealt {
    pub split: Split,
    /// A string as one key of its compressed length.
    pub compressed: Option<Footprint>,
    pub is_hyperloglog: bool,
}

impl Follower for Dealer {
    fn begin(&mut self, key: &Key<'_>) {
        self.walker = match key.data_type {
            DataType::Hash => Walker::new(Depth::Checksum, Depth::Length),
            DataType::Set | DataType::SortedSet => Walker::new(Depth::Length, Depth::Checksum),
            DataType::String => Walker::new(Depth::Length, Depth::Head),
            DataType::List => Walker::default(),
            _ => return,
        };
        (self.hands.key, self.hands.count) = (Some(key.renamed(Str::Plain(b""))), key.count);
    }

    #[inline(never)]
    fn item(&mut self, item: Item<'_>) -> Result<(), Fault> {
        let Some(key) = &self.hands.key else { return Ok(()) };
        if let (Item::Packed(blob), None) = (&item, self.hands.rule) {
            self.hands.count = blob.count(&mut Scratch::default())?.saturating_mul(key.count);
        }
        self.walker.walk(item, &mut |item, sides| match item {
            Item::Element(element) => self.hands.deal(element, sides),
            _ => Ok(()),
        })
    }

    #[inline(always)]
    fn element(&mut self, element: &Element<'_>) -> Result<(), Fault> {
        match self.walker.sides_if_plain(element) {
            Some(sides) => self.hands.deal(element, sides),
            None => self.item(Item::Element(*element)),
        }
    }

    fn helper(&self) -> Option<Self> {
        let Hands { model, prefix, aim, shards, rule, .. } = &self.hands;
        let (model, prefix) = (model.clone(), prefix.clone());
        if let Rule::Position { .. } = (*rule)? {
            // Only an idle one, since order decides. It lets those of the inspection work.
            return Some(Self::new(model, prefix, *aim));
        }
        let walker = self.walker.twin().filter(|_| shards.iter().all(|(meter, _)| meter.takes_sums()))?;
        let sums = vec![Members::default(); shards.len()];
        Some(Self { walker, hands: Hands { model, prefix, shards: Vec::new(), sums, ..self.hands } })
    }

    fn absorb(&mut self, helper: &mut Self, batch: &Batch) -> Result<(), Error> {
        if helper.hands.key.is_none() { self.take_batch(batch) } else { Ok(()) }
    }

    fn retire(&mut self, helper: Self) {
        for ((meter, elements), sum) in self.hands.shards.iter_mut().zip(helper.hands.sums) {
            meter.add_sum(sum);
            *elements += sum.count;
        }
    }
}

impl Hands {
    #[inline(always)]
    fn deal(&mut self, element: &Element<'_>, sides: &mut Sides) -> Result<(), Fault> {
        let index = match (self.rule, &element.field) {
            (None, _) => return self.deal_first(*element, sides),
            (Some(Rule::Position { length }), _) => (self.dealt / length).min(MOST_SHARDS - 1),
            (Some(Rule::Crc32 { modulo }), Some(field)) => u64::from(sides.field.checksum(*field)? % modulo as u32),
            (Some(Rule::Crc32 { modulo }), None) => u64::from(sides.value.checksum(element.value)? % modulo as u32),
        };
        if let Some(sum) = self.sums.get_mut(index as usize) {
            sum.add(&self.model, element);
            return Ok(());
        } else if index >= self.shards.len() as u64 {
            self.open_shards(index + 1);
        }
        let (meter, elements) = &mut self.shards[index as usize];
        meter.element(&self.model, element);
        *elements += 1;
        self.dealt += 1;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn deal_first(&mut self, element: Element<'_>, sides: &mut Sides) -> Result<(), Fault> {
        /// A header of 16 bytes, and 16,384 registers of 6 bits.
        const DENSE_HYPERLOGLOG: u64 = 12304;

        let Some(Key { data_type, .. }) = self.key else { return Ok(()) };
        if data_type == DataType::String {
            self.count = element.value.len();
        }
        self.rule = match self.aim {
            Aim::Known(rule) => Some(rule),
            Aim::Guess(shards) => Rule::choose(data_type, self.count, 0, shards),
        };
        match self.rule {
            None => {}
            Some(Rule::Position { length }) if data_type == DataType::String => {
                let is_short = self.count <= DENSE_HYPERLOGLOG;
                self.is_hyperloglog = is_short && sides.value.head(element.value)?.starts_with(b"HYLL");
                self.cut(length);
            }
            Some(_) => self.deal(&element, sides)?,
        }
        Ok(())
    }

    fn cut(&mut self, length: u64) {
        self.open_shards(self.count.div_ceil(length).max(1));
        let mut rest = self.count;
        for (meter, bytes) in &mut self.shards {
            *bytes = rest.min(length);
            rest -= *bytes;
            meter.element(&self.model, &Element::new(Str::Chunked { len: *bytes }));
        }
    }

    #[cold]
    fn open_shards(&mut self, wanted: u64) {
        let wanted = if let Some(Rule::Crc32 { modulo }) = self.rule { modulo } else { wanted };
        for index in self.shards.len() as u64..wanted {
            self.shards.push((self.meter(index, wanted), 0));
        }
    }

    fn meter(&self, index: u64, shards: u64) -> Meter {
        let (name, mut meter) = (shard_name(&self.prefix, index), Meter::default());
        if let Some(mut shard) = self.key.map(|key| key.renamed(Str::Plain(&name))) {
            // The count only tells the meter whether a shard could be small enough to pack, so a low guess is safe.
            (shard.storage, shard.count) = (Storage::Elements, (self.count / shards / 2).saturating_sub(32));
            meter.ignore_cliffs();
            meter.begin(&self.model, &shard);
        }
        meter
    }

    fn finish(mut self, rule: Rule, compressed_bytes: Option<u64>) -> Dealt {
        self.rule = Some(rule);
        self.open_shards(1);
        let compressed = compressed_bytes.map(|len| {
            let mut meter = self.meter(0, 1);
            meter.element(&self.model, &Element::new(Str::Chunked { len }));
            meter.finish(&self.model)
        });
        let Self { model, prefix, key, shards: meters, is_hyperloglog, .. } = self;
        let (model, prefix) = (&model, &prefix);
        let is_string = key.is_some_and(|key| key.data_type == DataType::String);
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
        Dealt { split, compressed, is_hyperloglog }
    }
}

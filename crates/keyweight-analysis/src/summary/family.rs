//! The sums that are kept for each key family.

use std::cmp::Reverse;

use keyweight_rdb::DataType;

use crate::Weight;
use crate::big::Bigness;
use crate::family::Tally;
use crate::histogram::Histogram;
use crate::memory::Encoding;
use crate::naming::Naming;
use crate::pattern::Pattern;
use crate::report::{BigGroup, EncodingRow, KeyRef, PatternRow, TypeRow, merge_rows};
use crate::scan::{Dump, KeyStats};
use crate::weight::total;

/// What a family needs of one key. Inference holds many of these before it knows their families, so it is small.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    data_type: DataType,
    size_in_bytes: u64,
    allocated_bytes: u64,
    elements: u64,
    database: u32,
    encoding: Encoding,
    has_ttl: bool,
    bigness: Option<Bigness>,
    may_be_example: bool,
}

impl Sample {
    #[inline(always)]
    pub fn new(key: &KeyStats, bigness: Option<Bigness>, may_be_example: bool) -> Self {
        Self {
            data_type: key.data_type,
            size_in_bytes: key.footprint.size_in_bytes,
            allocated_bytes: key.footprint.allocated_bytes,
            elements: key.elements.unwrap_or(0),
            database: key.database,
            encoding: key.footprint.encoding,
            has_ttl: key.expiry.is_some(),
            bigness,
            may_be_example,
        }
    }

    #[inline(always)]
    fn weight(&self) -> Weight {
        Weight { keys: 1, size_in_bytes: self.size_in_bytes, allocated_bytes: self.allocated_bytes }
    }
}

/// Sums by type and encoding. A family seldom has more than two, so a search beats a map.
#[derive(Default)]
pub(super) struct Cells(Vec<Cell>);

struct Cell {
    data_type: DataType,
    encoding: Encoding,
    weight: Weight,
    elements: u64,
}

impl Cells {
    #[inline(always)]
    pub fn add(&mut self, data_type: DataType, encoding: Encoding, weight: Weight, elements: u64) {
        match self.0.iter_mut().find(|cell| cell.encoding == encoding && cell.data_type == data_type) {
            Some(cell) => {
                cell.weight += weight;
                cell.elements = cell.elements.saturating_add(elements);
            }
            None => self.0.push(Cell { data_type, encoding, weight, elements }),
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|cell| self.add(cell.data_type, cell.encoding, cell.weight, cell.elements));
    }

    /// One for each cell, so a type may come more than once.
    pub fn rows(&self) -> impl Iterator<Item = TypeRow> {
        self.0.iter().map(|&Cell { data_type, encoding, weight, elements }| TypeRow {
            data_type: data_type.to_string(),
            weight,
            elements,
            encodings: vec![EncodingRow { encoding, weight }],
        })
    }
}

/// The largest of some keys. Ties go to the first name.
#[derive(Default)]
struct Largest(Option<(Sample, Box<[u8]>)>);

impl Largest {
    fn offer(&mut self, name: &[u8], sample: &Sample) {
        let rank = |sample: &Sample, name| (Reverse(sample.size_in_bytes), name, sample.database);
        if self.0.as_ref().is_none_or(|(best, best_name)| rank(sample, name) < rank(best, best_name)) {
            self.0 = Some((*sample, name.into()));
        }
    }

    fn merge(&mut self, other: Self) {
        if let Some((sample, name)) = other.0 {
            self.offer(&name, &sample);
        }
    }

    fn key(&self, dump: &Dump, naming: &Naming) -> Option<KeyRef> {
        self.0.as_ref().map(|(sample, name)| KeyRef {
            key: naming.key(name),
            database: sample.database,
            source: dump.name.clone(),
            size_in_bytes: sample.size_in_bytes,
            num_elements: sample.elements,
        })
    }
}

/// A family's big keys of one type.
struct BigTally {
    data_type: DataType,
    weight: Weight,
    severe_keys: u64,
    largest: Largest,
}

#[derive(Default)]
pub(super) struct FamilyTally {
    pub cells: Cells,
    sizes: Histogram,
    max_size: u64,
    without_ttl: Weight,
    big: Vec<BigTally>,
    example: Largest,
}

impl FamilyTally {
    fn big_of(&mut self, data_type: DataType) -> &mut BigTally {
        let place = self.big.iter().position(|big| big.data_type == data_type).unwrap_or_else(|| {
            self.big.push(BigTally { data_type, weight: Weight::default(), severe_keys: 0, largest: Largest(None) });
            self.big.len() - 1
        });
        &mut self.big[place]
    }

    #[inline(never)]
    fn add_by_name(&mut self, name: &[u8], sample: Sample) {
        if let Some(bigness) = sample.bigness {
            let big = self.big_of(sample.data_type);
            big.weight += sample.weight();
            big.severe_keys += u64::from(bigness == Bigness::Severe);
            big.largest.offer(name, &sample);
        }
        if sample.may_be_example {
            self.example.offer(name, &sample);
        }
    }

    pub fn into_row(self, pattern: Pattern, dump: &Dump, naming: &Naming) -> PatternRow {
        let types: Vec<TypeRow> = merge_rows(self.cells.rows());
        let big_group = |big: &BigTally| {
            let (data_type, largest) = (big.data_type.to_string(), big.largest.key(dump, naming)?);
            Some(BigGroup { data_type, weight: big.weight, severe_keys: big.severe_keys, largest })
        };
        PatternRow {
            weight: types.iter().map(|row| row.weight).sum(),
            elements: total(types.iter().map(|row| row.elements)),
            types: types.into_iter().map(|row| row.data_type).collect(),
            max_size_in_bytes: self.max_size,
            keys_without_ttl: self.without_ttl.keys,
            allocated_bytes_without_ttl: self.without_ttl.allocated_bytes,
            big_keys: merge_rows(self.big.iter().filter_map(big_group)),
            example: self.example.key(dump, naming),
            size_histogram: self.sizes,
            ..PatternRow::empty(pattern)
        }
    }
}

impl Tally for FamilyTally {
    type Sample = Sample;

    #[inline(always)]
    fn add(&mut self, name: &[u8], sample: &Sample) {
        self.cells.add(sample.data_type, sample.encoding, sample.weight(), sample.elements);
        self.sizes.add(sample.size_in_bytes, 1);
        self.max_size = self.max_size.max(sample.size_in_bytes);
        if !sample.has_ttl {
            self.without_ttl += sample.weight();
        }
        if sample.bigness.is_some() || sample.may_be_example {
            self.add_by_name(name, *sample);
        }
    }

    fn merge(&mut self, other: Self) {
        self.cells.merge(other.cells);
        self.sizes.merge(&other.sizes);
        self.max_size = self.max_size.max(other.max_size);
        self.without_ttl += other.without_ttl;
        for theirs in other.big {
            let big = self.big_of(theirs.data_type);
            big.weight += theirs.weight;
            big.severe_keys += theirs.severe_keys;
            big.largest.merge(theirs.largest);
        }
        self.example.merge(other.example);
    }

    fn keys(&self) -> u64 {
        self.cells.0.iter().map(|cell| cell.weight.keys).sum()
    }
}

//! The sums that are kept for each key family.

use std::cmp::Reverse;

use keyweight_rdb::DataType;

use super::expiries::{self, Phases};
use super::notable::{Culprits, Notes, Raise};
use crate::Weight;
use crate::big::Bigness;
use crate::family::Tally;
use crate::histogram::Histogram;
use crate::memory::Encoding;
use crate::naming::Naming;
use crate::pattern::Pattern;
use crate::report::{BigGroup, CliffRow, EncodingRow, KeyRef, PatternRow, Sign, SignRow, TypeRow, merge_rows};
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
    /// `None` without a TTL.
    expiry_phase: Option<u8>,
    may_be_example: bool,
    notes: Option<Notes>,
}

impl Sample {
    #[inline(always)]
    pub fn new(key: &KeyStats, notes: Option<Notes>, may_be_example: bool) -> Self {
        Self {
            data_type: key.data_type,
            size_in_bytes: key.footprint.size_in_bytes,
            allocated_bytes: key.footprint.allocated_bytes,
            elements: key.elements.unwrap_or(0),
            database: key.database,
            encoding: key.footprint.encoding,
            expiry_phase: key.expiry.map(|expiry| expiries::phase_of(expiries::second_of(expiry))),
            may_be_example,
            notes,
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

/// The key with the highest amount. Ties go to the largest, and then to the first name.
#[derive(Default)]
struct Highest(Option<Holder>);

struct Holder {
    amount: u64,
    size_in_bytes: u64,
    name: Box<[u8]>,
    database: u32,
    elements: u64,
}

impl Holder {
    fn rank(&self) -> (Reverse<(u64, u64)>, &[u8], u32) {
        (Reverse((self.amount, self.size_in_bytes)), &self.name, self.database)
    }
}

impl Highest {
    fn offer(&mut self, amount: u64, name: &[u8], &Sample { size_in_bytes, database, elements, .. }: &Sample) {
        if self.0.as_ref().is_none_or(|best| (Reverse((amount, size_in_bytes)), name, database) < best.rank()) {
            self.0 = Some(Holder { amount, size_in_bytes, name: name.into(), database, elements });
        }
    }

    fn merge(&mut self, other: Self) {
        self.0 = self.0.take().into_iter().chain(other.0).min_by(|left, right| left.rank().cmp(&right.rank()));
    }

    fn key(&self, dump: &Dump, naming: &Naming) -> Option<KeyRef> {
        self.0.as_ref().map(|holder| KeyRef {
            key: naming.key(&holder.name),
            database: holder.database,
            source: dump.name.clone(),
            size_in_bytes: holder.size_in_bytes,
            num_elements: holder.elements,
        })
    }
}

/// What sets some of a family's keys apart.
#[derive(Clone, Copy, PartialEq)]
enum Trait {
    /// The amount is 1 for a severe key.
    Big(DataType),
    Sign(Sign),
    /// The amount is the bytes saved.
    Cliff(Raise),
}

/// The keys with one trait.
#[derive(Default)]
struct Marked {
    weight: Weight,
    total: u64,
    read_bytes: u64,
    worst: Highest,
}

#[derive(Default)]
pub(super) struct FamilyTally {
    pub cells: Cells,
    pub phases: Phases,
    sizes: Histogram,
    max_size: u64,
    without_ttl: Weight,
    marked: Vec<(Trait, Marked)>,
    example: Highest,
}

impl FamilyTally {
    fn marked(&mut self, wanted: Trait) -> &mut Marked {
        let place = self.marked.iter().position(|(known, _)| *known == wanted).unwrap_or_else(|| {
            self.marked.push((wanted, Marked::default()));
            self.marked.len() - 1
        });
        &mut self.marked[place].1
    }

    fn mark(&mut self, with: Trait, amount: u64, sample: &Sample) -> &mut Marked {
        let marked = self.marked(with);
        marked.weight += sample.weight();
        marked.total = marked.total.saturating_add(amount);
        marked
    }

    #[inline(never)]
    fn add_by_name(&mut self, name: &[u8], sample: &Sample) {
        if sample.may_be_example {
            self.example.offer(0, name, sample);
        }
        let Some(notes) = &sample.notes else { return };
        if let Some(bigness) = notes.bigness {
            let big = self.mark(Trait::Big(sample.data_type), (bigness == Bigness::Severe).into(), sample);
            big.read_bytes = big.read_bytes.max(notes.read_bytes);
            big.worst.offer(0, name, sample);
        }
        if let Some((raise, saving)) = notes.cliff() {
            self.mark(Trait::Cliff(raise), saving, sample);
        }
        notes.signs(sample.size_in_bytes, |sign, amount| {
            self.mark(Trait::Sign(sign), amount, sample).worst.offer(amount, name, sample);
        });
    }

    pub fn into_row(self, pattern: Pattern, dump: &Dump, naming: &Naming, culprits: &Culprits) -> PatternRow {
        let (mut big_keys, mut signs, mut cliffs) = (Vec::new(), Vec::new(), Vec::new());
        for (marked_with, Marked { weight, total, read_bytes, worst }) in self.marked {
            match (marked_with, worst.key(dump, naming).zip(worst.0)) {
                (Trait::Big(data_type), Some((largest, _))) => {
                    let data_type = data_type.to_string();
                    big_keys.push(BigGroup { data_type, weight, severe_keys: total, read_bytes, largest });
                }
                (Trait::Sign(sign), Some((key, Holder { amount, name, .. }))) => {
                    let mut row =
                        SignRow { total, highest: amount, worst_key: Some(key), ..SignRow::new(sign, weight) };
                    culprits.name(&mut row, &name, naming);
                    signs.push(row);
                }
                (Trait::Cliff(raise), _) => {
                    cliffs.push(CliffRow {
                        limits: raise.limits(),
                        percent: raise.percent(),
                        weight,
                        saving_bytes: total,
                    });
                }
                (_, None) => {}
            }
        }
        let types: Vec<TypeRow> = merge_rows(self.cells.rows());
        PatternRow {
            weight: types.iter().map(|row| row.weight).sum(),
            elements: total(types.iter().map(|row| row.elements)),
            types: types.into_iter().map(|row| row.data_type).collect(),
            max_size_in_bytes: self.max_size,
            keys_without_ttl: self.without_ttl.keys,
            size_in_bytes_without_ttl: self.without_ttl.size_in_bytes,
            allocated_bytes_without_ttl: self.without_ttl.allocated_bytes,
            big_keys: merge_rows(big_keys),
            signs: merge_rows(signs),
            cliffs: merge_rows(cliffs),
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
        match sample.expiry_phase {
            Some(phase) => self.phases.add(phase),
            None => self.without_ttl += sample.weight(),
        }
        if sample.notes.is_some() || sample.may_be_example {
            self.add_by_name(name, &{ *sample });
        }
    }

    fn merge(&mut self, other: Self) {
        self.cells.merge(other.cells);
        self.phases.merge(&other.phases);
        self.sizes.merge(&other.sizes);
        self.max_size = self.max_size.max(other.max_size);
        self.without_ttl += other.without_ttl;
        for (marked_with, theirs) in other.marked {
            let marked = self.marked(marked_with);
            marked.weight += theirs.weight;
            marked.total = marked.total.saturating_add(theirs.total);
            marked.read_bytes = marked.read_bytes.max(theirs.read_bytes);
            marked.worst.merge(theirs.worst);
        }
        self.example.merge(other.example);
    }

    fn keys(&self) -> u64 {
        self.cells.0.iter().map(|cell| cell.weight.keys).sum()
    }
}

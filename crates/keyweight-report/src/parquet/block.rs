//! Rows that wait to be encoded.

use keyweight_analysis::memory::{Encoding, Estimate};
use keyweight_analysis::name::Spelling;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::rdb::DataType;
use keyweight_analysis::scan::KeyStats;
use keyweight_analysis::slot;

/// No column has this number.
pub(super) const NULL: i64 = i64::MIN;

/// 0001-01-01 and the end of 9999-12-31, in Unix milliseconds.
const EARLIEST_EXPIRY: i64 = -62_135_596_800_000;
const LATEST_EXPIRY: i64 = 253_402_300_799_999;

#[derive(Clone, Copy)]
pub(super) struct Row {
    /// The integer columns, in their order.
    pub numbers: [i64; 10],
    kind: Kind,
    /// Its place in the naming's patterns.
    pub pattern: Option<u32>,
    /// How much of [`Rows::keys`] is its own.
    pub key_bytes: usize,
}

/// The words of a row that are the same for many keys.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    data_type: DataType,
    encoding: Encoding,
    estimate: Estimate,
}

#[derive(Default)]
pub(super) struct Rows {
    pub list: Vec<Row>,
    /// The printed names one after another.
    pub keys: Vec<u8>,
}

impl Rows {
    #[inline(always)]
    pub fn add(&mut self, name: &[u8], key: &KeyStats, naming: &Naming, has_pattern: bool) {
        let before = self.keys.len();
        if naming.is_redacted() {
            self.keys.extend(naming.key(name).bytes());
        } else {
            Spelling::BARE.append(name, &mut self.keys);
        }

        let footprint = key.footprint;
        let number = |number: u64| number.try_into().unwrap_or(i64::MAX);
        self.list.push(Row {
            numbers: [
                key.database.into(),
                number(footprint.size_in_bytes),
                key.elements.map_or(NULL, number),
                key.longest.map_or(NULL, number),
                key.expiry.map_or(NULL, |expiry| expiry.clamp(EARLIEST_EXPIRY, LATEST_EXPIRY)),
                number(footprint.allocated_bytes),
                number(key.serialized_bytes),
                key.idle_seconds.map_or(NULL, number),
                key.frequency.map_or(NULL, i64::from),
                if naming.is_redacted() { NULL } else { slot::slot_of(name).into() },
            ],
            kind: Kind { data_type: key.data_type, encoding: footprint.encoding, estimate: footprint.estimate },
            pattern: has_pattern.then(|| naming.family(name)).flatten().map(|row| row as u32),
            key_bytes: self.keys.len() - before,
        });
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.keys.clear();
        self.keys.shrink_to(2 * Block::MOST_KEY_BYTES);
    }
}

/// The values of a dump's word columns so far, in order of first use. A later block's start with an earlier one's.
#[derive(Clone, Default)]
pub(super) struct Words {
    pub source: String,
    pub types: Vec<DataType>,
    pub encodings: Vec<Encoding>,
    pub estimates: Vec<Estimate>,
    /// Kinds come in no order, so a search for each row's words would be mispredicted.
    recent: [Option<(Kind, [u32; 3])>; 32],
}

impl Words {
    #[inline(always)]
    fn places(&mut self, kind: Kind) -> [u32; 3] {
        let is_hash = usize::from(matches!(kind.data_type, DataType::Hash));
        match &mut self.recent[(2 * kind.encoding as usize + is_hash) % 32] {
            Some((known, places)) if *known == kind => *places,
            other => {
                let Kind { data_type, encoding, estimate } = kind;
                let places = [
                    place(&mut self.types, data_type),
                    place(&mut self.encodings, encoding),
                    place(&mut self.estimates, estimate),
                ];
                other.insert((kind, places)).1
            }
        }
    }
}

/// The rows of one page.
pub(super) struct Block {
    pub rows: Rows,
    pub words: Words,
    /// For each row, the places of its type, encoding and estimate in `words`.
    pub places: Vec<[u32; 3]>,
}

impl Block {
    /// Small enough to stay in a core's cache.
    const MOST_ROWS: usize = 4096;
    const MOST_KEY_BYTES: usize = 512 << 10;

    pub fn new(source: &str) -> Self {
        Self::after(Words { source: source.into(), ..Words::default() })
    }

    fn after(words: Words) -> Self {
        let rows = Rows { list: Vec::with_capacity(Self::MOST_ROWS), keys: Vec::with_capacity(Self::MOST_KEY_BYTES) };
        Self { rows, words, places: Vec::with_capacity(Self::MOST_ROWS) }
    }

    /// Leaves an empty block that goes on from this one.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::after(self.words.clone()))
    }

    /// Takes rows and their keys off the front of the slices, and says whether that has filled the block.
    pub fn fill(&mut self, rows: &mut &[Row], keys: &mut &[u8]) -> bool {
        let (mut taken, mut key_bytes, mut is_full) = (0, 0, false);
        while let Some(Row { kind, key_bytes: own, .. }) = rows.get(taken).filter(|_| !is_full) {
            self.places.push(self.words.places(*kind));
            (taken, key_bytes) = (taken + 1, key_bytes + own);
            is_full = self.places.len() == Self::MOST_ROWS || self.rows.keys.len() + key_bytes >= Self::MOST_KEY_BYTES;
        }
        self.rows.list.extend_from_slice(&rows[..taken]);
        self.rows.keys.extend_from_slice(&keys[..key_bytes]);
        (*rows, *keys) = (&rows[taken..], &keys[key_bytes..]);
        is_full
    }
}

fn place<T: PartialEq>(known: &mut Vec<T>, word: T) -> u32 {
    known.iter().position(|other| *other == word).unwrap_or_else(|| {
        known.push(word);
        known.len() - 1
    }) as u32
}

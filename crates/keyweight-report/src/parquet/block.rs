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

/// The words of a row that are the same for many keys.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    data_type: DataType,
    encoding: Encoding,
    estimate: Estimate,
}

/// Column by column.
#[derive(Default)]
pub(super) struct Rows {
    /// The integer columns, in their order.
    pub numbers: [Vec<i64>; 10],
    /// A worker's rows have these, and a block has their [`places`](Block::places) instead.
    kinds: Vec<Kind>,
    /// Places in the naming's patterns, if that column is wanted.
    pub patterns: Vec<Option<u32>>,
    /// The printed names one after another, and the length of each.
    pub keys: Vec<u8>,
    pub key_lens: Vec<i64>,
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
        let numbers = [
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
        ];
        self.numbers.iter_mut().zip(numbers).for_each(|(column, number)| column.push(number));
        self.kinds.push(Kind { data_type: key.data_type, encoding: footprint.encoding, estimate: footprint.estimate });
        if has_pattern {
            self.patterns.push(naming.family(name).map(|row| row as u32));
        }
        self.key_lens.push((self.keys.len() - before) as i64);
    }

    pub fn len(&self) -> usize {
        self.key_lens.len()
    }

    pub fn clear(&mut self) {
        self.numbers.iter_mut().for_each(Vec::clear);
        self.kinds.clear();
        self.patterns.clear();
        self.key_lens.clear();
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
        let column = || Vec::with_capacity(Self::MOST_ROWS);
        let (numbers, keys) = (std::array::from_fn(|_| column()), Vec::with_capacity(Self::MOST_KEY_BYTES));
        let rows = Rows { numbers, keys, key_lens: column(), ..Rows::default() };
        Self { rows, words, places: Vec::with_capacity(Self::MOST_ROWS) }
    }

    /// Leaves an empty block that goes on from this one.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::after(self.words.clone()))
    }

    /// Takes the rows after `taken`, and says whether that has filled the block.
    pub fn fill(&mut self, rows: &Rows, taken: &mut Taken) -> bool {
        let (start, mut is_full) = (*taken, false);
        while taken.rows < rows.len() && !is_full {
            self.places.push(self.words.places(rows.kinds[taken.rows]));
            *taken = Taken { rows: taken.rows + 1, key_bytes: taken.key_bytes + rows.key_lens[taken.rows] as usize };
            let key_bytes = self.rows.keys.len() + taken.key_bytes - start.key_bytes;
            is_full = self.places.len() == Self::MOST_ROWS || key_bytes >= Self::MOST_KEY_BYTES;
        }
        let range = start.rows..taken.rows;
        let columns =
            self.rows.numbers.iter_mut().zip(&rows.numbers).chain([(&mut self.rows.key_lens, &rows.key_lens)]);
        columns.for_each(|(own, theirs)| own.extend_from_slice(&theirs[range.clone()]));
        self.rows.patterns.extend_from_slice(rows.patterns.get(range).unwrap_or_default());
        self.rows.keys.extend_from_slice(&rows.keys[start.key_bytes..taken.key_bytes]);
        is_full
    }
}

/// How much of a worker's rows has gone into blocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Taken {
    rows: usize,
    key_bytes: usize,
}

fn place<T: PartialEq>(known: &mut Vec<T>, word: T) -> u32 {
    known.iter().position(|other| *other == word).unwrap_or_else(|| {
        known.push(word);
        known.len() - 1
    }) as u32
}

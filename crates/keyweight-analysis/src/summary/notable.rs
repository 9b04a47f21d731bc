//! Which keys have something amiss, and what.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use keyweight_rdb::DataType;

use crate::big::{Bigness, Thresholds};
use crate::memory::{Cliff, Encoding, Limit};
use crate::naming::Naming;
use crate::report::{Sign, SignRow};
use crate::scan::{Backlog, Contents, Dump, KeyStats, Laggard};
use crate::time::{DAY, HOUR, YEAR};

/// With the default `lfu-log-factor`, this counter takes some 3,500 accesses.
const HOT_COUNTER: u8 = 32;
const COLD_SECONDS: u64 = 7 * DAY;
/// Ten years is a common way to say never, while a week in milliseconds makes 19 years.
const FAR_MS: u64 = 15 * YEAR * 1000;
const LARGE_STRING: u64 = 1 << 10;
const LONG_BACKLOG: u64 = 1000;
/// Before Redis 7.0 a dump does not say whether a stream was ever trimmed, so only its length can tell.
const SURELY_UNTRIMMED: u64 = 100_000;

/// The signs that [`ValueNote::Stream`] has amounts for.
const STREAM_SIGNS: [Sign; 6] =
    [Sign::Untrimmed, Sign::Lag, Sign::Pending, Sign::StalePending, Sign::IdleConsumer, Sign::AbsentConsumer];

/// What is known of a notable key beyond its weight. Amounts saturate, as inference holds many of these.
#[derive(Clone, Copy)]
pub(super) struct Notes {
    pub bigness: Option<Bigness>,
    pub read_bytes: u64,
    usage: Option<(Sign, u32)>,
    expiry: Option<(Sign, u32)>,
    value: ValueNote,
}

#[derive(Clone, Copy)]
enum ValueNote {
    None,
    Compressible { saving: u32 },
    Cliff { raise: Raise, saving: u32 },
    Stream([u32; STREAM_SIGNS.len()]),
}

/// The higher limits that would pack a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Raise {
    /// Each limit that the table is over, as its place in [`LIMITS`] and its value.
    limits: [Option<(u8, u16)>; 2],
    halves: u8,
}

const LIMITS: [&str; 11] = [
    "hash-max-listpack-entries",
    "hash-max-listpack-value",
    "zset-max-listpack-entries",
    "zset-max-listpack-value",
    "set-max-listpack-entries",
    "set-max-listpack-value",
    "set-max-intset-entries",
    "hash-max-ziplist-entries",
    "hash-max-ziplist-value",
    "zset-max-ziplist-entries",
    "zset-max-ziplist-value",
];

impl Raise {
    /// `None` for limits so high already that raising them would be bad advice.
    fn of(cliff: &Cliff) -> Option<Self> {
        let mut raise = Self { limits: [None; 2], halves: 0 };
        for (place, limit) in raise.limits.iter_mut().zip([cliff.entries, cliff.value]) {
            let Some(Limit { setting, current, needed }) = limit else { continue };
            *place = Some((LIMITS.iter().position(|&known| known == setting)? as u8, current.try_into().ok()?));
            raise.halves = raise.halves.max((2 * needed).div_ceil(current.max(1)).try_into().ok()?);
        }
        Some(raise)
    }

    pub fn percent(self) -> u64 {
        50 * u64::from(self.halves)
    }

    pub fn limits(self) -> BTreeMap<String, u64> {
        let named = |(place, current): (u8, u16)| (LIMITS[usize::from(place)].into(), current.into());
        self.limits.into_iter().flatten().map(named).collect()
    }
}

impl Notes {
    /// Each sign with its amount.
    pub fn signs(&self, size_in_bytes: u64, mut take: impl FnMut(Sign, u64)) {
        self.usage.into_iter().chain(self.expiry).for_each(|(sign, amount)| take(sign, amount.into()));
        if matches!(self.usage, Some((Sign::Hot, _))) && self.bigness.is_some() {
            take(Sign::HotAndBig, self.read_bytes);
        }
        match self.value {
            ValueNote::Compressible { saving } => take(Sign::Compressible, saving.into()),
            ValueNote::Stream(amounts) => {
                take(Sign::Backlog, size_in_bytes);
                let signs = STREAM_SIGNS.into_iter().zip(amounts).filter(|(_, amount)| *amount > 0);
                signs.for_each(|(sign, amount)| take(sign, amount.into()));
            }
            ValueNote::None | ValueNote::Cliff { .. } => {}
        }
    }

    /// The limits that would pack the key, and the bytes that this would save.
    pub fn cliff(&self) -> Option<(Raise, u64)> {
        if let ValueNote::Cliff { raise, saving } = self.value { Some((raise, saving.into())) } else { None }
    }
}

fn narrow(amount: u64) -> u32 {
    amount.try_into().unwrap_or(u32::MAX)
}

/// Picks out one dump's notable keys.
pub(super) struct Examiner {
    thresholds: Thresholds,
    saved_at: Option<i64>,
    shares_integers: bool,
    pub culprits: Culprits,
}

impl Examiner {
    pub fn new(dump: &Dump, thresholds: Thresholds) -> Self {
        let shares_integers = dump.recorded_model.as_ref().unwrap_or(&dump.model).has_shared_integers();
        Self { thresholds, saved_at: dump.saved_at(), shares_integers, culprits: Culprits::default() }
    }

    /// A quick test that every key with a sign passes, and few others.
    #[inline(always)]
    pub fn is_notable(&self, key: &KeyStats) -> bool {
        let is_suspect_value = match key.footprint.encoding {
            Encoding::Hashtable | Encoding::Skiplist | Encoding::Stream => true,
            encoding => (encoding == Encoding::Raw) & (key.footprint.size_in_bytes >= LARGE_STRING),
        };
        let is_odd = |(expiry, now): (i64, i64)| expiry.wrapping_sub(now).wrapping_sub(1) as u64 >= FAR_MS;
        is_suspect_value
            || self.thresholds.judge(key).is_some()
            || key.expiry.zip(self.saved_at).is_some_and(is_odd)
            || key.frequency.is_some_and(|counter| counter >= HOT_COUNTER)
            || key.idle_seconds.is_some_and(|idle| idle >= COLD_SECONDS)
    }

    pub fn examine(&mut self, name: &[u8], key: &KeyStats, contents: &Contents<'_>) -> Notes {
        let expiry = key.expiry.zip(self.saved_at).and_then(|(expiry, now)| match expiry.abs_diff(now) {
            past if expiry <= now => Some((Sign::Expired, narrow(past / 1000))),
            ahead => (ahead > FAR_MS).then(|| (Sign::FarExpiry, narrow(ahead / 1000 / DAY))),
        });
        let value = match (contents.backlog, &contents.cliff) {
            (Some(backlog), _) => self.stream(name, key, backlog),
            (_, Some(cliff)) => Raise::of(cliff).map(|raise| {
                let saving = narrow(key.footprint.allocated_bytes.saturating_sub(cliff.allocated_bytes));
                ValueNote::Cliff { raise, saving }
            }),
            _ => compressible(name, key),
        };
        let (bigness, value) = (self.thresholds.judge(key), value.unwrap_or(ValueNote::None));
        Notes { bigness, read_bytes: contents.read_bytes, usage: self.usage(key), expiry, value }
    }

    fn usage(&self, key: &KeyStats) -> Option<(Sign, u32)> {
        // All keys that hold the same integer below 10,000 may share one object, and with it one clock or counter.
        let may_be_shared = self.shares_integers && key.footprint.encoding == Encoding::Int && key.elements <= Some(4);
        match (key.frequency, key.idle_seconds) {
            _ if may_be_shared => None,
            (Some(counter @ HOT_COUNTER..), _) => Some((Sign::Hot, counter.into())),
            (_, Some(idle @ COLD_SECONDS..)) => Some((Sign::Cold, narrow(idle))),
            _ => None,
        }
    }

    fn stream(&mut self, name: &[u8], key: &KeyStats, backlog: &Backlog) -> Option<ValueNote> {
        let len = key.elements.unwrap_or(0);
        let is_untrimmed = match backlog.entries_added {
            Some(added) => len > self.thresholds.big_elements && added.saturating_sub(len) <= added / 100,
            None => len >= SURELY_UNTRIMMED,
        };
        let mut amounts = [if is_untrimmed { narrow(len) } else { 0 }, 0, 0, 0, 0, 0];
        let laggards = [
            (&backlog.lag, LONG_BACKLOG),
            (&backlog.pending, LONG_BACKLOG),
            (&backlog.oldest_pending, HOUR),
            (&backlog.idle_owner, HOUR),
            (&backlog.idle_bystander, DAY),
        ];
        for (place, (laggard, least)) in (1..).zip(laggards) {
            if laggard.amount >= least {
                amounts[place] = narrow(laggard.amount);
                let rank = (Reverse(amounts[place]), Reverse(key.footprint.size_in_bytes), name.into(), key.database);
                self.culprits.keep(STREAM_SIGNS[place], rank, laggard.clone());
            }
        }
        amounts.iter().any(|&amount| amount > 0).then_some(ValueNote::Stream(amounts))
    }
}

/// A dump holds a string compressed whenever that saves space, so its length there is a measurement.
fn compressible(name: &[u8], key: &KeyStats) -> Option<ValueNote> {
    let len = key.elements.filter(|&len| key.data_type == DataType::String && len >= LARGE_STRING)?;
    let saving = len.saturating_sub(key.serialized_bytes.saturating_sub(name.len() as u64));
    (saving >= len / 4).then(|| ValueNote::Compressible { saving: narrow(saving) })
}

/// The amount, size, name and database of a stream. Lower is worse.
type StreamRank = (Reverse<u32>, Reverse<u64>, Box<[u8]>, u32);

/// The groups and consumers behind the worst streams with each sign, which are too large to go with [`Notes`].
#[derive(Default)]
pub(super) struct Culprits(BTreeMap<Sign, BTreeMap<StreamRank, Laggard>>);

impl Culprits {
    fn keep(&mut self, sign: Sign, rank: StreamRank, laggard: Laggard) {
        const MOST: usize = 200;
        let worst = self.0.entry(sign).or_default();
        worst.insert(rank, laggard);
        if worst.len() > MOST {
            worst.pop_last();
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (sign, worst) in other.0 {
            worst.into_iter().for_each(|(rank, laggard)| self.keep(sign, rank, laggard));
        }
    }

    /// Names the group and consumer of a row whose worst key is called `name`, if they were kept.
    pub fn name(&self, row: &mut SignRow, name: &[u8], naming: &Naming) {
        let Some((worst, key)) = self.0.get(&row.sign).zip(row.worst_key.as_ref()) else { return };
        let rank = (Reverse(narrow(row.highest)), Reverse(key.size_in_bytes), name.into(), key.database);
        if let Some(laggard) = worst.get(&rank) {
            row.group = Some(naming.other(&laggard.group));
            row.consumer = laggard.consumer.as_ref().map(|consumer| naming.other(consumer));
        }
    }
}

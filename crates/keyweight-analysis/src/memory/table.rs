//! How many buckets a hash table has after a load.
//!
//! A table that is resized keeps its old buckets until later inserts have emptied them, one bucket each. Nothing
//! finishes that on an idle key, so the loader's steps are replayed.

use super::facts::Design;

/// A `dictEntryNoValue`.
pub(super) const COLLIDING_ENTRY: u64 = 16;
/// The entries of a bucket of the bucketed design. One that overflows gives up the last for a link.
const BUCKET_ENTRIES: u64 = 7;

impl Design {
    pub fn bucket_bytes(self) -> u64 {
        match self {
            Self::Chained => 8,
            Self::Bucketed => 64,
        }
    }

    fn buckets_for(self, entries: u64) -> u64 {
        match self {
            Self::Chained => entries.max(4).next_power_of_two(),
            Self::Bucketed => (5 * entries).div_ceil(32).next_power_of_two(),
        }
    }
}

/// One thing that the loader does to a table.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Reserve(u64),
    Insert(u64),
}

/// A table's buckets and entries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shape {
    pub design: Design,
    pub entries: u64,
    pub buckets: u64,
    pub old: Option<OldBuckets>,
}

/// Buckets that are still being emptied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct OldBuckets {
    buckets: u64,
    /// How many entries they began with.
    entries: u64,
    inserts_left: u64,
}

/// How many standard deviations from the mean a table is taken never to be.
const NEVER: f64 = 7.0;

impl Shape {
    /// A table that was given room for its entries before any was inserted.
    pub fn sized_for(design: Design, entries: u64) -> Self {
        Self { design, entries, buckets: design.buckets_for(entries), old: None }
    }

    /// The likeliest table after `steps`, and whether every hash seed gives those buckets.
    pub fn after(design: Design, reserve_shrinks: bool, steps: &[Step]) -> (Self, bool) {
        let replay = |luck| {
            let mut shape = Self { design, entries: 0, buckets: 0, old: None };
            for &step in steps {
                match step {
                    Step::Reserve(entries) => shape.reserve(entries, reserve_shrinks, luck),
                    Step::Insert(entries) => shape.insert(entries, luck),
                }
            }
            shape
        };
        let likeliest = replay(0.0);
        let agrees = |luck| replay(luck).bucket_bytes() == likeliest.bucket_bytes();
        (likeliest, design == Design::Bucketed || (agrees(-NEVER) && agrees(NEVER)))
    }

    pub fn bucket_bytes(&self) -> u64 {
        self.design.bucket_bytes() * (self.buckets + self.old.map_or(0, |old| old.buckets))
    }

    fn reserve(&mut self, entries: u64, shrinks: bool, luck: f64) {
        let refused = self.design == Design::Chained && (self.old.is_some() || (!shrinks && entries <= self.buckets));
        if entries >= self.entries && !refused {
            self.resize(entries, luck);
        }
    }

    /// Takes as many turns as the table is resized, however many entries there are.
    fn insert(&mut self, count: u64, luck: f64) {
        let total = self.entries + count;
        while self.entries < total {
            if let Some(old) = &mut self.old {
                let inserts = (total - self.entries).min(old.inserts_left - 1);
                (old.inserts_left, self.entries) = (old.inserts_left - inserts, self.entries + inserts);
                if self.entries == total {
                    break;
                }
                self.old = None;
            }
            let capacity = self.buckets * if self.design == Design::Bucketed { BUCKET_ENTRIES } else { 1 };
            if self.entries < capacity {
                self.entries = capacity.min(total);
            } else {
                self.resize(self.entries + 1, luck);
                self.entries += 1;
            }
        }
    }

    /// `luck` is how many standard deviations more buckets are in use than on average.
    fn resize(&mut self, entries: u64, luck: f64) {
        let buckets = self.design.buckets_for(entries);
        if buckets == self.buckets {
            return;
        }
        self.old = (self.entries > 0).then(|| {
            let inserts_left = match self.design {
                Design::Bucketed => self.buckets,
                Design::Chained => {
                    let deviation = (self.buckets as f64).sqrt() / 3.0;
                    let in_use = (buckets_in_use(self.entries, self.buckets) + luck * deviation + 0.5) as u64;
                    // An insert gives up after ten empty buckets.
                    in_use.clamp(1, self.entries.min(self.buckets) + self.buckets / 10)
                }
            };
            OldBuckets { buckets: self.buckets, entries: self.entries, inserts_left }
        });
        self.buckets = buckets;
    }

    /// The expected number of entries that share a bucket with an earlier one.
    pub fn collisions(&self) -> f64 {
        let collisions = |entries, buckets| entries as f64 - buckets_in_use(entries, buckets);
        let Some(old) = self.old else { return collisions(self.entries, self.buckets) };
        let unmoved = (old.inserts_left as f64 / buckets_in_use(old.entries, old.buckets)).min(1.0);
        unmoved * collisions(old.entries, old.buckets) + (1.0 - unmoved) * collisions(self.entries, self.buckets)
    }

    /// Whether any bucket of the bucketed design can overflow.
    pub fn can_overflow(&self) -> bool {
        self.entries > BUCKET_ENTRIES
    }

    /// The expected number of overflow buckets.
    pub fn overflow_buckets(&self) -> f64 {
        let Some(old) = self.old else { return overflow_buckets(self.entries, self.buckets) };
        let unmoved = old.inserts_left as f64 / old.buckets as f64;
        unmoved * overflow_buckets(old.entries, old.buckets)
            + (1.0 - unmoved) * overflow_buckets(self.entries, self.buckets)
    }
}

fn buckets_in_use(entries: u64, buckets: u64) -> f64 {
    buckets as f64 * (1.0 - chance_of_empty(entries, buckets))
}

/// Unlike `powf`, squaring gives the same bits on every platform.
fn chance_of_empty(entries: u64, buckets: u64) -> f64 {
    let (mut chance, mut factor, mut exponent) = (1.0, 1.0 - 1.0 / buckets.max(1) as f64, entries);
    while exponent > 0 {
        chance *= if exponent & 1 == 1 { factor } else { 1.0 };
        (factor, exponent) = (factor * factor, exponent / 2);
    }
    chance
}

/// The entries of one bucket follow a binomial distribution.
fn overflow_buckets(entries: u64, buckets: u64) -> f64 {
    const FULLEST: u64 = 31;
    let extra = |in_bucket: u64| in_bucket.saturating_sub(BUCKET_ENTRIES).div_ceil(BUCKET_ENTRIES - 1) as f64;
    if entries <= BUCKET_ENTRIES || buckets <= 1 {
        return extra(entries);
    }
    let odds = 1.0 / (buckets - 1) as f64;
    let (mut chance, mut mean) = (chance_of_empty(entries, buckets), 0.0);
    for in_bucket in 1..=FULLEST {
        chance *= entries.saturating_sub(in_bucket - 1) as f64 * odds * (1.0 / in_bucket as f64);
        mean += chance * extra(in_bucket);
    }
    mean * buckets as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overflow_buckets_follow_the_binomial_distribution() {
        for (entries, buckets, mean) in [(12, 2, 0.39), (100, 16, 4.66), (600, 128, 13.1), (5000, 1024, 124.8)] {
            assert!((overflow_buckets(entries, buckets) / mean - 1.0).abs() < 0.01, "{entries} in {buckets}");
        }
    }

    #[test]
    fn inserts_in_bulk_equal_inserts_one_by_one() {
        for design in [Design::Chained, Design::Bucketed] {
            for count in 0..300 {
                let singly = vec![Step::Insert(1); count];
                assert_eq!(
                    Shape::after(design, true, &[Step::Insert(count as u64)]),
                    Shape::after(design, true, &singly)
                );
            }
        }
    }
}

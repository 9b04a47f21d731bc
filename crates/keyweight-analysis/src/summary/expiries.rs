//! The seconds in which many keys expire, and the families that those keys belong to.

use crate::heavy::{self, Heavy};
use crate::pattern::Pattern;
use crate::report::ExpirySecond;
use crate::scan::Dump;

/// Up to this many seconds in a dump, all are counted exactly.
pub(super) const MOST_SECONDS: usize = 1024;
const PHASE_BITS: u32 = 6;

/// The label of the second that an expiry falls in.
#[inline(always)]
pub(super) fn second_of(expiry: i64) -> u64 {
    expiry.max(0) as u64 / 1000
}

/// Which of a family's [`Phases`] a second counts in.
#[inline(always)]
pub(super) fn phase_of(second: u64) -> u8 {
    heavy::place(second, PHASE_BITS) as u8
}

/// A family's expiries by a short hash of their second. Its part of a spike shows as a bump at that second's hash, which
/// ties spikes to families without keeping any names.
pub(super) struct Phases([u32; 1 << PHASE_BITS]);

impl Default for Phases {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Phases {
    #[inline(always)]
    pub fn add(&mut self, phase: u8) {
        let count = &mut self.0[usize::from(phase) % (1 << PHASE_BITS)];
        *count = count.wrapping_add(1);
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count = count.wrapping_add(more));
    }

    fn bump(&self, second: u64) -> u64 {
        let mut sorted = self.0;
        let (_, median, _) = sorted.select_nth_unstable(1 << (PHASE_BITS - 1));
        self.0[usize::from(phase_of(second))].saturating_sub(*median).into()
    }
}

/// The busiest seconds after the save.
pub(super) fn busiest(seconds: Heavy, families: &[(&Pattern, &Phases)], dump: &Dump) -> Vec<ExpirySecond> {
    const FEWEST_KEYS: u64 = 50;
    const FEWEST_BYTES: u64 = 1 << 20;
    let rows = seconds.finish().into_iter().filter_map(|tracked| {
        let (second, weight) = (tracked.label as i64, tracked.weight);
        let is_busy = weight.keys >= FEWEST_KEYS || (weight.keys > 1 && weight.allocated_bytes >= FEWEST_BYTES);
        (is_busy && Some(second) >= dump.origin.ctime).then_some(ExpirySecond { second, weight, pattern: None })
    });
    let mut rows = ExpirySecond::busiest(rows);
    for row in &mut rows {
        let explains = |phases: &Phases| phases.bump(row.second as u64) >= row.weight.keys - row.weight.keys / 5;
        let mut owners = families.iter().filter(|(_, phases)| explains(phases));
        if let (Some((pattern, _)), None) = (owners.next(), owners.next()) {
            row.pattern = Some((*pattern).clone());
        }
    }
    rows
}

//! The columns of the size histogram and of the expiry timeline.

use keyweight_analysis::Weight;
use keyweight_analysis::histogram::Histogram;
use keyweight_analysis::report::{TtlBucket, TtlRow};
use keyweight_analysis::units::bytes;
use serde::Serialize;

const MOST_COLUMNS: u32 = 16;

/// The keys from one size up to the next column's.
#[derive(Serialize)]
pub(super) struct SizeColumn {
    from: String,
    keys: u64,
}

/// Each column starts at a power of two, where a bucket of the histogram starts too, so the counts are exact.
pub(super) fn sizes(histogram: &Histogram) -> Vec<SizeColumn> {
    let powers: Vec<_> = histogram.buckets().map(|(size, keys)| (size.max(1).ilog2(), keys)).collect();
    let (Some(&(lowest, _)), Some(&(highest, _))) = (powers.first(), powers.last()) else { return Vec::new() };
    let step = (highest - lowest + 1).div_ceil(MOST_COLUMNS);
    let column = |start: u32| {
        let within = powers.iter().filter(|(power, _)| (start..start + step).contains(power));
        let keys = within.fold(0, |sum: u64, &(_, keys)| sum.saturating_add(keys));
        SizeColumn { from: bytes(1 << start).replace(".0 ", " "), keys }
    };
    (lowest..=highest).step_by(step as usize).map(column).collect()
}

/// The keys that expire in one range of time.
#[derive(Serialize)]
pub(super) struct ExpiryStep {
    ttl: TtlBucket,
    label: &'static str,
    #[serde(flatten)]
    weight: Weight,
    /// The allocated bytes of the steps before it.
    earlier_bytes: u64,
}

/// An empty range keeps its place on the axis, unless it is no stretch of the future.
pub(super) fn timeline(rows: &[TtlRow]) -> Vec<ExpiryStep> {
    let mut so_far = Weight::default();
    let step = |ttl: TtlBucket| {
        let weight: Weight = rows.iter().filter(|row| row.ttl == ttl).map(|row| row.weight).sum();
        let earlier_bytes = so_far.allocated_bytes;
        so_far += weight;
        let is_shown = weight.keys > 0 || !matches!(ttl, TtlBucket::Expired | TtlBucket::Unknown);
        is_shown.then(|| ExpiryStep { ttl, label: ttl.label(), weight, earlier_bytes })
    };
    TtlBucket::ALL.into_iter().filter_map(step).collect()
}

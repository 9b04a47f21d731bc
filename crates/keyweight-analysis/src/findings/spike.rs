//! Many keys or bytes that expire at once.

use std::collections::BTreeMap;

use super::{Finding, Kind, MIB, Severity, is_share, keys_of};
use crate::report::{ExpirySecond, Report};
use crate::units::{counted, percent};
use crate::{Weight, time};

/// A second is compared with those this near to it.
const NEAR: u64 = 10;

/// One finding for each family that has spikes, and one for the spikes of no single family.
pub(super) fn diagnose(report: &Report) -> Vec<Finding> {
    let mut by_family = BTreeMap::<_, Vec<_>>::new();
    for second in &report.busiest_expiries {
        by_family.entry(&second.pattern).or_default().extend(judge(second, report).map(|severity| (severity, second)));
    }
    let finding = |spikes: Vec<(Severity, &ExpirySecond)>| {
        let &(severity, worst) = spikes.iter().rev().max_by_key(|(severity, _)| *severity)?;
        let (with_ttl, at) = (report.totals.keys_with_ttl, time::rfc3339(worst.second.saturating_mul(1000)));
        let mut summary = format!(
            "{} expire in the second of {}: {} of all keys with a TTL.",
            keys_of(worst.weight),
            at.replace('T', " ").replace(".000Z", " UTC"),
            percent(worst.weight.keys, with_ttl),
        );
        if spikes.len() > 1 {
            summary += &format!(" Spikes come in {} too.", counted(spikes.len() as u64 - 1, "other second"));
        }
        let remedy = "Freeing them at once slows the server, and their misses all reach the store behind it together: \
                      add a random tenth to each TTL, and set lazyfree-lazy-expire to yes.";
        let evidence = [("second", worst.second as u64), ("keys_with_ttl", with_ttl), ("spikes", spikes.len() as u64)];
        let finding = Finding::new(Kind::ExpirySpike, severity, worst.weight, summary, remedy).with(evidence);
        Some(Finding { pattern: worst.pattern.clone(), names: [("expiry".into(), at)].into(), ..finding })
    };
    by_family.into_values().filter_map(finding).collect()
}

fn judge(second: &ExpirySecond, report: &Report) -> Option<Severity> {
    let by = |measure: fn(Weight) -> u64, whole: u64, [notable, sharp, heavy, severe]: [u64; 4]| {
        let own = measure(second.weight);
        let near = report.busiest_expiries.iter().filter(|other| other.second.abs_diff(second.second) <= NEAR);
        let alike = near.filter(|other| measure(other.weight) >= own / 10).count() as u64;
        // Steady traffic with a short TTL fills every second alike, and an ordinary batch of writes takes a few.
        let is_spike = own >= notable && (own >= heavy || is_share(own, 1, whole)) && alike <= NEAR;
        is_spike.then(|| Severity::of(own >= heavy || (own >= sharp && alike <= 2), own >= severe))
    };
    let totals = &report.totals;
    let by_keys = by(|weight| weight.keys, totals.keys_with_ttl, [1000, 5000, 100_000, 1_000_000]);
    let by_bytes =
        by(|weight| weight.allocated_bytes, totals.weight.allocated_bytes, [16, 64, 512, 4096].map(|mib| mib * MIB));
    // A few giants are big keys, and no spike.
    by_keys.max(by_bytes.filter(|_| second.weight.keys >= 10))
}

//! Expiries that are missing, past or absurd.

use super::{Finding, Kind, MIB, Severity, agreeing, is_share, keys_of};
use crate::Weight;
use crate::pattern::Pattern;
use crate::report::{PatternRow, Sign, SignRow};
use crate::time::DAY;
use crate::units::{count, percent, span};

/// The keys without a TTL, if most of a real family have one.
fn without_ttl(family: &PatternRow) -> Option<Weight> {
    const SMALLEST_FAMILY: u64 = 20;
    let keys = family.keys_without_ttl;
    let is_family = family.weight.keys >= SMALLEST_FAMILY && family.pattern != Pattern::anything();
    (is_family && keys > 0 && !is_share(keys, 50, family.weight.keys)).then_some(Weight {
        keys,
        size_in_bytes: family.size_in_bytes_without_ttl,
        allocated_bytes: family.allocated_bytes_without_ttl,
    })
}

/// Those keys, if they look like a mistake. A save can catch a few between their write and their `EXPIRE`.
fn forgotten_ttls(family: &PatternRow) -> Option<Weight> {
    let is_clear = |lacking: &Weight| !is_share(lacking.keys, 34, family.weight.keys);
    without_ttl(family).filter(|lacking| is_clear(lacking) && (lacking.keys >= 5 || lacking.allocated_bytes >= MIB))
}

fn keys_with_ttl(family: &PatternRow) -> u64 {
    family.weight.keys.saturating_sub(family.keys_without_ttl)
}

fn is_many(keys: Weight) -> bool {
    keys.keys >= 100 || keys.allocated_bytes >= MIB
}

/// The dead keys, if they are many, and more than the tenth that the server's own cycle leaves.
fn expired_in_bulk(family: &PatternRow) -> Option<Weight> {
    let dead = family.sign(Sign::Expired)?.weight;
    (is_many(dead) && is_share(dead.keys, 10, keys_with_ttl(family))).then_some(dead)
}

/// The signs that show only against a family's own counts, and so must be recorded before families are added up.
pub(crate) fn relative_signs(family: &PatternRow) -> Vec<SignRow> {
    let signs = [(Sign::MissingTtl, forgotten_ttls(family)), (Sign::ExpiredInBulk, expired_in_bulk(family))];
    signs
        .into_iter()
        .filter(|_| family.rest_of.is_none())
        .filter_map(|(sign, keys)| Some(SignRow::new(sign, keys?)))
        .collect()
}

pub(super) fn missing(family: &PatternRow, _: Weight) -> Option<Finding> {
    let remedy = "Find the write that drops the TTL: a plain SET does, unless it has EX or KEEPTTL. List the keys with \
                  `keyweight keys --ttl none --match PATTERN`, and give them one with EXPIRE.";
    if let Some(rest) = family.sign(Sign::MissingTtl) {
        let summary = format!("In smaller families where most keys expire, {} never will.", keys_of(rest.weight));
        return Some(Finding::of_sign(Kind::MissingTtl, Severity::Warning, rest, summary, remedy));
    }
    let lacking = without_ttl(family)?;
    let with_ttl = family.weight.keys - lacking.keys;
    let summary = format!(
        "{} {} no TTL, though the other {} ({} of the family) do.",
        keys_of(lacking),
        agreeing(lacking, "has", "have"),
        count(with_ttl),
        percent(with_ttl, family.weight.keys),
    );
    let severity = Severity::of(forgotten_ttls(family).is_some(), false);
    Some(Finding::new(Kind::MissingTtl, severity, lacking, summary, remedy).with([("keys_with_ttl", with_ttl)]))
}

pub(super) fn expired(family: &PatternRow, all: Weight) -> Option<Finding> {
    let dead = family.sign(Sign::Expired)?;
    let (with_ttl, is_many) = (keys_with_ttl(family), is_many(dead.weight));
    let is_behind = expired_in_bulk(family).is_some() || family.sign(Sign::ExpiredInBulk).is_some();
    let is_costly = is_share(dead.weight.allocated_bytes, 10, all.allocated_bytes);
    let summary = format!(
        "{} had expired but {} still held, for up to {}.",
        keys_of(dead.weight),
        agreeing(dead.weight, "was", "were"),
        span(dead.highest.max(1)),
    );
    let remedy = "The server frees dead keys only as it samples or touches them: raise active-expire-effort, or walk \
                  the family with SCAN.";
    let severity = Severity::of(is_many && (is_behind || is_costly), false);
    let evidence = [("keys_with_ttl", with_ttl), ("longest_overdue_seconds", dead.highest)];
    (is_many || is_share(dead.weight.keys, 10, with_ttl))
        .then(|| Finding::of_sign(Kind::Expired, severity, dead, summary, remedy).with(evidence))
}

pub(super) fn far(family: &PatternRow, _: Weight) -> Option<Finding> {
    let far = family.sign(Sign::FarExpiry)?;
    let summary = format!(
        "{} {} more than 15 years from now, the last in {}.",
        keys_of(far.weight),
        agreeing(far.weight, "expires", "expire"),
        span(far.highest.saturating_mul(DAY)),
    );
    let remedy = "Look for milliseconds given as seconds (use PX, PEXPIRE or PEXPIREAT), or a Unix time given as a \
                  duration (use EXPIREAT). If the keys are meant to stay, PERSIST saves their entries in the expiry table.";
    Some(
        Finding::of_sign(Kind::FarExpiry, Severity::Warning, far, summary, remedy)
            .with([("farthest_days", far.highest)]),
    )
}

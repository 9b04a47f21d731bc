//! Holding usage against limits.

use super::baseline::Earlier;
use super::usage::{Offenders, Tally};
use super::{Baseline, Budget, BudgetResult, Budgets, Check, Growth, Rule, Usage, Verdict};
use crate::naming::Naming;
use crate::ranking::{RankedKey, Ranking};
use crate::report::{KeyRef, SCHEMA_VERSION};
use crate::units::{bytes, count, counted};

impl Budgets {
    /// Without a baseline, any `max_growth` fails. A redacted key is named by its budget's pattern and its hash.
    pub fn judge(&self, usage: Usage, baseline: Option<Baseline>, naming: &Naming) -> Verdict {
        let result = |(place, (budget, tally)): (usize, (&Budget, &Tally))| {
            let earlier =
                baseline.as_ref().map_or(Err("there is no baseline"), |baseline| baseline.size(place, &usage));
            let checks = Case { budget, tally, usage: &usage, naming }.checks(earlier);
            let Budget { pattern, owner, line, .. } = budget.clone();
            let passed = checks.iter().all(|check| check.passed);
            BudgetResult { pattern, owner, line, passed, weight: tally.weight, checks }
        };
        let budgets: Vec<_> = self.list.iter().zip(&usage.tallies).enumerate().map(result).collect();

        let (earlier_dumps, earlier_notices) = baseline.map(|it| (it.dumps, it.notices)).unwrap_or_default();
        let unread = usage.dumps.iter().chain(&earlier_dumps).filter(|(_, commands)| *commands > 0);
        let gap = |(name, commands): &(String, u64)| {
            let commands = counted(*commands, "AOF command");
            format!("{name}: {commands} after the snapshot went unchecked; use a dump from BGSAVE")
        };
        let mut verdict = Verdict {
            schema_version: SCHEMA_VERSION,
            passed: false,
            summary: String::new(),
            gaps: unread.map(gap).collect(),
            notices: [usage.notices, earlier_notices].concat(),
            sources: usage.dumps.into_iter().map(|(name, _)| name).collect(),
            totals: usage.all,
            budgets,
        };
        verdict.conclude();
        verdict
    }
}

impl Verdict {
    /// Fails the gate for data that could not be read.
    pub fn add_gap(&mut self, cause: String) {
        self.gaps.push(cause);
        self.conclude();
    }

    fn conclude(&mut self) {
        let broken = self.budgets.iter().filter(|budget| !budget.passed).count() as u64;
        self.passed = broken == 0 && self.gaps.is_empty();
        self.summary = format!(
            "{}: {} of {} broken{}, over {} in {}.",
            if self.passed { "Passed" } else { "Failed" },
            count(broken),
            counted(self.budgets.len() as u64, "budget"),
            if self.gaps.is_empty() { "" } else { " and some data unread" },
            counted(self.totals.keys, "key"),
            counted(self.sources.len() as u64, "dump"),
        );
    }
}

struct Case<'c> {
    budget: &'c Budget,
    tally: &'c Tally,
    usage: &'c Usage,
    naming: &'c Naming,
}

impl Case<'_> {
    fn checks(&self, earlier: Result<&Earlier, &str>) -> Vec<Check> {
        let Self { budget, tally, .. } = self;
        if tally.weight.keys == 0 {
            let summary = match budget.optional {
                true => "no key matches, and the budget is optional",
                false => "no key matches; mend the pattern, or set optional = true",
            };
            return vec![unmeasured(Rule::MatchesKeys, budget.optional, summary.into())];
        }
        let checks = [
            budget.max_key_size.map(|limit| self.key_size(limit)),
            budget.max_elements.map(|limit| self.elements(limit)),
            budget.max_total_size.map(|limit| self.total_size(limit)),
            budget.max_keys.map(|limit| self.keys(limit)),
            budget.require_ttl.then(|| self.ttl()),
            budget.max_growth.map(|limit| self.growth(limit, earlier)),
        ];
        checks.into_iter().flatten().collect()
    }

    fn key_size(&self, limit: u64) -> Check {
        let Tally { largest_size, too_large, .. } = self.tally;
        let (largest, allowed) = sizes(*largest_size, limit);
        let summary = format!("{} over {allowed}; the largest takes {largest}", counted(too_large.keys, "key"));
        self.on_single_keys(Rule::MaxKeySize, limit, *largest_size, too_large, summary)
    }

    fn elements(&self, limit: u64) -> Check {
        let Tally { most_elements, too_long, .. } = self.tally;
        let longest =
            most_elements.map_or("none is a collection".into(), |most| format!("the longest has {}", count(most)));
        let summary = format!("{} over {}; {longest}", counted(too_long.keys, "key"), counted(limit, "element"));
        self.on_single_keys(Rule::MaxElements, limit, most_elements.unwrap_or(0), too_long, summary)
    }

    fn ttl(&self) -> Check {
        let Tally { weight, without_ttl, .. } = self.tally;
        let summary = format!("{} of {} without a TTL", count(without_ttl.keys), counted(weight.keys, "key"));
        self.on_single_keys(Rule::RequireTtl, 0, without_ttl.keys, without_ttl, summary)
    }

    fn total_size(&self, limit: u64) -> Check {
        let size = self.tally.weight.size_in_bytes;
        let (total, allowed) = sizes(size, limit);
        let summary = format!("{total} in all; the limit is {allowed}");
        self.compare(Rule::MaxTotalSize, limit, size.into(), &self.tally.largest, summary)
    }

    fn keys(&self, limit: u64) -> Check {
        let keys = self.tally.weight.keys;
        let summary = format!("{}; the limit is {}", counted(keys, "key"), count(limit));
        self.compare(Rule::MaxKeys, limit, keys.into(), &self.tally.largest, summary)
    }

    fn growth(&self, allowance: Growth, earlier: Result<&Earlier, &str>) -> Check {
        let unknown = |cause: &str| unmeasured(Rule::MaxGrowth, false, format!("growth is unknown: {cause}"));
        let earlier = match earlier {
            Ok(earlier) => earlier,
            Err(cause) => return unknown(cause),
        };
        let now = self.tally.weight.size_in_bytes;
        let since = |before: u64, qualifier: &str| {
            let limit = allowance.bytes_over(before);
            let (change, allowed) = sizes(now.abs_diff(before), limit);
            let allowed = match allowance {
                Growth::Bytes(_) => allowed,
                Growth::Percent(percent) => format!("{percent}%, or {allowed}"),
            };
            let sign = if now < before { '-' } else { '+' };
            let summary = format!("{qualifier}{sign}{change}, to {}; the limit is {allowed}", bytes(now));
            self.compare(Rule::MaxGrowth, limit, i128::from(now) - i128::from(before), &self.tally.largest, summary)
        };
        let Some(row) = &earlier.doubtful_row else { return since(earlier.certain, "") };

        // The verdict is still exact if it is the same wherever the keys of the doubtful rows belong.
        let worst = since(earlier.certain, "at most ");
        let best = since(earlier.certain.saturating_add(earlier.doubtful), "at least ");
        match (worst.passed, best.passed) {
            (true, _) => Check { limit: None, measured: None, ..worst },
            (_, false) => Check { limit: None, measured: None, ..best },
            _ => unknown(&format!(
                "the saved row {row} may hold keys both inside and outside this budget; give the dumps as the \
                 baseline, or save the report with this budget's pattern as --pattern"
            )),
        }
    }

    fn on_single_keys(&self, rule: Rule, limit: u64, measured: u64, over: &Offenders, summary: String) -> Check {
        Check { keys_over: Some(over.keys), ..self.compare(rule, limit, measured.into(), &over.worst, summary) }
    }

    fn compare(&self, rule: Rule, limit: u64, measured: i128, worst: &Ranking, summary: String) -> Check {
        let passed = measured <= limit.into();
        let worst = if passed { Vec::new() } else { worst.clone().into_sorted() };
        let worst_keys = worst.iter().map(|key| self.key(key)).collect();
        Check { limit: Some(limit), measured: Some(measured), worst_keys, ..unmeasured(rule, passed, summary) }
    }

    fn key(&self, RankedKey { name, stats, dump, .. }: &RankedKey) -> KeyRef {
        let family = if self.naming.is_redacted() { self.budget.pattern.as_str() } else { "" };
        KeyRef {
            key: format!("{family}{}", self.naming.other(name)),
            database: stats.database,
            source: self.usage.dumps[*dump].0.clone(),
            size_in_bytes: stats.footprint.size_in_bytes,
            num_elements: stats.elements.unwrap_or(0),
        }
    }
}

fn unmeasured(rule: Rule, passed: bool, summary: String) -> Check {
    Check { rule, passed, limit: None, measured: None, keys_over: None, summary, worst_keys: Vec::new() }
}

/// A size and its limit as text, in bytes if rounding would hide their difference.
fn sizes(size: u64, limit: u64) -> (String, String) {
    match size != limit && bytes(size) == bytes(limit) {
        true => (counted(size, "byte"), counted(limit, "byte")),
        false => (bytes(size), bytes(limit)),
    }
}

//! Families as a tree of prefixes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::Report;
use super::patterns::share;
use crate::Weight;

/// Deeper levels are joined into one, so that no name can make the tree deep enough to exhaust a stack.
const MOST_LEVELS: usize = 32;

/// All the families whose patterns start with one prefix.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Branch {
    /// What this branch adds to its parent's prefix.
    pub level: String,
    /// The whole prefix, in the pattern grammar.
    pub prefix: String,
    /// The keys and their memory, with those of the branches below.
    #[serde(flatten)]
    pub weight: Weight,
    /// Its part of all allocated bytes, from 0 to 1.
    pub share: f64,
    /// The heaviest first. They add up to less than this branch if a family ends here.
    pub branches: Vec<Branch>,
}

impl Report {
    /// The patterns, cut after `separators` and at most `depth` levels deep. The top branches add up to the totals.
    pub fn pattern_tree(&self, separators: &[u8], depth: Option<usize>) -> Vec<Branch> {
        let paths: Vec<_> = (self.patterns.iter())
            .map(|row| {
                let mut levels = row.pattern.levels(separators);
                let deep = levels.split_off(levels.len().min(MOST_LEVELS - 1)).concat();
                if !deep.is_empty() || levels.is_empty() {
                    levels.push(deep);
                }
                levels.truncate(depth.unwrap_or(MOST_LEVELS).max(1));
                (levels, row.weight)
            })
            .collect();
        grow("", paths.iter().map(|(levels, weight)| (&levels[..], *weight)).collect(), self.totals.weight)
    }
}

fn grow(parent: &str, paths: Vec<(&[String], Weight)>, total: Weight) -> Vec<Branch> {
    let mut groups = BTreeMap::<&String, Vec<_>>::new();
    for (levels, weight) in paths {
        if let Some((level, below)) = levels.split_first() {
            groups.entry(level).or_default().push((below, weight));
        }
    }
    let branch = |(level, paths): (&String, Vec<(&[String], Weight)>)| {
        let (prefix, weight) = (format!("{parent}{level}"), paths.iter().map(|&(_, weight)| weight).sum());
        Branch {
            level: level.clone(),
            branches: grow(&prefix, paths, total),
            prefix,
            weight,
            share: share(weight, total),
        }
    };
    let mut branches: Vec<_> = groups.into_iter().map(branch).collect();
    branches.sort_by_key(|branch| Reverse(branch.weight.allocated_bytes));
    branches
}

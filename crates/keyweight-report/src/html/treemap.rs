//! The tiles of the treemap. The script lays them out, and prints only the words that it finds here.

use std::cmp::Reverse;

use keyweight_analysis::Weight;
use keyweight_analysis::report::{Branch, Report};
use keyweight_analysis::units::{bytes, count, counted, percent};
use serde::Serialize;

use super::engine::short;

/// Tiles too small to read share one that zooms in: those under a 50th of their parent, up to a 12th of it in all.
const SMALL_TILE: u64 = 50;
const SMALL_TILES: u64 = 12;

#[derive(Serialize)]
pub(super) struct Tile {
    name: String,
    size: String,
    detail: String,
    area: u64,
    /// Whether it gathers unrelated families, so that its name is no prefix.
    mixed: bool,
    tiles: Vec<Tile>,
    #[serde(skip)]
    weight: Weight,
}

/// The tile for all keys.
pub(super) fn root(report: &Report) -> Tile {
    let mut named = report.clone();
    let rest = named.patterns.pop_if(|row| row.rest_of.is_some());
    let map = Map { all: report.totals.weight };
    let tree = named.pattern_tree(&report.family_options().separators, None);
    let mut tiles: Vec<_> = tree.iter().map(|branch| map.branch(branch)).collect();
    tiles.extend(rest.map(|row| {
        let name = counted(row.rest_of.unwrap_or(0), "more pattern");
        map.mixed(&name, row.weight, Vec::new())
    }));
    map.mixed("All keys", map.all, tiles)
}

struct Map {
    all: Weight,
}

impl Map {
    fn branch(&self, branch: &Branch) -> Tile {
        let below: Weight = branch.branches.iter().map(|branch| branch.weight).sum();
        let own = Weight {
            keys: branch.weight.keys.saturating_sub(below.keys),
            size_in_bytes: branch.weight.size_in_bytes.saturating_sub(below.size_in_bytes),
            allocated_bytes: branch.weight.allocated_bytes.saturating_sub(below.allocated_bytes),
        };
        let mut tiles: Vec<_> = branch.branches.iter().map(|branch| self.branch(branch)).collect();
        if own.keys > 0 {
            tiles.push(self.tile(&branch.prefix, own, Vec::new()));
        }
        // A level with one tile would be a click that shows nothing new.
        if tiles.len() == 1 { tiles.remove(0) } else { self.tile(&branch.prefix, branch.weight, tiles) }
    }

    fn mixed(&self, name: &str, weight: Weight, tiles: Vec<Tile>) -> Tile {
        Tile { mixed: true, ..self.tile(name, weight, tiles) }
    }

    fn tile(&self, name: &str, weight: Weight, mut tiles: Vec<Tile>) -> Tile {
        let area = weight.allocated_bytes;
        tiles.sort_by_key(|tile| Reverse(tile.area));
        let mut gathered = Weight::default();
        let small = tiles.iter().skip(1).rev().take_while(|tile| {
            gathered += tile.weight;
            tile.area < area / SMALL_TILE && gathered.allocated_bytes < area / SMALL_TILES
        });
        if let number @ 3.. = small.count() {
            let small = tiles.split_off(tiles.len() - number);
            let weight = small.iter().map(|tile| tile.weight).sum();
            tiles.push(self.mixed(&format!("{} smaller", count(number as u64)), weight, small));
        }
        let detail = format!("{} of all, {}", percent(area, self.all.allocated_bytes), counted(weight.keys, "key"));
        let name = if name.is_empty() { "(the empty name)".into() } else { short(name) };
        Tile { name, size: bytes(area), detail, area, mixed: false, tiles, weight }
    }
}

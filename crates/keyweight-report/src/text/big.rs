//! The keys over a threshold.

use std::io::{self, Write};

use keyweight_analysis::big::{BigList, Bigness, RankedKey};
use keyweight_analysis::naming::Naming;
use keyweight_analysis::time;
use keyweight_analysis::units::{bytes, count, counted, percent};

use super::page::Column::{Left, Right};
use super::page::{Colour, LIST_WIDTH, Page, visible};

/// The top of the list, and what it leaves out. `dumps` has the name and the naming of each.
pub fn write_big(
    list: &BigList,
    dumps: &[(&str, &Naming)],
    with_patterns: bool,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut page = Page::new(out, colour, LIST_WIDTH);
    let BigList { thresholds, big, all, .. } = list;
    page.title(&match big.keys {
        0 => format!("No big keys among {}.", count(all.keys)),
        keys => format!(
            "{} among {}, {} of them severe: {}, or {} of all.",
            counted(keys, "big key"),
            count(all.keys),
            count(list.severe_keys),
            bytes(big.size_in_bytes),
            percent(big.size_in_bytes, all.size_in_bytes),
        ),
    })?;
    page.line(&format!(
        "Big: a string over {} or a collection over {}. Severe: over {} or {}.",
        bytes(thresholds.big_string_bytes),
        counted(thresholds.big_elements, "element"),
        bytes(thresholds.severe_string_bytes),
        bytes(thresholds.severe_collection_bytes),
    ))?;
    if list.keys.is_empty() {
        return Ok(());
    }

    let mut columns =
        vec![Left("severity"), Right("size"), Right("length"), Left("type"), Right("db"), Left("expires")];
    columns.extend((dumps.len() > 1).then_some(Left("source")));
    columns.extend(with_patterns.then_some(Left("pattern")));
    columns.push(Left("key"));
    let row = |RankedKey { name, stats, dump, .. }: &RankedKey| {
        let (source, naming) = dumps[*dump];
        let mut cells = vec![
            thresholds.judge(stats).map_or("", Bigness::as_str).into(),
            bytes(stats.footprint.size_in_bytes),
            stats.elements.map(count).unwrap_or_default(),
            stats.data_type.to_string(),
            stats.database.to_string(),
            stats.expiry.map_or("never".into(), |expiry| time::date(time::split(expiry).0)),
        ];
        cells.extend((dumps.len() > 1).then(|| source.into()));
        cells.extend(with_patterns.then(|| naming.pattern(name).map(ToString::to_string).unwrap_or_default()));
        cells.push(visible(&naming.key(name)));
        cells
    };
    page.line("")?;
    page.table(&columns, list.keys.iter().map(row))?;
    match big.keys - list.keys.len() as u64 {
        0 => Ok(()),
        more => page.line(&format!("  And {} more: see --top or --format csv.", count(more))),
    }
}

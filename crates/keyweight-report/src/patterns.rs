//! Key families for programs.

use std::io::{self, Write};

use keyweight_analysis::report::{Branch, PatternRow};

use crate::data::{inert, write_csv};

/// One row for each family, and perhaps one for the rest.
pub fn write_rows_csv(rows: &[PatternRow], out: &mut dyn Write) -> io::Result<()> {
    let header = [
        "pattern",
        "keys",
        "size_in_bytes",
        "allocated_bytes",
        "share",
        "types",
        "elements",
        "mean_size_in_bytes",
        "p99_size_in_bytes",
        "max_size_in_bytes",
        "keys_without_ttl",
        "allocated_bytes_without_ttl",
        "rest_of",
        "example",
    ];
    let rows = rows.iter().map(|row| {
        (
            inert(row.pattern.as_str()),
            row.weight,
            format!("{:.6}", row.share),
            inert(&row.types.join(" ")).into_owned(),
            row.elements,
            (row.mean_size_in_bytes, row.p99_size_in_bytes, row.max_size_in_bytes),
            (row.keys_without_ttl, row.allocated_bytes_without_ttl),
            row.rest_of,
            row.example.as_ref().map(|example| inert(&example.key)),
        )
    });
    write_csv(&header, rows, out)
}

/// One row for each branch, after its parent. The rows of depth 1 add up to the totals.
pub fn write_tree_csv(tree: &[Branch], out: &mut dyn Write) -> io::Result<()> {
    let header = ["prefix", "depth", "keys", "size_in_bytes", "allocated_bytes", "share"];
    let rows = paths(tree).into_iter().map(|path| {
        let branch = path[path.len() - 1];
        (inert(&branch.prefix), path.len(), branch.weight, format!("{:.6}", branch.share))
    });
    write_csv(&header, rows, out)
}

/// Folded stacks of allocated bytes, as flame graph tools read them.
pub fn write_folded(tree: &[Branch], out: &mut dyn Write) -> io::Result<()> {
    for path in paths(tree) {
        let branch = path[path.len() - 1];
        let below = branch.branches.iter().map(|below| below.weight.allocated_bytes);
        let own = below.fold(branch.weight.allocated_bytes, u64::saturating_sub);
        if own > 0 {
            // Those tools split at semicolons and spaces, and skip lines that start with `#`.
            let frame = |branch: &&Branch| match branch.level.as_str() {
                "" => "(empty)".into(),
                level => level.replace(';', r"\x3b").replace(' ', r"\x20").replace('#', r"\x23"),
            };
            writeln!(out, "{} {own}", path.iter().map(frame).collect::<Vec<String>>().join(";"))?;
        }
    }
    Ok(())
}

/// The path from the top to each branch, parents first.
pub(crate) fn paths(tree: &[Branch]) -> Vec<Vec<&Branch>> {
    let mut pending: Vec<_> = tree.iter().rev().map(|branch| vec![branch]).collect();
    let mut paths = Vec::new();
    while let Some(path) = pending.pop() {
        let below = &path[path.len() - 1].branches;
        pending.extend(below.iter().rev().map(|branch| [&path[..], &[branch]].concat()));
        paths.push(path);
    }
    paths
}

//! The results as Markdown.

use std::iter::once;

use super::cases::{COMMANDS, Case, Input};
use super::shapes::Role;
use super::timing::Timings;

pub fn all(results: &[Timings]) -> String {
    let with = |roles: &[Role]| Vec::from_iter(results.iter().filter(|it| roles.contains(&it.shape.role)));
    let (main, large) = (with(&[Role::Main]), with(&[Role::Main, Role::Unusual]));
    let sections = [
        ("Beside `redis-check-rdb`", beside_checker(&large)),
        ("Beside the `rdb` crate", beside_rdb_crate(&main)),
        ("Beside `rdbtools`", with(&[Role::Old]).iter().filter_map(|it| beside_rdbtools(it)).collect()),
        ("The other commands", other_commands(&large)),
        ("Formats", formats(&main)),
        ("Threads, pipes and zstd", inputs(&main)),
        ("A small dump", with(&[Role::Small]).iter().filter_map(|it| small_dump(it)).collect()),
    ];
    let filled = sections.into_iter().filter(|(_, body)| !body.is_empty());
    filled.map(|(title, body): (_, String)| format!("### {title}\n\n{body}\n")).collect()
}

fn on_file(command: &'static str) -> Case {
    Case::usual(command, Input::File)
}

fn in_format(command: &'static str, format: &'static str) -> Case {
    Case::Keyweight { command, format, input: Input::File }
}

impl Timings {
    fn ratio(&self, case: Case, to: Case) -> Option<f64> {
        Some(self.median(case)? / self.median(to)?)
    }

    fn time(&self, case: Case) -> Option<String> {
        Some(format!("{:.2} s", self.median(case)?))
    }

    /// The time, and how many times faster than `peer` that is.
    fn lead(&self, case: Case, peer: Case) -> Option<String> {
        Some(format!("{}, {:.1}×", self.time(case)?, self.ratio(peer, case)?))
    }

    fn multiple(&self, case: Case, of: Case) -> Option<String> {
        Some(format!("{:.2}", self.ratio(case, of)?))
    }
}

/// A row for each workload.
fn table(results: &[&Timings], titles: &[String], cells: impl Fn(&Timings) -> Vec<Option<String>>) -> String {
    let rows = results.iter().map(|it| once(it.shape.name.into()).chain(cells(it).into_iter().flatten()).collect());
    markdown(once("Workload".into()).chain(titles.iter().cloned()).collect(), rows.collect())
}

fn markdown(titles: Vec<String>, rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let line = |cells: &Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = format!("|---{}|\n", "|--:".repeat(titles.len() - 1));
    [line(&titles), rule].into_iter().chain(rows.iter().map(line)).collect()
}

fn code(name: &str) -> String {
    format!("`{name}`")
}

fn beside_checker(results: &[&Timings]) -> String {
    const COMPARED: [&str; 4] = ["report", "patterns", "big", "keys"];
    let titles = [&["MB".into(), code("cat"), "Checker".into()], &COMPARED.map(code)[..], &["Peak memory".into()]];
    table(results, &titles.concat(), |it| {
        let size = Some((it.dump_bytes / 1_000_000).to_string());
        let leads = COMPARED.map(|command| it.lead(on_file(command), Case::Checker));
        let memory = Some(format!("{} MiB", it.peak_bytes >> 20));
        [&[size, it.time(Case::Read), it.time(Case::Checker)], &leads[..], &[memory]].concat()
    })
}

fn beside_rdb_crate(results: &[&Timings]) -> String {
    let titles = ["`rdb -f nil`", "Parser: keys", "Parser: elements", "`report`", "`export` as JSON", "as RESP"];
    let nil = Case::RdbCrate("nil");
    table(results, &titles.map(String::from), |it| {
        vec![
            it.time(nil),
            it.lead(Case::Parser("count_keys"), nil),
            it.lead(Case::Parser("decode_elements"), nil),
            it.lead(on_file("report"), nil),
            it.lead(in_format("export", "jsonl"), Case::RdbCrate("json")),
            it.lead(in_format("export", "resp"), Case::RdbCrate("protocol")),
        ]
    })
}

fn beside_rdbtools(it: &Timings) -> Option<String> {
    let (ours, ratio) = (it.median(on_file("keys"))? * 1000.0, it.ratio(Case::Rdbtools, on_file("keys"))?);
    let (megabytes, theirs) = (it.dump_bytes / 1_000_000, it.time(Case::Rdbtools)?);
    Some(format!(
        "On {megabytes} MB from Redis 6.2, `rdb -c memory` takes {theirs} and `keys` {ours:.0} ms: {ratio:.0}×.\n"
    ))
}

/// As multiples of `report`, of two reports, and of `keys`.
fn other_commands(results: &[&Timings]) -> String {
    const LIKE_REPORT: [&str; 4] = ["slots", "check", "inspect", "plan"];
    let titles = LIKE_REPORT.into_iter().chain(["diff", "keys --patterns", "export"]).map(code);
    table(results, &Vec::from_iter(titles), |it| {
        let report = on_file("report");
        let mut cells = LIKE_REPORT.map(|command| it.multiple(on_file(command), report)).to_vec();
        cells.push(it.ratio(on_file("diff"), report).map(|ratio| format!("{:.2}", ratio / 2.0)));
        cells.extend(["keys --patterns", "export"].map(|command| it.multiple(on_file(command), on_file("keys"))));
        cells
    })
}

/// As multiples of the command's first format. Those that only print a finished result share a column.
fn formats(results: &[&Timings]) -> String {
    const NAMED: [(&str, &str); 4] = [("report", "html"), ("keys", "jsonl"), ("keys", "json"), ("keys", "parquet")];
    let titles = NAMED.map(|(command, format)| format!("`{command}` as {format}"));
    table(results, &[&titles[..], &["Slowest other".into()]].concat(), |it| {
        let relative = |(command, format)| it.ratio(in_format(command, format), on_file(command));
        let all = COMMANDS.iter().flat_map(|&(command, formats)| formats.iter().map(move |&format| (command, format)));
        let others = all.filter(|pair| !NAMED.contains(pair) && pair.0 != "export").filter_map(relative);
        let ratios = NAMED.map(relative).into_iter().chain([others.reduce(f64::max)]);
        ratios.map(|ratio| Some(format!("{:.2}", ratio?))).collect()
    })
}

/// For each command, its times on one thread, from a pipe and from zstd, as multiples of that from a file on two.
fn inputs(results: &[&Timings]) -> String {
    let row = |(command, _)| {
        let cell = |it: &&Timings| {
            let multiple = |input| it.ratio(Case::usual(command, input), on_file(command)).map(|it| format!("{it:.1}"));
            Some([multiple(Input::FileOnOneThread)?, multiple(Input::Pipe)?, multiple(Input::Zstd)?].join(", "))
        };
        once(code(command)).chain(results.iter().filter_map(cell)).collect::<Vec<_>>()
    };
    let titles = once("Command").chain(results.iter().map(|it| it.shape.name)).map(String::from);
    markdown(titles.collect(), COMMANDS.into_iter().map(row).filter(|row| row.len() > 1).collect())
}

fn small_dump(it: &Timings) -> Option<String> {
    let cases = Case::all_for(it.shape).into_iter().filter_map(|case| match case {
        Case::Keyweight { command, format, .. } => Some((it.median(case)? * 1000.0, command, format)),
        _ => None,
    });
    let (slowest, command, format) = cases.max_by(|left, right| left.0.total_cmp(&right.0))?;
    let (kilobytes, report) = (it.dump_bytes / 1000, it.median(on_file("report"))? * 1000.0);
    Some(format!(
        "On {kilobytes} KB, `report` takes {report:.1} ms. The slowest is `{command}` as {format}, at {slowest:.1} ms.\n"
    ))
}

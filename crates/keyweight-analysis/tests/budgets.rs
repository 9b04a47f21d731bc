//! Budgets against the answers of a real server, and budget files as people save them.

mod common;

use std::num::NonZeroUsize;

use common::read;
use keyweight_analysis::budget::{Baseline, BudgetError, Budgets, Check, Growth, Rule, Usage, Verdict};
use keyweight_analysis::family::Redactor;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::pattern::Pattern;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::summary::{SummaryOptions, summarize};
use proptest::prelude::*;

fn budgets(tables: &[(&str, &str)]) -> Budgets {
    let table = |(pattern, limits): &(&str, &str)| format!("[[budget]]\npattern = '{pattern}'\n{limits}\n");
    Budgets::parse(String::from_iter(tables.iter().map(table)).as_bytes()).unwrap()
}

fn scan(dump: &[u8]) -> Scan<&[u8]> {
    Scan::open("dump", dump, &ScanOptions::default()).unwrap()
}

fn usage(dump: &[u8], budgets: &Budgets) -> Usage {
    Usage::measure(scan(dump), budgets, 3).unwrap()
}

fn judge(dump: &[u8], budgets: &Budgets) -> Verdict {
    budgets.judge(usage(dump, budgets), None, &Naming::default())
}

/// Strings for which Redis 7.2 answers 64 bytes each.
fn users(count: u32) -> Vec<u8> {
    let record = |number| format!("\0\x06us:{number}\x05hello").into_bytes();
    let records: Vec<_> = (100..100 + count).flat_map(record).collect();
    [b"REDIS0011\xfa\x09redis-ver\x067.2.11", &records[..], b"\xff\0\0\0\0\0\0\0\0"].concat()
}

#[test]
fn each_limit_holds_at_the_servers_figure_and_breaks_one_below() {
    let answers = String::from_utf8(read("redis-7.2.11/types.keys.csv")).unwrap();
    let lists = answers.lines().map(|line| Vec::from_iter(line.split(','))).filter(|row| row[1].starts_with("list:"));
    let (sizes, lengths): (Vec<u64>, Vec<u64>) =
        lists.map(|row| (row[4].parse::<u64>().unwrap(), row[5].parse::<u64>().unwrap())).unzip();
    let figures = [
        ("max_key_size", *sizes.iter().max().unwrap()),
        ("max_elements", *lengths.iter().max().unwrap()),
        ("max_total_size", sizes.iter().sum()),
        ("max_keys", sizes.len() as u64),
    ];
    for (field, figure) in figures {
        let (at, below) = (format!("{field} = {figure}"), format!("{field} = {}", figure - 1));
        let verdict = judge(&read("redis-7.2.11/types.rdb"), &budgets(&[("list:*", &at), ("list:*", &below)]));
        let [held, broken] = [0, 1].map(|place| &verdict.budgets[place].checks[0]);
        assert!(held.passed && held.worst_keys.is_empty() && !broken.passed && !verdict.passed, "{field}");
        assert_eq!(broken.measured, Some(figure.into()));
        assert!(broken.worst_keys[0].key.starts_with("list:"));
    }
}

#[test]
fn every_matching_budget_applies_and_one_without_keys_fails() {
    let verdict = judge(
        &users(30),
        &budgets(&[
            ("*", "max_elements = 1"),
            ("us:<int>", "require_ttl = true"),
            ("*:11?", "max_keys = 10"),
            ("usr:*", "max_keys = 1"),
            ("usr:*", "max_keys = 1\noptional = true"),
        ]),
    );
    let results = Vec::from_iter(verdict.budgets.iter().map(|budget| (budget.weight.keys, budget.passed)));
    assert_eq!(results, [(30, true), (30, false), (10, true), (0, false), (0, true)]);
    assert_eq!(verdict.budgets[1].checks[0].keys_over, Some(30));
    assert_eq!(verdict.budgets[3].checks[0].rule, Rule::MatchesKeys);
}

#[test]
fn unread_commands_fail_the_gate() {
    let verdict = judge(&read("special/preamble.aof"), &budgets(&[("*", "max_keys = 1000")]));
    assert!(verdict.budgets[0].passed && !verdict.passed);
    assert!(verdict.gaps[0].contains("AOF command"));
}

#[test]
fn threads_and_batches_do_not_change_the_verdict() {
    let (dump, budgets) = (read("shop.rdb"), budgets(&[("*", "max_key_size = 100\nrequire_ttl = true")]));
    let parallelism = Parallelism::new(NonZeroUsize::new(4).unwrap()).with_batch_bytes(700);
    let scan = Scan::open("dump", &dump[..], &ScanOptions { parallelism, ..ScanOptions::default() }).unwrap();
    let verdict = budgets.judge(Usage::measure(scan, &budgets, 3).unwrap(), None, &Naming::default());
    assert_eq!(verdict, judge(&dump, &budgets));
}

#[test]
fn dumps_add_up_and_redacted_keys_keep_their_source() {
    let (budgets, redactor) = (budgets(&[("us:*", "max_keys = 2")]), Redactor::from_secret(b"secret"));
    let mut all = usage(&users(1), &budgets);
    let second = users(2);
    all.merge(
        Usage::measure(Scan::open("second", &second[..], &ScanOptions::default()).unwrap(), &budgets, 3).unwrap(),
    );
    let verdict = budgets.judge(all, None, &Naming::new(None, Some(redactor.clone())));
    let worst = &verdict.budgets[0].checks[0].worst_keys;
    assert_eq!(Vec::from_iter(worst.iter().map(|key| &key.source)), ["dump", "second", "second"]);
    assert_eq!(worst[2].key, format!("us:*#{}", redactor.id(b"us:101")));
}

/// From 100 keys to 110.
fn growth(pattern: &str, limit: &str, is_saved: bool) -> Check {
    let budgets = budgets(&[(pattern, &format!("max_growth = {limit}"))]);
    let baseline = match is_saved {
        true => {
            Baseline::of_report(&summarize(scan(&users(100)), &SummaryOptions::default()).unwrap().report, &budgets)
        }
        false => Baseline::of_dumps(usage(&users(100), &budgets)),
    };
    budgets.judge(usage(&users(110), &budgets), Some(baseline), &Naming::default()).budgets.remove(0).checks.remove(0)
}

#[test]
fn growth_is_exact_from_dumps_and_from_whole_rows() {
    for is_saved in [false, true] {
        for (limit, passed) in [("640", true), ("639", false), ("'10%'", true), ("'9.99 %'", false), ("'1kb'", true)] {
            let check = growth("us:*", limit, is_saved);
            assert_eq!((check.passed, check.measured), (passed, Some(640)), "{limit}");
        }
    }
    assert!(!growth("us:2*", "'500%'", false).passed);
    assert!(!judge(&users(1), &budgets(&[("*", "max_growth = '1gb'")])).passed);
}

#[test]
fn a_split_row_is_never_guessed_at() {
    assert_eq!(growth("us:1*", "0", false).measured, Some(0));
    let undecided = growth("us:1*", "0", true);
    assert!(!undecided.passed && undecided.summary.contains("unknown: the saved row us:<int>"));
    let safe = growth("us:1*", "6400", true);
    assert!(safe.passed && safe.measured.is_none() && safe.summary.starts_with("at most"));
}

#[test]
fn a_starter_file_passes_on_its_own_dump_and_not_on_a_doubled_one() {
    for name in ["shop.rdb", "redis-8.8.0/types.rdb", "special/empty.rdb", "special/module-redis-8.8.0.rdb"] {
        let dump = read(name);
        let families = Budgets::for_families(&summarize(scan(&dump), &SummaryOptions::default()).unwrap().report);
        let budgets = Budgets::parse(families.starter_file(&usage(&dump, &families)).as_bytes()).unwrap();
        assert!(judge(&dump, &budgets).passed, "{name}");
        let mut doubled = usage(&dump, &budgets);
        doubled.merge(usage(&dump, &budgets));
        assert_eq!(budgets.judge(doubled, None, &Naming::default()).passed, name.contains("empty"), "{name}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "# 预算\n[[budget]]\npattern = \"用户:*\"\nmax_key_size = \"10 KB\"\nmax_growth = \"2.5%\"\n";
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    let files: [Vec<u8>; 5] = [
        text.into(),
        text.replace('\n', "\r").into(),
        marked.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for file in files {
        let budget = Budgets::parse(&file).unwrap().list()[0].clone();
        assert_eq!((budget.pattern.as_str(), budget.line), ("用户:*", 2));
        assert_eq!((budget.max_key_size, budget.max_growth), (Some(10_240), Some(Growth::Percent(2.5))));
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let mistakes: [(&[u8], usize, &str); 14] = [
        (b"pattern = '*'\nmax_keysize = 1", 4, "unknown field `max_keysize`"),
        (b"pattern = '*'\nrequire_ttl = false", 2, "no limit"),
        (b"max_keys = 1", 2, "missing field `pattern`"),
        (b"pattern = '<number>'", 3, "unknown placeholder"),
        ("pattern = “a”".as_bytes(), 3, "curly quotes"),
        ("pattern\u{a0}= 'a'".as_bytes(), 3, "U+00A0"),
        (b"pattern = 'caf\xe9'", 3, "not UTF-8"),
        (br#"pattern = "a\*""#, 3, "single quotes"),
        (br#"pattern = "a\xff""#, 3, "single quotes"),
        (b"pattern = '*'\nmax_key_size = 10kb", 4, "in quotes"),
        (b"pattern = '*'\nmax_key_size = '1,5mb'", 4, "not a size"),
        (b"pattern = '*'\nmax_keys = -1", 4, "not a count"),
        (b"pattern = '*'\nmax_growth = 'nan%'", 4, "percentage"),
        (b"pattern = '*'\nmax_keys = 1\n[[budgets]]", 5, "unknown field `budgets`"),
    ];
    for (table, line, cause) in mistakes {
        let message = Budgets::parse(&[b"\n[[budget]]\n", table].concat()).err().unwrap().to_string();
        assert!(message.starts_with(&format!("line {line}: ")) && message.contains(cause), "{message}");
    }
    assert_eq!(Budgets::parse(b"# nothing\n").err(), Some(BudgetError::Empty));
}

proptest! {
    /// Two patterns of three pieces that share a key share one of at most six bytes.
    #[test]
    fn patterns_overlap_if_and_only_if_they_share_a_key(left in r"([a1*?]|<int>){0,3}", right in r"([a1*?]|<int>){0,3}") {
        let (left, right): (Pattern, Pattern) = (left.parse()?, right.parse()?);
        let key = |bits: u32| Vec::from_iter((0..bits.ilog2()).map(|bit| b"a1"[(bits >> bit & 1) as usize]));
        let is_shared = (1..128).map(key).any(|key| left.matches(&key) && right.matches(&key));
        prop_assert_eq!(left.overlaps(&right), is_shared);
    }
}

//! `keyweight diff`

use std::num::NonZeroUsize;

use keyweight_analysis::diff::Lookup;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::summary::{Census, SummaryOptions, summarize_with_census};
use serde_json::{Value, json};

use crate::common::{Scratch, column, dump, family, gzip, read};

/// Two days apart, as `old`, `new`, `old.json` and `new.json`. There are more pages than any list of keys holds.
fn two_days() -> Scratch {
    let scratch = Scratch::new();
    let one = |name: &str, len| vec![(name.to_owned(), len)];
    let (users, pages) = (family("user", 0..500, 10), family("page", 0..1200, 500));
    let old = [family("cart", 0..50, 300), family("tmp", 0..30, 1), one("page:5000", 1), one("page:6000", 30_000)];
    let new =
        [family("cart", 0..2050, 300), family("lock", 0..40, 1), one("page:5000", 50_000), one("page:7000", 20_000)];
    scratch.put("old", dump(0, &[&old[..], &[users.clone(), pages.clone()]].concat()));
    scratch.put("new", gzip(&dump(2, &[&new[..], &[users, pages]].concat())));
    scratch.succeed("report old -o old.json");
    scratch.succeed("report new -o new.json");
    scratch
}

fn sum(rows: &Value, field: &str) -> i64 {
    column(rows, field).iter().map(|number| number.as_i64().unwrap()).sum()
}

#[test]
fn a_planted_family_comes_first_from_dumps_and_from_saved_reports() {
    let scratch = two_days();
    for sides in ["old new", "old.json new", "old.json new.json"] {
        let diff = scratch.json(&format!("diff {sides}"));
        let rows = &diff["patterns"];
        assert_eq!(column(rows, "pattern"), ["cart:<int>", "page:<int>", "lock:<int>", "tmp:<int>"]);
        assert_eq!(column(rows, "status"), ["grew", "grew", "new", "gone"]);
        assert_eq!(column(rows, "keys_delta"), [2000, 0, 40, -30]);
        assert_eq!(rows[0]["keys_per_day"], 1000);
        assert_eq!(sum(rows, "allocated_bytes_delta"), diff["totals"]["allocated_bytes_delta"]);
    }
    let top = scratch.json("diff old new --top 1");
    assert_eq!(column(&top["patterns"], "keys_delta"), [2000, 10]);
    assert!(scratch.succeed("diff new old").err.contains("wrong way round"));
}

#[test]
fn a_key_is_new_only_if_it_is_known_to_be() {
    let scratch = two_days();
    let exact = scratch.pipe(&std::fs::read(scratch.path("old")).unwrap(), "diff - new -f json").json();
    assert_eq!(column(&exact["keys"], "key"), ["page:5000", "page:6000", "page:7000"]);
    assert_eq!(column(&exact["keys"], "status"), ["grew", "gone", "new"]);
    assert_eq!(column(&exact["keys"], "num_elements_old"), [1, 30_000, 0]);

    let cut = scratch.json("diff old.json new.json");
    assert_eq!(column(&cut["keys"], "status"), ["grew", "shrank", "grew"]);
    assert_eq!(column(&cut["keys"], "approximate"), [true; 3]);
    assert_eq!(cut["keys"][0]["size_in_bytes_old"], Value::Null);
}

#[test]
fn a_dump_against_itself_or_its_cut_report_shows_nothing() {
    let scratch = Scratch::new();
    for name in ["shop.rdb", "redis-8.8.0/sweep.rdb"] {
        scratch.put("dump", read(name)).succeed("report dump --top 3 -o cut.json");
        for sides in ["dump dump", "dump dump --redact", "cut.json dump", "dump cut.json"] {
            let diff = scratch.json(&format!("diff {sides}"));
            assert_eq!((&diff["patterns"], &diff["keys"]), (&json!([]), &json!([])), "{name}: {sides}");
        }
    }
    assert!(scratch.succeed("diff dump dump").out.contains("Nothing changed."));
}

#[test]
fn a_family_below_a_cut_is_not_new() {
    let scratch = two_days();
    scratch.succeed("report old --top 1 -o cut.json");
    let diff = scratch.json("diff cut.json new");
    assert!(!column(&diff["patterns"], "status").contains(&&json!("new")), "{diff:#}");
    assert_eq!(sum(&diff["patterns"], "keys_delta"), 2010);
}

#[test]
fn a_family_that_is_inferred_differently_is_not_new() {
    let scratch = Scratch::new();
    let word = |number: u32| {
        String::from_iter([number % 26, number / 26 + 7, number % 7, 4].map(|at| char::from(b'a' + at as u8)))
    };
    let tenants = |count| Vec::from_iter((0..count).map(|number| (format!("tenant:{}:quota", word(number)), 5)));
    scratch.put("old", dump(0, &[tenants(2)])).put("new", dump(1, &[tenants(300)]));
    assert_ne!(column(&scratch.json("patterns old"), "pattern"), column(&scratch.json("patterns new"), "pattern"));
    let diff = scratch.json("diff old new");
    assert_eq!(column(&diff["patterns"], "status"), ["grew"]);
    assert_eq!(diff["patterns"][0]["keys_delta"], 298);
}

#[test]
fn redacted_keys_pair_only_under_one_secret() {
    let scratch = two_days();
    let diff = scratch.json("diff old new --redact");
    assert_eq!(column(&diff["keys"], "status"), ["grew", "gone", "new"]);
    assert!(!diff.to_string().contains("page:5000"));

    scratch.succeed("KEYWEIGHT_REDACT_KEY=one report old --redact -o hidden.json");
    let same = scratch.json("KEYWEIGHT_REDACT_KEY=one diff hidden.json new --redact");
    assert_eq!(column(&same["keys"], "status"), ["grew", "gone", "grew"]);
    let other = scratch.succeed("KEYWEIGHT_REDACT_KEY=two diff hidden.json new --redact -f json");
    assert!(other.json()["keys"] == json!([]) && other.err.contains("different secrets"));
    assert_eq!(other.json()["patterns"][0]["pattern"], "cart:<int>");

    scratch.run("diff hidden.json new").assert_refused(2, "cannot be compared");
    scratch.run("diff old.json new --redact").assert_refused(2, "--redact cannot apply");
}

#[test]
fn a_hidden_family_does_not_swallow_the_others() {
    let scratch = Scratch::new();
    let day = |carts, pages| [family("cart", 0..carts, 300), family("page", 0..pages, 10), family("job", 0..90, 1)];
    scratch.put("old", dump(0, &day(10, 100))).put("new", dump(1, &day(900, 105)));
    let rows = &scratch.json("diff old new --redact")["patterns"];
    assert_eq!(column(rows, "keys_delta"), [890, 5]);
}

#[test]
fn sides_that_are_read_at_once_give_what_they_give_in_turn() {
    let (scratch, pages) = (Scratch::new(), family("page", 0..1200, 500));
    let with = |sizes: [u32; 2]| [pages.clone(), vec![("page:5000".into(), sizes[0]), ("page:6000".into(), sizes[1])]];
    scratch.put("old", dump(0, &with([1, 30_000]))).put("new", dump(1, &with([50_000, 2])));
    let diff = scratch.json("diff old new --threads 2");
    assert_eq!(diff, scratch.json("diff old new --threads 1"));
    assert_eq!(column(&diff["keys"], "num_elements_old"), [1, 30_000]);
    assert_eq!(column(&diff["keys"], "num_elements_new"), [50_000, 2]);
}

#[test]
fn a_census_answers_for_families_with_big_keys_and_a_second_pass_for_the_others() {
    let side = |grown: &str| {
        let keys = (0..40_000).flat_map(|number| {
            let page = (format!("page:{number}"), if number % 100 == 0 { 11_000 } else { 20 + number % 7 });
            [page, (format!("user:{number}"), 5)]
        });
        dump(0, &[keys.map(|(name, len)| if name == grown { (name, 90_000) } else { (name, len) }).collect()])
    };
    let options = SummaryOptions { top_keys: 1000, ..SummaryOptions::default() };
    let report = |file: &[u8], census: Option<&mut Census>| {
        let reading = ScanOptions { parallelism: Parallelism::new(NonZeroUsize::MIN), ..ScanOptions::default() };
        summarize_with_census(Scan::open("dump", file, &reading).unwrap(), &options, census).unwrap().report
    };
    let (scratch, mut census) = (Scratch::new(), Census::default());
    let old = report(&side(""), Some(&mut census));
    for (grown, len, is_settled) in [("page:39001", 20 + 39001 % 7, true), ("user:39001", 5, false)] {
        let mut lookup = Lookup::new(&old, &report(&side(grown), None), None).unwrap();
        assert_eq!(lookup.settle(&census), is_settled);
        scratch.put("old", side("")).put("new", side(grown));
        for threads in [1, 3] {
            let keys = &scratch.json(&format!("diff old new --threads {threads}"))["keys"];
            assert_eq!(column(keys, "key"), [grown]);
            assert_eq!(column(keys, "num_elements_old"), [len]);
        }
    }
}

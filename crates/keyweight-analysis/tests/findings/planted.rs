use keyweight_analysis::family::Redactor;
use keyweight_analysis::findings::Kind::*;
use keyweight_analysis::findings::Severity::{self, Info, Severe, Warning};
use keyweight_analysis::findings::shortlist;
use keyweight_analysis::pipeline::Parallelism;

use super::*;

const TROUBLES: [&str; 2] = ["troubles-redis-6.2.6.rdb", "troubles-valkey-9.1.0.rdb"];
const HEALTHY: &str = "healthy-redis-7.2.11.rdb";

fn worst(report: &Report) -> Option<Severity> {
    report.findings.iter().map(|finding| finding.severity).max()
}

fn plain_report(dump: &[u8]) -> Report {
    report_with("dump", dump, &ScanOptions::default(), &SummaryOptions::default())
}

/// The same dump as if it had been saved this many seconds later, and without a checksum.
fn saved_later(name: &str, seconds: u32) -> Vec<u8> {
    let mut dump = read(name);
    let at = dump.windows(6).position(|bytes| bytes == b"ctime\xc2").unwrap() + 6;
    let ctime = dump[at..].first_chunk_mut::<4>().unwrap();
    *ctime = (u32::from_le_bytes(*ctime) + seconds).to_le_bytes();
    dump.last_chunk_mut::<8>().unwrap().fill(0);
    dump
}

#[test]
fn each_planted_problem_is_one_finding_with_its_keys() {
    let planted = [
        (BigKey, "index:all", Warning, 1),
        (BigKey, "orders", Warning, 1),
        (MissingTtl, "session:<hex>", Warning, 40),
        (ExpirySpike, "promo:<int>", Warning, 6000),
        (Expired, "otp:<int>", Warning, 300),
        (FarExpiry, "token:<int>", Warning, 25),
        (StreamBacklog, "orders", Warning, 1),
        (HashTagSkew, "", Warning, 5000),
        (Compressible, "page:<int>", Info, 30),
        (NoUsageData, "", Info, 0),
    ];
    for report in TROUBLES.map(report) {
        for (kind, pattern, severity, keys) in planted {
            let found = finding(&report, kind, pattern);
            assert_eq!((found.severity, found.weight.keys), (severity, keys), "{found:?}");
        }
        assert_eq!(report.findings.len(), planted.len());
        assert_eq!(finding(&report, BigKey, "index:all").evidence["read_bytes"], 6000 * (6 + 4));
        assert_eq!(finding(&report, HashTagSkew, "").names["hash_tag"], "megacorp");
        // Each page repeats one short item, so nearly all of its 6,000 bytes go.
        assert!(
            (30 * 5700..30 * 6000).contains(&finding(&report, Compressible, "page:<int>").evidence["saving_bytes"])
        );
    }
}

#[test]
fn a_backlog_names_its_group_even_where_the_server_keeps_no_lag() {
    for name in TROUBLES {
        let report = report(name);
        let Finding { evidence, names, .. } = finding(&report, StreamBacklog, "orders");
        assert_eq!((evidence["lag"], evidence["pending"], names["group"].as_str()), (4800, 1200, "billing"));
        assert!((7200..7260).contains(&evidence["oldest_pending_seconds"]));
        assert_eq!(evidence.get("untrimmed_entries"), name.contains("valkey").then_some(&6000));
    }
}

#[test]
fn a_silent_consumer_with_pending_entries_is_named() {
    let report = plain_report(&saved_later(HEALTHY, 3 * 3600));
    let found = finding(&report, StreamBacklog, "events");
    assert_eq!((found.severity, found.names["consumer"].as_str()), (Warning, "reader"));
    assert!((3 * 3600..3 * 3600 + 60).contains(&found.evidence["consumer_idle_seconds"]));
}

#[test]
fn hot_and_cold_keys_are_found_but_not_in_shared_integers() {
    let used = |report: &Report| {
        report.findings.iter().filter(|it| matches!(it.kind, HotKey | ColdData | NoUsageData)).count()
    };
    let (lfu, lru) = (report("lfu.rdb"), report("lru.rdb"));
    assert_eq!(finding(&lfu, HotKey, "config:site").severity, Warning);
    let big = finding(&lfu, HotKey, "banner:home");
    assert_eq!((big.severity, big.evidence["read_bytes"]), (Severe, 20_000));
    let cold = finding(&lru, ColdData, "archive:<int>");
    assert_eq!((cold.weight.keys, cold.evidence["longest_idle_seconds"] / 86_400), (200, 40));
    assert_eq!((used(&lfu), used(&lru)), (2, 1));
}

#[test]
fn healthy_data_has_no_warning() {
    assert_eq!(worst(&report(HEALTHY)), Some(Info));
    // A busy rate limiter, with as many expiries in each second as a spike has.
    let steady = (0..180_000).map(|id| (format!("rate:{id}"), Some(1_800_000_001 + id % 30)));
    assert_eq!(Vec::from_iter(plain_report(&handmade(steady)).findings.iter().map(|it| it.kind)), [NoUsageData]);
}

#[test]
fn cliff_savings_are_within_two_percent_of_real_servers() {
    let answers = answers();
    let measured = answers["cliffs"].as_array().unwrap();
    assert_eq!(measured.len(), 3 * 5);
    for answer in measured {
        let report = report(answer["dump"].as_str().unwrap());
        let advice = report.findings.iter().find(|it| serde_json::json!(it.settings) == answer["settings"]).unwrap();
        let real = answer["saving_bytes"].as_u64().unwrap();
        assert!(advice.evidence["saving_bytes"].abs_diff(real) <= real / 50, "{advice:?} against {answer}");
        // One hash of 900 fields does not raise the limit for twenty of up to 700.
        assert!(advice.settings.get("hash-max-listpack-entries").is_none_or(|&entries| entries == 768));
    }
}

#[test]
fn a_spike_and_a_tag_are_exact_among_unique_ones_however_the_work_is_cut() {
    let dump = handmade((0..120_000).map(|id| {
        let tag = if id % 8 == 5 { "x".repeat(150) } else { id.to_string() };
        (format!("cart:{{{tag}}}:{id}"), Some(if id % 20 == 7 { 1_900_000_000 } else { 1_800_000_100 + id }))
    }));
    let reports = [(1, 1 << 20), (3, 4096), (8, 70_000)].map(|(threads, batch)| {
        let parallelism = Parallelism::new(threads.try_into().unwrap()).with_batch_bytes(batch);
        report_with("dump", &dump, &ScanOptions { parallelism, ..ScanOptions::default() }, &SummaryOptions::default())
    });
    assert!(reports.iter().all(|report| *report == reports[0]));
    let spike = reports[0].findings.iter().find(|finding| finding.kind == ExpirySpike).unwrap();
    assert_eq!((spike.weight.keys, spike.evidence["second"]), (6000, 1_900_000_000));
    let tag = finding(&reports[0], HashTagSkew, "");
    assert_eq!(tag.weight.keys, 15_000);
    assert_eq!(tag.evidence["slot"], u64::from(keyweight_analysis::slot::slot_of(&[b'x'; 150])));
}

#[test]
fn streams_that_span_batches_give_the_same_findings() {
    for name in TROUBLES {
        let parallelism = Parallelism::new(3.try_into().unwrap()).with_batch_bytes(700);
        let scan = ScanOptions { parallelism, ..ScanOptions::default() };
        assert_eq!(report_with(name, &read(name), &scan, &SummaryOptions::default()), report(name));
    }
}

#[test]
fn findings_survive_saving_cutting_and_merging() {
    let saved = |patterns| {
        let reports = TROUBLES.map(report).map(|mut report| {
            report.cut(patterns, 0);
            serde_json::from_value(serde_json::json!(report)).unwrap()
        });
        let merged = Report::merge(reports.into(), &SummaryOptions::default()).report;
        let mut found: Vec<_> = merged.findings.iter().map(|it| (it.kind, it.severity, it.weight.keys)).collect();
        found.sort_unstable();
        found
    };
    let whole = saved(1000);
    assert!(whole.contains(&(MissingTtl, Warning, 80)) && whole.contains(&(HashTagSkew, Warning, 10_000)));
    assert!(whole.contains(&(Expired, Warning, 600)) && whole.iter().any(|&(kind, ..)| kind == ExpirySpike));
    assert_eq!(saved(0), whole);
}

#[test]
fn redaction_hides_tags_groups_consumers_and_slots() {
    let options = SummaryOptions { redactor: Some(Redactor::from_secret(b"s")), slots: true, ..Default::default() };
    let report = report_with("dump", &saved_later(TROUBLES[1], 7200), &ScanOptions::default(), &options);
    let names: Vec<_> = report
        .findings
        .iter()
        .filter(|it| it.kind != BigKey && it.kind != ExpirySpike)
        .flat_map(|it| &it.names)
        .collect();
    assert!(names.len() == 3 && names.iter().all(|(_, name)| name.starts_with('#')), "{names:?}");
    let json = serde_json::to_string(&report).unwrap();
    for secret in ["megacorp", "billing", "biller", "slot 4173", "\"slot\":4173"] {
        assert!(!json.contains(secret), "{secret}");
    }
}

#[test]
fn a_shortlist_has_every_kind_before_a_second_of_one() {
    let report = report("../shop.rdb");
    let kinds: std::collections::BTreeSet<_> = report.findings.iter().map(|finding| finding.kind).collect();
    let (shown, others) = shortlist(&report.findings, kinds.len());
    assert!(others.len() > 3 && shown[0].severity == Severe);
    assert_eq!(kinds, shown.iter().map(|finding| finding.kind).collect());
}

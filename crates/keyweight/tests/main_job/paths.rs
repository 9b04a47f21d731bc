//! Results do not depend on threads or on where batches are cut.

use std::num::NonZeroUsize;

use keyweight_analysis::big::{BigKeys, Thresholds};
use keyweight_analysis::naming::Naming;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::report::Report;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::summary::{SummaryOptions, summarize};
use keyweight_report::rows::{Listing, RowFormat};
use proptest::prelude::*;

use crate::common::testdata;

/// The report, and the listings of all keys and of the big ones.
fn results(dump: &[u8], threads: usize, batch_bytes: usize) -> Result<(Report, String), keyweight_analysis::Error> {
    let parallelism = Parallelism::new(NonZeroUsize::new(threads).unwrap()).with_batch_bytes(batch_bytes);
    let scan = || Scan::open("dump", dump, &ScanOptions { parallelism, ..ScanOptions::default() });
    let mut options = SummaryOptions::default();
    (options.examples, options.top_keys) = (true, 7);
    let summary = summarize(scan()?, &options)?;

    let mut csv = Vec::new();
    let mut listing = Listing::new(RowFormat::Csv, true, &mut csv);
    listing.add_dump(scan()?, &summary.naming)?;
    listing.finish().unwrap();
    let mut big = BigKeys::new(Thresholds { big_elements: 2, ..Thresholds::default() }, Some(30), 0);
    scan()?.run(&mut big)?;
    let listing = Listing::new(RowFormat::Json, false, &mut csv);
    listing.finish_with_big_keys(&big.finish(), &[("dump", &Naming::default())]).unwrap();
    Ok((summary.report, String::from_utf8(csv).unwrap()))
}

#[test]
fn every_fixture_gives_one_result_on_every_path() {
    let files = walkdir::WalkDir::new(testdata("")).into_iter().map(|entry| entry.unwrap().into_path());
    let dumps: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "rdb")).collect();
    assert!(dumps.len() > 40);
    for path in dumps {
        let dump = std::fs::read(&path).unwrap();
        let expected = results(&dump, 1, dump.len()).unwrap();
        for (threads, batch_bytes) in [(1, 23), (3, 2000)] {
            assert!(results(&dump, threads, batch_bytes).unwrap() == expected, "{} on {threads}", path.display());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    /// Without a checksum much damage goes unnoticed, and the model then meets sizes that no server writes.
    #[test]
    fn damage_gives_one_answer_or_one_error_on_every_path(
        server in prop::sample::select(&["redis-6.2.6", "redis-8.8.0", "valkey-9.1.0"]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..4),
        threads in 1..5usize,
        batch_bytes in 30..5000usize,
    ) {
        let mut dump = std::fs::read(testdata(&format!("{server}/types.rdb"))).unwrap();
        dump.truncate(dump.len() - 8);
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut dump) = *byte);
        dump.extend([0; 8]);
        let outcome = |threads, batch_bytes| results(&dump, threads, batch_bytes).map_err(|error| error.to_string());
        let (cut, whole) = (outcome(threads, batch_bytes), outcome(1, dump.len()));
        prop_assert_eq!(cut.as_ref().err(), whole.as_ref().err());
        prop_assert!(cut == whole);
    }
}

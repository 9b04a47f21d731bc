//! Parquet, read back with the library's reader.

mod common;

use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;

use bytes::Bytes;
use common::read;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_report::parquet::ParquetListing;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Row, RowAccessor};

fn write(dump: &[u8], parallelism: Parallelism, out: impl Write + Send) -> Result<(), Box<dyn std::error::Error>> {
    let mut listing = ParquetListing::new(false, out)?;
    let scan = Scan::open("dump", dump, &ScanOptions { parallelism, ..ScanOptions::default() })?;
    listing.add_dump(scan, &Naming::default())?;
    Ok(listing.finish()?)
}

fn file(dump: &[u8], threads: usize, batch_bytes: usize) -> Bytes {
    let mut out = Vec::new();
    write(dump, Parallelism::new(NonZeroUsize::new(threads).unwrap()).with_batch_bytes(batch_bytes), &mut out).unwrap();
    out.into()
}

fn rows(file: Bytes) -> Vec<Row> {
    SerializedFileReader::new(file).unwrap().get_row_iter(None).unwrap().map(Result::unwrap).collect()
}

#[test]
fn rows_have_the_servers_answers() {
    let rows = rows(file(&read("redis-8.8.0/types.rdb"), 1, 1 << 16));
    let mut answers = csv::Reader::from_reader(io::Cursor::new(read("redis-8.8.0/types.keys.csv")));
    let answers: Vec<_> = answers.records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), answers.len());
    for answer in answers {
        let is_same =
            |row: &&Row| row.get_long(0).ok() == answer[0].parse().ok() && row.get_string(2).unwrap() == &answer[1];
        let row = rows.iter().find(is_same).unwrap();
        assert_eq!([row.get_string(1).unwrap(), row.get_string(4).unwrap()], [&answer[2], &answer[3]]);
        assert_eq!(row.get_long(5).ok(), answer[5].parse().ok(), "{answer:?}");
        let expiry = answer[7].parse().ok().map(|expiry: i64| expiry.min(253_402_300_799_999));
        assert_eq!(row.get_timestamp_millis(7).ok(), expiry);
        assert_eq!(row.get_long(13).ok(), answer[8].parse().ok());
    }
}

#[test]
fn bytes_do_not_depend_on_threads_or_batches() {
    // Names that do not compress fill a row group; a late list adds to the dictionaries.
    let mut state = 1u64;
    let mut letter = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        b'#' + (state >> 59) as u8
    };
    let mut dump = b"REDIS0011\xfa\x09redis-ver\x067.2.11".to_vec();
    for number in 0..30_000 {
        let len: u32 = if number < 90 { 100_000 } else { 9 };
        dump.extend([if number == 20_000 { 1 } else { 0 }, 0x80].into_iter().chain(len.to_be_bytes()));
        dump.extend((0..len).map(|_| letter()));
        dump.extend(if number == 20_000 { &b"\x01\x01a"[..] } else { b"\x01a" });
    }
    dump.extend(b"\xff\0\0\0\0\0\0\0\0");

    let usual = file(&dump, 1, 1 << 18);
    assert!(usual == file(&dump, 4, 5000) && usual == file(&dump, 2, 20));
    assert_eq!(SerializedFileReader::new(usual.clone()).unwrap().num_row_groups(), 2);
    let rows = rows(usual);
    assert_eq!(rows.len(), 30_000);
    assert_eq!([19_999, 20_000].map(|number| rows[number].get_string(1).unwrap()), ["string", "list"]);
}

#[test]
fn a_closed_pipe_stays_the_cause() {
    let error_of = |dump: &[u8]| {
        let (_, pipe) = io::pipe().unwrap();
        write(dump, Parallelism::default(), pipe).unwrap_err()
    };
    // A name of 1 MiB outgrows the buffer, so its row group fails.
    let error = error_of(&[&b"REDIS0003\0\x80\0\x10\0\0"[..], &vec![b'k'; 1 << 20], b"\x01v\xff"].concat());
    assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), ErrorKind::BrokenPipe);
    // A small file is first written with its footer.
    assert_eq!(error_of(&read("shop.rdb")).downcast_ref::<io::Error>().unwrap().kind(), ErrorKind::BrokenPipe);
}

//! Compression, directories and AOFs.

use std::io::{Cursor, Read};

use keyweight_analysis::backup::Backup;

use crate::common::{Scratch, column, gzip, lz4, read, shard, zstd};

const SKIPPABLE: &[u8] = b"\x53\x2a\x4d\x18\x04\0\0\0skip";

#[test]
fn every_compressed_form_gives_the_plain_files_report() {
    let (scratch, plain) = (Scratch::new(), shard(1));
    let (front, back) = plain.split_at(700_001);
    let forms = [
        gzip(&plain),
        [gzip(&front[..3]), gzip(&front[3..]), gzip(b""), gzip(back)].concat(),
        zstd(&plain),
        [SKIPPABLE, &zstd(front), SKIPPABLE, &zstd(back), SKIPPABLE].concat(),
        lz4(&plain),
        [&lz4(front), &lz4(b""), SKIPPABLE, &lz4(back)].concat(),
        [&b"VCS\x01\x01\x00\x01"[..], &lz4(&plain)].concat(),
        gzip(&zstd(&plain)),
    ];
    let expected = scratch.put("stdin", &plain).json("report stdin");
    assert_eq!(expected["totals"]["keys"], 100);
    for form in forms {
        assert_eq!(scratch.put("stdin", &form).json("report stdin --threads 1"), expected);
        assert_eq!(scratch.pipe(&form, "report - -f json --threads 3").json(), expected);
    }
}

#[test]
fn no_cut_or_flipped_stream_passes_for_whole() {
    let plain = &read("shop.rdb")[..2000];
    for (name, stream) in [("gzip", gzip(plain)), ("zstd", zstd(plain)), ("lz4", lz4(plain))] {
        let unpack = |stream: &[u8]| {
            let (backup, mut bytes) = (Backup::open(Cursor::new(stream.to_vec()))?, Vec::new());
            backup.into_reader().read_to_end(&mut bytes).map(|_| bytes)
        };
        for place in 4..stream.len() {
            assert_eq!(unpack(&stream[..place]).unwrap_err().to_string(), format!("the {name} stream is truncated"));
            let mut flipped = stream.clone();
            flipped[place] ^= 1 << (place % 8);
            match unpack(&flipped) {
                // Some bits of a header mean nothing.
                Ok(bytes) => assert!(bytes == plain, "{name}: byte {place}"),
                Err(error) => assert!(error.to_string().starts_with(&format!("the {name} stream")), "{error}"),
            }
        }
    }
}

#[test]
fn a_stream_that_is_cut_after_the_dump_still_fails() {
    let stream = gzip(&shard(1));
    for threads in [1, 2] {
        let run = Scratch::new().pipe(&stream[..stream.len() - 2], &format!("- --threads {threads}"));
        run.assert_refused(3, "stdin: cannot read: the gzip stream is truncated");
    }
}

#[test]
fn other_archives_are_named() {
    let tar = [&[b'a'; 257][..], b"ustar\x0000", &[0; 300]].concat();
    let archives: [(_, &[u8]); 5] = [
        ("tar", &tar),
        ("tar", &gzip(&tar)),
        ("zip", b"PK\x03\x04\x14\0"),
        ("xz", b"\xfd7zXZ\0\0"),
        ("bzip2", b"BZh91AY&SY"),
    ];
    for (format, bytes) in archives {
        Scratch::new().put("backup", bytes).run("report backup").assert_refused(3, &format!("in {format} format"));
    }
}

#[test]
fn a_directory_gives_its_dumps_in_order_at_any_thread_count() {
    let scratch = Scratch::new();
    scratch.put("d/b/dump.rdb", shard(1)).put("d/a/snapshot", gzip(&shard(2))).put("d/c.rdb.zst", zstd(&shard(3)));
    scratch.put("d/c.rdb.zst.sha256", "abc").put("d/log.gz", gzip(b"REDIS is up\n")).put("d/_SUCCESS", "");
    scratch.succeed("report d -o d/report.json");
    let report = scratch.json("report d --threads 1");
    assert_eq!(column(&report["sources"], "name"), ["d/a/snapshot", "d/b/dump.rdb", "d/c.rdb.zst"]);
    assert_eq!(report["totals"]["keys"], 300);
    assert_eq!(
        report["notices"][0],
        "d: passed over 4 other files: d/_SUCCESS, d/c.rdb.zst.sha256, d/log.gz, d/report.json"
    );
    assert_eq!(scratch.json("report d --threads 8"), report);
    scratch.put("none/notes.txt", "hello").run("report none").assert_refused(3, "holds no dump");
}

#[test]
fn a_damaged_dump_in_a_directory_is_never_passed_over() {
    let flipped = |place: usize| {
        let mut bytes = shard(2);
        bytes[place] ^= 0x40;
        bytes
    };
    let damaged: [(_, &[u8]); 8] = [
        ("b.rdb", b""),
        ("b.RDB.gz", b""),
        ("b.rdb-20270101", &[0; 4096]),
        ("b.rdb", &flipped(0)),
        ("snapshot", &flipped(2)),
        ("snapshot", b"RED"),
        ("snapshot.gz", &gzip(&shard(2))[..12]),
        ("appendonly.aof", b"*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n"),
    ];
    for (name, bytes) in damaged {
        let name = format!("d/{name}");
        Scratch::new().put("d/a.rdb", shard(1)).put(&name, bytes).run("report d").assert_refused(3, &name);
    }
}

#[test]
fn a_file_counts_once_under_any_name() {
    let scratch = Scratch::new();
    std::fs::hard_link(scratch.put("d/a.rdb", shard(1)).path("d/a.rdb"), scratch.path("link")).unwrap();
    let run = scratch.succeed("keys d/a.rdb ./d/a.rdb d link");
    assert_eq!(run.out.lines().count(), 101);
    assert!(run.err.contains("link: the same file as d/a.rdb, counted once"), "{}", run.err);
}

#[test]
fn an_aof_gives_its_base_and_counts_its_commands() {
    let scratch = Scratch::new();
    let [manifest, base, first, second] =
        ["manifest", "2.base.rdb", "2.incr.aof", "3.incr.aof"].map(|ending| format!("aof/a.aof.{ending}"));
    let lines = "file a.aof.1.base.rdb seq 1 type h\nfile a.aof.2.base.rdb seq 2 type b\n\
                 file a.aof.2.incr.aof seq 2 type i startoffset 9\nfile a.aof.3.incr.aof seq 3 type i\n";
    scratch.put(&manifest, lines).put("aof/a.aof.1.base.rdb", shard(2)).put(&base, shard(1));
    scratch.put(&first, "").put(&second, "");
    assert!(scratch.succeed("keys aof").err.contains("only the base"));

    let command = "*2\r\n$3\r\nDEL\r\n$1\r\na\r\n";
    scratch.put(&first, command).put(&second, command.repeat(2));
    for inputs in ["aof", &manifest, &base, &format!("{base} {first} {second} {manifest}")] {
        let report = scratch.json(&format!("report {inputs}"));
        assert_eq!(column(&report["sources"], "name"), [&base[..]]);
        assert_eq!(report["sources"][0]["unread_commands"], 3);
    }
    scratch.run(&format!("report aof -o {first}")).assert_refused(2, "overwrite an input");
    scratch.put(&second, "garbage").run("report aof").assert_refused(3, "a.aof.3.incr.aof: the AOF is corrupt");
    std::fs::remove_file(scratch.path(&second)).unwrap();
    scratch.run("report aof").assert_refused(3, "a.aof.3.incr.aof: cannot open");
    scratch.put(&manifest, "file ../x seq 1 type b\n").run("report aof").assert_refused(3, "line 1");
}

/// The manifest is as Redis 8.8 writes it.
#[test]
fn an_aof_may_have_any_name() {
    let scratch = Scratch::new();
    let lines = r#"file "donn\xc3\xa9es 1.aof.1.base.rdb" seq 1 type b"#;
    scratch.put("aof/données 1.aof.manifest", lines).put("aof/données 1.aof.1.base.rdb", shard(1));
    assert_eq!(scratch.json("report aof")["sources"][0]["name"], "aof/données 1.aof.1.base.rdb");
}

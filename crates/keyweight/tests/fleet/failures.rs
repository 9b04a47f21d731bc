//! `--keep-going` and `--salvage`.

use crate::common::{Scratch, column, dump, family, gzip, read, shard};

#[test]
fn one_bad_input_fails_the_run_unless_it_keeps_going() {
    let scratch = Scratch::new();
    let mut flipped = read("shop.rdb");
    *flipped.last_mut().unwrap() ^= 1;
    scratch.put("a", gzip(&shard(1))).put("bad", flipped).put("c", gzip(&shard(2)));
    scratch.run("report a bad c -o r.json").assert_refused(3, "bad: the dump is corrupt");
    assert!(!scratch.path("r.json").exists());

    let run = scratch.run("report a bad missing c --keep-going -q -o r.json");
    assert_eq!((run.code, run.err.matches("error: ").count()), (3, 2));
    let again = scratch.run("report r.json -f json");
    let report = again.json();
    assert_eq!((again.code, &report["partial"], &report["totals"]["keys"]), (3, &true.into(), &200.into()));
    assert_eq!(column(&report["failures"], "source"), ["missing", "bad"]);

    for command in ["keys", "keys --patterns", "big -f csv"] {
        let run = scratch.run(&format!("{command} a bad c --keep-going"));
        assert_eq!((run.code, run.out), (3, scratch.succeed(&format!("{command} a c")).out), "{command}");
    }
    scratch.run("report bad --keep-going").assert_refused(3, "no input could be read");
}

#[test]
fn salvage_counts_the_keys_ahead_of_a_cut() {
    let (scratch, keys) = (Scratch::new(), family("user", 0..9000, 100));
    let whole = dump(0, std::slice::from_ref(&keys));
    let cut = &whole[..dump(0, &[keys[..7000].to_vec()]).len() + 50];
    let run = scratch.pipe(cut, "report - --salvage -f json");
    let report = run.json();
    assert_eq!((run.code, &report["partial"], &report["totals"]["keys"]), (3, &true.into(), &7000.into()));
    assert_eq!(report["failures"][0]["salvaged"], true);
    assert!(run.err.contains("the last good key is \"user:6999\""), "{}", run.err);

    let stream = gzip(&whole);
    scratch.put("cut.gz", &stream[..stream.len() / 2]);
    let run = scratch.run("keys cut.gz --salvage --threads 1");
    assert!((3000..6000).contains(&run.out.lines().count()));
    assert_eq!(scratch.run("keys cut.gz --salvage --threads 8").out, run.out);
    assert_eq!(scratch.put("whole", whole).json("report whole --salvage")["partial"], false);
}

#[test]
fn salvage_stops_at_damage_that_only_a_worker_sees() {
    let scratch = Scratch::new();
    let [ahead, behind] = [0..5000, 5000..15_000].map(|numbers| dump(0, &[family("user", numbers, 100)]));
    let false_listpack = b"\x10\x01h\x09not whole";
    let header = dump(0, &[]).len() - 9;
    scratch.put("d", [&ahead[..ahead.len() - 9], false_listpack, &behind[header..]].concat());
    let reports =
        [1, 2, 8].map(|threads| scratch.run(&format!("report d --salvage -f json --threads {threads}")).json());
    assert_eq!(reports[0]["totals"]["keys"], 5000);
    assert!(reports.iter().all(|report| *report == reports[0]));
}

#[test]
fn a_salvaged_result_is_marked_in_every_format() {
    let scratch = Scratch::new();
    scratch.put("whole", shard(1)).put("cut", &shard(1)[..500_000]);
    let commands = [
        ("report", "text json markdown"),
        ("keys", "csv jsonl json"),
        ("big", "text csv json"),
        ("patterns", "text csv json folded"),
        ("patterns --tree", "text csv json"),
        ("slots", "text csv json"),
        ("export", "jsonl"),
        ("diff whole", "text csv json markdown"),
    ];
    assert!(scratch.run("report cut --salvage -f prometheus").out.contains("\nkeyweight_failed_inputs 1\n"));
    for (command, formats) in commands {
        for format in formats.split(' ') {
            let run = scratch.run(&format!("{command} cut --salvage -f {format}"));
            assert!(run.code == 3 && run.out.contains("partial"), "{command} as {format}: {}", run.out);
        }
    }
}

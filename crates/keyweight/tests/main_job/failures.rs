//! Bad input, wrong usage, and output that cannot be written.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use crate::common::{keyweight, piped, run, testdata, text};

/// The exit code and the message.
fn failure(words: &[&str]) -> (i32, String) {
    let run = run(words);
    (run.code, run.err)
}

#[test]
fn an_address_gets_advice_and_its_password_is_not_repeated() {
    let (code, said) = failure(&["redis://:secret@cache.invalid:6379"]);
    assert!(code == 3 && said.contains("connects to nothing") && !said.contains("secret"), "{said}");
}

#[test]
fn a_bad_dump_gets_one_message_and_leaves_the_output_as_it_was() {
    let good = fs::read(testdata("shop.rdb")).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() - 3] ^= 1;
    let folder = tempfile::tempdir().unwrap();
    let (input, old, new) = (folder.path().join("in.rdb"), folder.path().join("old"), folder.path().join("new"));
    fs::write(&old, "yesterday").unwrap();
    for (contents, cause) in [
        (None, "cannot open"),
        (Some(&b""[..]), "empty"),
        (Some(b"just some text\n"), "not an RDB file"),
        (Some(&good[..good.len() / 2]), "truncated (at byte"),
        (Some(&flipped), "checksum"),
        (Some(&[&good[..], &good].concat()), "second dump"),
    ] {
        contents.inspect(|bytes| fs::write(&input, bytes).unwrap());
        for command in ["report", "keys", "big", "patterns"] {
            for output in [&old, &new] {
                let (code, said) = failure(&[command, input.to_str().unwrap(), "-o", output.to_str().unwrap()]);
                assert!(
                    code == 3 && said.lines().count() == 1 && said.contains("in.rdb") && said.contains(cause),
                    "{said}"
                );
            }
            assert_eq!(fs::read(&old).unwrap(), b"yesterday");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1 + usize::from(contents.is_some()));
        }
    }
}

#[test]
fn rows_may_precede_an_error_but_a_report_never_does() {
    let dump = fs::read(testdata("shop.rdb")).unwrap();
    let cut = &dump[..dump.len() / 2];
    for command in ["report", "big", "patterns"] {
        let output = piped(&[command, "-"], cut);
        assert_eq!((output.code, output.out.len()), (3, 0));
    }
    let output = piped(&["keys", "-"], cut);
    let (listed, said) = (output.out, output.err);
    let last_key = &crate::parse_csv(&listed).pop().unwrap()["key"];
    assert!(said.contains(&format!("the last good key is \"{last_key}\"")) && said.contains("Redis 7.2.11"), "{said}");
}

#[test]
fn wrong_usage_exits_2_and_names_the_mistake() {
    for (words, named) in [
        (&[][..], "Examples:"),
        (&["repot", "shop.rdb"], "'report'"),
        (&["keys"], "<INPUT>"),
        (&["shop.rdb", "big", "--top", "3"], "a command goes first: keyweight big"),
        (&["shop.rdb", "inspect", "cart", "--values"], "a command goes first: keyweight inspect"),
        (&["inspect", "queue:emails", "shop.rdb"], "give the dump first"),
        (&["shop.rdb", "--no-such-flag"], "--no-such-flag"),
        (&["keys", "shop.rdb", "--type", "hashes"], "zset"),
        (&["keys", "shop.rdb", "--match", "a:<nope>"], "<int>"),
        (&["keys", "shop.rdb", "--min-size", "big"], "--min-size"),
        (&["keys", "shop.rdb", "--threads", "0"], "--threads"),
        (&["keys", "shop.rdb", "--server", "memcached-1"], "valkey-9.1"),
        (&["keys", "shop.rdb", "--set", "hash-max-listpack-entries"], "NAME=VALUE"),
        (&["big", "shop.rdb", "-o", "big.html"], "--format"),
    ] {
        let (code, said) = failure(words);
        assert!(code == 2 && said.contains(named), "{words:?}: {said}");
    }
}

#[test]
fn the_extension_picks_the_format_unless_one_is_given() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.JSON");
    for (words, format) in [(&[][..], "json"), (&["--format", "csv"], "csv")] {
        assert_eq!(text(&[&["big", "shop.rdb", "-o", path.to_str().unwrap()], words].concat()), "");
        assert_eq!(fs::read_to_string(&path).unwrap(), text(&["big", "shop.rdb", "--format", format]));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut child =
        keyweight(&["keys", "shop.rdb", "-f", "json"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::Write;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn an_input_is_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let (dump, link) = (folder.path().join("dump"), folder.path().join("link"));
        fs::copy(testdata("special/lru.rdb"), &dump).unwrap();
        symlink(&dump, &link).unwrap();
        for output in [&dump, &link].map(|path| path.to_str().unwrap()) {
            assert_eq!(failure(&["keys", dump.to_str().unwrap(), "-o", output]).0, 2);
            let from_stdin = keyweight(&["keys", "-", "-o", output]).stdin(fs::File::open(&dump).unwrap()).output();
            assert_eq!(from_stdin.unwrap().status.code(), Some(2));
        }
        assert_eq!(fs::read(&dump).unwrap(), fs::read(testdata("special/lru.rdb")).unwrap());
    }

    #[test]
    fn links_and_devices_are_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let (link, expected) = (folder.path().join("link"), text(&["big", "shop.rdb"]));
        symlink("target", &link).unwrap();
        text(&["big", "shop.rdb", "-o", link.to_str().unwrap()]);
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(folder.path().join("target")).unwrap(), expected);
        assert_eq!(text(&["big", "shop.rdb", "-o", "/dev/stdout"]), expected);
    }

    #[test]
    fn a_full_disk_or_a_missing_folder_exits_3() {
        for (command, output, cause) in
            [("keys", "/dev/full", "No space"), ("report", "/dev/full", "No space"), ("report", "none/out", "none/out")]
        {
            let (code, said) = failure(&[command, "shop.rdb", "-o", output]);
            assert!(code == 3 && said.contains(cause), "{said}");
        }
    }

    #[test]
    fn a_killed_run_leaves_no_file_behind() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("keys.csv");
        fs::write(&path, "yesterday").unwrap();
        let mut child = keyweight(&["keys", "-", "-o", path.to_str().unwrap()]).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(&crate::common::more_than_a_pipe()).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!((fs::read(&path).unwrap(), fs::read_dir(folder.path()).unwrap().count()), (b"yesterday".into(), 1));
    }
}

use std::fs;
use std::path::Path;

use keyweight_analysis::name::escape;
use serde_json::Value;

use crate::common::{Run, keyweight, testdata};

const TYPES: &str = "redis-8.8.0/types.rdb";

/// The exit code, stdout and stderr.
fn run(command: &str, input: &Path, words: &[&str]) -> (i32, String, String) {
    let run = Run::of(keyweight(&[command]).arg(input).args(words), b"");
    (run.code, run.out, run.err)
}

/// A dump of sets of one member.
fn write_sets(path: &Path, names: &[&[u8]]) {
    let set = |name: &&[u8]| [&[2, name.len() as u8], *name, b"\x01\x01m"].concat();
    fs::write(path, [b"REDIS0003\xfe\x00".into(), names.iter().flat_map(set).collect(), vec![0xff]].concat()).unwrap();
}

#[test]
fn any_name_can_be_given() {
    for name in ["-7", "", r"\xff\x00k", r"back\\slash", "用户:1:名字", "12345"] {
        let (code, out, _) = run("inspect", &testdata(TYPES), &[name, "--format", "json"]);
        assert_eq!((code, &serde_json::from_str::<Value>(&out).unwrap()["key"]), (0, &name.into()));
    }
}

#[test]
fn a_name_that_leads_to_no_one_key_gets_help() {
    for (words, help) in [
        (&["string:short"][..], "choose one with --db"),
        (&["only:in:3", "--db", "0"], "database 3 of"),
        (&["Hash:Pakced"], "are:\n  \"hash:packed\""),
        (&["nothing like it"], "keys --match"),
        (&[r"back\slash"], "the backslash at byte 5"),
    ] {
        for command in ["inspect", "plan"] {
            let (code, out, said) = run(command, &testdata(TYPES), words);
            assert!(code == 2 && out.is_empty() && said.contains(help), "{words:?}: {said}");
        }
    }
    assert!(run("inspect", &testdata(TYPES), &["string:short", "--db", "3", "--values"]).1.contains("in-database-3"));
}

#[test]
fn redaction_hides_every_name() {
    for (key, secrets) in [
        ("stream:nodes", &["nodes", "billing", "audit", "\"one\"", "\"n\""][..]),
        ("hash:ttl-table", &["ttl-table", "\"a\"", "\"c\"", "three"]),
        ("{tag}:name", &["\"tag\"", ":name"]),
        ("hash:pakced", &["hash:"]),
    ] {
        let (_, out, said) = run("inspect", &testdata(TYPES), &[key, "--redact", "--format", "json"]);
        let all = out + &said;
        assert!(all.contains("*#") && secrets.iter().all(|secret| !all.contains(secret)), "{all}");
    }
    assert_eq!(run("inspect", &testdata(TYPES), &["hash:many", "--redact", "--values"]).0, 2);
    assert_eq!(run("plan", &testdata(TYPES), &["hash:many", "--redact"]).0, 2);
}

#[test]
fn damage_after_the_key_is_still_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut dump = fs::read(testdata(TYPES)).unwrap();
    *dump.last_mut().unwrap() ^= 1;
    fs::write(folder.path().join("dump.rdb"), dump).unwrap();
    for command in ["inspect", "plan"] {
        let (code, out, said) = run(command, &folder.path().join("dump.rdb"), &["hash:many"]);
        assert!(code == 3 && out.is_empty() && said.contains("checksum"), "{said}");
    }
}

#[test]
fn names_are_sought_and_avoided_on_every_shard() {
    let folder = tempfile::tempdir().unwrap();
    write_sets(&folder.path().join("a.rdb"), &[b"(t)big:shard:1", b"twice"]);
    write_sets(&folder.path().join("b.rdb"), &[b"{t}big", b"twice"]);
    let plan: Value = serde_json::from_str(&run("plan", folder.path(), &["{t}big", "-f", "json"]).1).unwrap();
    assert_eq!((&plan["split"]["prefix"], &plan["split"]["slots"]), (&"(t)big:shard2:".into(), &2.into()));
    let (code, _, said) = run("inspect", folder.path(), &["twice"]);
    assert!(code == 2 && said.contains("a.rdb") && said.contains("b.rdb"), "{said}");
}

#[test]
fn a_name_is_only_data_in_commands_and_in_the_script() {
    let (folder, name) = (tempfile::tempdir().unwrap(), b"a\"'\n```$(b) \\\xff");
    let literal = r#""a\x22\x27\x0a\x60\x60\x60\x24\x28b\x29\x20\x5c\xff""#;
    write_sets(&folder.path().join("dump.rdb"), &[name]);
    let output = |words: &[&str]| run("plan", &folder.path().join("dump.rdb"), &[&[&*escape(name)], words].concat()).1;
    assert!(output(&[]).contains(&format!("\nUNLINK {literal}\n")));
    let script = output(&["--script"]);
    assert!(script.contains(&format!("\nKEY: bytes = b{literal}\n")) && !script.contains("$(b)"));
}

#[test]
fn a_python_file_gets_the_script() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("split.py");
    assert_eq!(run("plan", &testdata(TYPES), &["hash:many", "-o", path.to_str().unwrap()]).0, 0);
    assert_eq!(fs::read_to_string(path).unwrap(), run("plan", &testdata(TYPES), &["hash:many", "--script"]).1);
}

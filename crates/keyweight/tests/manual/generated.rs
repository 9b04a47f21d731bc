//! Help, completions and manual pages.

use crate::common::{Scratch, keyweight, read, text};

/// The names in the list of commands that `--help` shows.
fn commands() -> Vec<String> {
    let help = text(&["--help"]);
    let rows = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = Vec::from_iter(rows.map(|row| row.split_whitespace().next().unwrap().to_owned()));
    assert_eq!(names.len(), 13, "{help}");
    names.into_iter().filter(|name| name != "help").collect()
}

/// The long options of a command, without their dashes.
fn options(command: &str) -> Vec<String> {
    let help = text(&[command, "--help"]);
    let names = help.lines().filter_map(|line| line.get(6..)?.strip_prefix("--")?.split(' ').next());
    let names = Vec::from_iter(names.map(str::to_owned));
    assert!(names.contains(&"threads".into()), "{help}");
    names
}

#[test]
fn every_command_has_a_page_with_its_options_and_examples() {
    let scratch = Scratch::new();
    scratch.succeed("man --dir share/man1");
    let page = |name: &str| std::fs::read_to_string(scratch.path(&format!("share/man1/{name}.1"))).unwrap();
    assert_eq!(page("keyweight"), text(&["man"]));
    for command in commands() {
        assert!(page("keyweight").contains(&format!("keyweight\\-{command}(1)")), "{command}");
        let page = page(&format!("keyweight-{command}")).replace("\\-", "-");
        assert!(page.split_once(".SH EXAMPLES").unwrap().1.contains(&format!("keyweight {command} ")), "{page}");
        for option in options(&command) {
            assert!(page.contains(&format!("\\fB--{option}\\fR")), "--{option} of {command}");
        }
    }
    scratch.put("file", "").run("man --dir file").assert_refused(3, "file: cannot write");
}

#[test]
fn every_shell_is_told_of_every_command_and_option() {
    let words = Vec::from_iter(commands().into_iter().flat_map(|command| [options(&command), vec![command]].concat()));
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = text(&["completions", shell]);
        assert_eq!(words.iter().find(|word| !script.contains(*word)), None, "{shell}");
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_options_and_values() {
    let script = text(&["completions", "bash"]);
    for (typed, expected) in [
        ("pat", "patterns"),
        ("plan --keep", "--keep-tag"),
        ("keys --format pa", "parquet"),
        ("a.rdb --ser", "--server"),
    ] {
        let complete = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _keyweight keyweight "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[@]}""#;
        let session = format!("{script}\nCOMP_WORDS=(keyweight {typed})\n{complete}");
        let run = crate::common::Run::of(&mut std::process::Command::new("bash"), session.as_bytes());
        assert_eq!(run.text().trim(), expected);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for words in [&["man"][..], &["completions", "fish"], &["completions", "bash"]] {
        let output = keyweight(words).stdout(std::io::pipe().unwrap().1).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_dump_that_is_named_like_a_command_can_be_read() {
    for name in ["man", "completions", "big"] {
        let scratch = Scratch::new();
        scratch.put(name, read("special/lru.rdb")).put("a.rdb", read("special/empty.rdb"));
        let keys = &scratch.json(&format!("report {name}"))["totals"]["keys"];
        assert!(keys.as_u64() > Some(0));
        for line in [format!("./{name}"), format!("a.rdb {name}")] {
            assert_eq!(&scratch.json(&line)["totals"]["keys"], keys, "{line}");
        }
    }
}

#[test]
fn help_lists_the_input_first() {
    for command in ["report", "keys", "big", "check", "patterns", "slots", "export"] {
        assert!(text(&[command, "--help"]).contains("\nArguments:\n  <INPUT>..."), "{command}");
    }
}

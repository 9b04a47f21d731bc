//! Running the command, and what comes of it.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::testdata;

/// A run that has ended.
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A refusal may come before all of the input is taken.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        });
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap_or_else(|| panic!("{}: {err}", output.status)), out, err }
    }

    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.code, 0, "{}", self.err);
        self.out
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}", self.err))
    }

    #[track_caller]
    pub fn assert_refused(&self, code: i32, cause: &str) {
        assert!(self.err.contains(cause), "{cause:?} is not in {:?}", self.err);
        assert_eq!((self.code, &self.out[..]), (code, ""), "{}", self.err);
    }
}

/// The command, to be run in `testdata`.
pub fn keyweight(words: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keyweight"));
    command.args(words).current_dir(testdata("")).env_remove("KEYWEIGHT_REDACT_KEY");
    command
}

pub fn piped(words: &[&str], stdin: &[u8]) -> Run {
    Run::of(&mut keyweight(words), stdin)
}

pub fn run(words: &[&str]) -> Run {
    piped(words, b"")
}

#[track_caller]
pub fn text(words: &[&str]) -> String {
    run(words).text()
}

#[track_caller]
pub fn json(words: &[&str]) -> Value {
    serde_json::from_str(&text(&[words, &["--format", "json"]].concat())).unwrap()
}

/// One field of each row.
pub fn column<'v>(rows: &'v Value, field: &str) -> Vec<&'v Value> {
    rows.as_array().unwrap().iter().map(|row| &row[field]).collect()
}

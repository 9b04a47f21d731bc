//! A directory to run the command in.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::{Run, keyweight};

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// `line` is split at spaces, and may start with `NAME=VALUE`.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ').peekable();
        let variable = words.next_if(|word| word.contains('=')).and_then(|word| word.split_once('='));
        let mut command = keyweight(&Vec::from_iter(words));
        command.envs(variable).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.pipe(b"", line)
    }

    pub fn pipe(&self, stdin: &[u8], line: &str) -> Run {
        Run::of(&mut self.command(line), stdin)
    }

    #[track_caller]
    pub fn succeed(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.code, 0, "{line}: {}", run.err);
        run
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.succeed(&format!("{line} --format json")).json()
    }
}

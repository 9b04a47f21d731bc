//! A directory to run the command in, and dumps to put there.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Scratch(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}", self.err))
    }

    #[track_caller]
    pub fn assert_refused(&self, code: i32, cause: &str) {
        assert!(self.err.contains(cause), "{cause:?} is not in {:?}", self.err);
        assert_eq!((self.code, &self.out[..]), (code, ""), "{}", self.err);
    }
}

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

    pub fn run(&self, line: &str) -> Run {
        self.pipe(b"", line)
    }

    /// `line` is split at spaces, and may start with `NAME=VALUE`.
    pub fn pipe(&self, stdin: &[u8], line: &str) -> Run {
        let mut words = line.split(' ').peekable();
        let variable = words.next_if(|word| word.contains('=')).and_then(|word| word.split_once('='));
        let mut command = Command::new(env!("CARGO_BIN_EXE_keyweight"));
        command.env_remove("KEYWEIGHT_REDACT_KEY").envs(variable).args(words).current_dir(self.0.path());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || pipe.write_all(stdin));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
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

/// A file of the repository.
pub fn read(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

/// Names such as `user:7` with the length of each one's value.
pub fn family(prefix: &str, numbers: std::ops::Range<u32>, len: u32) -> Vec<(String, u32)> {
    numbers.map(|number| (format!("{prefix}:{number}"), len)).collect()
}

/// A dump of strings, without a checksum or a replication ID, that was saved on this day.
pub fn dump(day: u32, families: &[Vec<(String, u32)>]) -> Vec<u8> {
    let string = |text: &str| [&[0x80][..], &(text.len() as u32).to_be_bytes(), text.as_bytes()].concat();
    let mut bytes = b"REDIS0011\xfa\x09redis-ver\x067.2.11\xfa\x05ctime".to_vec();
    bytes.extend(string(&(1_700_000_000 + day * 86_400).to_string()));
    for (name, len) in families.concat() {
        bytes.extend([vec![0], string(&name), string(&"v".repeat(len as usize))].concat());
    }
    [&bytes[..], b"\xff\0\0\0\0\0\0\0\0"].concat()
}

/// The dump of one of several shards, with 100 keys.
pub fn shard(number: u32) -> Vec<u8> {
    let ids = number * 1000..number * 1000 + 50;
    dump(0, &[family("user", ids.clone(), 10 + number), family("page", ids, 20_000 + 5000 * number)])
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn lz4(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lz4::EncoderBuilder::new().build(Vec::new()).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().0
}

/// One field of each row.
pub fn column<'v>(rows: &'v Value, field: &str) -> Vec<&'v Value> {
    rows.as_array().unwrap().iter().map(|row| &row[field]).collect()
}

//! The server releases that keyweight is checked against, and their installation.

use std::path::{self, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::sync::Mutex;
use std::{env, fmt};

use anyhow::{Context, Result};

use crate::{in_repository, output_of};

/// One release of Redis or Valkey, named as in `redis-7.2.11`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    product: &'static str,
    version: (u8, u8, u8),
}

pub const REDIS_6_2: Release = Release { product: "redis", version: (6, 2, 6) };
pub const REDIS_7_0: Release = Release { product: "redis", version: (7, 0, 12) };
pub const REDIS_7_2: Release = Release { product: "redis", version: (7, 2, 11) };
pub const REDIS_7_4: Release = Release { product: "redis", version: (7, 4, 7) };
pub const REDIS_8_6: Release = Release { product: "redis", version: (8, 6, 2) };
pub const REDIS_8_8: Release = Release { product: "redis", version: (8, 8, 0) };
pub const VALKEY_9_0: Release = Release { product: "valkey", version: (9, 0, 3) };
pub const VALKEY_9_1: Release = Release { product: "valkey", version: (9, 1, 0) };
pub const ALL: [Release; 8] =
    [REDIS_6_2, REDIS_7_0, REDIS_7_2, REDIS_7_4, REDIS_8_6, REDIS_8_8, VALKEY_9_0, VALKEY_9_1];

impl Release {
    pub fn is_redis(self) -> bool {
        self.product == "redis"
    }

    /// Valkey forked from Redis 7.2, so versions compare across the two products only up to there.
    pub fn is_at_least(self, other: Release) -> bool {
        self.version >= other.version
    }

    /// The path of the release's `server` or `cli` program, installed from conda-forge on first use.
    pub fn program(self, role: &str) -> Result<PathBuf> {
        static INSTALLING: Mutex<()> = Mutex::new(());
        let _one_at_a_time = INSTALLING.lock();

        let cache = env::var_os("KEYWEIGHT_SERVERS").map_or_else(|| in_repository("target/servers"), PathBuf::from);
        let prefix = path::absolute(cache.join(self.to_string()))?;
        let program = prefix.join(format!("bin/{}-{role}", self.product));
        if !program.exists() {
            eprintln!("installing {self} into {}", prefix.display());
            let package = self.to_string().replace('-', "-server=");
            output_of(
                Command::new("micromamba").args(["create", "-qy", "-c", "conda-forge", &package, "-p"]).arg(prefix),
            )
            .with_context(|| format!("cannot install {self}"))?;
        }
        Ok(program)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (major, minor, patch) = self.version;
        write!(formatter, "{}-{major}.{minor}.{patch}", self.product)
    }
}

impl FromStr for Release {
    type Err = String;

    /// Takes a full name, or one without its patch number.
    fn from_str(name: &str) -> Result<Self, String> {
        let is_named = |release: &Release| {
            let full = release.to_string();
            full == name || full.rsplit_once('.').is_some_and(|(line, _)| line == name)
        };
        ALL.into_iter().find(is_named).ok_or_else(|| format!("choose from {}", ALL.map(|r| r.to_string()).join(", ")))
    }
}

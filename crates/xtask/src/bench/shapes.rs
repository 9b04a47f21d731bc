//! The dumps that are timed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::release::{REDIS_6_2, REDIS_7_2, REDIS_8_8, Release, VALKEY_9_1};
use crate::server::{ALL_SLOTS, Launch};
use crate::workload::Workload;

pub struct Shape {
    pub name: &'static str,
    pub role: Role,
    pub server: Release,
    workload: &'static str,
    scale: f64,
    setting: Option<(&'static str, &'static str)>,
    is_cluster: bool,
}

/// How much is timed on a shape.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Every format and input, and the `rdb` crate.
    Main,
    /// Each command's first format.
    Unusual,
    /// `rdbtools`, which reads nothing newer than Redis 6.2 and takes minutes on a large dump.
    Old,
    /// Every format, where starting up decides.
    Small,
}

const fn shape(name: &'static str, role: Role) -> Shape {
    Shape { name, role, server: REDIS_7_2, workload: name, scale: 1.0, setting: None, is_cluster: false }
}

pub const SHAPES: [Shape; 16] = [
    shape("tiny", Role::Main),
    shape("cache", Role::Main),
    shape("objects", Role::Main),
    shape("giants", Role::Main),
    shape("mixed", Role::Main),
    shape("names", Role::Unusual),
    shape("long-names", Role::Unusual),
    shape("binary-names", Role::Unusual),
    shape("streams", Role::Unusual),
    Shape { server: REDIS_8_8, ..shape("field-ttls", Role::Unusual) },
    Shape { workload: "mixed", scale: 0.4, server: VALKEY_9_1, is_cluster: true, ..shape("cluster", Role::Unusual) },
    Shape {
        workload: "tiny",
        scale: 0.4,
        setting: Some(("maxmemory-policy", "allkeys-lfu")),
        ..shape("lfu", Role::Unusual)
    },
    Shape {
        workload: "objects",
        scale: 0.4,
        setting: Some(("rdbcompression", "no")),
        ..shape("uncompressed", Role::Unusual)
    },
    Shape { workload: "objects", scale: 0.4, server: REDIS_6_2, ..shape("ziplists", Role::Unusual) },
    Shape { workload: "mixed", scale: 0.05, server: REDIS_6_2, ..shape("old", Role::Old) },
    Shape { workload: "mixed", scale: 0.00003, ..shape("small", Role::Small) },
];

impl Shape {
    /// The path of a dump, which the server writes on first use.
    pub fn dump(&self, seed: u32, cache: &Path) -> Result<PathBuf> {
        let path = cache.join(format!("{}-{seed}.rdb", self.name));
        if !path.exists() {
            eprintln!("writing {}", path.display());
            let mut launch = Launch { slots: self.is_cluster.then_some(ALL_SLOTS), ..Launch::new(self.server) };
            if let Some((name, value)) = self.setting {
                launch = launch.set(name, value);
            }
            let unfinished = path.with_extension("part");
            Workload { name: self.workload, scale: self.scale, seed }.dump(&launch, &unfinished)?;
            fs::rename(unfinished, &path)?;
        }
        Ok(path)
    }
}

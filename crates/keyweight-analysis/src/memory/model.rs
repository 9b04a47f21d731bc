//! One server to size keys for: a release line, an allocator and settings.

use std::collections::BTreeMap;
use std::fmt;

use keyweight_rdb::Origin;
use serde::{Deserialize, Serialize};

use super::allocator::{Allocator, Quantum};
use super::facts::{Embedding, Keys, Line};
use super::footprint::{Cost, Estimate};
use super::lookup::Lookup;
use super::server::{Mismatch, Server};
use super::settings::Settings;

/// A server to load a dump into.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// `None` for the line that wrote the dump.
    pub server: Option<Server>,
    /// Its settings.
    pub settings: Settings,
}

/// The server that keys are sized for.
#[derive(Clone)]
pub struct Model {
    pub(super) line: Line,
    pub(super) allocator: &'static Allocator,
    pub(super) settings: Settings,
    /// Whether each key keeps the encoding that the dump records.
    pub(super) keeps_encodings: bool,
    pub(super) shares_integers: bool,
    /// No key's estimate is better than this.
    pub(super) best_estimate: Estimate,
    pub(super) lookup: Lookup,
    server: Server,
    quantum: Quantum,
    mismatch: Option<Mismatch>,
    origin: Origin,
}

/// What a [`Model`] takes for granted. It displays as a phrase such as `Redis 7.2, jemalloc with 8-byte steps`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Assumptions {
    /// The release line, such as `Redis 7.2`.
    pub server: String,
    /// The allocator's step.
    pub quantum: Quantum,
    /// Whether the server is a cluster node.
    pub cluster: bool,
    /// Whether sizes are those after a fresh load, and not those of the encodings that the dump records.
    pub what_if: bool,
    /// The other settings that differ from the built-in values.
    pub settings: BTreeMap<String, String>,
}

impl fmt::Display for Assumptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.cluster { " in cluster mode" } else { "" };
        write!(f, "{}{mode}, jemalloc with {}-byte steps", self.server, self.quantum)?;
        self.settings.iter().try_for_each(|(name, value)| write!(f, ", {name} {value}"))
    }
}

impl Model {
    /// The server that wrote the dump, with each key in the encoding that the dump records.
    pub fn recorded(origin: &Origin, quantum: Quantum) -> Self {
        Self { keeps_encodings: true, ..Self::loaded(origin, quantum, &Target::default()) }
    }

    /// A fresh server that has just loaded the dump.
    pub fn loaded(origin: &Origin, quantum: Quantum, target: &Target) -> Self {
        let (server, mismatch) = target.server.map_or_else(|| Server::of(origin), |server| (server, None));
        let (line, allocator) = (server.facts(), Allocator::of(quantum, target.settings.has_large_size_classes()));
        let mut settings = target.settings;
        settings.cluster |= origin.cluster;
        let model = Self {
            line,
            allocator,
            settings,
            keeps_encodings: false,
            shares_integers: !settings.evicts_by_use(),
            best_estimate: Estimate::Rough.when(mismatch.is_some() || !line.checked),
            lookup: Lookup::default(),
            server,
            quantum,
            mismatch,
            origin: origin.clone(),
        };
        Self { lookup: Lookup::shared(&model, server, quantum, settings.cluster), ..model }
    }

    /// What the sizes rest on.
    pub fn assumptions(&self) -> Assumptions {
        let mut others = self.settings;
        others.cluster = false;
        Assumptions {
            server: self.server.to_string(),
            quantum: self.quantum,
            cluster: self.settings.cluster,
            what_if: !self.keeps_encodings,
            settings: others.changed(),
        }
    }

    /// What a reader of the sizes must know, a sentence each.
    pub fn notices(&self) -> Vec<String> {
        let Self { server, origin, line, settings, .. } = self;
        let defaults = Settings::default();
        let mut notices = Vec::new();
        if let Some(mismatch) = self.mismatch {
            let reason = match mismatch {
                Mismatch::Older => "which is older than any modelled server",
                Mismatch::Newer => "which is newer than any modelled server",
                Mismatch::Narrow => "in a 32-bit build, which has no model",
                Mismatch::Other => "which has no model",
            };
            notices.push(format!("written by {origin}, {reason}: sizes are rough, and those of 64-bit {server}"));
        } else if !line.checked {
            notices.push(format!(
                "the model of this release of {server} was not checked against a running server: sizes are rough"
            ));
        }
        if let Some(header) = origin.header.filter(|&header| self.mismatch.is_none() && !server.loads(header)) {
            notices.push(format!(
                "{server} cannot load a dump in the format {header}: sizes are those of the same data in a dump of its own"
            ));
        }
        let mut note = |applies: bool, notice: &str| notices.extend(applies.then(|| notice.to_owned()));
        note(
            matches!(line.keys, Keys::InObject(Embedding { reports_name: false, .. })),
            "this release's MEMORY USAGE leaves out most key names, and so does size_in_bytes; allocated_bytes has them",
        );
        note(
            settings.list_compress_depth > 0,
            "list-compress-depth is not modelled: lists that it would compress are rough, and sized uncompressed",
        );
        note(
            settings.list_node != defaults.list_node,
            "a load keeps the nodes of a list as they are: list-max-listpack-size only shapes those written later",
        );
        note(
            settings.changes_arrays() && line.has_arrays,
            "the array-* settings are not modelled: arrays are rough, and sized with the defaults",
        );
        note(
            settings.set != defaults.set && !line.blobs.sets_and_lists,
            "the set-max-listpack-* settings change nothing before Redis 7.2",
        );
        note(
            self.has_slot_tree(),
            "a Redis 6 cluster node keeps every key name again in a tree, whose part in allocated bytes is approximate",
        );
        notices
    }

    /// What a request for `bytes` is given.
    #[inline(always)]
    pub(super) fn round(&self, bytes: u64) -> u64 {
        self.allocator.round(bytes)
    }

    /// An allocation that is reported as requested if `unrounded`, and otherwise as given.
    #[inline(always)]
    pub(super) fn allocation(&self, bytes: u64, unrounded: bool) -> Cost {
        let held = self.round(bytes);
        Cost { reported: if unrounded { bytes } else { held }, held }
    }

    /// A struct that is reported by its `sizeof`.
    #[inline(always)]
    pub(super) fn structure(&self, bytes: u64) -> Cost {
        self.allocation(bytes, true)
    }

    /// A struct of a list or a stream. Servers that keep a running sum count it as allocated.
    #[inline(always)]
    pub(super) fn part(&self, bytes: u64) -> Cost {
        self.allocation(bytes, self.line.tables.averaged)
    }

    /// A ziplist, listpack or intset of this length.
    #[inline(always)]
    pub(super) fn blob(&self, bytes: u64) -> Cost {
        self.allocation(bytes, self.line.blobs.unrounded)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.assumptions()).finish()
    }
}

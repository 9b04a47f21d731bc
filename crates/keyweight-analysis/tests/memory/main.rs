//! The memory model, against the answers of real servers and on dumps that no server would write.

mod bounds;
mod build;
#[path = "../common/mod.rs"]
mod common;
mod measure;
mod recorded;
mod releases;
mod servers;
mod settings;
mod vectors;

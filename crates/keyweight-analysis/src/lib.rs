//! Memory sizes, big keys and key families from Redis and Valkey snapshots.

pub mod family;
pub mod histogram;
pub mod memory;
pub mod name;
pub mod pattern;

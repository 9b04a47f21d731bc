//! A parser for Redis and Valkey snapshots.

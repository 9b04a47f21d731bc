//! Makes fixtures and runs checks on real servers.

fn main() {}

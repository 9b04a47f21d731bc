//! What this crate's tests share.

/// The bytes of a fixture.
pub fn read(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../testdata/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

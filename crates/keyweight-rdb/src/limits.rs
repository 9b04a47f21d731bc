//! Sizes beyond anything that a real server writes. A dump that declares more is refused at once.

/// The longest string, in bytes: 64 GiB. Servers stop at 512 MiB unless `proto-max-bulk-len` is raised.
pub const STRING: u64 = 64 << 30;

/// The most elements, nodes, groups or pending entries in one value: 2^36.
pub const ELEMENTS: u64 = 1 << 36;

/// The longest item that must be held whole, such as a key name or a packed blob, in bytes. Packed encodings state
/// their size in 32 bits.
pub const WHOLE_ITEM: u64 = 4 << 30;

/// The highest database number. Servers keep it in a signed 32-bit integer.
pub const DATABASE: u32 = i32::MAX as u32;

/// The highest cluster slot.
pub const SLOT: u16 = 16383;

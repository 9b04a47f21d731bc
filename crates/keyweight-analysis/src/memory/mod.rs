//! How much memory a key takes on a Redis or Valkey server.
//!
//! A [`Model`] stands for one server: its release line, its allocator and its settings. A [`Meter`] is shown the items
//! of one key and gives its [`Footprint`].
//!
//! ```
//! use keyweight_analysis::memory::{Meter, Model, Quantum, Target};
//! use keyweight_rdb::{Event, Item, Origin};
//!
//! let target = Target { server: Some("valkey-9.1".parse()?), ..Target::default() };
//! let model = Model::loaded(&Origin::default(), Quantum::default(), &target);
//! let mut meter = Meter::default();
//! let mut sizes = Vec::new();
//! for event in keyweight_rdb::events(b"REDIS0003\xfe\x00\x00\x06user:1\x05hello\xff") {
//!     match event? {
//!         Event::Key(key) => meter.begin(&model, &key),
//!         Event::Item(Item::Element(element)) => meter.element(&model, &element),
//!         Event::EndKey { .. } => sizes.push(meter.finish(&model).size_in_bytes),
//!         _ => {}
//!     }
//! }
//! assert_eq!(sizes, [32]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allocator;
mod array;
mod blob;
mod collection;
mod config;
mod facts;
mod field_expiry;
mod footprint;
mod keyspace;
mod lines;
mod list;
mod lookup;
mod member;
mod meter;
mod model;
mod object;
mod packing;
mod radix;
mod sample;
mod score;
mod server;
mod settings;
mod size;
mod stream;
mod table;

pub use allocator::{Quantum, QuantumError};
pub(crate) use collection::Members;
pub use config::ConfigError;
pub use footprint::{Cliff, Encoding, Estimate, Footprint, Limit};
pub use meter::Meter;
pub use model::{Assumptions, Model, Target};
pub use server::{Server, ServerError};
pub use settings::{SettingError, Settings};
pub use size::{SizeError, parse_size};

//! Groups of options that several commands share, and what they resolve to.

mod families;
mod filters;
mod key;
mod model;
mod thresholds;

pub use families::FamilyOptions;
pub use filters::FilterOptions;
pub use key::KeyOptions;
pub use model::ModelOptions;
pub use thresholds::ThresholdOptions;

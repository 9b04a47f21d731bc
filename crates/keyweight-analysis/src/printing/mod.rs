//! How keys, times and numbers read in results.

pub mod naming;
pub mod time;
pub mod units;

//! One module for each command: its arguments, and the calls that it makes.

pub mod big;
pub mod check;
pub mod completions;
pub mod diff;
pub mod export;
pub mod inspect;
pub mod keys;
pub mod man;
pub mod patterns;
pub mod plan;
pub mod report;
pub mod slots;

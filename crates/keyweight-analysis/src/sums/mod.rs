//! Ways to add up very many keys in bounded memory.

pub(crate) mod heavy;
pub mod histogram;
pub(crate) mod ranking;
pub(crate) mod weight;

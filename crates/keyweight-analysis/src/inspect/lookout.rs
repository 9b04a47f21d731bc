//! The part of an inspection that looks at the names of the other keys.

use std::sync::atomic::{AtomicBool, Ordering};

use super::lookup::NearNames;
use crate::scan::Lookout;

pub(super) struct Watcher<'w> {
    pub wanted: &'w [u8],
    /// Until the key is found.
    pub wants_near: &'w AtomicBool,
    pub see: &'w (dyn Fn(&[u8]) + Sync),
    pub near: NearNames,
}

impl Lookout for Watcher<'_> {
    fn see(&mut self, name: &[u8]) {
        (self.see)(name);
        if self.wants_near.load(Ordering::Relaxed) {
            self.near.see(self.wanted, name);
        }
    }
}

//! The command on backups as a nightly job finds them.

mod backups;
mod copies;
mod diff;
mod failures;
mod html;
mod saved;
mod scratch;

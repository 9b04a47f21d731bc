//! The memory model, against the answers of real servers and on dumps that no server would write.

mod measure;
mod recorded;

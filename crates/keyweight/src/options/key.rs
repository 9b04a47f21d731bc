//! The one key that a command is about.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use keyweight_analysis::inspect::LookupError;
use keyweight_analysis::name;

use super::{FilterOptions, ModelOptions};
use crate::UsageError;
use crate::cli::Global;
use crate::session::{Reading, Selection, Session};

#[derive(Args)]
pub struct KeyOptions {
    /// A dump, plain or compressed; a directory of them; or - for stdin
    #[arg(value_name = "INPUT")]
    input: PathBuf,

    /// The key's name as keyweight prints it: \xNN is a byte, and \\ a backslash
    #[arg(value_name = "KEY", allow_hyphen_values = true)]
    key: OsString,

    /// The key's database, if more than one has that name
    #[arg(long, value_name = "N")]
    db: Option<u32>,

    #[command(flatten)]
    model: ModelOptions,
}

impl KeyOptions {
    /// The session on the input, and the key's name.
    pub fn open(self, global: &Global) -> anyhow::Result<(Session, Vec<u8>)> {
        if self.input != Path::new("-") && !self.input.exists() && Path::new(&self.key).exists() {
            return Err(UsageError("there is no such INPUT, but KEY names a file; give the dump first".into()).into());
        }
        let name = name::unescape(self.key.as_encoded_bytes()).map_err(|error| UsageError(format!("KEY: {error}")))?;
        let reading = Reading { filters: FilterOptions::database(self.db), model: self.model, ..Reading::default() };
        Ok((Session::new(Selection { inputs: vec![self.input], reading }, global)?, name))
    }
}

impl From<LookupError> for UsageError {
    fn from(error: LookupError) -> Self {
        Self(error.to_string())
    }
}

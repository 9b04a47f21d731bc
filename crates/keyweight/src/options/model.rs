//! Which server the sizes are for.

use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use keyweight_analysis::memory::{ConfigError, Quantum, Server, Settings, Target};

use crate::UsageError;
use crate::input::printable;

#[derive(Args, Default)]
#[command(next_help_heading = "Memory model")]
pub struct ModelOptions {
    /// What if the dump were loaded into this server, such as redis-8.8 or valkey-9.1
    #[arg(long, value_name = "NAME")]
    server: Option<Server>,

    /// What if it were loaded with this setting, such as hash-max-listpack-entries=1024 (repeatable)
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,

    /// What if it were loaded with this redis.conf; --set overrides it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The allocator's step: 16 for Debian's and Ubuntu's packages [default: 8]
    #[arg(long, value_name = "8|16")]
    pub quantum: Option<Quantum>,
}

impl ModelOptions {
    /// The last are the configuration files that were read.
    pub fn resolve(self) -> anyhow::Result<(Quantum, Option<Target>, Vec<PathBuf>)> {
        let (mut settings, mut files) = (Settings::default(), Vec::new());
        if let Some(path) = &self.config {
            files = settings.read_config_file(path).map_err(|error| match error {
                ConfigError::Io(error) => anyhow!("{}: cannot read: {error}", printable(path)),
                error => UsageError(format!("{}: {error}", printable(path))).into(),
            })?;
        }
        for setting in &self.set {
            let wrong = |cause: String| UsageError(format!("--set {}: {cause}", printable(setting)));
            let (name, value) = setting.split_once('=').ok_or_else(|| wrong("write it as NAME=VALUE".into()))?;
            settings.set(name.trim(), value.trim()).map_err(|error| wrong(error.to_string()))?;
        }
        let is_what_if = self.server.is_some() || self.config.is_some() || !self.set.is_empty();
        Ok((self.quantum.unwrap_or_default(), is_what_if.then_some(Target { server: self.server, settings }), files))
    }
}

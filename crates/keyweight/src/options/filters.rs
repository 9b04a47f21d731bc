//! Which keys count.

use clap::{Args, ValueEnum};
use keyweight_analysis::memory::parse_size;
use keyweight_analysis::pattern::Pattern;
use keyweight_analysis::scan::{Filter, TtlFilter, TypeFilter};

#[derive(Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct FilterOptions {
    /// Only keys in these databases
    #[arg(long, value_name = "N", value_delimiter = ',')]
    db: Vec<u32>,

    /// Only these types: string, list, set, zset, hash, stream, array, module, or a module type's name
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<TypeFilter>,

    #[arg(long = "match", value_name = "PATTERN")]
    #[arg(help = "Only keys that match: a Redis glob, with placeholders such as <int> and <word> (repeatable)")]
    include: Vec<Pattern>,

    /// Leave out keys that match (repeatable)
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<Pattern>,

    /// Only keys of at least this size, such as 10kb or 1MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    min_size: Option<u64>,

    /// Only keys without a TTL, with one, or expired when the dump was saved
    #[arg(long, value_name = "WHICH", ignore_case = true)]
    ttl: Option<Ttl>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Ttl {
    None,
    Any,
    Expired,
}

impl FilterOptions {
    /// Every key of one database, or of all.
    pub fn database(number: Option<u32>) -> Self {
        Self { db: Vec::from_iter(number), ..Self::default() }
    }

    pub fn resolve(self) -> Filter {
        let Self { db, types, include, exclude, min_size, ttl } = self;
        let ttl = ttl.map(|ttl| match ttl {
            Ttl::None => TtlFilter::None,
            Ttl::Any => TtlFilter::Any,
            Ttl::Expired => TtlFilter::Expired,
        });
        Filter { databases: db, types, include, exclude, min_size: min_size.unwrap_or(0), ttl }
    }
}

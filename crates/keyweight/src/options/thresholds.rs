//! What counts as big.

use clap::Args;
use keyweight_analysis::big::Thresholds;
use keyweight_analysis::memory::parse_size;

#[derive(Args, Default)]
#[command(next_help_heading = "Thresholds")]
pub struct ThresholdOptions {
    /// A larger string is big [default: 10KiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    big_string: Option<u64>,

    /// A larger string is severe [default: 5MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    severe_string: Option<u64>,

    /// A collection with more elements is big [default: 5000]
    #[arg(long, value_name = "N")]
    big_elements: Option<u64>,

    /// A larger collection is severe [default: 10MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    severe_collection: Option<u64>,
}

impl ThresholdOptions {
    pub fn is_empty(&self) -> bool {
        self.big_string.or(self.severe_string).or(self.big_elements).or(self.severe_collection).is_none()
    }

    pub fn resolve(self) -> Thresholds {
        let usual = Thresholds::default();
        Thresholds {
            big_string_bytes: self.big_string.unwrap_or(usual.big_string_bytes),
            severe_string_bytes: self.severe_string.unwrap_or(usual.severe_string_bytes),
            big_elements: self.big_elements.unwrap_or(usual.big_elements),
            severe_collection_bytes: self.severe_collection.unwrap_or(usual.severe_collection_bytes),
        }
    }
}

//! Writers for the results of an analysis.

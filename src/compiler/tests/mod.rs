//! The compiler, by feature.

//! Finds what a program in a little language (sed, awk, GraphQL, SQL) reads, writes, runs or mutates.
//!
//! Which implementation will run the text is not known, so a scanner reports what any common one could
//! do, and [`Finding::NotUnderstood`] where it cannot tell. A harmless program has no findings,
//! except that SQL is always a [`Finding::Query`].

mod awk;
mod cursor;
mod finding;
mod graphql;
mod sed;
mod sql;

pub use awk::awk;
pub use finding::Finding;
pub use graphql::graphql;
pub use sed::sed;
pub use sql::{Dialect, Origin, Tables, sql};

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_nul_is_not_understood_wherever_it_stands(start in r#"[ -~\né]{0,24}"#) {
            // Each prefix also shows that a text cut off anywhere causes no panic.
            for (end, _) in start.char_indices() {
                let prefix = format!("{}\0", &start[..end]);
                prop_assert!(sed(&prefix).contains(&Finding::NotUnderstood));
                prop_assert!(awk(&prefix).contains(&Finding::NotUnderstood));
                prop_assert!(graphql(&prefix).contains(&Finding::NotUnderstood));
            }
        }
    }
}

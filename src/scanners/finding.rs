//! What a scanner reports.

use std::collections::HashSet;

/// One thing that a scanned program may do. `None` stands for a text that is computed at run time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Finding {
    /// Reads this file.
    Read(Option<String>),
    /// Writes this file, which may be a device such as `/dev/stdout`.
    Write(Option<String>),
    /// Gives this text to a shell, whose standard input the program may feed.
    Shell(Option<String>),
    /// Reads this environment variable.
    Variable(Option<String>),
    /// May reach any host, as by one of gawk's `/inet` files.
    Network,
    /// Asks a database.
    Query,
    /// Holds a GraphQL mutation or subscription, or SQL that changes a database.
    Mutation,
    /// Destroys data. The text says what is lost.
    Destroy(&'static str),
    /// May print the credentials that a database keeps.
    Reveal,
    /// Runs code that is not in the text.
    Exec,
    /// May do anything.
    NotUnderstood,
}

/// Keeps the first of each finding.
pub(super) fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    if findings.len() > 1 {
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert(finding.clone()));
    }
    findings
}

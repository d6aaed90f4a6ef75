use std::fmt;

use serde::Serialize;

#[cfg(feature = "compiler")]
use crate::compiler::CompileError;
use crate::model::{Span, printable};

/// Why a policy could not be compiled or loaded.
///
/// With the `compiler` feature it is also a `miette` diagnostic, which marks the text at fault.
#[derive(Debug)]
pub struct PolicyError(Kind);

#[derive(Debug)]
enum Kind {
    #[cfg(feature = "compiler")]
    Compile(CompileError),
    Load {
        name: String,
        cause: String,
    },
}

/// One thing that is wrong with a policy, and where. Its texts are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PolicyFault {
    /// The file, or the name that stands for a text.
    pub file: String,
    /// Counted from 1; `None` for a fault of the file as a whole.
    pub line: Option<usize>,
    /// In characters, counted from 1.
    pub column: Option<usize>,
    /// The bytes at fault.
    pub span: Option<Span>,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
}

impl PolicyError {
    /// Every fault that was found: at least one.
    pub fn faults(&self) -> Vec<PolicyFault> {
        match &self.0 {
            #[cfg(feature = "compiler")]
            Kind::Compile(error) => {
                let faults = error.faults.iter().map(|fault| PolicyFault {
                    file: fault.file.clone(),
                    line: fault.mark.as_ref().map(|mark| mark.line),
                    column: fault.mark.as_ref().map(|mark| mark.column),
                    span: fault.mark.as_ref().map(|mark| mark.span),
                    message: fault.message.clone(),
                    help: fault.help.clone(),
                });
                faults.collect()
            }
            Kind::Load { name, cause } => vec![PolicyFault {
                file: printable(name).into_owned(),
                line: None,
                column: None,
                span: None,
                message: printable(cause).into_owned(),
                help: None,
            }],
        }
    }

    pub(crate) fn load(name: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self(Kind::Load { name: name.to_string(), cause: cause.to_string() })
    }

    #[cfg(feature = "compiler")]
    pub(crate) fn compile(error: CompileError) -> Self {
        Self(Kind::Compile(error))
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            #[cfg(feature = "compiler")]
            Kind::Compile(error) => error.fmt(f),
            Kind::Load { name, cause } => f.write_str(&printable(&format!("{name}: {cause}"))),
        }
    }
}

impl std::error::Error for PolicyError {}

#[cfg(feature = "compiler")]
impl miette::Diagnostic for PolicyError {
    fn related<'a>(&'a self) -> Option<Box<dyn Iterator<Item = &'a dyn miette::Diagnostic> + 'a>> {
        match &self.0 {
            Kind::Compile(error) => error.related(),
            Kind::Load { .. } => None,
        }
    }
}

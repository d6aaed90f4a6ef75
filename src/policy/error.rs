use std::fmt;

#[cfg(feature = "compiler")]
use crate::compiler::CompileError;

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

impl PolicyError {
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
            Kind::Load { name, cause } => f.write_str(&crate::model::printable(&format!("{name}: {cause}"))),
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

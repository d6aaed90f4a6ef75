//! The vocabulary that every other module shares.

pub(crate) mod address;
mod decision;
mod effect_kind;
pub(crate) mod endpoint;
mod partial;
pub(crate) mod policy_word;
mod printable;
mod request;
mod request_json;
#[cfg(feature = "cli")]
mod request_line;
pub(crate) mod search;
mod span;
#[cfg(feature = "cli")]
mod surrogates;
mod truth;
pub(crate) mod wildcard;

pub use decision::Decision;
pub use effect_kind::EffectKind;
pub(crate) use effect_kind::KindSet;
pub(crate) use partial::{Partial, encoding};
#[cfg_attr(
    not(feature = "compiler"),
    allow(unused_imports, reason = "the build script's compiler uses it")
)]
pub(crate) use printable::is_unprintable;
pub(crate) use printable::printable;
pub use request::Request;
pub(crate) use request_json::Fields;
pub use request_json::RequestError;
#[cfg(feature = "cli")]
pub(crate) use request_line::RequestLine;
pub use span::Span;
#[cfg(feature = "cli")]
pub(crate) use surrogates::replace_lone_surrogates;
pub(crate) use truth::Truth;

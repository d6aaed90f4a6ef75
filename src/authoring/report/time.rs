//! Moments, as logs write them.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Serialize, Serializer};

pub const MINUTE: u64 = 60_000;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;
/// The end of the year 9999, after which RFC 3339 has no form.
const LATEST: u64 = 253_402_300_799_999;

/// Milliseconds since 1970. It is shown in UTC, to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    pub fn from_millis(millis: u64) -> Self {
        Self(millis.min(LATEST))
    }

    pub fn millis(self) -> u64 {
        self.0
    }

    /// RFC 3339. The `T` may be a space, and without an offset it is in UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let (local, offset) = split_offset(text).unwrap_or((text, 0));
        let time = Self::from(humantime::parse_rfc3339_weak(local).ok()?);
        Some(Self::from_millis(time.0.saturating_add_signed(-offset)))
    }

    /// Such as `2026-03-01 14:05`.
    pub fn to_minute(self) -> String {
        format!("{:.16}", self.to_string())
    }

    /// Such as `2026-03-01`.
    pub fn to_day(self) -> String {
        format!("{:.10}", self.to_string())
    }

    fn system(self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.0)
    }
}

/// The text before a final `+HH:MM` or `-HH:MM`, and that offset in milliseconds.
pub fn split_offset(text: &str) -> Option<(&str, i64)> {
    let (local, offset) = text.split_at_checked(text.len().checked_sub("+HH:MM".len())?)?;
    let (hours, minutes) = offset.strip_prefix(['+', '-'])?.split_once(':')?;
    let minutes = i64::from(hours.parse::<u8>().ok()?) * 60 + i64::from(minutes.parse::<u8>().ok()?);
    Some((local, minutes * if offset.starts_with('-') { -60_000 } else { 60_000 }))
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self::from_millis(since.as_millis().try_into().unwrap_or(LATEST))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = humantime::format_rfc3339_seconds(self.system()).to_string();
        f.write_str(text.replace('T', " ").trim_end_matches('Z'))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&humantime::format_rfc3339_millis(self.system()))
    }
}

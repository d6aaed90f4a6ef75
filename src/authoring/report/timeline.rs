//! Decisions over time, in periods that grow as long as they must for a chart.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Counts;
use super::time::{DAY, HOUR, MINUTE, Time};

const MOST_PERIODS: u64 = 62;
/// Each is a multiple of the one before, so that periods can be joined. After the last they double.
const LENGTHS: [u64; 8] = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 28 * DAY];
/// Periods are numbered from the Monday before 1970, so that a week starts on one.
const SINCE_MONDAY: u64 = 3 * DAY;

pub struct Timeline {
    length: u64,
    periods: BTreeMap<u64, Counts>,
}

#[derive(Debug, Serialize)]
pub struct Period {
    pub start: Time,
    pub seconds: u64,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { length: MINUTE, periods: BTreeMap::new() }
    }
}

impl Timeline {
    /// The counts of the period around `time`.
    pub fn at(&mut self, time: Time) -> &mut Counts {
        loop {
            let number = (time.millis() + SINCE_MONDAY) / self.length;
            let (first, last) = self.span().unwrap_or((number, number));
            if last.max(number) - first.min(number) < MOST_PERIODS {
                return self.periods.entry(number).or_default();
            }
            self.lengthen();
        }
    }

    /// Every period from the first to the last, the empty ones too.
    pub fn into_periods(self) -> Vec<Period> {
        let period = |number: u64| Period {
            start: Time::from_millis((number * self.length).saturating_sub(SINCE_MONDAY)),
            seconds: self.length / 1000,
            counts: self.periods.get(&number).copied().unwrap_or_default(),
        };
        self.span().into_iter().flat_map(|(first, last)| first..=last).map(period).collect()
    }

    fn span(&self) -> Option<(u64, u64)> {
        Some((*self.periods.first_key_value()?.0, *self.periods.last_key_value()?.0))
    }

    fn lengthen(&mut self) {
        let length = LENGTHS.into_iter().find(|length| *length > self.length).unwrap_or(2 * self.length);
        for (number, counts) in std::mem::take(&mut self.periods) {
            let joined = self.periods.entry(number * self.length / length).or_default();
            *joined = joined.plus(counts);
        }
        self.length = length;
    }
}

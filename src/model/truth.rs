use std::ops::Not;

/// Whether something holds, when not everything about it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    pub fn and(self, other: Self) -> Self {
        self.min(other)
    }

    pub fn or(self, other: Self) -> Self {
        self.max(other)
    }

    #[inline]
    pub fn any(items: impl IntoIterator<Item = Self>) -> Self {
        let mut found = Self::No;
        for item in items {
            found = found.or(item);
            if found == Self::Yes {
                break;
            }
        }
        found
    }

    #[inline]
    pub fn all(items: impl IntoIterator<Item = Self>) -> Self {
        !Self::any(items.into_iter().map(Not::not))
    }

    pub fn yes_or_maybe(certain: bool) -> Self {
        if certain { Self::Yes } else { Self::Maybe }
    }

    pub fn is_certain(self) -> bool {
        self == Self::Yes
    }

    pub fn is_possible(self) -> bool {
        self != Self::No
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

//! IP addresses as programs accept them, and the ranges of `network` rules.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Partial, Truth};

/// The first 96 bits of the IPv6 addresses that a gateway or an old stack takes on to the IPv4 address in the rest.
const IPV4_CARRIERS: [u128; 2] = [0, 0x64_ff9b << 64];

/// Reads an IPv4 address as `inet_aton` and browsers do: one to four numbers, each decimal, octal or hexadecimal,
/// of which the last fills the bytes that are left.
pub fn parse_ipv4(text: &str) -> Option<Ipv4Addr> {
    let number = |text: &str| {
        let (digits, radix) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => (digits, 16),
            None => (text, if text.starts_with('0') { 8 } else { 10 }),
        };
        u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
    };
    let mut parts = text.split('.');
    let last = number(parts.next_back()?)?;
    // The last number must leave the bytes of the others free.
    let mut octets = last.to_be_bytes();
    for (index, part) in parts.enumerate() {
        let octet = octets.get_mut(index).filter(|octet| **octet == 0 && index < 3)?;
        *octet = u8::try_from(number(part)?).ok()?;
    }
    Some(octets.into())
}

/// Whether a number in it starts with a zero, which is octal to most programs and decimal to some.
pub fn has_octal(text: &str) -> bool {
    text.split('.').any(|part| matches!(part.as_bytes(), [b'0', b'0'..=b'9', ..]))
}

/// Such as `10.0.0.0/8` or `fd00::/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressRange {
    first: IpAddr,
    prefix: u32,
}

fn width(address: IpAddr) -> u32 {
    if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS }
}

/// The address with all its bits after the prefix set or cleared.
fn filled(address: IpAddr, prefix: u32, set: bool) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            let rest = u32::MAX.checked_shr(prefix).unwrap_or(0);
            Ipv4Addr::from_bits(if set { address.to_bits() | rest } else { address.to_bits() & !rest }).into()
        }
        IpAddr::V6(address) => {
            let rest = u128::MAX.checked_shr(prefix).unwrap_or(0);
            Ipv6Addr::from_bits(if set { address.to_bits() | rest } else { address.to_bits() & !rest }).into()
        }
    }
}

#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "`lint` and `diff` compare ranges"))]
impl AddressRange {
    /// The range that holds the address. One of IPv4 addresses in IPv6's spelling becomes an IPv4 range.
    pub fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        let address: IpAddr = address.parse().ok()?;
        let prefix =
            prefix.parse().ok().filter(|bits| *bits <= width(address) && !prefix.starts_with('+'))?;
        let first = filled(address, prefix, false).to_canonical();
        Some(Self { first, prefix: prefix - (width(address) - width(first)) })
    }

    pub fn first(self) -> IpAddr {
        self.first
    }

    pub fn last(self) -> IpAddr {
        filled(self.first, self.prefix, true)
    }

    /// Whether it is wider than any private network, and so no choice of particular machines.
    pub fn is_vast(self) -> bool {
        self.prefix < 7
    }

    pub fn contains(self, address: IpAddr) -> bool {
        (self.first..=self.last()).contains(&address)
    }

    /// How surely it covers a request's host, which may have holes. No name but `localhost` is looked up.
    pub fn compare(self, host: &str) -> Truth {
        let may_loop_back = || {
            let loopback: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
            Truth::Maybe.and(loopback.into_iter().any(|address| self.contains(address)).into())
        };
        match host.parse().map(|address: IpAddr| address.to_canonical()) {
            Ok(address) if self.contains(address) => Truth::Yes,
            Ok(address) if address.is_unspecified() => may_loop_back(),
            Ok(IpAddr::V6(address))
                if !address.is_loopback() && IPV4_CARRIERS.contains(&(address.to_bits() >> 32)) =>
            {
                let [.., a, b, c, d] = address.octets();
                Truth::Maybe.and(self.contains([a, b, c, d].into()).into())
            }
            Ok(_) => Truth::No,
            Err(_) if !Partial::new(host).is_known() => Truth::Maybe,
            Err(_) if host == "localhost" && self.contains(Ipv4Addr::LOCALHOST.into()) => Truth::Yes,
            Err(_) if host == "localhost" || host.ends_with(".localhost") => may_loop_back(),
            Err(_) => Truth::No,
        }
    }
}

impl fmt::Display for AddressRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.first, self.prefix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_inet_aton_reads_it() {
        for text in ["10.0.1.2", "10.258", "10.0.258", "167772418", "0xa000102", "0XA.0.0x1.2", "012.0.01.02"]
        {
            assert_eq!(parse_ipv4(text), Some(Ipv4Addr::new(10, 0, 1, 2)), "{text}");
        }
        for text in
            ["", "1.2.3.4.0", "1.2.3.256", "256.1", "1.16777216", "4294967296", "08", "0x", "1..2", "+1"]
        {
            assert_eq!(parse_ipv4(text), None, "{text}");
        }
    }

    #[test]
    fn a_range_is_kept_by_its_first_address() {
        for (text, kept) in
            [("10.1.2.3/8", "10.0.0.0/8"), ("::ffff:10.0.0.0/104", "10.0.0.0/8"), ("FD00::1/0", "::/0")]
        {
            assert_eq!(AddressRange::parse(text).unwrap().to_string(), kept);
        }
        assert_eq!(AddressRange::parse("10.0.0.0/33"), None);
    }
}

//! Where a card or a GPU is on the bus. Tools spell that differently, so it is compared as numbers.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A PCI function, written as Linux does: `0000:01:00.0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PciAddress {
    /// The domain, which has more than 16 bits behind Intel's VMD.
    pub domain: u32,
    /// The bus.
    pub bus: u8,
    /// The device, below 32.
    pub device: u8,
    /// The function, below 8.
    pub function: u8,
}

/// Text that is no PCI address.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a PCI address; write it as `lspci -D` does, such as 0000:01:00.0")]
pub struct PciAddressError(String);

impl PciAddress {
    fn parse(text: &str) -> Option<Self> {
        let hex = |digits: &str| {
            let unsigned = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
            u32::from_str_radix(digits, 16).ok().filter(|_| unsigned)
        };
        let below = |digits, limit| hex(digits).filter(|value| *value < limit).map(|it| it as u8);
        let (rest, function) = text.rsplit_once('.')?;
        let (rest, device) = rest.rsplit_once(':')?;
        let (domain, bus) = rest.split_once(':').unwrap_or(("0", rest));
        Some(Self {
            domain: hex(domain)?,
            bus: below(bus, 256)?,
            device: below(device, 32)?,
            function: below(function, 8)?,
        })
    }
}

impl FromStr for PciAddress {
    type Err = PciAddressError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or_else(|| PciAddressError(text.chars().take(60).collect()))
    }
}

impl std::fmt::Display for PciAddress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { domain, bus, device, function } = self;
        f.pad(&format!("{domain:04x}:{bus:02x}:{device:02x}.{function}"))
    }
}

impl TryFrom<String> for PciAddress {
    type Error = PciAddressError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<PciAddress> for String {
    fn from(address: PciAddress) -> Self {
        address.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_in_the_spellings_of_lspci_and_nvidia_smi() {
        let tidy = |text: &str| text.parse::<PciAddress>().unwrap().to_string();
        assert_eq!(tidy("0005:01:00.0"), "0005:01:00.0");
        assert_eq!(tidy("1:1f.7"), "0000:01:1f.7");
        assert_eq!(tidy("00000000:9B:00.0"), "0000:9b:00.0");
        assert_eq!(tidy("10000:e1:00.0"), "10000:e1:00.0");
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "01:00", "01:20.0", "01:00.8", "100:00.0", "+1:00.0", "0:0:0:0.0", ":.0"] {
            assert!(text.parse::<PciAddress>().is_err(), "{text}");
        }
    }
}

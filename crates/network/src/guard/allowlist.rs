use std::{net::IpAddr, str::FromStr};

use ipnet::IpNet;
use url::Host;

/// Hosts and ranges that may be reached although they are internal. It is written as a
/// comma-separated list, such as `hooks.corp.example, 10.4.0.0/16`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Allowlist {
    names: Vec<String>,
    ranges: Vec<IpNet>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a host, an address or a CIDR range; leave out any scheme, port or wildcard")]
pub struct MalformedAllowlist(String);

impl Allowlist {
    pub(crate) fn has_name(&self, host: &str) -> bool {
        let Some(Host::Domain(name)) = super::parse_host(host) else { return false };
        self.names.iter().any(|allowed| allowed == name.trim_end_matches('.'))
    }

    /// Whether an entry with a leading dot, such as `.corp.example`, ends the host's name.
    pub(crate) fn has_parent_of(&self, host: &str) -> bool {
        let Some(Host::Domain(name)) = super::parse_host(host) else { return false };
        let mut parents = self.names.iter().filter(|entry| entry.starts_with('.'));
        parents.any(|parent| name.trim_end_matches('.').ends_with(parent))
    }

    pub(crate) fn has_ranges(&self) -> bool {
        !self.ranges.is_empty()
    }

    pub(crate) fn has_address(&self, address: IpAddr) -> bool {
        self.ranges.iter().any(|range| range.contains(&address.to_canonical()))
    }
}

impl FromStr for Allowlist {
    type Err = MalformedAllowlist;

    fn from_str(text: &str) -> Result<Self, MalformedAllowlist> {
        let mut list = Self::default();
        for entry in text.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            match (entry.parse(), super::parse_host(entry)) {
                (Ok(range), _) => list.ranges.push(range),
                (_, Some(Host::Ipv4(address))) => list.ranges.push(IpAddr::V4(address).into()),
                (_, Some(Host::Ipv6(address))) => list.ranges.push(address.to_canonical().into()),
                (_, Some(Host::Domain(name))) if !name.contains('*') => {
                    list.names.push(name.trim_end_matches('.').to_owned());
                }
                _ => return Err(MalformedAllowlist(entry.to_owned())),
            }
        }
        Ok(list)
    }
}

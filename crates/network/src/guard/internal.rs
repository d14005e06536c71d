//! Which addresses are not on the public internet, after IANA's special-purpose registries.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

const INTERNAL_V4: [Ipv4Net; 15] = [
    v4([0, 0, 0, 0], 8),
    v4([10, 0, 0, 0], 8),
    v4([100, 64, 0, 0], 10),
    v4([127, 0, 0, 0], 8),
    // Public by registry, but Azure serves its hosts' own services there.
    v4([168, 63, 129, 16], 32),
    v4([169, 254, 0, 0], 16),
    v4([172, 16, 0, 0], 12),
    v4([192, 0, 0, 0], 24),
    v4([192, 0, 2, 0], 24),
    v4([192, 88, 99, 0], 24),
    v4([192, 168, 0, 0], 16),
    v4([198, 18, 0, 0], 15),
    v4([198, 51, 100, 0], 24),
    v4([203, 0, 113, 0], 24),
    // Multicast, reserved and broadcast.
    v4([224, 0, 0, 0], 3),
];

const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 3);
/// Protocol assignments, which include Teredo, and the two documentation ranges.
const INTERNAL_GLOBAL_UNICAST: [Ipv6Net; 3] =
    [v6(0x2001, 0, 23), v6(0x2001, 0xdb8, 32), v6(0x3fff, 0, 20)];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);
const SIX_TO_FOUR: Ipv6Net = v6(0x2002, 0, 16);

const fn v4(octets: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::from_octets(octets), prefix)
}

const fn v6(first: u16, second: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix)
}

pub(super) fn is_internal(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => INTERNAL_V4.iter().any(|range| range.contains(&address)),
        IpAddr::V6(address) => match address.octets() {
            [.., a, b, c, d] if NAT64.contains(&address) => is_internal([a, b, c, d].into()),
            [_, _, a, b, c, d, ..] if SIX_TO_FOUR.contains(&address) => {
                is_internal([a, b, c, d].into())
            }
            _ => {
                !GLOBAL_UNICAST.contains(&address)
                    || INTERNAL_GLOBAL_UNICAST.iter().any(|range| range.contains(&address))
            }
        },
    }
}

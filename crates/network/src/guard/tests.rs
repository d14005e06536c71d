use std::{collections::VecDeque, net::Ipv4Addr};

use parking_lot::Mutex;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const PUBLIC: &str = "93.184.216.34";
const DEAD: &str = "93.184.216.99";

/// Gives each lookup the next answer, and records what is dialled. It opens no socket.
#[derive(Default)]
pub(crate) struct FakeNetwork {
    answers: Mutex<VecDeque<Vec<IpAddr>>>,
    dialled: Mutex<Vec<String>>,
}

#[async_trait]
impl Resolver for FakeNetwork {
    async fn resolve(&self, _: &str) -> io::Result<Vec<IpAddr>> {
        Ok(self.answers.lock().pop_front().unwrap_or_default())
    }
}

#[async_trait]
impl Dialler for FakeNetwork {
    async fn dial(&self, address: SocketAddr) -> io::Result<Box<dyn Stream>> {
        self.dialled.lock().push(address.ip().to_string());
        if address.ip().to_string() == DEAD {
            std::future::pending::<()>().await;
        }
        Ok(Box::new(tokio::io::duplex(1).0))
    }
}

pub(crate) fn guard(allowed: &str, answers: &[&[&str]]) -> (AddressGuard, Arc<FakeNetwork>) {
    let network = Arc::new(FakeNetwork::default());
    let parsed = answers.iter().map(|answer| answer.iter().map(|ip| ip.parse().unwrap()).collect());
    network.answers.lock().extend(parsed);
    (AddressGuard::new(allowed.parse().unwrap(), network.clone(), network.clone()), network)
}

async fn is_refused(guard: &AddressGuard, host: &str) -> bool {
    matches!(guard.connect(host, 443).await, Err(ConnectError::Internal { .. }))
}

#[tokio::test]
async fn every_spelling_of_an_internal_address_is_refused() {
    let (guard, network) = guard("", &[]);
    let hosts = "127.0.0.1 127.1 0x7f.1 2130706433 0177.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 \
        192.168.0.1 169.254.0.7 100.64.0.1 224.0.0.1 255.255.255.255 :: ::1 [::1] fd00::1 fe80::1 \
        ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 \
        2002:a00:1::1 2001::1";
    for host in hosts.split(' ') {
        assert!(is_refused(&guard, host).await, "{host}");
    }
    assert!(network.dialled.lock().is_empty());
}

#[tokio::test]
async fn public_addresses_pass() {
    let (guard, _) = guard("", &[]);
    for host in [PUBLIC, "172.32.0.1", "2606:2800::1", "64:ff9b::5db8:d822", "::ffff:5db8:d822"] {
        assert!(guard.connect(host, 443).await.is_ok(), "{host}");
    }
}

#[tokio::test]
async fn an_answer_that_changes_after_the_check_is_not_dialled() {
    let (guard, network) = guard("", &[&["10.0.0.1", PUBLIC], &["127.0.0.1"]]);
    assert!(guard.connect("shifty.example", 443).await.is_ok());
    assert!(is_refused(&guard, "shifty.example").await);
    assert_eq!(*network.dialled.lock(), [PUBLIC]);
}

#[tokio::test]
async fn only_the_allowed_name_and_range_pass() {
    let (guard, _) = guard("Hooks.corp.example, 10.4.0.0/16, ::1", &[&["10.9.0.1"], &["10.9.0.1"]]);
    for host in ["hooks.CORP.example.", "10.4.1.1", "::ffff:10.4.1.1", "[::1]"] {
        assert!(guard.connect(host, 443).await.is_ok(), "{host}");
    }
    for host in ["a.hooks.corp.example", "10.5.0.1", "127.0.0.1"] {
        assert!(is_refused(&guard, host).await, "{host}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_address_gives_way_to_the_next() {
    let (guard, network) = guard("", &[&[DEAD, PUBLIC]]);
    assert!(guard.connect("api.example", 443).await.is_ok());
    assert_eq!(*network.dialled.lock(), [DEAD, PUBLIC]);
}

#[tokio::test]
async fn a_name_without_addresses_is_unresolved() {
    let outcome = guard("", &[]).0.check("missing.example").await;
    assert!(matches!(outcome, Err(ConnectError::Unresolved { .. })));
}

#[test]
fn an_entry_that_could_never_match_is_refused() {
    for entry in ["http://a.example", "a.example:80", "*.example", "10.0.0.0/33"] {
        assert!(entry.parse::<Allowlist>().is_err(), "{entry}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn wrapping_an_address_in_ipv6_changes_nothing(bits: u32) {
        let plain = Ipv4Addr::from_bits(bits);
        let bits = u128::from(bits);
        for wrapped in [0xffff << 32 | bits, 0x64_ff9b << 96 | bits, 0x2002 << 112 | bits << 80] {
            let wrapped = IpAddr::V6(wrapped.into());
            prop_assert_eq!(internal::is_internal(wrapped), internal::is_internal(plain.into()));
        }
    }
}

use std::sync::Arc;

use novo_primitives::{Ambient, Random, SystemClock};
use ring::rand::{SecureRandom, SystemRandom};

/// The operating system's clock and random source.
pub fn system_ambient() -> Ambient {
    Ambient::new(Arc::new(SystemClock), Arc::new(OsRandom(SystemRandom::new())))
}

struct OsRandom(SystemRandom);

impl Random for OsRandom {
    fn fill(&self, bytes: &mut [u8]) {
        self.0.fill(bytes).expect("no key or id is safe without the system's random source");
    }
}

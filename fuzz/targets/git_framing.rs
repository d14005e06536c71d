//! Each packet that is returned is exactly the bytes that its prefix announced.

#![no_main]

#[path = "../../crates/git-transport/src/wire/packets.rs"]
#[expect(dead_code, reason = "the file also writes packets")]
mod packets;

use std::{sync::LazyLock, time::Duration};

use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().expect("a runtime"));

libfuzzer_sys::fuzz_target!(|stream: &[u8]| RUNTIME.block_on(async {
    let (mut packets, mut rest) = (packets::Packets::new(stream, Duration::from_mins(1)), stream);
    while let Ok(packet) = packets.next().await {
        let prefix = str::from_utf8(&rest[..4]).expect("a prefix is text");
        let announced = usize::from_str_radix(prefix, 16).expect("a prefix is hex");
        assert_eq!(packet, (announced > 0).then(|| &rest[4..announced.max(4)]));
        rest = &rest[announced.max(4)..];
    }
}));

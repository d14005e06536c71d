//! Zip archives, without compression.

use bytes::{BufMut, Bytes};

const VERSION: u16 = 20;
const NAMES_ARE_UTF8: u16 = 1 << 11;
/// The first of January 1980, the earliest date that the format has.
const DATE: u16 = 0x21;
const CRC_POLYNOMIAL: u32 = 0xEDB8_8320;

fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ (CRC_POLYNOMIAL * (crc & 1));
    !bytes.iter().fold(u32::MAX, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}

fn fitted<T: TryFrom<usize>>(size: usize) -> T {
    size.try_into().ok().expect("the archive is small enough for a plain zip")
}

pub(super) fn archive(files: &[(String, Bytes)]) -> Bytes {
    let (mut zip, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in files {
        let (method, time, extra_length) = (0, 0, 0);
        let mut header = Vec::new();
        for word in [VERSION, NAMES_ARE_UTF8, method, time, DATE] {
            header.put_u16_le(word);
        }
        for word in [crc32(content), fitted(content.len()), fitted(content.len())] {
            header.put_u32_le(word);
        }
        header.put_u16_le(fitted(name.len()));
        header.put_u16_le(extra_length);

        directory.extend(b"PK\x01\x02");
        directory.put_u16_le(VERSION);
        directory.extend(&header);
        // The entry has no comment, disk number or attributes.
        directory.put_bytes(0, 10);
        directory.put_u32_le(fitted(zip.len()));
        directory.extend(name.bytes());
        zip.extend([b"PK\x03\x04", &header[..], name.as_bytes(), content].concat());
    }
    let start = zip.len();
    zip.extend(&directory);
    zip.extend(b"PK\x05\x06\0\0\0\0");
    zip.put_u16_le(fitted(files.len()));
    zip.put_u16_le(fitted(files.len()));
    zip.put_u32_le(fitted(directory.len()));
    zip.put_u32_le(fitted(start));
    zip.put_u16_le(0);
    zip.into()
}

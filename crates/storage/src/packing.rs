//! JSON as it is kept for calls: compressed with zstd, which starts from a dictionary of our own
//! field names, so that even a short record shrinks.

use std::{cell::RefCell, io};

use serde::{Serialize, de::DeserializeOwned};
use zstd::bulk::{Compressor, Decompressor};

use crate::db::Fault;

/// Stored data cannot be read without these exact bytes, so they never change.
const DICTIONARY: &[u8] = include_bytes!("packing/dictionary.txt");
/// It only looks for repeats. On contents under [`SHORT_BYTES`], the rest of the work would double
/// the time to save a few bytes.
const QUICK_LEVEL: i32 = -1;
const SHORT_BYTES: usize = 512;
const USUAL_LEVEL: i32 = 1;
/// Contents this long gain next to nothing from the dictionary, and go faster without it.
const LONG_BYTES: usize = 16 * 1024;
/// It needs a megabyte of memory, so only contents of [`LARGE_BYTES`] or more get it.
const THOROUGH_LEVEL: i32 = 3;
const LARGE_BYTES: usize = 256 * 1024;
const USUAL_JSON_BYTES: usize = 1024;

thread_local! {
    static QUICK: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static USUAL: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static PLAIN: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static DECOMPRESSOR: RefCell<Option<Decompressor<'static>>> = const { RefCell::new(None) };
}

pub(crate) struct Packed {
    pub(crate) data: Vec<u8>,
    /// Of the JSON. Pages are bounded by this, since it is what a reader must hold.
    pub(crate) bytes: i64,
}

pub(crate) fn pack(value: &impl Serialize) -> Result<Packed, Fault> {
    let mut json = Vec::with_capacity(USUAL_JSON_BYTES);
    serde_json::to_writer(&mut json, value)?;
    pack_json(&json)
}

pub(crate) fn pack_json(json: &[u8]) -> Result<Packed, Fault> {
    let compress = |level: i32, dictionary: &[u8], kept: &mut Option<Compressor<'static>>| {
        reuse(kept, || Compressor::with_dictionary(level, dictionary))?.compress(json)
    };
    let data = match json.len() {
        ..SHORT_BYTES => QUICK.with_borrow_mut(|kept| compress(QUICK_LEVEL, DICTIONARY, kept)),
        SHORT_BYTES..LONG_BYTES => {
            USUAL.with_borrow_mut(|kept| compress(USUAL_LEVEL, DICTIONARY, kept))
        }
        LONG_BYTES..LARGE_BYTES => PLAIN.with_borrow_mut(|kept| compress(USUAL_LEVEL, &[], kept)),
        _ => Compressor::new(THOROUGH_LEVEL)?.compress(json),
    }?;
    Ok(Packed { data, bytes: json.len().try_into()? })
}

pub(crate) fn unpack<T: DeserializeOwned>(data: &[u8]) -> Result<T, Fault> {
    Ok(serde_json::from_slice(&unpack_json(data)?)?)
}

pub(crate) fn unpack_json(data: &[u8]) -> Result<Vec<u8>, Fault> {
    let bytes = Decompressor::upper_bound(data).ok_or("a stored record is damaged")?;
    Ok(DECOMPRESSOR.with_borrow_mut(|kept| {
        reuse(kept, || Decompressor::with_dictionary(DICTIONARY))?.decompress(data, bytes)
    })?)
}

fn reuse<T>(kept: &mut Option<T>, make: impl FnOnce() -> io::Result<T>) -> io::Result<&mut T> {
    match kept {
        Some(earlier) => Ok(earlier),
        None => Ok(kept.insert(make()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contents_of_each_size_come_back_whole_and_damage_is_an_error() {
        for bytes in [0, 100, LONG_BYTES - 1, LONG_BYTES, LARGE_BYTES - 1, LARGE_BYTES] {
            let json: Vec<u8> = DICTIONARY.iter().copied().cycle().take(bytes).collect();
            let Packed { data, .. } = pack_json(&json).unwrap();
            assert_eq!(unpack_json(&data).unwrap(), json);
            assert!(unpack_json(&data[..data.len() - 1]).is_err());
        }
    }
}

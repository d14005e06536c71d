//! Any description imports or is refused, and no request that it yields leaves the base URL.

#![no_main]

libfuzzer_sys::fuzz_target!(|document: &str| {
    novo_adapters::exercise_description(document);
});

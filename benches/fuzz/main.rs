//! Built by `run`, which turns on the library's fuzz targets.

#![no_main]

static TARGET: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| std::env::var("TARGET_NAME").unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| arc0_core::fuzz(&TARGET, input));

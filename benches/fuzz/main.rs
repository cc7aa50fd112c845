//! Built by `run`, which turns on the library's fuzz targets.

#![no_main]

mod http_request;

static TARGET: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| std::env::var("TARGET_NAME").unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| match TARGET.as_str() {
    "database-url" => arc0_storage_postgres::fuzz(input),
    "http-request" => _ = http_request::fuzz(input),
    target => arc0_core::fuzz(target, input),
});

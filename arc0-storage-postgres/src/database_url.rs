//! Connection URLs as managed databases hand them out. The driver knows only three values of
//! `sslmode` and no certificate settings, so those are read here, with libpq's meanings.

use std::{path::PathBuf, time::Duration};

use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::SslMode};

use crate::{
    Error,
    session::describe,
    tls::{Check, Verification},
};

/// Hints for other drivers (Prisma, Supabase's integrations, libpq's GSSAPI), which mean nothing here.
const IGNORED: [&str; 7] =
    ["pgbouncer", "supa", "schema", "connection_limit", "pool_timeout", "gssencmode", "sslcompression"];

pub(crate) fn parse(url: &str) -> Result<(Config, Verification), Error> {
    let url = url.trim_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(Error::Config("the database URL must start with postgres:// or postgresql://".into()));
    }
    // As in libpq, a password may hold a bare `?`.
    let authority = url.split('/').nth(2).unwrap_or_default();
    let after_password = if authority.contains('@') { url.find('@').unwrap_or(0) } else { 0 };
    let query_at = url.match_indices('?').map(|(at, _)| at).find(|at| *at > after_password);
    let (address, query) = url.split_at(query_at.unwrap_or(url.len()));

    let (mut mode, mut verification, mut passed) = (None, Verification::default(), Vec::new());
    for pair in query.trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let value = percent_decode_str(value).decode_utf8_lossy();
        match name {
            "sslmode" => mode = Some(value.trim().to_ascii_lowercase()),
            "ssl" if matches!(&*value, "true" | "1" | "require") => mode = mode.or(Some("require".into())),
            "sslrootcert" if value == "system" => mode = mode.or(Some("verify-full".into())),
            "sslrootcert" => verification.roots = Some(PathBuf::from(&*value)),
            "sslcert" => verification.client_certificate = Some(PathBuf::from(&*value)),
            "sslkey" => verification.client_key = Some(PathBuf::from(&*value)),
            _ if IGNORED.contains(&name) => {}
            // The driver would take any `@` for the end of the password.
            _ => passed.push(pair.replace('@', "%40")),
        }
    }
    let has_roots = query.contains("sslrootcert=");
    let (ssl_mode, check) = match mode.as_deref().unwrap_or(if has_roots { "require" } else { "prefer" }) {
        "disable" => (SslMode::Disable, Check::Nothing),
        "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
        "require" if has_roots && verification.roots.is_none() => (SslMode::Require, Check::IssuerAndName),
        "require" if has_roots => (SslMode::Require, Check::Issuer),
        "require" | "no-verify" => (SslMode::Require, Check::Nothing),
        "verify-ca" if verification.roots.is_some() => (SslMode::Require, Check::Issuer),
        // Anyone can get a certificate from a public authority, so there the name must be checked.
        "verify-ca" | "verify-full" => (SslMode::Require, Check::IssuerAndName),
        other => {
            return Err(Error::Config(format!(
                "sslmode {other:?} is not one of disable, allow, prefer, require, verify-ca, verify-full"
            )));
        }
    };

    let url = if passed.is_empty() { address.to_owned() } else { format!("{address}?{}", passed.join("&")) };
    let mut config: Config =
        url.parse().map_err(|error| Error::Config(format!("the database URL: {}", describe(&error))))?;
    config.ssl_mode(ssl_mode);
    if config.get_application_name().is_none() {
        config.application_name("arc0");
    }
    if !query.contains("keepalives_idle=") {
        // Load balancers drop connections that are idle for a few minutes, and say nothing.
        config.keepalives_idle(Duration::from_secs(60));
    }
    Ok((config, Verification { check, ..verification }))
}

/// The fuzz target `database-url`. Whatever precedes it, a last `sslmode=verify-full` must not be read as less.
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub fn fuzz(input: &[u8]) {
    let url = String::from_utf8_lossy(input);
    drop(parse(&url));
    if let Ok((config, verification)) = parse(&format!("postgres://db.test/app?{url}&sslmode=verify-full")) {
        assert_eq!((config.get_ssl_mode(), verification.check), (SslMode::Require, Check::IssuerAndName));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_managed_databases_mean_what_libpq_means() {
        for (query, mode, check) in [
            ("", SslMode::Prefer, Check::Nothing),
            ("?sslmode=disable", SslMode::Disable, Check::Nothing),
            ("?sslmode=require&channel_binding=require&options=endpoint%3Dep-1", SslMode::Require, Check::Nothing),
            ("?sslmode=require&supa=base-pooler.x&pgbouncer=true", SslMode::Require, Check::Nothing),
            ("?ssl=true", SslMode::Require, Check::Nothing),
            ("?sslmode=require&sslrootcert=/ca.pem", SslMode::Require, Check::Issuer),
            ("?sslmode=verify-ca&sslrootcert=%2Fca.pem", SslMode::Require, Check::Issuer),
            ("?sslmode=verify-ca", SslMode::Require, Check::IssuerAndName),
            ("?sslmode=VERIFY-FULL&sslrootcert=/ca.pem\r\n", SslMode::Require, Check::IssuerAndName),
            ("?sslrootcert=system", SslMode::Require, Check::IssuerAndName),
        ] {
            let (config, verification) =
                parse(&format!("postgresql://app:p?ss%40@one.test:5432,two.test/db{query}")).unwrap();
            assert_eq!((config.get_ssl_mode(), verification.check), (mode, check), "{query}");
            assert_eq!(
                (config.get_password(), config.get_hosts().len(), config.get_dbname()),
                (Some(b"p?ss@".as_slice()), 2, Some("db"))
            );
            assert_eq!(verification.roots, query.contains("ca.pem").then(|| "/ca.pem".into()));
        }
    }

    #[test]
    fn no_kept_input_finds_a_fault() {
        let inputs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/fuzz/inputs/database-url"));
        inputs.unwrap().flatten().for_each(|input| fuzz(&std::fs::read(input.path()).unwrap()));
    }

    #[test]
    fn an_at_sign_in_the_query_is_not_the_end_of_a_password() {
        let (config, verification) =
            parse("postgres://db.test/app?sslmode=verify-full&password=x&user=me@srv").unwrap();
        assert_eq!(
            (config.get_user(), config.get_dbname(), verification.check),
            (Some("me@srv"), Some("app"), Check::IssuerAndName)
        );
    }

    #[test]
    fn a_bad_url_is_refused_without_its_password() {
        for (url, cause) in [
            ("mysql://a:hunter2@h/db", "must start with postgres://"),
            ("postgres://a:hunter2@h/db?sslmode=strict", "\"strict\" is not one of"),
            ("postgres://a:hunter2@h/db?sslmod=require", "unknown option `sslmod`"),
            ("postgres://a:hunter2@h:port/db", "`port`"),
        ] {
            let message = parse(url).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
        }
    }
}

//! `private_key_jwt`: a client proves itself with a signed assertion, by RFC 7523.

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde_json::Value;
use time::OffsetDateTime;

use super::{
    OAuthError, OAuthServer,
    client::{ClientMetadata, PublicKeys},
};
use crate::{
    base::{error::Result, ids::ProjectId, token::Digest},
    model::catalog::packed::PARSED_SIZE_FACTOR,
};

pub(crate) const ALGORITHMS: &[&str] = if cfg!(feature = "tls-aws-lc") { &["RS256", "PS256", "ES256"] } else { &[] };
const LONGEST_LIFE_SECONDS: i64 = 3_600;
const CLOCK_SKEW_SECONDS: i64 = 60;
const KEYS_FRESH_SECONDS: i64 = 300;
const MAX_KEYS_TRIED: usize = 10;

impl OAuthServer {
    pub(super) async fn check_assertion(&self, client: &ClientMetadata, assertion: &str) -> Result<(), OAuthError> {
        let refused = |fault: &str| OAuthError::new("invalid_client", format!("The client's assertion {fault}."));
        let parts = || {
            let (signed, signature) = assertion.rsplit_once('.')?;
            let json = |part: &str| serde_json::from_slice::<Value>(&BASE64.decode(part).ok()?).ok();
            let (header, claims) = signed.split_once('.')?;
            Some((
                json(header).filter(|header| header.get("crit").is_none())?,
                json(claims)?,
                signed,
                BASE64.decode(signature).ok()?,
            ))
        };
        let (header, claims, signed, signature) = parts().ok_or_else(|| refused("is not a JWT"))?;

        let (now, time) = (self.env.now().unix_timestamp(), |name: &str| {
            claims.get(name).and_then(Value::as_f64).map(|time| time as i64)
        });
        let expiry = time("exp").filter(|expiry| {
            (now - CLOCK_SKEW_SECONDS..=now + LONGEST_LIFE_SECONDS + CLOCK_SKEW_SECONDS).contains(expiry)
        });
        let expiry = if time("nbf").is_none_or(|start| start <= now + CLOCK_SKEW_SECONDS) { expiry } else { None };
        let expiry = expiry.ok_or_else(|| refused("has expired, is not yet good, or lasts over an hour"))?;
        let is_us = |audience: &Value| {
            let rest = audience.as_str().and_then(|audience| audience.strip_prefix(self.env.public_url.issuer()));
            matches!(rest, Some("" | "/" | "/oauth/token" | "/oauth/revoke"))
        };
        let is_for_us = claims
            .get("aud")
            .is_some_and(|audience| is_us(audience) || audience.as_array().is_some_and(|all| all.iter().any(is_us)));
        if !is_for_us
            || [text(&claims, "iss"), text(&claims, "sub")] != [client.id.as_str(); 2]
            || text(&claims, "jti").is_empty()
        {
            return Err(refused("needs the client's id as iss and sub, this server as aud, and a jti"));
        }

        let key_id = text(&header, "kid");
        let set = self.keys_of_client(client, key_id).await?;
        let keys = set.get("keys").and_then(Value::as_array).into_iter().flatten();
        let mut keys =
            keys.filter(|key| key_id.is_empty() || ["", key_id].contains(&text(key, "kid"))).take(MAX_KEYS_TRIED);
        if !keys.any(|key| verify(text(&header, "alg"), key, signed.as_bytes(), &signature).is_some()) {
            return Err(refused("is not signed by one of its keys"));
        }
        let counter = Digest::of(&[client.id.as_str(), text(&claims, "jti")]).record_id("assertion");
        let forgotten_at =
            OffsetDateTime::from_unix_timestamp(expiry + 2 * CLOCK_SKEW_SECONDS).unwrap_or(self.env.now());
        match self.store.count(&ProjectId::no_project(), counter, forgotten_at, 1).await? {
            1 => Ok(()),
            _ => Err(refused("has been used before")),
        }
    }

    /// A key id that is new here fetches the set again, so that a client can rotate its keys.
    async fn keys_of_client(&self, client: &ClientMetadata, key_id: &str) -> Result<Value, OAuthError> {
        let url = match &client.keys {
            None => return Err(OAuthError::new("invalid_client", "This client has registered no keys.")),
            Some(PublicKeys::Set(set)) => return Ok(set.clone()),
            Some(PublicKeys::At(url)) => url,
        };
        let name = (
            url.to_string(),
            Digest::of(&[key_id]).short(2).to_owned(),
            self.env.now().unix_timestamp() / KEYS_FRESH_SECONDS,
        );
        let fetching = async {
            let reply = self.fetch_from_client(url).await.ok().filter(|reply| reply.status.is_success()).ok_or(())?;
            Ok((reply.json().ok_or(())?, PARSED_SIZE_FACTOR * (url.as_str().len() + reply.body.len())))
        };
        self.clients.key_sets.get_or_load(&name, fetching).await.map_err(|_| {
            OAuthError::new("temporarily_unavailable", "The client's keys can't be fetched from its jwks_uri.")
        })
    }
}

fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object.get(name).and_then(Value::as_str).unwrap_or_default()
}

#[cfg(feature = "tls-aws-lc")]
fn verify(algorithm: &str, key: &Value, message: &[u8], signature: &[u8]) -> Option<()> {
    use aws_lc_rs::signature::{
        ECDSA_P256_SHA256_FIXED, RSA_PKCS1_2048_8192_SHA256, RSA_PSS_2048_8192_SHA256, RsaPublicKeyComponents,
        UnparsedPublicKey,
    };

    let bytes = |name: &str| BASE64.decode(text(key, name).trim_end_matches('=')).ok();
    // Some libraries write the sign byte of a big integer too.
    let number = |name: &str| Some(bytes(name)?.into_iter().skip_while(|byte| *byte == 0).collect::<Vec<u8>>());
    let rsa =
        |scheme| RsaPublicKeyComponents { n: number("n")?, e: number("e")? }.verify(scheme, message, signature).ok();
    match (algorithm, text(key, "kty")) {
        ("RS256", "RSA") => rsa(&RSA_PKCS1_2048_8192_SHA256),
        ("PS256", "RSA") => rsa(&RSA_PSS_2048_8192_SHA256),
        ("ES256", "EC") => {
            UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, [vec![4], bytes("x")?, bytes("y")?].concat())
                .verify(message, signature)
                .ok()
        }
        _ => None,
    }
}

#[cfg(not(feature = "tls-aws-lc"))]
fn verify(_: &str, _: &Value, _: &[u8], _: &[u8]) -> Option<()> {
    None
}

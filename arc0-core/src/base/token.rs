//! The bearer secrets that arc0 issues. Each carries its project and a tag of its user, so that one
//! read finds all that bears on it. Only its hash is stored.

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;

use super::{
    ids::{ProjectId, UserId},
    text,
};

const SECRET_BYTES: usize = 32;
#[cfg(feature = "server")]
const MAX_TOKEN_BYTES: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TokenKind {
    RuntimeKey,
    PersonalToken,
    ServiceCredential,
    AdminKey,
    Link,
    #[cfg(feature = "server")]
    SignInCode,
    #[cfg(feature = "server")]
    OAuthState,
    #[cfg(feature = "server")]
    AuthorizationCode,
    Access,
    #[cfg(feature = "server")]
    Refresh,
}

impl TokenKind {
    /// The prefix lets secret scanners find a leaked token.
    fn prefix(self) -> &'static str {
        match self {
            Self::RuntimeKey => "arc0_rk_",
            Self::PersonalToken => "arc0_pt_",
            Self::ServiceCredential => "arc0_sc_",
            Self::AdminKey => "arc0_ak_",
            Self::Link => "arc0_ln_",
            #[cfg(feature = "server")]
            Self::SignInCode => "arc0_si_",
            #[cfg(feature = "server")]
            Self::OAuthState => "arc0_st_",
            #[cfg(feature = "server")]
            Self::AuthorizationCode => "arc0_ac_",
            Self::Access => "arc0_at_",
            #[cfg(feature = "server")]
            Self::Refresh => "arc0_rt_",
        }
    }

    fn lineage_bytes(self) -> usize {
        match self {
            Self::Access => Lineage::NAME_BYTES,
            #[cfg(feature = "server")]
            Self::Refresh => Lineage::BYTES,
            _ => 0,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Token {
    #[cfg(feature = "server")]
    pub(crate) project: ProjectId,
    #[cfg(feature = "server")]
    pub(crate) user: UserTag,
    pub(crate) digest: Digest,
    pub(crate) lineage: Lineage,
    secret: SecretString,
}

/// What the tokens of one OAuth grant share. All carry its start, which names the grant's record. Only
/// refresh tokens carry the rest, which shows that one that is long spent was really issued.
#[derive(Clone, Default)]
pub(crate) struct Lineage(Vec<u8>);

impl Token {
    pub(crate) fn generate(kind: TokenKind, project: &ProjectId, user: Option<&UserId>) -> Self {
        Self::of_grant(kind, project, user, &Lineage::default())
    }

    pub(crate) fn of_grant(kind: TokenKind, project: &ProjectId, user: Option<&UserId>, lineage: &Lineage) -> Self {
        let user = user.map_or(UserTag([0; 12]), |user| UserTag::of(project, user));
        let lineage = Lineage(lineage.0.iter().copied().take(kind.lineage_bytes()).collect());
        let payload =
            [&rand::random::<[u8; SECRET_BYTES]>(), user.0.as_slice(), &lineage.0, project.as_str().as_bytes()]
                .concat();
        let text = format!("{}{}", kind.prefix(), BASE64.encode(payload));
        Self {
            #[cfg(feature = "server")]
            project: project.clone(),
            #[cfg(feature = "server")]
            user,
            digest: Digest::of(&[&text]),
            lineage,
            secret: text.into(),
        }
    }

    #[cfg(feature = "server")]
    pub(crate) fn parse(kind: TokenKind, text: &str) -> Option<Self> {
        if text.len() > MAX_TOKEN_BYTES {
            return None;
        }
        let payload = BASE64.decode(text.strip_prefix(kind.prefix())?).ok()?;
        let (user, rest) = payload.get(SECRET_BYTES..)?.split_first_chunk()?;
        let (lineage, project) = rest.split_at_checked(kind.lineage_bytes())?;
        let (project, lineage) = (str::from_utf8(project).ok()?.parse().ok()?, Lineage(lineage.into()));
        Some(Self { project, user: UserTag(*user), digest: Digest::of(&[text]), lineage, secret: text.into() })
    }

    pub(crate) fn expose(&self) -> &str {
        self.secret.expose_secret()
    }

    /// The id of the key that it belongs to.
    pub(crate) fn key_id(&self) -> String {
        match self.lineage.0.get(..Lineage::NAME_BYTES) {
            Some(name) => format!("key_{}", hex::encode(name)),
            None => self.digest.record_id("key"),
        }
    }
}

impl Lineage {
    const NAME_BYTES: usize = 12;
    #[cfg(feature = "server")]
    const BYTES: usize = 28;

    #[cfg(feature = "server")]
    pub(crate) fn random() -> Self {
        Self(rand::random::<[u8; Self::BYTES]>().into())
    }

    #[cfg(feature = "server")]
    pub(crate) fn digest(&self) -> Digest {
        Digest::of(&[&hex::encode(&self.0)])
    }
}

/// Stands for one user of one project, at a fixed length.
#[derive(Clone, Copy)]
pub(crate) struct UserTag([u8; 12]);

impl UserTag {
    pub(crate) fn of(project: &ProjectId, user: &UserId) -> Self {
        Self(Sha256::digest(format!("{project}\0{user}")).first_chunk().copied().unwrap_or_default())
    }
}

impl std::fmt::Display for UserTag {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// A SHA-256 hash in hex, compared in constant time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Digest(String);

impl Digest {
    pub(crate) fn of(parts: &[&str]) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.len() as u64).to_be_bytes());
            hasher.update(part);
        }
        Self(hex::encode(hasher.finalize()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn short(&self, digits: usize) -> &str {
        text::prefix(&self.0, digits)
    }

    /// The id of the record that holds this digest.
    pub(crate) fn record_id(&self, prefix: &str) -> String {
        [prefix, "_", self.short(24)].concat()
    }
}

impl PartialEq for Digest {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

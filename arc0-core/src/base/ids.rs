//! A type for each id. A value of one has been checked.

use std::{fmt, str::FromStr, sync::Arc};

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde::{Deserialize, Serialize};

use super::{
    error::{Error, Result},
    text::quoted,
};

/// The project that [`Arc0::user`](crate::Arc0::user) belongs to.
pub const DEFAULT_PROJECT: &str = "default";

macro_rules! id {
    ($(#[$meta:meta])* $name:ident, $what:literal, $check:ident, $max:literal) => {
        $(#[$meta])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                let fault = match text.len() {
                    1..=$max => $check(text).err(),
                    _ => Some(concat!("it must be 1 to ", $max, " bytes long")),
                };
                match fault {
                    None => Ok(Self(text.into())),
                    Some(fault) => Err(Error::invalid(format!("{} is not {}: {fault}", quoted(text), $what))),
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                text.parse()
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                self.as_str() == *other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id!(
    /// A tenant, named by the host. Up to 128 bytes.
    ProjectId, "a project id", host_chosen, 128
);
id!(
    /// A user, by the host's own id. Up to 255 bytes.
    UserId, "a user id", host_chosen, 255
);
id!(
    /// The name that the host gave an agent, by which policy knows it. Up to 255 bytes.
    AgentName, "an agent name", host_chosen, 255
);
id!(
    /// An app, such as `google-calendar`. Up to 32 lower-case letters, digits and hyphens.
    AppId, "an app id", hyphenated, 32
);
id!(
    /// Tells apart one owner's accounts on one app. Up to 32 lower-case letters, digits and hyphens.
    Label, "a label", hyphenated, 32
);
id!(
    /// One account on an app.
    ConnectionId, "a connection id", host_chosen, 64
);
id!(
    /// Names a key. It is not the secret.
    KeyId, "a key id", host_chosen, 64
);

id!(
    /// A group, as the host's [`Directory`](crate::Directory) names it. Up to 255 bytes.
    GroupName, "a group's name", host_chosen, 255
);
id!(
    /// Names a held call. It is no secret: whoever decides must be signed in.
    ApprovalId, "an approval id", host_chosen, 200
);

/// It carries its project, because its page's address has nothing else.
impl ApprovalId {
    const PREFIX: &str = "apr_";
    const RANDOM_BYTES: usize = 15;

    /// Its first characters are the time, so that storage lists a project's held calls oldest first.
    pub(crate) fn new(project: &ProjectId, now: time::OffsetDateTime) -> Self {
        const DIGITS: &[u8; 64] = b"-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
        let millisecond = (now.unix_timestamp_nanos() / 1_000_000) as u64;
        let digit = |place: u64| DIGITS.get((millisecond >> (6 * place)) as usize % 64).copied().map(char::from);
        let bytes = [&rand::random::<[u8; Self::RANDOM_BYTES]>(), project.as_str().as_bytes()].concat();
        let text: String = (0..7).rev().filter_map(digit).chain(BASE64.encode(bytes).chars().skip(7)).collect();
        Self(format!("{}{text}", Self::PREFIX).into())
    }

    #[cfg(feature = "server")]
    pub(crate) fn project(&self) -> Option<ProjectId> {
        let bytes = BASE64.decode(self.0.strip_prefix(Self::PREFIX)?).ok()?;
        str::from_utf8(bytes.get(Self::RANDOM_BYTES..)?).ok()?.parse().ok()
    }
}

impl ProjectId {
    /// Holds what belongs to a sign-in before the person has chosen a project.
    pub(crate) fn no_project() -> Self {
        Self("~sign-in".into())
    }

    /// An id that the host gave, which can't be the lobby's.
    pub(crate) fn of_host(id: &str) -> Result<Self> {
        Some(id.parse()?)
            .filter(|id| *id != Self::no_project())
            .ok_or_else(|| Error::invalid("That project id is reserved."))
    }
}

impl ConnectionId {
    pub(crate) fn random() -> Self {
        Self(random_id("conn").into())
    }
}

pub(crate) fn random_id(prefix: &str) -> String {
    format!("{prefix}_{}", hex::encode(rand::random::<[u8; 12]>()))
}

/// Starts with the second, so that a database's index of them grows at one end.
pub(crate) fn timed_id(prefix: &str, now: time::OffsetDateTime) -> String {
    let [_, _, _, _, bytes @ ..] =
        (u128::from(now.unix_timestamp() as u32) << 64 | u128::from(rand::random::<u64>())).to_be_bytes();
    [prefix, "_", hex::Buffer::<12>::new().format(&bytes)].concat()
}

fn host_chosen(text: &str) -> Result<(), &'static str> {
    if text.contains(char::is_control) {
        return Err("it holds a control character");
    }
    if matches!(text, "." | "..") {
        return Err("it can't be part of a URL");
    }
    Ok(())
}

fn hyphenated(text: &str) -> Result<(), &'static str> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    if text.split('-').all(is_word) {
        Ok(())
    } else {
        Err("use lower-case letters and digits, with single hyphens between them")
    }
}

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::ids::{GroupName, UserId};

/// Whose connection it is, or whom it is shared with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Owner {
    /// One user.
    User(UserId),
    /// The members of a group.
    Group(GroupName),
    /// Every member of the project, and its services.
    Project,
}

impl Owner {
    /// The owner as part of a lookup key.
    pub(crate) fn key(&self) -> String {
        match self {
            Self::User(user) => ["user:", user.as_str()].concat(),
            Self::Group(group) => format!("group:{group}"),
            Self::Project => "project".into(),
        }
    }

    /// Returns the user that a [`key`](Self::key) names, if it names one.
    pub(crate) fn user_in_key(key: &str) -> Option<&str> {
        key.strip_prefix("user:")
    }

    /// The user, if it is one.
    pub fn user(&self) -> Option<&UserId> {
        match self {
            Self::User(user) => Some(user),
            Self::Group(_) | Self::Project => None,
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(user) => write!(f, "the user {user}"),
            Self::Group(group) => write!(f, "the group {group}"),
            Self::Project => f.write_str("the project"),
        }
    }
}

//! What `connect` was asked for and still lacks a key, so that `connect --read-only --yes` and then `key` or the
//! dashboard's Add key make a connection that is read-only.

use std::time::Duration;

use arc0_core::{AppInfo, Arc0};

use super::{account::Account, records::Records};
use crate::{failure::Result, words};

const WISH: &str = "cli-wish";
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);
/// No label has a space.
const LATEST: &str = "the latest";

pub struct Wishes<'a> {
    pub arc0: &'a Arc0,
    pub records: &'a Records,
    pub project: &'a str,
    pub user: &'a str,
}

impl Wishes<'_> {
    pub async fn remember(&self, app: &AppInfo, account: &Account) -> Result {
        self.records.sweep(WISH, self.arc0.now()).await?;
        for label in [account.label.as_deref(), Some(LATEST)] {
            self.records.put(WISH, &self.name(app, label), account, Some(self.arc0.now() + KEPT_FOR)).await?;
        }
        Ok(())
    }

    pub async fn forget(&self, app: &AppInfo, label: Option<&str>) -> Result {
        self.records.take::<Account>(WISH, &self.name(app, label)).await.map(drop)
    }

    /// The wish with `given`'s label, or else the latest, with `given` on top. `None` if it has been fulfilled.
    pub async fn open(&self, app: &AppInfo, given: &Account) -> Result<Option<Account>> {
        let label = match &given.label {
            None => {
                self.records.get::<Account>(WISH, &self.name(app, Some(LATEST))).await?.and_then(|latest| latest.label)
            }
            label => label.clone(),
        };
        let Some(mut wish) = self.records.get::<Account>(WISH, &self.name(app, label.as_deref())).await? else {
            return Ok(None);
        };
        let connections = self.arc0.project(self.project).user(self.user).connections().await?;
        if connections
            .iter()
            .any(|own| own.app == app.id && words::is_live(own) && words::has_label(own, label.as_deref()))
        {
            return Ok(None);
        }
        wish.fields.retain(|(name, _)| given.field(name).is_none());
        Ok(Some(Account {
            label: wish.label,
            read_only: given.read_only || (wish.read_only && !given.allow_write),
            allow_write: given.allow_write || wish.allow_write,
            method: given.method.clone().or(wish.method),
            fields: [wish.fields, given.fields.clone()].concat(),
            allowed_hosts: [wish.allowed_hosts, given.allowed_hosts.clone()].concat(),
        }))
    }

    fn name(&self, app: &AppInfo, label: Option<&str>) -> String {
        [self.project, self.user, app.id.as_str(), &label.unwrap_or("-").trim().to_lowercase()].join("\n")
    }
}

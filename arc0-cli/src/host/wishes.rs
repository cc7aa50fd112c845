//! What `connect` was asked for and still lacks a key, so that `connect --read-only --yes` and then `key` or the
//! dashboard's Add key make a connection that is read-only.

use std::time::Duration;

use arc0_core::{AppId, Arc0, ConnectionInfo, Label, OffsetDateTime};
use serde::{Deserialize, Serialize};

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

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wish {
    account: Account,
    #[serde(with = "time::serde::rfc3339")]
    made_at: OffsetDateTime,
}

impl Wishes<'_> {
    pub async fn remember(&self, app: &AppId, account: &Account) -> Result {
        let wish = Wish { account: account.clone(), made_at: self.arc0.now() };
        self.records.sweep(WISH, wish.made_at).await?;
        for label in [account.label.as_deref(), Some(LATEST)] {
            self.records.put(WISH, &self.name(app, label), &wish, Some(wish.made_at + KEPT_FOR)).await?;
        }
        Ok(())
    }

    /// Before a rename, after which its connection could no longer be told by its label.
    pub async fn forget(&self, connection: &ConnectionInfo) -> Result {
        self.records
            .take::<Wish>(WISH, &self.name(&connection.app, connection.label.as_ref().map(Label::as_str)))
            .await
            .map(drop)
    }

    /// The wish with `given`'s label or with none, or else the latest, with `given` on top.
    pub async fn open(&self, app: &AppId, given: &Account) -> Result<Option<Account>> {
        let labels = match &given.label {
            None => vec![
                self.records
                    .get::<Wish>(WISH, &self.name(app, Some(LATEST)))
                    .await?
                    .and_then(|latest| latest.account.label),
            ],
            label => vec![label.clone(), None],
        };
        for label in labels {
            let Some(Wish { account: mut wish, made_at }) =
                self.records.get(WISH, &self.name(app, label.as_deref())).await?
            else {
                continue;
            };
            let connections = self.arc0.project(self.project).user(self.user).connections().await?;
            let fulfils = |own: &ConnectionInfo| {
                own.app == *app
                    && words::has_label(own, label.as_deref())
                    && (words::is_live(own) || own.created_at >= made_at)
            };
            if connections.iter().any(fulfils) {
                continue;
            }
            wish.fields.retain(|(name, _)| given.field(name).is_none());
            return Ok(Some(Account {
                label: given.label.clone().or(wish.label),
                read_only: given.read_only || (wish.read_only && !given.allow_write),
                allow_write: given.allow_write || wish.allow_write,
                method: given.method.clone().or(wish.method),
                fields: [wish.fields, given.fields.clone()].concat(),
                allowed_hosts: [wish.allowed_hosts, given.allowed_hosts.clone()].concat(),
            }));
        }
        Ok(None)
    }

    fn name(&self, app: &AppId, label: Option<&str>) -> String {
        [self.project, self.user, app.as_str(), &label.unwrap_or("-").trim().to_lowercase()].join("\n")
    }
}

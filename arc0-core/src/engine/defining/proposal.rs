//! A service that an agent proposes. It lives in a link, and becomes an app only when a person who
//! may define apps has seen its addresses and submitted the form.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::clients::Occasion;
use crate::{
    connection::{Controls, Owner},
    engine::{
        Engine,
        apps::ServedApp,
        catalogs::Holder,
        connections::{intent::Intent, labels::parse_label},
        gate::Admitted,
        projects::Settings,
    },
    host::Member,
    providers::definition::{Definition, new_app::NewApp},
    types::{
        error::{Error, ErrorCode, Result},
        ids::{ConnectionId, ProjectId},
        text::{one_line, quoted},
    },
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Proposed {
    pub(crate) definition: Definition,
    /// As the agent gave it.
    pub(crate) address: String,
    /// Names the chunks of its listing.
    holder: String,
}

impl Proposed {
    pub(in crate::engine) fn holder(&self) -> Holder {
        Holder { name: self.holder.clone(), owner: None, expires_at: None }
    }
}

impl Engine {
    pub(in crate::engine) async fn propose(
        &self,
        admitted: &Admitted,
        new: &NewApp,
        label: Option<&str>,
    ) -> Result<Intent> {
        check_may_define(&admitted.settings, &admitted.member)?;
        if self.apps.get(&admitted.settings, &new.id.trim().to_lowercase()).is_some() {
            let message = format!(
                "There is an app {} already. Connect it without `url` and `spec`, or choose another id.",
                quoted(&new.id)
            );
            return Err(Error::invalid(message));
        }
        let label = parse_label(label)?;
        let definition = new.inspect(&self.network).await?.definition;
        let served = self.admissible(&definition)?;
        Ok(Intent {
            user: admitted.caller.user()?.clone(),
            owner: Owner::User(admitted.caller.user()?.clone()),
            controls: Controls::default(),
            app: definition.id.clone(),
            auth_method: served.app.auth_methods.first().map(|method| method.id.clone()).unwrap_or_default(),
            label,
            fields: Default::default(),
            scopes: None,
            allow_writes: false,
            renews: None,
            proposed: Some(Box::new(Proposed {
                definition,
                address: one_line(new.address().unwrap_or_default(), 2_000),
                holder: format!("proposal:{}", ConnectionId::random()),
            })),
        })
    }

    /// The app that a proposal stands for: the project's, once it has been confirmed.
    pub(in crate::engine) fn proposed_app(
        &self,
        settings: &Settings,
        member: &Member,
        proposed: &Proposed,
    ) -> Result<Arc<ServedApp>> {
        check_may_define(settings, member)?;
        let own = ServedApp::defined(proposed.definition.clone())?;
        match self.apps.get(settings, own.id.as_str()) {
            None => Ok(Arc::new(own)),
            Some(known) if known.app.base_urls == own.app.base_urls => {
                self.apps.named(settings, own.id.as_str()).cloned()
            }
            Some(_) => Err(Error::new(
                ErrorCode::PermissionDenied,
                format!("Another app has taken the id {}. Ask for a new link.", quoted(own.id.as_str())),
            )),
        }
    }

    /// Makes the intent's proposal an app, if it has one and that is not done.
    pub(in crate::engine) async fn confirm(&self, project: &ProjectId, intent: &Intent) -> Result<()> {
        let Some(proposed) = &intent.proposed else { return Ok(()) };
        let settings = self.settings(project).await?;
        if self.apps.get(&settings, intent.app.as_str()).is_some() {
            return Ok(());
        }
        let mut definition = proposed.definition.clone();
        if let Some(listing) = &mut definition.listing {
            listing.text = Some(self.listing_text(project, &proposed.holder(), listing).await?);
        }
        self.define(project, &settings, definition, None, Occasion::SignIn).await.map(drop)
    }
}

fn check_may_define(settings: &Settings, member: &Member) -> Result<()> {
    if member.admin || settings.users_define_apps {
        return Ok(());
    }
    Err(Error::new(
        ErrorCode::PermissionDenied,
        "Only an administrator can add a new service here. Ask one to add it, and then connect it.",
    ))
}

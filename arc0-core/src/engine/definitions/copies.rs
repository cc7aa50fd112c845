//! Gives a project its copy of a catalog app whose actions are in its vendor's document.

use std::{sync::Arc, time::Duration};

use super::{AppDefinitions, clients::DefineReason};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{AppId, ProjectId},
    },
    connectors::{
        definition::{
            Definition,
            new_app::{IfTaken, NewApp},
        },
        discovery::inspect::Inspected,
    },
    engine::{
        concurrency::{ConcurrencyLimit, ConcurrencyLimiter},
        projects::settings::Settings,
    },
};

const WAIT: Duration = Duration::from_secs(30);
const IN_A_PROJECT: ConcurrencyLimit = ConcurrencyLimit { at_once: 1, waiting: 100, wait: WAIT };
const ON_A_REPLICA: ConcurrencyLimit = ConcurrencyLimit { at_once: 3, waiting: 100, wait: WAIT };

/// Bounds the documents that are being read, because any user's first connection starts one and each may be large.
#[derive(Default)]
pub(in crate::engine) struct DocumentReads {
    by_project: ConcurrencyLimiter<ProjectId>,
    in_all: ConcurrencyLimiter<()>,
}

impl AppDefinitions {
    /// Reads the document unless the project has a copy that was made from this very file. Returns the settings with it.
    pub(super) async fn copy_document(&self, project: &ProjectId, id: &AppId, offer: &NewApp) -> Result<Arc<Settings>> {
        let busy = || {
            Error::new(ErrorCode::RateLimited, "Other apps are being read just now. Try again in a moment.").retryable()
        };
        let copy_in = |settings: &Settings| self.apps.get(settings, id.as_str()).and_then(|app| app.definition.clone());
        let is_current = |copy: &Definition| !copy.offered || offer.is_file_of(copy);
        let (mut settings, mut _permit) = (self.projects.settings(project).await?, None);
        if !copy_in(&settings).as_ref().is_some_and(is_current) {
            _permit = Some(self.document_reads.by_project.acquire(project, IN_A_PROJECT).await.ok_or_else(busy)?);
            settings = self.projects.settings(project).await?;
        }
        let definition = match copy_in(&settings) {
            Some(own) if !own.offered => return Ok(settings),
            // Only the host's OAuth client may have changed.
            Some(copy) if is_current(&copy) => copy,
            copy => {
                let _permit = self.document_reads.in_all.acquire(&(), ON_A_REPLICA).await.ok_or_else(busy)?;
                match (self.read_for(project, &settings, offer).await, copy) {
                    (Err(error), Some(copy)) => {
                        tracing::warn!(app = %id, %error, "a project keeps its earlier copy of a catalog app");
                        copy
                    }
                    (read, _) => read?,
                }
            }
        };
        match self.define(project.into(), &settings, definition, offer.client.as_ref(), DefineReason::SignIn).await {
            // Whoever changed the app meanwhile knew at least as much.
            Err(error) if error.code() != ErrorCode::RevisionConflict => Err(error),
            _ => self.projects.settings(project).await,
        }
    }

    /// Nobody is asked about it, so it replaces an earlier copy only if no rule would then hold less.
    async fn read_for(&self, project: &ProjectId, settings: &Settings, offer: &NewApp) -> Result<Definition> {
        let Inspected { definition, oddities } = offer.inspect(&self.env.network).await?;
        if let Some(old) = settings.apps.get(&definition.id) {
            self.check_replacement(project, settings, &definition, IfTaken::ReplaceIfSafe).await?;
            self.check_file_fits(project, old, &definition, &oddities).await?;
        }
        Ok(Definition { offered: true, ..definition })
    }
}

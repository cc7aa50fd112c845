//! Studio's data.

use arc0_core::{Error, ErrorCode, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    pub name: String,
    pub voice: String,
    pub demos: Vec<Demo>,
    pub collections: Vec<Collection>,
    pub share_links: Vec<ShareLink>,
    pub visits: Vec<Visit>,
    pub leads: Vec<Lead>,
    #[serde(skip)]
    pub change_sets: Vec<ChangeSet>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Demo {
    pub id: String,
    pub title: String,
    pub revision: u32,
    pub published_revision: Option<u32>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub title: String,
    pub copy: String,
    /// The captured page.
    pub html: String,
}

#[derive(Serialize, Deserialize)]
pub struct Collection {
    pub name: String,
    pub demos: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ShareLink {
    pub id: String,
    pub demo: String,
    pub revoked: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Visit {
    pub visitor: String,
    pub account: Option<String>,
    pub demo: String,
    pub steps_seen: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Lead {
    pub id: String,
    pub email: String,
    pub account: String,
    pub synced: bool,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangeSet {
    pub id: String,
    pub demo: String,
    /// The revision that it was previewed against.
    pub base_revision: u32,
    pub applied_revision: Option<u32>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Serialize)]
pub struct Change {
    pub step: usize,
    pub field: Field,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    Title,
    Copy,
    Html,
}

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

#[derive(Deserialize, JsonSchema)]
pub struct OneDemo {
    /// The demo's id, from list_demos.
    pub demo: String,
}

impl Workspace {
    pub fn sample() -> Self {
        serde_json::from_str(include_str!("sample.json")).expect("the sample is valid")
    }

    pub fn demo(&mut self, id: &str) -> Result<&mut Demo> {
        self.demos.iter_mut().find(|demo| demo.id == id).ok_or_else(|| not_found("demo"))
    }
}

impl Demo {
    pub fn summary(&self) -> Value {
        json!({ "id": self.id, "title": self.title, "revision": self.revision, "publishedRevision": self.published_revision })
    }

    /// Steps count from 1.
    pub fn field(&mut self, step: usize, field: Field) -> Result<&mut String> {
        let step = step.checked_sub(1).and_then(|index| self.steps.get_mut(index)).ok_or_else(|| not_found("step"))?;
        Ok(match field {
            Field::Title => &mut step.title,
            Field::Copy => &mut step.copy,
            Field::Html => &mut step.html,
        })
    }

    /// Keeps an agent from overwriting, or publishing, work that it has not seen.
    pub fn check_revision(&self, seen: u32) -> Result<()> {
        if seen == self.revision {
            return Ok(());
        }
        let message = "The demo has changed since that revision. Read it again, and start from there.";
        Err(Error::new(ErrorCode::RevisionConflict, message).with_detail("revision", self.revision))
    }
}

pub fn not_found(what: &str) -> Error {
    Error::new(ErrorCode::NotFound, format!("This workspace has no such {what}."))
}

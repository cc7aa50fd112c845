//! What the host implements: who is at a browser, who belongs to a project, what to do on events, and a search model.

mod embedder;
mod events;

use async_trait::async_trait;
use http::request::Parts;
use url::Url;

pub use self::{
    embedder::Embedder,
    events::{Event, EventData, EventHandler, EventKind},
};
use crate::{
    base::{
        error::{BoxError, Result},
        ids::{ProjectId, UserId},
    },
    model::connection::Owner,
};

/// Names the person behind a browser request. The hosted pages need it.
///
/// A host with no session cookie uses
/// [`Builder::sign_in_hand_off`](crate::Builder::sign_in_hand_off) instead.
#[async_trait]
pub trait SignIn: Send + Sync + 'static {
    /// The person who is signed in, going by the host's own session, or `None` if nobody is.
    ///
    /// `request` has the headers, and whatever extensions the host's middleware added. If user ids
    /// are unique only within a project, return a person only for a session in `project`. That is
    /// `None` while an MCP client signs in and on `/connections`, and then the person chooses among [their own](Person::project).
    async fn person(&self, request: &Parts, project: Option<&ProjectId>) -> Result<Option<Person>, BoxError>;

    /// The host's sign-in page, as a path or a URL, set to send the person to `return_to` afterwards.
    fn sign_in_url(&self, return_to: &Url) -> String;

    /// The host's page on which someone signs in as another person, set to send them to `return_to` afterwards. The page
    /// that refuses another person's link then leads there.
    fn switch_account_url(&self, return_to: &Url) -> Option<String> {
        let _ = return_to;
        None
    }

    /// Whether this user can get a session with [`Person::admin`], for a host that names its admins there and not in a
    /// [`Directory`]. Their agents may then propose a new service. Confirming it still takes such a session.
    async fn signs_in_as_admin(&self, project: &ProjectId, user: &UserId) -> Result<bool, BoxError> {
        let _ = (project, user);
        Ok(false)
    }
}

/// Someone who is signed in at a browser.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Person {
    /// The same id that the host passes to [`Project::user`](crate::Project::user).
    pub user: String,
    /// What the pages call them, such as a name or an email address.
    pub name: Option<String>,
    /// The projects that they can sign an MCP client in to and open `/connections` for, each as its id and its name.
    /// With none, that is the [default project](crate::DEFAULT_PROJECT).
    pub projects: Vec<(String, String)>,
    /// Whether this session may decide what waits for an admin and confirm a proposed service, whatever the [`Directory`] says.
    pub admin: bool,
    /// The language of their pages, as a tag such as `de` or `pt-BR`. With none, their browser chooses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
}

impl Person {
    /// The person with this user id.
    pub fn new(user: impl Into<String>) -> Self {
        Self { user: user.into(), name: None, projects: Vec::new(), admin: false, language: None }
    }

    /// Adds a project that they can sign an MCP client in to. The first 200 are offered.
    pub fn project(mut self, id: impl Into<String>, name: impl Into<String>) -> Self {
        self.projects.push((id.into(), name.into()));
        self
    }

    /// Lets this session decide the calls that wait for an admin and confirm a proposed service, in the project that
    /// it was asked about.
    pub fn admin(mut self) -> Self {
        self.admin = true;
        self
    }

    /// Sets the language of their pages, as a tag such as `de` or `pt-BR`. If arc0 lacks it, their browser chooses.
    pub fn language(mut self, tag: impl Into<String>) -> Self {
        self.language = Some(tag.into());
        self
    }

    /// Sets what the pages call them.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }
}

/// Says who belongs to a project. Without one, every user is a plain member of every project, unless
/// [`User::set_member`](crate::User::set_member) or [`User::remove_member`](crate::User::remove_member) says otherwise.
#[async_trait]
pub trait Directory: Send + Sync + 'static {
    /// The user's standing in the project now, or `None` if they are not a member.
    ///
    /// It is asked on every call and its answer is never cached. An error refuses the call.
    async fn member(&self, project: &ProjectId, user: &UserId) -> Result<Option<Member>, BoxError>;
}

/// A user's standing in a project.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// The groups that they are in, which policy rules can name.
    pub groups: Vec<String>,
    /// Whether they administer the project.
    pub admin: bool,
}

impl Member {
    /// A member with no groups, who is not an admin.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets their groups.
    pub fn in_groups(mut self, groups: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.groups = groups.into_iter().map(Into::into).collect();
        self
    }

    /// Makes them an admin.
    pub fn admin(mut self) -> Self {
        self.admin = true;
        self
    }
}

/// Returns the owners whose connections a member may use: the user, their groups and the project.
pub(crate) fn principals(user: Option<&UserId>, member: &Member) -> Vec<Owner> {
    let groups = member.groups.iter().filter_map(|group| group.trim().parse().ok()).map(Owner::Group);
    user.cloned().map(Owner::User).into_iter().chain(groups).chain([Owner::Project]).collect()
}

//! Stands in for the host's own users and sessions: one editor and one admin, with no passwords.

use arc0_core::{BoxError, Directory, Member, Person, ProjectId, SignIn, Url, UserId, async_trait};
use axum::{
    Router,
    extract::Path,
    http::{header, request::Parts},
    response::{Html, Redirect},
    routing::get,
};

pub const EDITOR: &str = "editor";
pub const ADMIN: &str = "admin";
pub const WORKSPACE: &str = "sample";

pub struct People;

pub fn routes() -> Router {
    let home = r#"<h1>Studio</h1><p>Sign in as <a href="/as/editor">the editor</a> or <a href="/as/admin">the admin</a>, and then open your link again."#;
    let sign_in = async |Path(user): Path<String>| {
        let user = if user == ADMIN { ADMIN } else { EDITOR };
        ([(header::SET_COOKIE, format!("studio={user}; Path=/; HttpOnly; SameSite=Lax"))], Redirect::to("/"))
    };
    Router::new().route("/", get(Html(home))).route("/as/{user}", get(sign_in))
}

#[async_trait]
impl SignIn for People {
    async fn person(&self, request: &Parts, _: Option<&ProjectId>) -> Result<Option<Person>, BoxError> {
        let cookies = request.headers.get(header::COOKIE).and_then(|line| line.to_str().ok()).unwrap_or_default();
        Ok(cookies
            .split("; ")
            .find_map(|cookie| cookie.strip_prefix("studio="))
            .map(|user| Person::new(user).project(WORKSPACE, "Sample workspace")))
    }

    fn sign_in_url(&self, _: &Url) -> String {
        "/".into()
    }
}

#[async_trait]
impl Directory for People {
    async fn member(&self, project: &ProjectId, user: &UserId) -> Result<Option<Member>, BoxError> {
        Ok(match (project.as_str(), user.as_str()) {
            (WORKSPACE, ADMIN) => Some(Member::new().admin()),
            (WORKSPACE, EDITOR) => Some(Member::new()),
            _ => None,
        })
    }
}

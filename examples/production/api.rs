//! The host's own routes, which its front end calls.

use arc0_core::{Arc0, BoxError, ErrorCode, ExposeSecret, Person, ProjectId, SignIn, Url, User, async_trait};
use axum::{
    Json, Router,
    extract::{FromRequestParts, Path, State},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
    routing::{delete, get, post},
};
use serde_json::{Value, json};

pub struct BehindProxy;

struct SignedIn(User);

struct Failure(arc0_core::Error);

pub fn routes(arc0: Arc0) -> Router {
    Router::new()
        .route("/healthz", get(health))
        .route("/api/links/{app}", post(link))
        .route("/api/endpoints", post(endpoint))
        .route("/api/connections", get(connections))
        .route("/api/connections/{id}", delete(revoke))
        .route("/api/me", delete(erase))
        .with_state(arc0)
}

async fn health(State(arc0): State<Arc0>) -> impl IntoResponse {
    let health = arc0.health().await;
    (if health.is_ready() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(health))
}

async fn link(SignedIn(user): SignedIn, Path(app): Path<String>) -> Result<Json<Value>, Failure> {
    Ok(Json(json!(user.connect(app).await?)))
}

async fn endpoint(SignedIn(user): SignedIn) -> Result<Json<Value>, Failure> {
    let endpoint = user.mcp_endpoint("assistant").await?;
    Ok(Json(json!({ "url": endpoint.url, "key": endpoint.key.expose_secret() })))
}

async fn connections(SignedIn(user): SignedIn) -> Result<Json<Value>, Failure> {
    Ok(Json(json!(user.connections().await?)))
}

async fn revoke(SignedIn(user): SignedIn, Path(id): Path<String>) -> Result<Json<Value>, Failure> {
    Ok(Json(json!(user.revoke(id).await?)))
}

async fn erase(SignedIn(user): SignedIn) -> Result<Json<Value>, Failure> {
    Ok(Json(json!(user.erase().await?)))
}

fn forwarded_user(request: &Parts) -> Option<&str> {
    request.headers.get("x-forwarded-user")?.to_str().ok()
}

#[async_trait]
impl SignIn for BehindProxy {
    async fn person(&self, request: &Parts, _: Option<&ProjectId>) -> Result<Option<Person>, BoxError> {
        Ok(forwarded_user(request).map(Person::new))
    }

    fn sign_in_url(&self, return_to: &Url) -> String {
        format!("/oauth2/start?rd={}", return_to.path())
    }
}

impl FromRequestParts<Arc0> for SignedIn {
    type Rejection = StatusCode;

    async fn from_request_parts(request: &mut Parts, arc0: &Arc0) -> Result<Self, StatusCode> {
        if request.headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin") {
            return Err(StatusCode::FORBIDDEN);
        }
        forwarded_user(request).map(|id| Self(arc0.user(id))).ok_or(StatusCode::UNAUTHORIZED)
    }
}

impl From<arc0_core::Error> for Failure {
    fn from(error: arc0_core::Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.code() {
            _ if self.0.is_retryable() => StatusCode::SERVICE_UNAVAILABLE,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::PermissionDenied => StatusCode::FORBIDDEN,
            ErrorCode::Internal | ErrorCode::InvalidConfig => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, Json(self.0.to_json())).into_response()
    }
}

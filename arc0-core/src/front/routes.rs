//! Mounting arc0 in the host's HTTP server.

use std::{
    convert::Infallible,
    net::IpAddr,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::{Path, Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use tower::ServiceExt;

use super::{Arc0, builder::Builder};
use crate::{
    engine::{Engine, issuer::settings::ClientSignIn},
    mcp::{JoinTrace, McpDoor},
    pages::{Brand, Pages, Theme},
    rest::RestDoor,
    signin::SignInDoor,
    types::{
        error::{BoxError, Result},
        permission::Permission,
        public_url::REST,
    },
    wire::{ClientAddress, Guard, Strangers},
};

#[derive(Default)]
pub(super) struct DoorSettings {
    brand: Option<Brand>,
    origins: Vec<String>,
    host_headers: Vec<String>,
    join_trace: Option<JoinTrace>,
    client_address: Option<ClientAddress>,
    pub(super) client_sign_in: ClientSignIn,
}

pub(super) struct Doors {
    mcp: McpDoor,
    rest: RestDoor,
    pub(super) sign_in: SignInDoor,
    pub(super) strangers: Strangers,
    pub(super) pages: Arc<Pages>,
}

/// arc0's routes as a plain tower service, from [`Arc0::service`].
#[derive(Clone, Debug)]
pub struct Service(Router);

/// The one parameter of a route. It has a name, because the host's own nesting may add others.
#[derive(Deserialize)]
pub(super) struct Parameter {
    pub(super) arc0: String,
}

impl Builder {
    /// The host's name and colours on the hosted pages.
    pub fn brand(mut self, brand: Brand) -> Self {
        self.host_name = Some(brand.name.clone());
        self.doors.brand = Some(brand);
        self
    }

    /// Calls `join` with the span of each MCP request that brings a `traceparent`, and that value.
    /// arc0 has no OpenTelemetry SDK, so this is where the host sets the span's parent.
    pub fn join_traces(mut self, join: impl Fn(&tracing::Span, &str) + Send + Sync + 'static) -> Self {
        self.doors.join_trace = Some(Arc::new(join));
        self
    }

    /// Changes how MCP clients sign in. They can as soon as the builder has a sign-in for people.
    pub fn client_sign_in(mut self, settings: ClientSignIn) -> Self {
        self.doors.client_sign_in = settings;
        self
    }

    /// Says where a request came from, such as by the header that the host's proxy sets, so that one
    /// address's failed requests slow no other's. Without it, all count as one address.
    pub fn client_address(
        mut self,
        of: impl Fn(&http::request::Parts) -> Option<IpAddr> + Send + Sync + 'static,
    ) -> Self {
        self.doors.client_address = Some(Arc::new(of));
        self
    }

    /// Accepts MCP requests whose `Origin` is this one, and lets its pages read the replies. The public
    /// URL's, Claude's and ChatGPT's are always accepted.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.doors.origins.push(origin.into());
        self
    }

    /// Accepts MCP requests whose `Host` is this name, for a proxy that rewrites it. The public URL's
    /// name, `localhost` and IP addresses are always accepted.
    pub fn allow_host_header(mut self, name: impl Into<String>) -> Self {
        self.doors.host_headers.push(name.into());
        self
    }
}

impl DoorSettings {
    pub(super) fn open(self, engine: &Arc<Engine>) -> Result<Doors> {
        let theme = Theme::new(self.brand, &engine.public_url)?;
        let guard = Guard::new(&engine.public_url, &self.origins, &self.host_headers)?;
        Ok(Doors {
            mcp: McpDoor::new(engine.clone(), guard, &theme.name, self.join_trace),
            rest: RestDoor { engine: engine.clone() },
            sign_in: SignInDoor { engine: engine.clone() },
            strangers: Strangers::new(engine.clone(), self.client_address),
            pages: Arc::new(Pages { engine: engine.clone(), theme }),
        })
    }
}

impl Arc0 {
    /// arc0's routes, to [`merge`](Router::merge) into the host's root router. They already have the
    /// public URL's path in front, so don't nest them. Some under `/.well-known/` are at the root.
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        self.routes_under(self.engine().public_url.prefix())
    }

    /// Every permission that a key can be given, each with what it allows.
    pub fn scopes(&self) -> Vec<(Permission, String)> {
        self.engine().scopes().map(|(scope, words)| (scope, words.into())).collect()
    }

    /// arc0's routes as a tower service. It takes paths with the public URL's path in front or
    /// without, so it also works nested, or behind a proxy that strips the prefix.
    pub fn service(&self) -> Service {
        Service(self.router().fallback_service(self.routes_under::<()>("")))
    }

    fn routes_under<S: Clone + Send + Sync + 'static>(&self, prefix: &str) -> Router<S> {
        let at = |route: &str| format!("{prefix}{route}");
        Router::new()
            .route(&at("/mcp"), any(mcp))
            .route(&at("/mcp/"), any(mcp))
            .route(&at("/u/{arc0}"), any(users_mcp))
            .route(&at("/u/{arc0}/"), any(users_mcp))
            .route(&at("/connect/{arc0}"), get(connect).post(connect))
            .route(&at("/oauth/callback/{arc0}"), get(oauth_callback))
            .route(&at("/oauth/client/{arc0}"), get(client_document))
            .route(&at("/sign-in/{arc0}"), get(finish_hand_off))
            .route(&at("/help"), get(help))
            .route(&at("/approvals/{arc0}"), get(approval).post(approval))
            .route(&at(&format!("{REST}/capabilities")), get(rest_list))
            .route(&at(&format!("{REST}/capabilities/{{arc0}}")), post(rest_call))
            .route(&at(&format!("{REST}/openapi.json")), get(rest_document))
            .merge(self.sign_in_routes(prefix))
            .route_layer(middleware::from_fn_with_state(self.clone(), bound_strangers))
            .with_state(self.clone())
    }

    pub(super) fn doors(&self) -> &Doors {
        &self.0.doors
    }
}

impl<B> tower::Service<http::Request<B>> for Service
where
    B: HttpBody<Data = Bytes> + Send + 'static,
    B::Error: Into<BoxError>,
{
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        Box::pin(self.0.clone().oneshot(request))
    }
}

async fn mcp(State(arc0): State<Arc0>, request: Request) -> Response {
    arc0.doors().mcp.answer(None, request).await
}

async fn users_mcp(State(arc0): State<Arc0>, Path(user): Path<Parameter>, request: Request) -> Response {
    arc0.doors().mcp.answer(Some(&user.arc0), request).await
}

async fn connect(State(arc0): State<Arc0>, Path(token): Path<Parameter>, request: Request) -> Response {
    arc0.doors().pages.clone().connect(token.arc0, request).await
}

async fn oauth_callback(State(arc0): State<Arc0>, Path(app): Path<Parameter>, request: Request) -> Response {
    arc0.doors().pages.clone().oauth_callback(app.arc0, request.into_parts().0).await
}

async fn finish_hand_off(State(arc0): State<Arc0>, Path(code): Path<Parameter>, request: Request) -> Response {
    arc0.doors().pages.finish_hand_off(&code.arc0, &request.into_parts().0).await
}

async fn help(State(arc0): State<Arc0>) -> Response {
    arc0.doors().pages.help()
}

async fn client_document(State(arc0): State<Arc0>, Path(app): Path<Parameter>) -> Response {
    arc0.doors().pages.client_document(&app.arc0)
}

async fn approval(State(arc0): State<Arc0>, Path(id): Path<Parameter>, request: Request) -> Response {
    arc0.doors().pages.clone().approval(id.arc0, request).await
}

async fn rest_call(State(arc0): State<Arc0>, Path(name): Path<Parameter>, request: Request) -> Response {
    arc0.doors().rest.call(name.arc0, request).await.into_response()
}

async fn rest_list(State(arc0): State<Arc0>, headers: http::HeaderMap) -> Response {
    arc0.doors().rest.list(&headers).await.into_response()
}

async fn rest_document(State(arc0): State<Arc0>, headers: http::HeaderMap) -> Response {
    arc0.doors().rest.document(&headers).await.into_response()
}

async fn bound_strangers(State(arc0): State<Arc0>, request: Request, next: Next) -> Response {
    arc0.doors().strangers.bound(request, |request| next.run(request)).await
}

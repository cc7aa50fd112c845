//! The routes, and what serves each.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Path, Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{MethodFilter, MethodRouter, any, get, on, post},
};
use http::{StatusCode, header};
use serde::Deserialize;
use tokio_util::sync::DropGuard;

use super::{
    failed_auth_throttle::{ClientAddress, FailedAuthThrottle},
    languages::Languages,
    mcp::{JoinTrace, McpEndpoint},
    oauth_server::OAuthEndpoints,
    origin_guard::OriginGuard,
    page_guard,
    pages::{Brand, Page, Pages, Theme, connections_route},
    rest::RestApi,
};
use crate::{
    base::{error::Result, public_url::REST},
    engine::Engine,
};

#[derive(Default)]
pub(crate) struct ServerSettings {
    pub(crate) brand: Option<Brand>,
    /// The host's phrases, each as a language tag and a Fluent file.
    pub(crate) phrases: Vec<(String, String)>,
    pub(crate) without_connections_page: bool,
    pub(crate) origins: Vec<String>,
    pub(crate) host_headers: Vec<String>,
    pub(crate) join_trace: Option<JoinTrace>,
    pub(crate) client_address: Option<ClientAddress>,
}

/// All that answers HTTP requests.
pub(crate) struct Server {
    pub(super) engine: Arc<Engine>,
    mcp: McpEndpoint,
    rest: RestApi,
    pub(super) oauth: OAuthEndpoints,
    pub(crate) throttle: FailedAuthThrottle,
    pub(crate) pages: Arc<Pages>,
    /// Keeps the worker running for as long as a router exists.
    _worker: Arc<DropGuard>,
}

/// The one parameter of a route. It has a name, because the host's own nesting may add others.
#[derive(Deserialize)]
pub(super) struct PathParameter {
    pub(super) arc0: String,
}

impl Server {
    pub(crate) fn new(settings: ServerSettings, engine: Arc<Engine>, worker: Arc<DropGuard>) -> Result<Self> {
        let theme = Theme::new(settings.brand, &engine.env.public_url)?;
        let guard = OriginGuard::new(&engine.env.public_url, &settings.origins, &settings.host_headers)?;
        Ok(Self {
            mcp: McpEndpoint::new(engine.clone(), guard, &theme.name, settings.join_trace),
            rest: RestApi { engine: engine.clone() },
            oauth: OAuthEndpoints { engine: engine.clone() },
            throttle: FailedAuthThrottle::new(engine.clone(), settings.client_address),
            pages: Arc::new(Pages {
                engine: engine.clone(),
                languages: Languages::new(&theme.name, settings.phrases)?,
                theme,
                has_connections_page: !settings.without_connections_page && engine.sessions.is_set_up(),
            }),
            engine,
            _worker: worker,
        })
    }

    /// Returns every route, with `prefix` in front of those that are below the public URL.
    pub(crate) fn routes_under<S: Clone + Send + Sync + 'static>(self: &Arc<Self>, prefix: &str) -> Router<S> {
        let at = |route: &str| format!("{prefix}{route}");
        Router::new()
            .route(&at("/oauth/client/{arc0}"), get(client_document))
            .route(&at("/hooks/{arc0}"), post(hook))
            .route(&at(&format!("{REST}/capabilities")), get(rest_list))
            .route(&at(&format!("{REST}/capabilities/{{arc0}}")), post(rest_call))
            .route(&at(&format!("{REST}/files")), post(rest_put_file))
            .route(&at(&format!("{REST}/files/{{arc0}}")), get(rest_get_file).delete(rest_delete_file))
            .route(&at(&format!("{REST}/openapi.json")), get(rest_document))
            .merge(self.oauth_routes(prefix))
            .merge(self.page_routes(prefix))
            .route_layer(middleware::from_fn_with_state(self.clone(), around_route))
            // These carry nearly all traffic, so each calls `around` itself and is spared the layer.
            .route(&at("/mcp"), any(mcp))
            .route(&at("/mcp/"), any(mcp))
            .route(&at("/u/{arc0}"), any(users_mcp))
            .route(&at("/u/{arc0}/"), any(users_mcp))
            .with_state(self.clone())
    }

    fn page_routes(&self, prefix: &str) -> Router<Arc<Self>> {
        let at = |route: &str| format!("{prefix}{route}");
        let mut routes = Router::new()
            .route(&at("/connect/{arc0}"), page_with_form(Page::Connect))
            .route(&at("/oauth/callback/{arc0}"), page(Page::Callback))
            .route(&at("/sign-in/{arc0}"), page(Page::HandOff))
            .route(&at("/approvals/{arc0}"), page_with_form(Page::Approval))
            .route(&at("/files/{arc0}"), page_with_form(Page::File))
            .route(&at("/help"), get(help))
            .route(&at("/help/"), any(wrong_address));
        let mut folders = vec!["/connect", "/oauth/callback", "/oauth/consent", "/sign-in", "/approvals", "/files"];
        let connections = connections_route(None);
        if self.pages.has_connections_page {
            routes = routes
                .route(&at(&connections), get(any_connections).post(any_connections))
                .route(&at(&format!("{connections}/{{arc0}}")), page_with_form(|id| Page::Connections(Some(id))));
            folders.push(&connections);
        }
        // A link that has been cut short or added to still gets a page. At the host's root only a stray slash does, because
        // the other forms may be the host's own routes.
        for folder in folders {
            let mut endings = vec!["/", "/{arc0}/"];
            if !prefix.is_empty() {
                endings.extend(["/{arc0}/{*rest}"].into_iter().chain((folder != connections).then_some("")));
            }
            routes = endings
                .iter()
                .fold(routes, |routes, ending| routes.route(&at(&format!("{folder}{ending}")), any(wrong_address)));
        }
        routes
    }
}

/// Returns the route of a page that is named by the last segment of its path.
fn page(named: fn(String) -> Page) -> MethodRouter<Arc<Server>> {
    page_on(MethodFilter::GET, named)
}

pub(super) fn page_with_form(named: fn(String) -> Page) -> MethodRouter<Arc<Server>> {
    page_on(MethodFilter::GET.or(MethodFilter::POST), named)
}

fn page_on(methods: MethodFilter, named: fn(String) -> Page) -> MethodRouter<Arc<Server>> {
    on(methods, async move |State(server): State<Arc<Server>>, Path(segment): Path<PathParameter>, request: Request| {
        server.pages.clone().answer(named(segment.arc0), request).await
    })
}

async fn mcp(State(server): State<Arc<Server>>, request: Request) -> Response {
    around(&server, request, |request| server.mcp.answer(None, request)).await
}

async fn users_mcp(State(server): State<Arc<Server>>, Path(user): Path<PathParameter>, request: Request) -> Response {
    around(&server, request, |request| server.mcp.answer(Some(&user.arc0), request)).await
}

async fn hook(State(server): State<Arc<Server>>, Path(address): Path<PathParameter>, request: Request) -> Response {
    super::hooks::receive(&server.engine, &address.arc0, request).await.into_response()
}

async fn help(State(server): State<Arc<Server>>, request: Request) -> Response {
    server.pages.clone().answer(Page::Help, request).await
}

async fn any_connections(State(server): State<Arc<Server>>, request: Request) -> Response {
    server.pages.clone().answer(Page::Connections(None), request).await
}

async fn wrong_address(State(server): State<Arc<Server>>, request: Request) -> Response {
    server.pages.clone().refusal(request.into_parts().0, StatusCode::NOT_FOUND).await
}

async fn client_document(State(server): State<Arc<Server>>, Path(app): Path<PathParameter>) -> Response {
    server.pages.client_document(&app.arc0)
}

async fn rest_put_file(State(server): State<Arc<Server>>, request: Request) -> Response {
    server.rest.put_file(request).await.into_response()
}

async fn rest_get_file(
    State(server): State<Arc<Server>>,
    Path(id): Path<PathParameter>,
    headers: http::HeaderMap,
) -> Response {
    server.rest.get_file(&id.arc0, &headers).await.into_response()
}

async fn rest_delete_file(
    State(server): State<Arc<Server>>,
    Path(id): Path<PathParameter>,
    headers: http::HeaderMap,
) -> Response {
    server.rest.delete_file(&id.arc0, &headers).await.into_response()
}

async fn rest_call(State(server): State<Arc<Server>>, Path(name): Path<PathParameter>, request: Request) -> Response {
    server.rest.call(name.arc0, request).await.into_response()
}

async fn rest_list(State(server): State<Arc<Server>>, headers: http::HeaderMap) -> Response {
    server.rest.list(&headers).await.into_response()
}

async fn rest_document(State(server): State<Arc<Server>>, headers: http::HeaderMap) -> Response {
    server.rest.document(&headers).await.into_response()
}

async fn around_route(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    around(&server, request, |request| next.run(request)).await
}

/// Throttles an address whose requests keep failing, and gives a browser a page in place of any other refusal.
async fn around<F: Future<Output = Response>>(
    server: &Server,
    request: Request,
    answer: impl FnOnce(Request) -> F,
) -> Response {
    let (parts, body) = request.into_parts();
    let browsers = page_guard::is_for_a_page(&parts.headers).then(|| Box::new(parts.clone()));
    let response = server.throttle.bound(Request::from_parts(parts, body), answer).await;
    let Some(request) = browsers.filter(|_request| page_guard::is_bare_refusal(&response)) else { return response };
    let mut page = Box::pin(server.pages.clone().refusal(*request, response.status())).await;
    for name in [header::ALLOW, header::RETRY_AFTER, header::WWW_AUTHENTICATE] {
        page.headers_mut().extend(response.headers().get(&name).map(|value| (name, value.clone())));
    }
    page
}

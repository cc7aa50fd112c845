//! Bounds what requests with no good credential can cost a replica.
//!
//! Many people share an address, and behind a proxy all do, so an address is not simply shut out. Once too
//! many of its requests have failed, the rest take turns in a narrow lane, and those that fail get a 429.

use std::{
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    extract::Request,
    response::{IntoResponse, Response},
};
use http::{header, request::Parts};
use tokio::sync::Semaphore;

use super::request::{Rejection, read_body};
use crate::{
    base::{
        cache::Cache,
        error::{Error, ErrorCode},
    },
    engine::Engine,
};

const MAX_ADDRESSES: usize = 100_000;
/// The memory that one address's count of failures takes.
const ADDRESS_BYTES: usize = 160;
const MAX_KNOWN: usize = 200_000;
/// The memory that one known credential takes.
const KNOWN_BYTES: usize = 96;
const LANE_WIDTH: usize = 8;
const LONGEST_TURN: Duration = Duration::from_millis(250);
const LANE_WAIT: Duration = Duration::from_secs(2);

/// The host's way to tell where a request came from.
pub(crate) type ClientAddress = Arc<dyn Fn(&Parts) -> Option<IpAddr> + Send + Sync>;

/// Marks a reply to a request whose credential was good.
#[derive(Clone, Copy)]
pub(crate) struct KnownCaller;

/// Marks a refusal that tells an OAuth client what to do next. A 429 in its place would stop its sign-in.
#[derive(Clone, Copy)]
pub(crate) struct Guidance;

pub(crate) struct FailedAuthThrottle {
    engine: Arc<Engine>,
    address_of: Option<ClientAddress>,
    /// By address and minute.
    failures: Cache<(Option<IpAddr>, i64), Arc<AtomicU32>>,
    /// Credentials that have worked here. It only lets them past the lane: the gate still checks them.
    known: Cache<u64, ()>,
    hasher: RandomState,
    lane: Semaphore,
}

impl FailedAuthThrottle {
    pub(crate) fn new(engine: Arc<Engine>, address_of: Option<ClientAddress>) -> Self {
        Self {
            engine,
            address_of,
            failures: Cache::new(MAX_ADDRESSES * ADDRESS_BYTES, 512).time_to_live(Duration::from_secs(120)),
            known: Cache::new(MAX_KNOWN * KNOWN_BYTES, 512),
            hasher: RandomState::new(),
            lane: Semaphore::new(LANE_WIDTH),
        }
    }

    pub(crate) fn address(&self, request: &Parts) -> Option<IpAddr> {
        self.address_of.as_ref()?(request).map(network_of)
    }

    pub(crate) async fn bound<F: Future<Output = Response>>(
        &self,
        request: Request,
        answer: impl FnOnce(Request) -> F,
    ) -> Response {
        let offered = [request.headers().get(header::AUTHORIZATION), request.headers().get("api-key")];
        let credential = offered.iter().any(Option::is_some).then(|| self.hasher.hash_one(offered));
        if let Some(credential) = credential.filter(|credential| self.known.get(credential).is_some()) {
            let response = answer(request).await;
            if response.extensions().get::<KnownCaller>().is_none() {
                self.known.remove(&credential);
            }
            return response;
        }
        // Boxed, so that the future of every other request stays small.
        Box::pin(self.bound_unknown(request, credential, answer)).await
    }

    async fn bound_unknown<F: Future<Output = Response>>(
        &self,
        request: Request,
        credential: Option<u64>,
        answer: impl FnOnce(Request) -> F,
    ) -> Response {
        let (parts, body) = request.into_parts();
        let now = self.engine.env.now();
        let (key, first) =
            ((self.address(&parts), now.unix_timestamp() / 60), async { Ok((Arc::default(), ADDRESS_BYTES)) });
        let failures = self.failures.get_or_load(&key, first).await.unwrap_or_default();
        let is_over = failures.load(Relaxed) >= self.engine.env.limits.failures_per_minute;
        let too_many = || {
            let error = Error::new(
                ErrorCode::RateLimited,
                "Too many requests from this address have failed. Wait retryAfterSeconds.",
            );
            Rejection::from(error.retry_at(now.truncate_to_minute() + Duration::from_secs(60), now)).into_response()
        };
        let response = if is_over {
            // Neither a slow body nor a slow call may keep a place in the lane.
            let Ok(body) = read_body(body, self.engine.env.limits.request_bytes).await else { return too_many() };
            let Ok(permit) = tokio::time::timeout(LANE_WAIT, self.lane.acquire()).await else { return too_many() };
            let mut answering = std::pin::pin!(answer(Request::from_parts(parts, body.into())));
            let in_turn = tokio::time::timeout(LONGEST_TURN, &mut answering).await;
            drop(permit);
            if let Ok(response) = in_turn { response } else { answering.await }
        } else {
            answer(Request::from_parts(parts, body)).await
        };
        match credential {
            Some(credential) if response.extensions().get::<KnownCaller>().is_some() => {
                self.known.insert(credential, (), KNOWN_BYTES)
            }
            _ if is_over
                && response.status().is_client_error()
                && response.extensions().get::<Guidance>().is_none() =>
            {
                return too_many();
            }
            _ => _ = failures.fetch_add((response.status().as_u16() >= 400).into(), Relaxed),
        }
        response
    }
}

/// One customer has a whole /64.
fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
        address => address,
    }
}

//! Lends a credential to a provider for one operation, and cleans whatever comes back.

use std::{panic::AssertUnwindSafe, sync::Arc};

use futures_util::FutureExt;
use tokio::time::Instant;

use super::{Credentials, bound};
use crate::{
    base::{
        error::Result,
        ids::{ConnectionId, ProjectId},
        limits::Limits,
        scrub::Scrubber,
        text::one_line,
    },
    engine::served_app::ServedApp,
    model::{
        action::{Action, Arguments},
        app::{Account, Destination},
        connection::{Connection, Owner},
        connection_settings::ConnectionSettings,
        look_up::Choice,
        output::Output,
        trigger::{Polled, Trigger},
    },
    net::{Allowance, BodyStream, HttpClient, SMALL_BYTES},
    provider::{
        Access, CallContext, Credential, Grant, NewHook, Progress, ProviderError, RegisteredHook, Reply, Revocation,
        context::ProgressListener, deadline::Deadline,
    },
};

const MAX_ERROR_BYTES: usize = 2_000;
const MAX_ACCOUNT_BYTES: usize = 200;
const MAX_PROGRESS_BYTES: usize = 500;
const MAX_SCOPES: usize = 1_000;
const MAX_POLLED_EVENTS: usize = 10_000;
const MAX_CURSOR_BYTES: usize = 100 << 10;

/// A provider with one credential in hand. No text that leaves it holds that credential.
pub(crate) struct Upstream<'a> {
    app: &'a ServedApp,
    access: Access,
    limits: &'a Limits,
}

/// Whose credential is lent, and where it may be sent.
pub(crate) struct CredentialUse<'a> {
    pub(crate) connection: &'a ConnectionId,
    pub(crate) owner: &'a Owner,
    pub(crate) auth_method: &'a str,
    pub(crate) fields: &'a ConnectionSettings,
    pub(crate) destinations: Arc<[Destination]>,
}

/// What a provider has answered to a call.
pub(crate) struct UpstreamReply {
    /// With the credential removed. It is empty if the reply is still arriving.
    pub(crate) output: Output,
    pub(crate) source: ReplySource,
}

/// What is needed to finish with a provider's reply.
#[derive(Default)]
pub(crate) struct ReplySource {
    /// A reply that is still arriving. It has not been scrubbed.
    pub(crate) body: Option<BodyStream>,
    pub(crate) scrubber: Scrubber,
    /// Holds the reply's share of the replica's memory, until the result has been brought down to size.
    pub(crate) allowance: Allowance,
}

impl Credentials {
    pub(crate) fn upstream<'a>(
        &'a self,
        project: &ProjectId,
        app: &'a ServedApp,
        connection: &Connection,
        credential: Credential,
    ) -> Result<Upstream<'a>> {
        let destinations = app.agreed_destinations(connection).ok_or_else(|| app.reconnect_required(connection))?;
        let Connection { id, owner, auth_method, fields, .. } = connection;
        self.upstream_at(
            project,
            app,
            CredentialUse { connection: id, owner, auth_method, fields, destinations },
            credential,
        )
    }

    /// Does the same for addresses other than a connection's own, or before there is a connection.
    pub(crate) fn upstream_at<'a>(
        &'a self,
        project: &ProjectId,
        app: &'a ServedApp,
        CredentialUse { connection, owner, auth_method, fields, destinations }: CredentialUse<'_>,
        credential: Credential,
    ) -> Result<Upstream<'a>> {
        let server = destinations.first().map_or("", |destination| destination.url.authority());
        let allowance = self.env.network.reply_budget.allowance(project, owner, server);
        let scrubber = credential.scrubber(app.app.method(auth_method)?);
        let access = Access {
            connection: connection.clone(),
            auth_method: auth_method.into(),
            fields: app.app.with_fixed(fields)?,
            credential,
            http: HttpClient::new(self.env.network.clone(), destinations).within(allowance),
            now: self.env.now(),
            context: CallContext::default(),
            scrubber,
            trusted_origins: app.app.trusted_origins.clone().unwrap_or_default(),
        };
        Ok(Upstream { app, access, limits: &self.env.limits })
    }
}

impl Upstream<'_> {
    /// Tells the provider whether a rejection will lead to a new token and a second try.
    pub(crate) fn can_renew_credential(mut self, can_renew: bool) -> Self {
        self.access.context.can_renew_credential = can_renew;
        self
    }

    /// Runs one try of a call that `began` then. A download comes as a stream unless `is_read_whole`.
    pub(crate) async fn execute(
        mut self,
        action: &Action,
        arguments: Arguments,
        context: CallContext,
        began: Instant,
        is_read_whole: bool,
    ) -> Result<UpstreamReply, ProviderError> {
        self.access.context = CallContext {
            deadline: Some(Deadline::new(self.limits, began, context.deadline.clone())),
            on_progress: context.on_progress.clone().map(|listener| self.scrubbing(listener)),
            can_renew_credential: self.access.context.can_renew_credential,
            ..context
        };
        let (provider, access) = (&self.app.provider, &self.access);
        let reply = if is_read_whole {
            Reply::Whole(self.run(provider.execute(access, action, arguments)).await?)
        } else {
            self.run(provider.stream(access, action, arguments)).await?
        };
        let (output, body) = match reply {
            Reply::Whole(output) => (self.scrub_and_bound(output).await?, None),
            Reply::Stream(body) => (Output::default(), Some(body)),
        };
        let Access { scrubber, http, .. } = self.access;
        Ok(UpstreamReply {
            output: Output { untrusted_source: Some(self.app.app.name.clone()), ..output },
            source: ReplySource { body, scrubber, allowance: http.allowance },
        })
    }

    /// Returns a listener that passes progress on with the credential removed.
    fn scrubbing(&self, listener: ProgressListener) -> ProgressListener {
        let scrubber = self.access.scrubber.clone();
        Arc::new(move |progress: Progress| {
            let message = progress
                .message
                .as_ref()
                .map(|text| one_line(&scrubber.scrub_prefix(text, MAX_PROGRESS_BYTES), MAX_PROGRESS_BYTES));
            listener(Progress { message, ..progress });
        })
    }

    async fn scrub_and_bound(&self, output: Output) -> Result<Output, ProviderError> {
        let bytes = bound::bytes_to_scrub(&output);
        if bytes <= SMALL_BYTES {
            return Ok(bound::scrub_and_bound(output, &self.access.scrubber));
        }
        let scrubber = self.access.scrubber.clone();
        Ok(self.access.http.allowance.process(bytes, move || bound::scrub_and_bound(output, &scrubber)).await?)
    }

    pub(crate) async fn poll(
        mut self,
        trigger: &Trigger,
        arguments: &Arguments,
        cursor: Option<&str>,
    ) -> Result<Polled, ProviderError> {
        self.access.context.deadline = Some(Deadline::new(self.limits, Instant::now(), None));
        let mut polled = self.run(self.app.provider.poll(&self.access, trigger, arguments, cursor)).await?;
        if polled.events.len() > MAX_POLLED_EVENTS || polled.cursor.len() > MAX_CURSOR_BYTES {
            return Err(ProviderError::TooLarge("a poll gave over 10,000 events, or a cursor of over 100 KiB".into()));
        }
        let (events, scrubber) = (std::mem::take(&mut polled.events), self.access.scrubber.clone());
        let bytes = events.iter().map(|event| event.data.to_string().len()).sum();
        let cleaning = move || events.into_iter().map(|event| event.cleaned(&scrubber)).collect();
        Ok(Polled { events: self.access.http.allowance.process(bytes, cleaning).await?, ..polled })
    }

    pub(crate) async fn register_hook(
        self,
        trigger: &Trigger,
        arguments: &Arguments,
        hook: &NewHook,
    ) -> Result<RegisteredHook, ProviderError> {
        self.run(self.app.provider.register_hook(&self.access, trigger, arguments, hook)).await
    }

    pub(crate) async fn remove_hook(
        self,
        trigger: &Trigger,
        arguments: &Arguments,
        id: &str,
    ) -> Result<(), ProviderError> {
        self.run(self.app.provider.remove_hook(&self.access, trigger, arguments, id)).await
    }

    pub(crate) async fn hook_account(self) -> Result<Option<String>, ProviderError> {
        self.run(self.app.provider.hook_account(&self.access)).await
    }

    pub(crate) async fn list_actions(&self) -> Result<Vec<Action>, ProviderError> {
        let actions = self
            .run(self.app.provider.list_actions(&self.access))
            .await?
            .into_iter()
            .filter(|action| !self.access.scrubber.finds(&action.name));
        Ok(actions
            .map(|action| Action {
                description: self.access.scrubber.scrub(&action.description),
                input_schema: self.access.scrubber.scrub_json(action.input_schema),
                ..action
            })
            .collect())
    }

    pub(crate) async fn check(&self) -> Result<Grant, ProviderError> {
        let grant = self.run(self.app.provider.check(&self.access)).await?;
        let scopes = grant.scopes.map(|scopes| scopes.iter().take(MAX_SCOPES).map(|scope| self.line(scope)).collect());
        Ok(Grant { scopes, ..grant })
    }

    pub(crate) async fn account(&self) -> Result<Option<Account>, ProviderError> {
        Ok(self.run(self.app.provider.account(&self.access)).await?.map(|account| self.stored_form(&account)))
    }

    /// Leaves out a choice that has the credential where a setting should be.
    pub(crate) async fn look_up(&self) -> Result<Vec<Choice>, ProviderError> {
        let choices = self.run(self.app.provider.look_up(&self.access)).await?.into_iter();
        let clean = choices.filter(|choice| !choice.fields.values().any(|value| self.access.scrubber.finds(value)));
        Ok(clean.map(|choice| Choice { label: self.line(&choice.label), ..choice }).collect())
    }

    pub(crate) fn stored_form(&self, account: &Account) -> Account {
        Account { id: Account::stored_id(&account.id), name: self.line(&account.name) }
    }

    pub(super) async fn revoke(&self) -> Result<Revocation, ProviderError> {
        self.run(self.app.provider.revoke(&self.access)).await
    }

    async fn run<T>(&self, operation: impl Future<Output = Result<T, ProviderError>>) -> Result<T, ProviderError> {
        let deadline =
            self.access.context.deadline.clone().unwrap_or_else(|| Deadline::new(self.limits, Instant::now(), None));
        let mut error = match deadline.bound(AssertUnwindSafe(operation).catch_unwind()).await {
            Ok(Ok(Ok(value))) => return Ok(value),
            Ok(Ok(Err(error))) => error,
            Ok(Err(_panic)) => ProviderError::Interrupted("the provider's code panicked".into()),
            Err(limit) => ProviderError::Interrupted(format!("there was no full answer within {limit:?}")),
        };
        if let ProviderError::NeedsScopes { scopes, .. } = &mut error {
            scopes.retain(|scope| !self.access.scrubber.finds(scope));
        }
        let (ProviderError::Rejected(message)
        | ProviderError::NeedsScopes { message, .. }
        | ProviderError::InvalidArguments(message)
        | ProviderError::Failed { message, .. }
        | ProviderError::RateLimited { message, .. }
        | ProviderError::Unreachable(message)
        | ProviderError::TooLarge(message)
        | ProviderError::Interrupted(message)) = &mut error;
        let ellipsis = if message.len() > MAX_ERROR_BYTES { "…" } else { "" };
        *message =
            self.access.scrubber.scrub_prefix(&*message, MAX_ERROR_BYTES).replace(char::is_control, " ") + ellipsis;
        Err(error)
    }

    fn line(&self, text: &str) -> String {
        one_line(&self.access.scrubber.scrub_prefix(text, MAX_ACCOUNT_BYTES), MAX_ACCOUNT_BYTES)
    }
}

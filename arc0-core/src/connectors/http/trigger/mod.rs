//! The triggers that an app file declares, and its provider's webhooks.

#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(super) mod fuzz;
mod hook;
mod page;
mod poll;
pub(super) mod signature;
pub(super) mod table;

use std::sync::Arc;

use self::{hook::HookTable, page::ListRules, table::Method};
use super::{
    executor::{Execution, HttpApi},
    plan::RequestPlan,
    reply::ReplyForm,
};
use crate::{
    model::{action::Action, trigger::Trigger},
    net::{MAX_REPLY_BYTES, Request, Response},
    provider::{Access, ProviderError},
};

/// The names under which a trigger's request takes its position and its page. No argument can have them.
const POSITION: &str = "$position";
const PAGE: &str = "$page";

/// A `[[triggers]]` table, compiled.
#[derive(Clone, Debug)]
pub(super) struct DeclaredTrigger {
    pub(super) trigger: Trigger,
    /// The request for a page. Besides the trigger's arguments it takes [`POSITION`] and [`PAGE`].
    request: Action,
    method: Method,
    list: Arc<ListRules>,
    hook: Option<HookTable>,
}

/// A trigger on one connection.
#[derive(Clone, Copy)]
pub(super) struct TriggerCall<'a> {
    pub(super) declared: &'a DeclaredTrigger,
    pub(super) api: &'a HttpApi,
    pub(super) access: &'a Access,
}

impl TriggerCall<'_> {
    fn plan(&self) -> Result<&RequestPlan, ProviderError> {
        self.declared
            .request
            .plan
            .get_or_make(|| None)
            .ok_or_else(|| ProviderError::failed("the app has no such trigger"))
    }

    /// Sends a request, and returns its whole reply unless that is a failure.
    async fn send(&self, request: Request) -> Result<Response, ProviderError> {
        let Self { declared, api, access } = *self;
        let execution = Execution { api, access, action: &declared.request, form: ReplyForm::Whole };
        let response = execution.send(request, Some(MAX_REPLY_BYTES), &self.plan()?.shape).await?.head;
        if response.cut { Err(ProviderError::TooLarge("the reply passes 8 MiB".into())) } else { Ok(response) }
    }
}

//! URL elicitation: a client that declares it offers a link to its user itself, and then calls again.

use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, InputRequest, InputRequiredResult, ProtocolVersion,
};
use serde_json::json;

use super::handler::RequestInfo;
use crate::{
    base::error::{ErrorCode, Result},
    engine::{calls::admitted::Admitted, gate::call_reply::CallReply},
    model::output::Output,
};

const INPUT: &str = "open";

/// On older revisions it would take a session. A client is asked once, because it can't be made to wait.
pub(super) fn is_wanted(call: &CallToolRequestParams, request: &RequestInfo<'_>) -> bool {
    let is_first_round = call.request_state.is_none() && call.input_responses.is_none();
    request.opens_links && is_first_round && request.revision == Some(ProtocolVersion::V_2026_07_28)
}

/// The request to open a page, if the result leads to one that this user can act on.
pub(crate) fn request(admitted: &Admitted, result: &Result<CallReply>) -> Option<InputRequiredResult> {
    let (message, url, state) = match result {
        // The state spares the second round a second link. It grants nothing, so it needs no seal.
        Ok(CallReply { output, link, .. }) => (
            "Open this page to connect your account.",
            link.as_ref()?.to_string(),
            json!({ "link": output.structured }),
        ),
        Err(held) if held.code() == ErrorCode::ApprovalRequired && held.detail("status")? == "pending" => {
            admitted.may_decide(held.detail("approver")?.as_str()?.parse().ok()?).then_some(())?;
            ("Open this page to approve or deny the call.", held.detail("url")?.as_str()?.into(), json!({}))
        }
        Err(_) => return None,
    };
    let page = ElicitRequestParams::UrlElicitationParams {
        meta: None,
        message: message.into(),
        url,
        elicitation_id: String::new(),
    };
    let requests = [(INPUT.into(), InputRequest::Elicitation(ElicitRequest::new(page)))];
    Some(InputRequiredResult::new(Some(requests.into()), Some(state.to_string())))
}

/// The result of the first round, if this is the second of a call that made a link.
pub(super) fn earlier_link(call: &CallToolRequestParams) -> Option<Output> {
    let state = crate::base::json::parse(call.request_state.as_ref()?)?;
    let (url, expires_at) = (state.pointer("/link/url")?, state.pointer("/link/expiresAt")?);
    let answer = call.input_responses.as_ref().and_then(|answers| answers.get(INPUT)?.get("action")?.as_str());
    let note = match answer {
        Some("accept") => {
            "The user is opening this link. When they are done, list their connections to see whether it worked."
        }
        _ => "The user did not open this link. Ask whether they still want to connect.",
    };
    Some(Output::from_structured(json!({ "url": url, "expiresAt": expires_at, "note": note })))
}

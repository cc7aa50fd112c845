//! Stands in for an agent: an MCP client on revision 2026-07-28.

use arc0_core::{Endpoint, ExposeSecret};
use serde_json::{Value, json};

use crate::{Result, http, text};

const REVISION: &str = "2026-07-28";

pub struct Agent {
    http: reqwest::Client,
    endpoint: Endpoint,
}

impl Agent {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        Ok(Self { http: http()?, endpoint: endpoint.clone() })
    }

    pub async fn tools(&self) -> Result<Vec<String>> {
        let result = self.request("tools/list", json!({})).await?;
        Ok(result["tools"].as_array().into_iter().flatten().map(|tool| text(&tool["name"]).to_owned()).collect())
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let result = self.request("tools/call", json!({ "name": tool, "arguments": arguments })).await?;
        let first = text(&result["content"][0]["text"]);
        if result["isError"] == true { Err(first.into()) } else { Ok(serde_json::from_str(first)?) }
    }

    pub async fn expect_refusal(&self, action: &str, code: &str) -> Result<Value> {
        let result =
            self.request("tools/call", json!({ "name": "execute_action", "arguments": { "action": action } })).await?;
        let error = &result["structuredContent"]["error"];
        if error["code"] != code {
            return Err(format!("expected {code}, but got {result}").into());
        }
        Ok(error.clone())
    }

    async fn request(&self, method: &str, mut params: Value) -> Result<Value> {
        params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {} });
        let mut request = (self.http.post(self.endpoint.url.clone()))
            .bearer_auth(self.endpoint.key.expose_secret())
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", REVISION)
            .header("mcp-method", method);
        if let Some(name) = params["name"].as_str() {
            request = request.header("mcp-name", name);
        }
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        Ok(request.json(&message).send().await?.error_for_status()?.json::<Value>().await?["result"].take())
    }
}

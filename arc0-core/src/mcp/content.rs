//! The engine's tools and results in rmcp's types.

use rmcp::model::{self, CallToolResult, ContentBlock, ResourceContents, ToolAnnotations};

use crate::{
    catalog::{Tool, built_in},
    engine::capabilities::prompt::Prompt,
    types::{
        action::Effect,
        output::{Content, Output},
    },
};

pub(super) fn definition(tool: Tool) -> model::Tool {
    let stays_in_arc0 =
        matches!(tool.name.as_str(), built_in::SEARCH_ACTIONS | built_in::CHECK_APPROVAL | built_in::HELP);
    let hints = ToolAnnotations::with_title(&tool.title)
        .read_only(tool.effect == Effect::Read)
        .destructive(tool.effect == Effect::Destructive)
        .open_world(!stays_in_arc0);
    model::Tool::new(tool.name, tool.description, tool.input_schema).with_title(tool.title).with_annotations(hints)
}

pub(super) fn result(output: Output) -> CallToolResult {
    let notice = output.untrusted_notice().map(ContentBlock::text);
    let mut result = CallToolResult::success(output.content.into_iter().map(block).chain(notice).collect());
    result.structured_content = output.structured;
    result
}

pub(super) fn block(content: Content) -> ContentBlock {
    match content {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image(blob) => ContentBlock::image(blob.base64, blob.mime_type),
        Content::Audio(blob) => ContentBlock::audio(blob.base64, blob.mime_type),
        Content::Document { uri, mime_type, text } => {
            ContentBlock::resource(ResourceContents::TextResourceContents { uri, mime_type, text, meta: None })
        }
        Content::Link { uri, name, description, mime_type } => {
            let mut link = model::Resource::new(uri, name);
            (link.description, link.mime_type) = (description, mime_type);
            ContentBlock::resource_link(link)
        }
        Content::File { uri, blob } => {
            ContentBlock::resource(ResourceContents::blob(blob.base64, uri).with_mime_type(blob.mime_type))
        }
    }
}

pub(super) fn prompt(prompt: &Prompt) -> model::Prompt {
    let arguments = prompt.arguments.iter().map(|own| {
        model::PromptArgument::new(&own.name).with_description(&own.description).with_required(own.required)
    });
    model::Prompt::new(&prompt.name, Some(&prompt.description), Some(arguments.collect()))
}

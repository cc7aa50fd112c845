//! The fuzz target for what an MCP client presents while it signs in. It panics if it finds a fault.

use super::{
    client::{ClientMetadata, Origin},
    redirect,
};
use crate::base::{
    fuzz::first_line,
    token::{Token, TokenKind},
};

/// The first line is a token or a redirect address, and the rest is a client's metadata. Only a port on loopback may differ
/// between an address that is accepted and one that the client has registered.
pub(crate) fn client(input: &str) {
    let (line, metadata) = first_line(input);
    for kind in [TokenKind::RuntimeKey, TokenKind::Access, TokenKind::Refresh] {
        assert!(Token::parse(kind, line).is_none_or(|token| token.expose() == line && token.key_id().len() == 28));
    }
    let Ok(metadata) = serde_json::from_str(metadata) else { return };
    for origin in [Origin::Document, Origin::Registration] {
        let Ok(client) = ClientMetadata::read("https://client.test/about", &metadata, origin) else { continue };
        for registered in client.redirect_uris.iter().filter(|own| *own != line && redirect::matches(own, line)) {
            let place = |text: &str| {
                redirect::parse(text).map(|url| (url.host().map(|host| host.to_owned()), url.path().to_owned()))
            };
            assert!(
                place(registered) == place(line)
                    && redirect::parse(line).is_some_and(|url| redirect::is_on_this_device(&url))
            );
        }
    }
}

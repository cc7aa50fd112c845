//! A mailbox over IMAP. Mailboxes are opened read-only and bodies are only peeked at, so nothing is
//! ever marked, moved or deleted.

mod actions;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
mod login;
mod message;
mod names;
pub(crate) mod reply;
mod search;
mod session;
mod settings;
mod trigger;

use async_trait::async_trait;
use base64::{Engine as _, prelude::BASE64_STANDARD};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use self::{
    actions::{Charset, GET_ATTACHMENT, LIST_MAILBOXES, MailArguments, READ_MESSAGE},
    login::Secret,
    message::Fetched,
    reply::Item,
    session::{ImapSession, Part},
};
use crate::{
    base::error::Result,
    model::{
        action::{Action, Arguments},
        app::{Account, App},
        oauth::ACCESS_TOKEN,
        output::{Blob, Content, Output},
        trigger::{Polled, Trigger},
    },
    net::BodyStream,
    provider::{Access, Prepared, Provider, ProviderError, Reply},
};

/// Gmail's 25 MB of attachments, once encoded.
const MESSAGE_BYTES: usize = 36 << 20;

/// Any mailbox, from [`apps::imap`](crate::apps::imap).
#[derive(Clone, Debug)]
#[must_use]
pub struct ImapApp {
    app: App,
}

impl ImapApp {
    /// Connects, and signs in with the connection's password or token.
    async fn open(&self, access: &Access) -> Result<ImapSession, ProviderError> {
        let is_oauth = self.app.method(access.auth_method()).is_ok_and(|method| method.oauth.is_some());
        let secret =
            if is_oauth { Secret::Token(access.key(ACCESS_TOKEN)?) } else { Secret::Password(access.key("password")?) };
        login::open(access, secret).await
    }

    /// Returns an attachment's name, type and bytes.
    async fn attachment(
        &self,
        access: &Access,
        call: &MailArguments,
    ) -> Result<(String, String, Vec<u8>), ProviderError> {
        let mut session = self.open(access).await?;
        let message = fetch_whole(&mut session, call).await;
        session.close().await;
        let (message, position) = (message?, call.position.unwrap_or_default() as usize);
        off_the_runtime(move || message.attachment(position, MESSAGE_BYTES)).await?.map_err(ProviderError::failed)
    }
}

#[async_trait]
impl Provider for ImapApp {
    fn app(&self) -> App {
        self.app.clone()
    }

    fn actions(&self) -> Vec<Action> {
        actions::all()
    }

    fn prepare(&self, action: &Action, arguments: Arguments) -> Result<Prepared, ProviderError> {
        Ok(Prepared::new(action, actions::with_defaults(action, arguments)?))
    }

    async fn execute(&self, access: &Access, action: &Action, arguments: Arguments) -> Result<Output, ProviderError> {
        let call = MailArguments::parse(arguments)?;
        if action.name == GET_ATTACHMENT {
            let (uri, media_type, bytes) = self.attachment(access, &call).await?;
            return Ok(Output::new([Content::File {
                uri,
                blob: Blob::new(media_type, BASE64_STANDARD.encode(bytes)),
            }]));
        }
        let criteria = call.criteria(Charset::Utf8)?;
        let mut session = self.open(access).await?;
        let result = match action.name.as_str() {
            LIST_MAILBOXES => list_mailboxes(&mut session).await,
            READ_MESSAGE => read_message(&mut session, &call).await,
            _ => search::list_messages(&mut session, &call, criteria).await,
        };
        session.close().await;
        result.map(|result| Output::from_json(&result))
    }

    async fn stream(&self, access: &Access, action: &Action, arguments: Arguments) -> Result<Reply, ProviderError> {
        if action.name != GET_ATTACHMENT {
            return self.execute(access, action, arguments).await.map(Reply::Whole);
        }
        let (name, media_type, bytes) = self.attachment(access, &MailArguments::parse(arguments)?).await?;
        Ok(Reply::Stream(BodyStream::from(bytes).file_name(name).content_type(media_type)))
    }

    async fn account(&self, access: &Access) -> Result<Option<Account>, ProviderError> {
        self.open(access).await?.close().await;
        let address = address(access);
        Ok(Some(Account { id: address.to_lowercase(), name: address.into() }))
    }

    fn can_revoke(&self, _: &str) -> bool {
        false
    }

    fn triggers(&self) -> Vec<Trigger> {
        vec![trigger::message_received()]
    }

    async fn poll(
        &self,
        access: &Access,
        _: &Trigger,
        arguments: &Arguments,
        cursor: Option<&str>,
    ) -> Result<Polled, ProviderError> {
        let call = MailArguments::parse(arguments.clone())?;
        let mut session = self.open(access).await?;
        let polled = trigger::poll(&mut session, call.mailbox(), cursor, access.now()).await;
        session.close().await;
        polled
    }
}

/// Returns the address to sign in as, which is one of the connection's keys or else a field.
fn address(access: &Access) -> &str {
    access.key("address").ok().map(ExposeSecret::expose_secret).or(access.field("address")).unwrap_or_default()
}

async fn list_mailboxes(session: &mut ImapSession) -> Result<Value, ProviderError> {
    let lines = session.run(vec![Part::word("LIST \"\" \"*\"")]).await?;
    let mailboxes = lines.iter().filter_map(|line| match line.as_slice() {
        [kind, Item::List(flags), _, name, ..]
            if kind.is("LIST") && !flags.iter().any(|flag| flag.is("\\Noselect") || flag.is("\\NonExistent")) =>
        {
            let roles = ["All", "Archive", "Drafts", "Flagged", "Junk", "Sent", "Trash"];
            let role = roles.into_iter().find(|role| flags.iter().any(|flag| flag.is(&format!("\\{role}"))));
            Some(json!({ "name": names::decode(&name.text()), "role": role.map(str::to_lowercase) }))
        }
        _ => None,
    });
    Ok(json!({ "mailboxes": mailboxes.collect::<Value>() }))
}

async fn read_message(session: &mut ImapSession, call: &MailArguments) -> Result<Value, ProviderError> {
    let message = fetch_whole(session, call).await?;
    off_the_runtime(move || message.whole(MESSAGE_BYTES)).await
}

async fn fetch_whole(session: &mut ImapSession, call: &MailArguments) -> Result<Fetched, ProviderError> {
    session.examine(call.mailbox()).await?;
    let uid = call.uid.unwrap_or_default() as u32;
    let message = fetch(session, &[uid], MESSAGE_BYTES).await?.pop();
    message.ok_or_else(|| ProviderError::failed(format!("{} has no message with uid {uid}", call.mailbox())))
}

async fn fetch(session: &mut ImapSession, uids: &[u32], max_bytes: usize) -> Result<Vec<Fetched>, ProviderError> {
    if uids.is_empty() {
        return Ok(Vec::new());
    }
    let set = uids.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let lines =
        session.run(vec![Part::Word(format!("UID FETCH {set} (UID FLAGS BODY.PEEK[]<0.{max_bytes}>)"))]).await?;
    Ok(lines.into_iter().filter_map(Fetched::from_line).filter(|message| uids.contains(&message.uid)).collect())
}

async fn off_the_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, ProviderError> {
    tokio::task::spawn_blocking(work).await.map_err(|_| ProviderError::failed("the mail can't be read"))
}

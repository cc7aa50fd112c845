//! What a mail server sends. A real one can't be made to pass these bounds in a test's time.

use axum::serve::Listener;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::*;
use crate::support::tls::TlsListener;

/// A mailbox's name says what is in it: `COUNT BYTES`, where the bytes are each message's. It ignores the range that
/// a fetch asks for.
async fn serve_mail(socket: <TlsListener as Listener>::Io) -> std::io::Result<()> {
    let (mut stream, mut sizes) = (BufReader::new(socket), Vec::new());
    let mut reply = "* OK\r\n".to_owned();
    loop {
        stream.write_all(reply.as_bytes()).await?;
        stream.flush().await?;
        let mut line = String::new();
        stream.read_line(&mut line).await?;
        reply = match line.split([' ', '"']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            [] => return Ok(()),
            [_, "EXAMINE", count, bytes, ..] => {
                sizes = [count, bytes].map(|number| number.parse::<usize>().unwrap()).into();
                String::new()
            }
            [_, "UID", "SEARCH", ..] => format!("* SEARCH{}\r\n", " 1".repeat(sizes[0])),
            [_, "UID", "FETCH", ..] => {
                format!("* 1 FETCH (UID 1 BODY[]<0> {{{}}}\r\nA: b\r\n\r\n{})\r\n", sizes[1] + 8, text(sizes[1]))
            }
            _ => String::new(),
        } + "a OK\r\n";
    }
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn mail() {
    let mut listener = TlsListener::new(&[]).await;
    let (server, pem) = (listener.address.to_string(), listener.pem.clone());
    tokio::spawn(async move {
        loop {
            tokio::spawn(serve_mail(listener.accept().await.0));
        }
    });
    let world =
        World::bare(|builder, _| builder.app(arc0_core::apps::imap().server(&server)).root_certificate(pem)).await;
    world.ann().connect("imap").field("address", "ann@example.test").with_keys([("password", BOBS_KEY)]).await.unwrap();

    let list = async |count: usize, limit: usize| {
        world.call("imap_list_messages", json!({ "mailbox": format!("{count} 10"), "limit": limit })).await
    };
    bound("a page", 100, 1_000_000, "100", async |limit| list(100, limit).await).await;
    bound("matches", 1_499_000, 5_000_000, "1.5 million", async |count| list(count, 1).await).await;
    bound("a message", 36 << 20, 100 << 20, "48 MiB", async |size| {
        world.call("imap_read_message", json!({ "mailbox": format!("1 {size}"), "uid": 1 })).await
    })
    .await;
}

//! What a mail server sends. A real one can't be made to pass these bounds in a test's time.

use std::sync::Arc;

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use super::*;

/// A mailbox's name says what is in it: `COUNT BYTES`, where the bytes are each message's. It ignores the range that
/// a fetch asks for.
async fn serve_mail(socket: TcpStream, tls: TlsAcceptor) -> std::io::Result<()> {
    let (mut stream, mut sizes) = (BufReader::new(tls.accept(socket).await?), Vec::new());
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
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=mail \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    let pem = std::process::Command::new("openssl").args(arguments.split(' ')).output().unwrap().stdout;
    let (chain, key) =
        (vec![CertificateDer::from_pem_slice(&pem).unwrap()], PrivateKeyDer::from_pem_slice(&pem).unwrap());
    let config =
        ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into()).with_safe_default_protocol_versions();
    let tls = TlsAcceptor::from(Arc::new(config.unwrap().with_no_client_auth().with_single_cert(chain, key).unwrap()));
    let listener = listen().await.0;
    let server = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(serve_mail(socket, tls.clone()));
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

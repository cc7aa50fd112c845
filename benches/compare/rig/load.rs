//! Sends requests over kept-alive connections, and checks every reply.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use arc0_core::BoxError;
use serde::Deserialize;
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

#[derive(Deserialize)]
pub struct Settings {
    port: u16,
    /// Taken in turn.
    requests: Vec<Exchange>,
    /// The position of the first.
    start: usize,
    connections: usize,
    seconds: f64,
    /// Calls a second, if not as many as possible.
    rate: Option<f64>,
}

#[derive(Deserialize)]
struct Exchange {
    sent: String,
    /// The reply must have this in it.
    expected: String,
}

pub async fn run(settings: Settings) -> Result<(), BoxError> {
    let (began, next) = (Instant::now(), Cell::new(0));
    let connection = async || {
        let socket = TcpStream::connect(("127.0.0.1", settings.port)).await?;
        socket.set_nodelay(true)?;
        let (mut socket, mut times) = (BufReader::with_capacity(1 << 16, socket), Vec::new());
        while began.elapsed().as_secs_f64() < settings.seconds {
            let number = next.replace(next.get() + 1);
            if let Some(rate) = settings.rate {
                tokio::time::sleep_until((began + Duration::from_secs_f64(number as f64 / rate)).into()).await;
            }
            let (Exchange { sent, expected }, sent_at) =
                (&settings.requests[(settings.start + number) % settings.requests.len()], Instant::now());
            socket.write_all(sent.as_bytes()).await?;
            let reply = reply(&mut socket).await?;
            times.push(sent_at.elapsed());
            if !reply.starts_with("HTTP/1.1 200") || !reply.contains(expected) || reply.contains(r#""isError":true"#) {
                return Err(format!("a wrong reply: {reply:.2000}").into());
            }
        }
        Ok::<_, BoxError>(times)
    };
    let mut times = futures_util::future::try_join_all((0..settings.connections).map(|_| connection())).await?.concat();
    times.sort();
    let at = |share: f64| times[(times.len() as f64 * share) as usize].as_secs_f64() * 1e3;
    println!(
        "{}",
        json!({ "calls": times.len(), "seconds": began.elapsed().as_secs_f64(), "p50": at(0.5), "p99": at(0.99) })
    );
    Ok(())
}

/// Its status line and its body.
async fn reply(socket: &mut BufReader<TcpStream>) -> Result<String, BoxError> {
    let (mut reply, mut length) = (line(socket).await?.into_bytes(), None);
    loop {
        match line(socket).await?.to_ascii_lowercase().split_once(':') {
            Some(("content-length", value)) => length = Some(value.trim().parse()?),
            Some(_) => {}
            None => break,
        }
    }
    loop {
        let bytes = match length {
            Some(length) => length,
            None => u64::from_str_radix(line(socket).await?.trim(), 16)?,
        };
        socket.take(bytes).read_to_end(&mut reply).await?;
        if length.is_some() || (line(socket).await?, bytes).1 == 0 {
            return Ok(String::from_utf8(reply)?);
        }
    }
}

async fn line(socket: &mut BufReader<TcpStream>) -> Result<String, BoxError> {
    let mut line = String::new();
    match socket.read_line(&mut line).await? {
        0 => Err("the server closed the connection".into()),
        _ => Ok(line),
    }
}

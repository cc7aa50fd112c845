//! The host's own background jobs.

use axum::body::Body;

use super::*;

async fn drain(mut stream: ReplyStream) -> Result<Vec<u8>> {
    let mut all = Vec::new();
    while let Some(chunk) = stream.chunk().await? {
        all.extend(chunk);
    }
    Ok(all)
}

#[tokio::test]
async fn a_large_reply_streams_whole_and_without_the_credential() {
    let (world, _) = governed("", |builder| builder).await;
    let line = |key: &str| format!("{}{key}\n", "row,".repeat(2_500));
    let sent = line(KEY).repeat(1_000).into_bytes();
    world.upstream.answer(move |_| {
        let pieces: Vec<std::io::Result<Vec<u8>>> = sent.chunks(10_007).map(|piece| Ok(piece.to_vec())).collect();
        ([("content-type", "text/csv")], Body::from_stream(futures_util::stream::iter(pieces)))
    });
    let job = world.ann().service("export");
    let stream = job.stream("notes_list_notes", Value::Null).await.unwrap();
    assert_eq!((stream.content_type(), world.calls().await[0].agent.as_deref()), (Some("text/csv"), Some("export")));
    assert!(drain(stream).await.unwrap() == line("[redacted]").repeat(1_000).into_bytes());

    world.upstream.answer(|_| "x".repeat(1 << 20));
    assert!(!job.call("notes_list_notes", Value::Null).await.unwrap().cut);
    assert!(world.call("notes_list_notes", Value::Null).await.unwrap().cut);
}

#[tokio::test]
async fn a_stream_that_fails_stalls_or_never_ends_is_an_error() {
    let mut limits = Limits::default();
    (limits.stream_bytes, limits.provider_timeout, limits.service_calls_per_minute) = (2 << 20, seconds(1), 3);
    let (world, _) = governed("", |builder| builder.limits(limits)).await;
    let stream = async || world.ann().service("export").stream("notes_list_notes", Value::Null).await;
    let endless = || futures_util::stream::repeat_with(|| std::io::Result::Ok(vec![b'x'; 100_000]));

    world.upstream.answer(move |_| Body::from_stream(endless()));
    assert_eq!(code(drain(stream().await.unwrap()).await), "limit_exceeded");
    world.upstream.answer(move |_| {
        use futures_util::StreamExt;
        Body::from_stream(endless().take(5).chain(futures_util::stream::pending()))
    });
    assert_eq!(code(drain(stream().await.unwrap()).await), "provider_error");
    world.upstream.answer(|_| StatusCode::NOT_FOUND);
    assert_eq!([code(stream().await), code(stream().await)], ["provider_error", "rate_limited"]);
}

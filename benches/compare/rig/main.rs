//! The parts of the comparison that must be fast: the upstream, the load, arc0 as a host, and a bare proxy.
//! Each takes its settings as one line of JSON on standard input, and answers in one.

mod bare_proxy;
mod host;
mod load;
mod seed;
mod upstream;

use arc0_core::BoxError;

fn main() -> Result<(), BoxError> {
    let settings = std::io::stdin().lines().next().ok_or("no settings")??;
    let one_thread = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    match std::env::args().nth(1).as_deref() {
        Some("upstream") => one_thread()?.block_on(upstream::serve()),
        Some("load") => one_thread()?.block_on(load::run(serde_json::from_str(&settings)?)),
        Some("host") => tokio::runtime::Runtime::new()?.block_on(host::run(serde_json::from_str(&settings)?)),
        Some("bare-proxy") => {
            tokio::runtime::Runtime::new()?.block_on(bare_proxy::serve(serde_json::from_str(&settings)?))
        }
        _ => Err("usage: rig upstream|load|host|bare-proxy".into()),
    }
}

//! Mocks that speak TLS on loopback.

use std::{io, net::SocketAddr, sync::Arc};

use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
    server::TlsStream,
};

pub struct TlsListener {
    plain: TcpListener,
    acceptor: TlsAcceptor,
    pub address: SocketAddr,
    /// The certificate for arc0 to trust.
    pub pem: Vec<u8>,
}

impl TlsListener {
    /// It takes the first of `protocols` that a client offers.
    pub async fn new(protocols: &[&str]) -> Self {
        let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=mock \
            -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
        let pem = std::process::Command::new("openssl").args(arguments.split(' ')).output().unwrap().stdout;
        let (chain, key) =
            (vec![CertificateDer::from_pem_slice(&pem).unwrap()], PrivateKeyDer::from_pem_slice(&pem).unwrap());
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions();
        let mut config = config.unwrap().with_no_client_auth().with_single_cert(chain, key).unwrap();
        config.alpn_protocols = protocols.iter().map(|name| name.as_bytes().into()).collect();
        let plain = super::listen().await.0;
        Self { address: plain.local_addr().unwrap(), plain, acceptor: Arc::new(config).into(), pem }
    }
}

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (socket, peer) = self.plain.accept().await.unwrap();
            if let Ok(stream) = self.acceptor.accept(socket).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

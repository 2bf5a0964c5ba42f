//! Resolves a host once and judges every answer. Only this module can make a `Vetted`.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use contract::{Code, Failure, Source};
use url::Host;

use crate::resolve::Resolver;
use crate::target::literal;
use crate::{AllowList, Target, classify};

/// Addresses that may be dialled; at least one.
pub struct Vetted(Vec<SocketAddr>);

impl Vetted {
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.0
    }

    pub fn is_public(&self) -> bool {
        self.0.iter().all(|address| classify(address.ip()).is_ok())
    }

    /// The one address to name to a proxy. Many proxies have no IPv6.
    pub fn preferred(&self) -> SocketAddr {
        *self.0.iter().find(|address| address.is_ipv4()).unwrap_or(&self.0[0])
    }
}

pub struct Guard {
    pub resolver: Resolver,
    pub allow: AllowList,
}

impl Guard {
    /// For whatever a caller or a page named.
    pub async fn vet(&self, target: &Target) -> Result<Vetted, Failure> {
        let vetted = self.trust(target).await?;
        let permitted = |address: IpAddr| {
            classify(address).is_ok() || self.allow.permits(&target.host, address, target.port)
        };
        if vetted.0.iter().all(|address| permitted(address.ip())) {
            return Ok(vetted);
        }
        // The reply must not tell what a name resolved to.
        Err(Failure::new(Code::SsrfBlocked, Source::Caller, format!("{target} is not a public address.")))
    }

    /// For the operator's own endpoints, which may be anywhere.
    pub async fn trust(&self, target: &Target) -> Result<Vetted, Failure> {
        let addresses = match &target.host {
            Host::Domain(name) => self
                .resolver
                .resolve(name, target.dns_max_age)
                .await
                .map_err(|why| why.failure(&target.host))?,
            host => Arc::from_iter(literal(host)),
        };
        Ok(Vetted(
            addresses.iter().map(|address| SocketAddr::new(address.to_canonical(), target.port)).collect(),
        ))
    }
}

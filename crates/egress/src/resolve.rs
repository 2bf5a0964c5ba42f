//! Names to addresses, with a bounded cache in which concurrent askers share one lookup.
#![expect(clippy::disallowed_methods, reason = "this is the guard's resolver")]

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use contract::{Code, Failure, Source};
use dns_lookup::{AddrInfoHints, LookupErrorKind, SockType};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use hickory_resolver::config::{LookupIpStrategy, NameServerConfigGroup, ResolveHosts, ResolverConfig};
use hickory_resolver::name_server::TokioConnectionProvider;
use hickory_resolver::proto::ProtoErrorKind;
use hickory_resolver::proto::op::ResponseCode;
use hickory_resolver::{Name, TokioResolver};
use lru::LruCache;
use parking_lot::Mutex;
use threads::Threads;
use tokio::time::{Instant, timeout};

const CACHED_NAMES: NonZeroUsize = NonZeroUsize::new(4096).unwrap();
/// The system's resolver blocks a thread for each lookup.
static SYSTEM_LOOKUPS: Threads = Threads::new("lookups", 128);
/// Under the default connect timeout, so that a silent name server is reported as what it is.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unresolved {
    NoSuchName,
    TryAgain,
}

type Answer = Result<Arc<[IpAddr]>, Unresolved>;
type Lookup = Shared<BoxFuture<'static, Answer>>;

pub struct Resolver {
    name_server: Option<SocketAddr>,
    client: OnceLock<TokioResolver>,
    cache: Mutex<LruCache<String, (Instant, Lookup)>>,
}

impl Unresolved {
    pub fn failure(self, name: &url::Host) -> Failure {
        match self {
            Unresolved::NoSuchName => {
                Failure::new(Code::NotFound, Source::Target, format!("No host is named {name}."))
            }
            Unresolved::TryAgain => Failure::new(
                Code::ServiceUnavailable,
                Source::Gateway,
                format!("The name server gave no answer for {name}."),
            ),
        }
    }
}

impl Resolver {
    pub fn new(name_server: Option<SocketAddr>) -> Resolver {
        Resolver { name_server, client: OnceLock::new(), cache: Mutex::new(LruCache::sparse(CACHED_NAMES)) }
    }

    /// Never an empty list.
    pub async fn resolve(&self, name: &str, max_age: Duration) -> Answer {
        // As in browsers, these names never go to a name server (RFC 6761).
        if name.trim_end_matches('.').ends_with(".localhost") {
            return Ok(Arc::new([Ipv4Addr::LOCALHOST.into()]));
        }
        let lookup = {
            let mut cache = self.cache.lock();
            let usable = |(started, lookup): &&(Instant, Lookup)| match lookup.peek() {
                Some(answer) => answer.is_ok() && started.elapsed() < max_age,
                None => started.elapsed() < max_age.min(LOOKUP_TIMEOUT),
            };
            match cache.get(name).filter(usable) {
                Some((_, lookup)) => lookup.clone(),
                None => {
                    let lookup = self.start(name.to_owned());
                    cache.put(name.to_owned(), (Instant::now(), lookup.clone()));
                    lookup
                }
            }
        };
        lookup.await
    }

    fn start(&self, name: String) -> Lookup {
        let asked = match self.name_server {
            Some(server) => ask_server(self.client.get_or_init(|| client_for(server)).clone(), name).boxed(),
            None => ask_system(name).boxed(),
        };
        let answer = timeout(LOOKUP_TIMEOUT, asked).map(|answer| match answer {
            Ok(Ok(addresses)) if addresses.is_empty() => Err(Unresolved::NoSuchName),
            Ok(answer) => answer.map(Arc::from),
            Err(_) => Err(Unresolved::TryAgain),
        });
        // A task of its own, so that it ends even when every asker has gone.
        tokio::spawn(answer).map(|joined| joined.unwrap_or(Err(Unresolved::TryAgain))).boxed().shared()
    }
}

fn client_for(server: SocketAddr) -> TokioResolver {
    let servers = NameServerConfigGroup::from_ips_clear(&[server.ip()], server.port(), true);
    let config = ResolverConfig::from_parts(None, Vec::new(), servers);
    let mut builder = TokioResolver::builder_with_config(config, TokioConnectionProvider::default());
    let options = builder.options_mut();
    options.ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
    options.use_hosts_file = ResolveHosts::Never;
    options.timeout = LOOKUP_TIMEOUT / 3;
    options.cache_size = 0;
    builder.build()
}

async fn ask_server(client: TokioResolver, name: String) -> Result<Vec<IpAddr>, Unresolved> {
    let mut name = Name::from_ascii(name).map_err(|_| Unresolved::NoSuchName)?;
    name.set_fqdn(true);
    match client.lookup_ip(name).await {
        Ok(found) => Ok(found.iter().collect()),
        Err(error) => Err(match error.proto().map(|error| error.kind()) {
            Some(ProtoErrorKind::NoRecordsFound {
                response_code: ResponseCode::NXDomain | ResponseCode::NoError,
                ..
            }) => Unresolved::NoSuchName,
            _ => Unresolved::TryAgain,
        }),
    }
}

async fn ask_system(name: String) -> Result<Vec<IpAddr>, Unresolved> {
    let lookup = SYSTEM_LOOKUPS.run(move || {
        let hints = AddrInfoHints { socktype: SockType::Stream.into(), ..AddrInfoHints::default() };
        match dns_lookup::getaddrinfo(Some(&name), None, Some(hints)) {
            Ok(found) => Ok(found.flatten().map(|entry| entry.sockaddr.ip()).collect()),
            Err(error) => Err(match error.kind() {
                LookupErrorKind::NoName | LookupErrorKind::NoData => Unresolved::NoSuchName,
                _ => Unresolved::TryAgain,
            }),
        }
    });
    lookup.await.unwrap_or(Err(Unresolved::TryAgain))
}

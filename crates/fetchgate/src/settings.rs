//! Every setting, each an environment variable and a flag, and the parts built from them.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accounts::{Accounts, Clock, Location, Payloads, Prices, Role};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use egress::{AllowList, EnvironmentProxies, Roots};
use fetch::pool::Pool;
use gateway::Gateway;
use gateway::upstream::Upstream;
use tracing::level_filters::LevelFilter;
use url::Url;

use crate::logging::LogFormat;

#[derive(Args)]
pub struct Settings {
    /// The port that `serve` listens on, at 127.0.0.1
    #[arg(long, env = "PORT", default_value_t = 3076)]
    pub port: u16,
    /// The address that `serve` listens on, in place of 127.0.0.1:PORT
    #[arg(long, env = "FETCHGATE_LISTEN", value_parser = listen_address)]
    pub listen: Option<(IpAddr, Option<u16>)>,
    /// The base of links, and the OAuth issuer [default: the listening address]
    #[arg(long, env = "FETCHGATE_PUBLIC_URL", value_parser = public_url)]
    pub public_url: Option<Url>,
    /// Accepted Host values [default: localhost, 127.0.0.1, [::1] and the public URL's host]
    #[arg(long, env = "FOURA_MCP_ALLOWED_HOSTS", value_parser = host, value_delimiter = ',')]
    pub allowed_hosts: Vec<String>,
    /// Accepted Origin values, which also get CORS headers [default: the server's own]
    #[arg(long, env = "FOURA_MCP_ALLOWED_ORIGINS", value_parser = origin, value_delimiter = ',')]
    pub allowed_origins: Vec<String>,

    /// The folder of the SQLite store [default: fetchgate in the platform's data folder]
    #[arg(long, env = "FETCHGATE_DATA_DIR")]
    pub data_dir: Option<PathBuf>,
    /// PostgreSQL in place of SQLite, shared by several nodes
    #[arg(long, env = "FETCHGATE_DATABASE_URL")]
    pub database_url: Option<String>,
    /// The folder of stored bodies [default: payloads in the data folder]
    #[arg(long, env = "FOURA_MCP_PAYLOADS_DIR")]
    pub payloads_dir: Option<PathBuf>,
    /// Credits for each operation
    #[arg(long, env = "FETCHGATE_PRICES", default_value_t)]
    pub prices: Prices,

    /// Private targets to permit: host, host:port, ip:port or CIDR, separated by commas
    #[arg(long, env = "FETCHGATE_ALLOW_TARGETS")]
    pub allow_targets: Option<AllowList>,
    /// The name server to use, as ip:port [default: the system's resolver]
    #[arg(long, env = "FETCHGATE_DNS", value_parser = name_server)]
    pub dns: Option<SocketAddr>,
    /// PEM file of roots to trust besides the system's
    #[arg(long, env = "FETCHGATE_CA_FILE")]
    pub ca_file: Option<PathBuf>,
    /// The path of the proxy list
    #[arg(long, env = "FETCHGATE_PROXIES")]
    pub proxies: Option<PathBuf>,
    /// Trust your own proxies to resolve host names
    #[arg(long, env = "FETCHGATE_PROXY_RESOLVES", default_value = "0")]
    pub proxy_resolves: bool,

    /// The browser's path [default: found on the system, headless shell first]
    #[arg(long, env = "FETCHGATE_CHROMIUM")]
    pub chromium: Option<PathBuf>,
    /// Run the browser in its sandbox
    #[arg(long, env = "FETCHGATE_BROWSER_SANDBOX", default_value = "1")]
    pub browser_sandbox: bool,
    /// Pages rendered at once
    #[arg(long, env = "FETCHGATE_BROWSER_TABS", default_value_t = browser::Options::default().max_tabs)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=256))]
    pub browser_tabs: usize,

    /// The decoded size of one response
    #[arg(long, env = "FETCHGATE_MAX_BODY", default_value = "32MB", value_parser = size)]
    pub max_body: usize,
    /// The size of all responses in memory together
    #[arg(long, env = "FETCHGATE_MEMORY_BUDGET", default_value = "256MB", value_parser = size)]
    pub memory_budget: usize,
    /// Calls at once, all callers together
    #[arg(long, env = "FETCHGATE_MAX_CALLS", default_value_t = 10_000)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000))]
    pub max_calls: usize,

    /// Forward every fetch to this API: FourA's or another Fetchgate's
    #[arg(long, env = "FOURA_API_BASE")]
    pub api_base: Option<String>,
    /// The key for that API
    #[arg(long, env = "FOURA_API_KEY")]
    pub api_key: Option<String>,
    /// Pass each caller's key on to that API, and leave accounts to it
    #[arg(long, env = "FETCHGATE_PASS_KEYS", default_value = "0")]
    pub pass_keys: bool,

    /// off, error, warn, info, debug or trace [default: info for `serve`, otherwise warn]
    #[arg(long, env = "FETCHGATE_LOG")]
    pub log: Option<LevelFilter>,
    /// The form of log lines [default: text on a terminal, otherwise json]
    #[arg(long, env = "FETCHGATE_LOG_FORMAT", ignore_case = true)]
    pub log_format: Option<LogFormat>,
}

/// A setting that cannot work. The message names it.
#[derive(Debug)]
pub struct BadSetting(String);

impl fmt::Display for BadSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadSetting {}

fn bad_file(variable: &str, path: &Path, why: &str) -> BadSetting {
    BadSetting(format!("{variable}: {}: {why}", path.display()))
}

impl Settings {
    pub fn data_dir(&self) -> PathBuf {
        let default = || dirs::data_dir().unwrap_or_else(|| "/var/lib".into()).join("fetchgate");
        self.data_dir.clone().unwrap_or_else(default)
    }

    pub fn sqlite_path(&self) -> PathBuf {
        self.data_dir().join("fetchgate.db")
    }

    pub fn store_location(&self) -> Location {
        self.database_url.clone().map_or_else(|| Location::Sqlite(self.sqlite_path()), Location::Postgres)
    }

    pub fn payloads_dir(&self) -> PathBuf {
        self.payloads_dir.clone().unwrap_or_else(|| self.data_dir().join("payloads"))
    }

    pub fn listen_address(&self) -> SocketAddr {
        let (address, port) = self.listen.unwrap_or(([127, 0, 0, 1].into(), None));
        SocketAddr::new(address, port.unwrap_or(self.port))
    }

    pub async fn accounts(&self, role: Role) -> anyhow::Result<Accounts> {
        let (store, payloads_dir) = (self.store_location(), self.payloads_dir());
        let variable =
            if self.database_url.is_some() { "FETCHGATE_DATABASE_URL" } else { "FETCHGATE_DATA_DIR" };
        let options =
            accounts::Options { store, prices: self.prices, clock: Clock::system(), payloads_dir, role };
        Accounts::open(options)
            .await
            .map_err(|error| anyhow::anyhow!("cannot open the store ({variable}): {error}"))
    }

    /// For one local caller, with no store.
    pub fn local_gateway(&self) -> Result<Gateway, BadSetting> {
        self.gateway_options(false).map(Gateway::new)
    }

    pub fn gateway_options(&self, serves_http: bool) -> Result<gateway::Options, BadSetting> {
        let roots = self
            .ca_file
            .as_ref()
            .map(|path| Roots::with_file(path).map_err(|why| bad_file("FETCHGATE_CA_FILE", path, &why)));
        let egress = egress::Options {
            allow: self.allow_targets.clone().unwrap_or_default(),
            name_server: self.dns,
            roots: roots.transpose()?.unwrap_or_default(),
            environment: EnvironmentProxies::read(|name| std::env::var(name).ok()).map_err(BadSetting)?,
            proxies_resolve: self.proxy_resolves,
        };
        let browser = browser::Options {
            executable: self.chromium.clone(),
            sandbox: self.browser_sandbox,
            max_tabs: self.browser_tabs,
            max_body: self.max_body,
        };
        Ok(gateway::Options {
            egress,
            browser,
            pool: self.pool()?,
            upstream: self.upstream(serves_http && self.pass_keys)?,
            accounts: None,
            account_url: None,
            payloads: Payloads::in_folder(self.payloads_dir()),
            max_body: self.max_body,
            // A body of the largest size must be able to fit.
            memory_budget: self.memory_budget.max(self.max_body),
            max_calls: self.max_calls,
        })
    }

    fn pool(&self) -> Result<Option<Arc<Pool>>, BadSetting> {
        let open = |path: &PathBuf| Pool::open(path).map_err(|why| bad_file("FETCHGATE_PROXIES", path, &why));
        self.proxies.as_ref().map(open).transpose()
    }

    fn upstream(&self, passes_keys: bool) -> Result<Option<Upstream>, BadSetting> {
        let bad = |message: &str| Err(BadSetting(message.to_owned()));
        let key = self.api_key.as_deref().map(str::trim);
        let Some(base) = &self.api_base else {
            return match (key, passes_keys) {
                (Some(_), _) => {
                    bad("FOURA_API_KEY is set without FOURA_API_BASE. To forward calls to FourA, set \
                     FOURA_API_BASE=https://api.foura.ai/api. To fetch from this machine's own address, unset FOURA_API_KEY.")
                }
                (None, true) => bad("FETCHGATE_PASS_KEYS needs FOURA_API_BASE, the API to pass keys to."),
                (None, false) => Ok(None),
            };
        };
        let Some(base) = web_url(base) else {
            return bad(
                "FOURA_API_BASE must be an http or https URL with no user or query, such as https://api.foura.ai/api.",
            );
        };
        match key {
            None if !passes_keys => {
                bad("FOURA_API_BASE needs FOURA_API_KEY or, with `serve`, FETCHGATE_PASS_KEYS=1.")
            }
            Some(key) if !key.bytes().all(|letter| letter.is_ascii_graphic()) => {
                bad("FOURA_API_KEY has a character that no key has.")
            }
            _ => Ok(Some(Upstream::new(base, key.map(str::to_owned)))),
        }
    }
}

fn web_url(text: &str) -> Option<Url> {
    let is_plain = |url: &Url| url.username().is_empty() && url.password().is_none() && url.query().is_none();
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url))
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    web_url(text)
        .filter(|url| url.path() == "/")
        .ok_or("expected a URL with no path, such as https://fetch.example.com")
}

/// A blank item, as after a final comma, is kept blank and matches nothing.
fn host(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let name = crate::doors::host_name(text).filter(|_| !text.contains('*'));
    name.or(text.is_empty().then(String::new)).ok_or("expected host names, with no scheme or wildcard")
}

fn origin(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let url =
        Url::parse(text).ok().filter(|url| url.has_host() && url.path().len() <= 1 && !text.contains('*'));
    let origin = url.map(|url| url[..url::Position::AfterPort].to_owned());
    origin
        .or(text.is_empty().then(String::new))
        .ok_or("expected origins such as https://app.example.com, with no wildcard")
}

fn listen_address(text: &str) -> Result<(IpAddr, Option<u16>), &'static str> {
    address(&text.replacen("localhost", "127.0.0.1", 1)).ok_or("expected an address such as 0.0.0.0:3076")
}

fn name_server(text: &str) -> Result<SocketAddr, &'static str> {
    address(text)
        .map(|(address, port)| SocketAddr::new(address, port.unwrap_or(53)))
        .ok_or("expected ip:port")
}

fn address(text: &str) -> Option<(IpAddr, Option<u16>)> {
    let with_port = text.trim().parse::<SocketAddr>().map(|address| (address.ip(), Some(address.port())));
    with_port.or_else(|_| text.trim().parse().map(|address| (address, None))).ok()
}

fn size(text: &str) -> Result<usize, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text.trim()).ok();
    bytes
        .and_then(|bytes| usize::try_from(bytes).ok())
        .filter(|bytes| *bytes > 0)
        .ok_or("expected a size such as 32MB")
}

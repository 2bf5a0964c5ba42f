//! The operator's `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`.

use std::sync::Arc;

use crate::allow::{Entry, Place, items};
use crate::target::{bare, literal};
use crate::{Owner, Proxy, Target};

#[derive(Default)]
pub struct EnvironmentProxies {
    http: Option<Arc<Proxy>>,
    https: Option<Arc<Proxy>>,
    exempt: Vec<Entry>,
}

impl EnvironmentProxies {
    /// A proxy that cannot be read is an error, since ignoring it would send requests direct.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<EnvironmentProxies, String> {
        let either_case = |name: &str| {
            [name.to_ascii_lowercase().as_str(), name]
                .into_iter()
                .filter_map(&variable)
                .find(|value| !value.trim().is_empty())
        };
        let proxy = |name: &str| {
            let parsed =
                either_case(name).map(|text| Proxy::parse(text.trim(), Owner::Operator).map(Arc::new));
            parsed.transpose().map_err(|why| format!("{name} names no usable proxy: {why}"))
        };
        let all = proxy("ALL_PROXY")?;
        let (http, https) = (proxy("HTTP_PROXY")?.or(all.clone()), proxy("HTTPS_PROXY")?.or(all));
        let no_proxy = either_case("NO_PROXY").unwrap_or_default();
        if items(&no_proxy).any(|item| item == "*") {
            return Ok(EnvironmentProxies::default());
        }
        let exempt =
            items(&no_proxy).filter_map(|item| Entry::parse(item.trim_start_matches(['*', '.']))).collect();
        Ok(EnvironmentProxies { http, https, exempt })
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static str, &Arc<Proxy>)> {
        [("http", &self.http), ("https", &self.https)]
            .into_iter()
            .filter_map(|(scheme, proxy)| Some((scheme, proxy.as_ref()?)))
    }

    pub(crate) fn for_target(&self, target: &Target) -> Option<&Arc<Proxy>> {
        let proxy = if target.secure { &self.https } else { &self.http }.as_ref()?;
        let host = bare(&target.host);
        let exempts = |entry: &Entry| match &entry.place {
            Place::Network(network) => {
                literal(&target.host).is_some_and(|address| network.contains(&address))
            }
            Place::Name(name) => {
                host.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            }
        };
        (!self.exempt.iter().any(|entry| entry.covers_port(target.port) && exempts(entry))).then_some(proxy)
    }
}

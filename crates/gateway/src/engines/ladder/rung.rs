//! The ways to a page, and which of them a call may use.

use std::collections::VecDeque;

use accounts::Operation;
use contract::{Call, Ladder};

use crate::{Caller, Gateway};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rung {
    Direct,
    Proxy,
    Browser,
    BrowserThroughProxy,
}

impl Rung {
    pub fn renders(self) -> bool {
        matches!(self, Rung::Browser | Rung::BrowserThroughProxy)
    }

    pub fn is_proxied(self) -> bool {
        matches!(self, Rung::Proxy | Rung::BrowserThroughProxy)
    }

    pub fn name(self) -> &'static str {
        match self {
            Rung::Direct => "probe",
            Rung::Proxy => "proxy",
            Rung::Browser | Rung::BrowserThroughProxy => "browser",
        }
    }

    pub fn uses(self) -> &'static [Operation] {
        match self {
            Rung::Direct => &[Operation::Single],
            Rung::Proxy => &[Operation::Proxy],
            Rung::Browser => &[Operation::Browser],
            Rung::BrowserThroughProxy => &[Operation::Browser, Operation::Proxy],
        }
    }
}

/// The rungs that this caller may use for this request, lowest first.
pub fn rungs(gateway: &Gateway, caller: &Caller, call: &Call, ladder: &Ladder) -> VecDeque<Rung> {
    let forwards = gateway.upstream.is_some();
    let has_pool = gateway.pool.is_some() && !forwards;
    let forced =
        call.exit.is_some() || ladder.force_proxy.unwrap_or(has_pool && caller.may_use(Operation::Proxy));
    let fits = |rung: &Rung| {
        (if rung.is_proxied() { has_pool || forwards || forced } else { !forced })
            && (call.request.is_plain_get() || !rung.renders())
            && rung.uses().iter().all(|operation| caller.may_use(*operation))
    };
    [Rung::Direct, Rung::Proxy, Rung::Browser, Rung::BrowserThroughProxy].into_iter().filter(fits).collect()
}

pub fn least_operation(
    gateway: &Gateway,
    caller: &Caller,
    call: &Call,
    ladder: &Ladder,
) -> Option<Operation> {
    rungs(gateway, caller, call, ladder).front().map(|rung| rung.uses()[0])
}

//! What got `foura_auto` into a host last time, for each account apart.

use std::num::NonZeroUsize;
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::ladder::Rung;

const REMEMBERED: NonZeroUsize = NonZeroUsize::new(20_000).unwrap();
/// Using a route does not renew it, so the cheaper rungs get another chance.
const MEMORY: Duration = Duration::from_secs(3600);

pub struct Routes(Mutex<LruCache<(String, String), Known>>);

#[derive(Clone)]
pub struct Known {
    pub rung: Rung,
    pub exit: Option<String>,
    since: Instant,
}

impl Default for Routes {
    fn default() -> Routes {
        Routes(Mutex::new(LruCache::sparse(REMEMBERED)))
    }
}

impl Routes {
    pub fn recall(&self, place: &(String, String)) -> Option<Known> {
        self.0.lock().get(place).filter(|known| known.since.elapsed() < MEMORY).cloned()
    }

    pub fn remember(&self, place: (String, String), rung: Rung, exit: Option<String>) {
        self.0.lock().put(place, Known { rung, exit, since: Instant::now() });
    }

    pub fn forget(&self, place: &(String, String)) {
        self.0.lock().pop(place);
    }
}

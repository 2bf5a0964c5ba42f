//! Tries exits of the pool until one gets an answer.
//!
//! Exits race only to connect. The request goes out on the winner alone, so a slow or silent proxy
//! costs little and the site never sees the request twice at once.

mod report;

use std::sync::Arc;

use contract::{Code, Failure, Page, Rotation, Source, Stage};
use fetch::Connection;
use fetch::pool::{Exit, Pool, Verdict, Wanted};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
pub use report::{about_rotation, tool};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Attempt, Fetched, Way, exits};
use crate::judge::judge;
use crate::pipeline::Context;

struct Rotator<'a, 'c> {
    context: &'a mut Context<'c>,
    rotation: &'a Rotation,
    pool: &'c Pool,
    /// The session's exit, which goes first.
    preferred: Option<Arc<Exit>>,
    /// Ignored or tried.
    skip: Vec<u64>,
    tries: usize,
    /// Why no further exit could be started.
    exhausted: Option<Failure>,
    /// The target's last answer if it gave any, else the last failure.
    failure: Option<Failure>,
    /// Exits whose failure may have been the site's doing. They are blamed if another exit gets the page.
    suspects: Vec<Arc<Exit>>,
}

struct Try {
    exit: Arc<Exit>,
    started: Instant,
}

pub async fn rotate(context: &mut Context<'_>, rotation: &Rotation) -> Result<(Fetched, Arc<Exit>), Failure> {
    let pool = exits::pool(context.gateway)?;
    let preferred = Way::chosen(context.gateway, context.call)?.exit;
    let skip = exits::ignored(pool, rotation);
    Rotator {
        context,
        rotation,
        pool,
        preferred,
        skip,
        tries: 0,
        exhausted: None,
        failure: None,
        suspects: Vec::new(),
    }
    .run()
    .await
}

impl Rotator<'_, '_> {
    async fn run(mut self) -> Result<(Fetched, Arc<Exit>), Failure> {
        let Context { gateway, call, .. } = *self.context;
        while let Some((winner, connection)) = self.connect_any().await? {
            let route = winner.exit.route();
            let answer = gateway
                .client
                .fetch(&call.request, &route, Some(connection), self.deadline_of(&winner))
                .await;
            match answer.and_then(|page| judge(page, &call.request.validate)) {
                Ok(page) => return Ok(self.delivered(winner, page)),
                Err(failure) => self.failed(&winner, failure)?,
            }
        }
        Err(self.failure.or(self.exhausted).unwrap_or_else(slow_exit))
    }

    fn deadline_of(&self, attempt: &Try) -> Instant {
        self.context.deadline.min(attempt.started + self.context.call.request.timeouts.total)
    }

    /// The first exit to connect, or `None` when tries, exits or time have run out.
    async fn connect_any(&mut self) -> Result<Option<(Try, Connection)>, Failure> {
        let Context { gateway, call, .. } = *self.context;
        let mut patience = self.pool.selector().hedge_delay();
        let mut pending: Vec<Try> = Vec::new();
        let mut racing = FuturesUnordered::new();
        loop {
            let next = self.next_exit().await.map(|exit| Try { exit, started: Instant::now() });
            let may_be_more = next.is_some();
            if let Some(attempt) = next {
                let (exit, deadline) = (attempt.exit.clone(), self.deadline_of(&attempt));
                racing.push(async move {
                    let connected =
                        timeout_at(deadline, gateway.client.connect(&call.request, &exit.route())).await;
                    (exit.key, connected.unwrap_or_else(|_| Err(slow_exit())))
                });
                pending.push(attempt);
            }
            let (key, connected) = tokio::select! {
                finished = racing.next() => match finished {
                    Some(finished) => finished,
                    None => return Ok(None),
                },
                () = sleep(patience), if may_be_more => {
                    patience *= 2;
                    continue;
                }
            };
            let Some(place) = pending.iter().position(|attempt| attempt.exit.key == key) else { continue };
            let attempt = pending.remove(place);
            match connected {
                Ok(connection) => {
                    if connection.is_new() {
                        self.pool.selector().connected_in(attempt.started.elapsed());
                    }
                    self.abandon(pending, place);
                    return Ok(Some((attempt, connection)));
                }
                Err(failure) => self.failed(&attempt, failure)?,
            }
        }
    }

    /// The first `overtaken` of them started before the winner, which shows that the site was not to blame.
    fn abandon(&mut self, losers: Vec<Try>, overtaken: usize) {
        for (place, loser) in losers.iter().enumerate() {
            self.context.attempts.push(Attempt::new(
                false,
                Some(&loser.exit),
                Err(&slow_exit()),
                loser.started,
            ));
            if place < overtaken {
                exits::report(self.context, &loser.exit, Verdict::Faulty);
            }
        }
    }

    async fn next_exit(&mut self) -> Option<Arc<Exit>> {
        if self.tries == self.rotation.max_tries || Instant::now() >= self.context.deadline {
            return None;
        }
        for premium in self.classes() {
            let wanted = self.wanted(premium);
            let preferred = self.preferred.clone().filter(|exit| wanted.admits(exit));
            let chosen = preferred.map_or_else(|| self.pool.selector().choose(&wanted, Instant::now()), Ok);
            let held = match chosen {
                Ok(exit) => self.context.admitted.hold(exits::operation(&exit)).await.map(|()| exit),
                Err(why) => Err(exits::no_exit(why)),
            };
            match held {
                Ok(exit) => {
                    self.tries += 1;
                    self.skip.push(exit.key);
                    return Some(exit);
                }
                Err(why) if why.code == Code::NoEligibleProxy && self.exhausted.is_some() => {}
                Err(why) => self.exhausted = Some(why),
            }
        }
        None
    }

    /// Whether to look among premium exits, in order. They come first for the later half of the tries,
    /// and where only they are known to get in.
    fn classes(&self) -> Vec<bool> {
        let pinned = self.preferred.as_ref().filter(|_| self.tries == 0).map(|exit| exit.premium);
        match (self.rotation.premium, pinned) {
            (None | Some(true), Some(true)) => vec![true, false],
            (None | Some(false), _) => vec![false],
            (Some(true), _) => {
                let knows_way_in = |premium| self.pool.selector().knows_way_in(&self.wanted(premium));
                let escalates = self.tries >= self.rotation.max_tries.div_ceil(2)
                    || (pinned.is_none() && knows_way_in(true) && !knows_way_in(false));
                vec![escalates, !escalates]
            }
        }
    }

    fn wanted(&self, premium: bool) -> Wanted<'_> {
        let (host, countries) = (exits::host(self.context), &self.rotation.countries);
        Wanted { host, countries, premium, skip: &self.skip, is_retry: self.tries > 0 }
    }

    fn delivered(self, winner: Try, page: Page) -> (Fetched, Arc<Exit>) {
        self.context.attempts.push(Attempt::new(false, Some(&winner.exit), Ok(&page), winner.started));
        for suspect in &self.suspects {
            exits::report(self.context, suspect, Verdict::Refused);
        }
        exits::report(self.context, &winner.exit, Verdict::Welcome);
        let operation = exits::operation(&winner.exit);
        (Fetched { exit: Some(winner.exit.id.clone()), ..Fetched::new(page, operation) }, winner.exit)
    }

    /// Learns from a failed try. The failure comes back if no other exit could do better.
    fn failed(&mut self, attempt: &Try, failure: Failure) -> Result<(), Failure> {
        let exit = &attempt.exit;
        if matches!(failure.stage, Stage::Admission | Stage::Preparing) {
            return Err(failure);
        }
        self.context.attempts.push(Attempt::new(false, Some(exit), Err(&failure), attempt.started));
        let (verdict, may_rotate) = match (failure.stage, failure.code) {
            (Stage::ReachingProxy, _) => (Some(Verdict::Faulty), true),
            // One exit may be tampering with TLS; two in a row means that the certificate is bad.
            (Stage::Connecting, Code::TlsFailed) => (
                Some(Verdict::Unreached),
                self.failure.as_ref().is_none_or(|earlier| earlier.code != Code::TlsFailed),
            ),
            (Stage::Connecting, _) => (Some(Verdict::Unreached), true),
            _ if failure.source == Source::Gateway => (None, false),
            (_, Code::Forbidden | Code::RateLimited) => (Some(Verdict::Refused), true),
            (_, Code::ServiceUnavailable | Code::UpstreamError | Code::ValidationFailed) => {
                self.suspects.push(exit.clone());
                (None, true)
            }
            _ => (Some(Verdict::Welcome), false),
        };
        if let Some(verdict) = verdict {
            exits::report(self.context, exit, verdict);
        }
        if !may_rotate || self.context.call.request.may_have_taken_effect(&failure) {
            return Err(failure);
        }
        if failure.page.is_some() || self.failure.as_ref().is_none_or(|earlier| earlier.page.is_none()) {
            self.failure = Some(failure);
        }
        Ok(())
    }
}

fn slow_exit() -> Failure {
    Failure::new(Code::UpstreamError, Source::Proxy, "Timeout: the proxy did not connect in time.")
        .at(Stage::Connecting)
}

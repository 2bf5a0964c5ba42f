//! Decides whether a document has settled, from what it is doing. No I/O.
//!
//! A page's own time runs ahead of ours: while it waits for nothing but a timer, its clock is moved on.

use std::time::Duration;

use tokio::time::Instant;

use crate::traffic::{Kind, Traffic};

/// How long after loading a page's timers count, and how long its data and pictures are waited for.
const MOMENT: Duration = Duration::from_millis(1500);
/// How long timers count after an answer has come in.
const AFTERMATH: Duration = Duration::from_millis(300);
/// The most that a page gets after it is parsed, by its [`Mood`].
const LIMIT: Duration = Duration::from_secs(5);
const UNFINISHED_LIMIT: Duration = Duration::from_secs(8);
const CHALLENGE_LIMIT: Duration = Duration::from_secs(15);
/// How far the clock moves for each frame of an animation that never ends.
const FRAME: Duration = Duration::from_millis(200);
/// How often a page that we wait for is looked at.
const GLANCE: Duration = Duration::from_millis(50);
/// The pause between looks at a page that is loading. The look itself waits for the load.
const BLINK: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mood {
    #[default]
    Content,
    /// It is blank, says that it is loading, or lacks what the caller waits for.
    Unfinished,
    /// A bot check, whose server may compare clocks.
    Challenge,
}

/// What one look at a page and its frames found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub parsed: bool,
    pub loaded: bool,
    pub next_timer: Option<Duration>,
    /// It has started work that ends without a timer or a request, such as drawing a frame.
    pub busy: bool,
    /// It has tasks waiting to run, as when a framework renders in slices.
    pub working: bool,
    /// Its requests changed while we looked, so the look may be out of date.
    pub stale: bool,
    pub mood: Mood,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Move the page's clock on by this much, and look again.
    Skip(Duration),
    /// Look again after this long, or when its requests change.
    Wait(Duration),
    Done,
}

const AGAIN: Step = Step::Skip(Duration::ZERO);

#[derive(Default)]
pub struct Pace {
    /// The page came back to the same URL, so the server may be waiting for real time to pass.
    pub real_time: bool,
    parsed: Option<Instant>,
    /// When it had loaded, by its own clock, as are the times below.
    ready: Option<Instant>,
    last_answer: Option<Instant>,
    answers: u64,
    skipped: Duration,
}

impl Pace {
    pub fn step(&mut self, look: Look, traffic: &Traffic, now: Instant) -> Step {
        if !look.parsed {
            return Step::Wait(BLINK);
        }
        let since_parsed = now - *self.parsed.get_or_insert(now);
        let limit = match look.mood {
            Mood::Content => LIMIT,
            Mood::Unfinished => UNFINISHED_LIMIT,
            Mood::Challenge => CHALLENGE_LIMIT,
        };
        if since_parsed >= limit {
            return Step::Done;
        }
        if !look.loaded && since_parsed < MOMENT {
            return Step::Wait(BLINK);
        }

        let page_now = now + self.skipped;
        let ready = *self.ready.get_or_insert(page_now);
        if std::mem::replace(&mut self.answers, traffic.answers) != traffic.answers {
            self.last_answer = Some(page_now);
        }
        let moment = if look.mood == Mood::Content { MOMENT } else { limit };
        let horizon =
            (ready + moment).max(self.last_answer.map_or(ready, |at| at + AFTERMATH)).min(ready + limit);
        let awaited = traffic.pending.values().any(|request| match request.kind {
            Kind::Part => true,
            Kind::Data => now < request.since + moment,
            Kind::Aside => now < request.since + moment && request.since + self.skipped < horizon,
        });
        if awaited {
            return Step::Wait(GLANCE);
        }
        if look.working || (look.stale && page_now < horizon + AFTERMATH) {
            return AGAIN;
        }

        let wanted = match look.next_timer.filter(|wait| page_now + *wait <= horizon) {
            timer if look.busy && page_now < horizon => timer.map_or(FRAME, |wait| wait.min(FRAME)),
            Some(wait) => wait,
            None => return Step::Done,
        };
        // Hurrying a page that polls would only make it ask its server too early, and too often.
        if self.real_time || traffic.polls || look.mood == Mood::Challenge {
            return Step::Wait(wanted.min(GLANCE));
        }
        self.skipped += wanted;
        Step::Skip(wanted)
    }

    /// Gives a page that was done a little longer, to react to something we did.
    pub fn extend(&mut self, now: Instant) {
        self.last_answer = Some(now + self.skipped);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::traffic::Pending;

    const LOADED: Look = Look {
        parsed: true,
        loaded: true,
        next_timer: None,
        busy: false,
        working: false,
        stale: false,
        mood: Mood::Content,
    };

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn timer(count: u64) -> Look {
        Look { next_timer: Some(ms(count)), ..LOADED }
    }

    fn pending(kind: Kind, since: Instant) -> Traffic {
        let mut traffic = Traffic::default();
        traffic.pending.insert("1".to_owned(), Pending { kind, since });
        traffic
    }

    #[test]
    fn a_page_that_does_nothing_more_is_done_at_the_first_look() {
        for look in [LOADED, timer(60_000), Look { mood: Mood::Challenge, ..LOADED }] {
            assert_eq!(Pace::default().step(look, &Traffic::default(), Instant::now()), Step::Done);
        }
    }

    #[test]
    fn timers_are_skipped_to_until_the_moment_is_over() {
        let (mut pace, now) = (Pace::default(), Instant::now());
        let steps = [(); 3].map(|()| pace.step(timer(700), &Traffic::default(), now));
        assert_eq!(steps, [Step::Skip(ms(700)), Step::Skip(ms(700)), Step::Done]);
    }

    #[test]
    fn an_endless_animation_takes_a_few_frames() {
        let (mut pace, now, look) = (Pace::default(), Instant::now(), Look { busy: true, ..LOADED });
        let frames = (0..100).take_while(|_| pace.step(look, &Traffic::default(), now) != Step::Done).count();
        assert_eq!(frames, 8);
    }

    #[test]
    fn the_clock_stands_while_a_request_is_young_and_a_long_poll_is_left_behind() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let traffic = pending(Kind::Data, start);
        assert_eq!(pace.step(timer(100), &traffic, start), Step::Wait(GLANCE));
        assert_eq!(pace.step(LOADED, &traffic, start + MOMENT), Step::Done);
    }

    #[test]
    fn a_page_that_says_it_is_loading_gets_longer_but_not_for_ever() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let (traffic, look) = (pending(Kind::Data, start), Look { mood: Mood::Unfinished, ..LOADED });
        let steps = [ms(0), ms(4000), UNFINISHED_LIMIT].map(|later| pace.step(look, &traffic, start + later));
        assert_eq!(steps, [Step::Wait(GLANCE), Step::Wait(GLANCE), Step::Done]);
    }

    #[test]
    fn whoever_could_compare_clocks_sees_real_time() {
        let now = Instant::now();
        let mut polling = Traffic::default();
        polling.polls = true;
        let challenge = Look { mood: Mood::Challenge, ..timer(4000) };
        assert_eq!(Pace::default().step(timer(200), &polling, now), Step::Wait(GLANCE));
        assert_eq!(Pace::default().step(challenge, &Traffic::default(), now), Step::Wait(GLANCE));
    }
}

//! Which transition a layer takes, and when.

use super::leaf::ARRIVAL;
use super::playback::Player;
use super::program::{Comparison, Interrupter, Span, Transition};
use super::report::StepError;
use super::state::{LayerState, Slot, flag};

/// Why the layer is looking at its transitions now.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    StepBegins,
    FadeEnded,
    /// A transition has just started.
    Moved,
}

/// A list of transitions, and the state whose time their exit times read.
#[derive(Clone, Copy)]
struct Source {
    transitions: Span,
    slot: Slot,
    rate: f64,
    is_next: bool,
    is_any_state: bool,
}

#[derive(Clone, Copy)]
struct Choice {
    transition: usize,
    route: usize,
    delay: f64,
    source: Source,
}

/// Seconds until `time`, moving at `rate`, meets `exit_time`. With `now`, this instant counts.
fn time_to_exit(exit_time: f64, time: f64, rate: f64, looping: bool, now: bool) -> Option<f64> {
    let ahead = exit_time - time;
    if !looping {
        return if ahead <= ARRIVAL { Some(0.0) } else { (rate > 0.0).then(|| ahead / rate) };
    }
    let ahead = if rate < 0.0 { -ahead } else { ahead };
    let ahead = if exit_time <= 1.0 { ahead - (ahead + ARRIVAL).floor() } else { ahead };
    let starting = exit_time == 1.0 && time.abs() <= ARRIVAL;
    let cycles = match ahead {
        ahead if ahead > ARRIVAL => ahead,
        ahead if now && ahead >= -ARRIVAL && !starting => return Some(0.0),
        ahead if exit_time <= 1.0 => ahead + 1.0,
        _ => return None,
    };
    (rate != 0.0).then(|| cycles / rate.abs())
}

impl Player<'_, '_> {
    /// Runs the layer for `dt` seconds.
    pub fn run(&mut self, dt: f64) -> Result<(), StepError> {
        let first_used = self.scratch.used.len();
        if self.state().current.has(flag::UNSTARTED) {
            let route = self.route(self.machine.program.layers[self.layer].entry, first_used);
            let (state, shown) = (self.follow(route), self.state().current);
            let entered = Slot::entering(state, shown.time);
            self.state().current = entered;
            // The layer's cells are only sure to suit the state that it showed.
            if state != shown.state || shown.has(flag::FROZEN) {
                self.start_matching(0, entered);
            }
        }
        let (mut remaining, mut cause) = (dt, Cause::StepBegins);
        self.scratch.taken.clear();
        loop {
            self.report_state_changes();
            self.check_report_limit(0.0)?;
            let state = *self.state();
            let fading = state.is_fading();
            let next_rate = if fading { self.rate(state.next.state) } else { 0.0 };
            let rates = [self.rate(state.current.state), next_rate];
            let fade_left = (1.0 - state.fade) * state.fade_seconds;
            let fade_ends = fading && fade_left <= remaining + ARRIVAL * state.fade_seconds;
            let horizon = if fade_ends { fade_left.min(remaining) } else { remaining };
            let choice = self.choose(&state, rates, horizon, cause, first_used);
            let seconds = choice.map_or(horizon, |choice| choice.delay);
            self.advance(seconds, rates)?;
            remaining -= seconds;
            if seconds > 0.0 {
                self.scratch.taken.clear();
            }
            if let Some(choice) = choice {
                self.take(choice);
                cause = Cause::Moved;
            } else if fade_ends {
                self.finish_fade();
                cause = Cause::FadeEnded;
            } else {
                return Ok(());
            }
        }
    }

    /// The transition that is due first within `horizon` seconds; of equals, the first in priority.
    fn choose(
        &self,
        state: &LayerState,
        rates: [f64; 2],
        horizon: f64,
        cause: Cause,
        first_used: usize,
    ) -> Option<Choice> {
        let program = &self.machine.program;
        let transitions = program.layers[self.layer].any_state;
        let own = program.state(self.layer, state.current.state).transitions;
        if !state.is_fading() && transitions.range().is_empty() && own.range().is_empty() {
            return None;
        }
        let source = |is_next: bool| {
            let (slot, rate) =
                if is_next { (state.next, rates[1]) } else { (state.current, rates[0]) };
            let transitions = program.state(self.layer, slot.state).transitions;
            Source { transitions, slot, rate, is_next, is_any_state: false }
        };
        let running = program.transitions.get(state.transition as usize);
        let lists = match running {
            _ if !state.is_fading() => [Interrupter::Current, Interrupter::None],
            Some(transition) => transition.interrupters,
            None => [Interrupter::None; 2],
        };
        let any_state = Source { transitions, is_any_state: true, ..source(state.is_fading()) };
        let lists = lists.into_iter().filter(|&list| list != Interrupter::None);
        let others = lists.map(|list| source(list == Interrupter::Next));

        let mut best: Option<Choice> = None;
        for source in std::iter::once(any_state).chain(others) {
            // What has just started is not undone in the same instant, but for a state's own exits.
            let may_be_now = cause != Cause::Moved || !(source.is_any_state || state.is_fading());
            for index in source.transitions.range() {
                let transition = &program.transitions[index];
                let is_running =
                    index as i32 == state.transition && (source.is_any_state || !source.is_next);
                if (!is_running || source.is_any_state)
                    && let Some(delay) = self.delay(transition, source, horizon, cause)
                    && (delay > 0.0 || (may_be_now && !self.scratch.taken.contains(&index)))
                    && best.is_none_or(|best| delay < best.delay)
                    && self.all_hold(transition.conditions, first_used)
                {
                    let route = self.route(transition.routes, first_used);
                    let reenters = program.routes[route].state as i32 == source.slot.state;
                    if !(source.is_any_state && reenters && !transition.reenter) {
                        best = Some(Choice { transition: index, route, delay, source });
                    }
                }
                if is_running && transition.ordered {
                    break;
                }
            }
        }
        best
    }

    fn delay(
        &self,
        transition: &Transition,
        source: Source,
        horizon: f64,
        cause: Cause,
    ) -> Option<f64> {
        if transition.exit_time < 0.0 {
            return Some(0.0);
        }
        let Source { slot, rate, .. } = source;
        let looping = self.machine.program.state(self.layer, slot.state).looping;
        let now = slot.has(flag::FRESH) || cause == Cause::FadeEnded;
        let delay = time_to_exit(transition.exit_time, slot.time, rate, looping, now)?;
        (delay <= horizon || (delay - horizon) * rate.abs() <= ARRIVAL && rate != 0.0)
            .then_some(delay.min(horizon))
    }

    /// A trigger that this layer has used in this step counts as reset.
    fn all_hold(&self, conditions: Span, first_used: usize) -> bool {
        self.machine.program.conditions[conditions.range()].iter().all(|condition| {
            condition.holds(self.character.parameters)
                && !self.scratch.used[first_used..].contains(&condition.parameter)
        })
    }

    fn route(&self, routes: Span, first_used: usize) -> usize {
        let open = |&route: &usize| {
            self.all_hold(self.machine.program.routes[route].conditions, first_used)
        };
        routes.range().find(open).unwrap_or(routes.end - 1)
    }

    fn use_triggers(&mut self, conditions: Span) {
        let conditions = self.machine.program.conditions[conditions.range()].iter();
        let triggers = conditions.filter(|condition| condition.comparison == Comparison::Trigger);
        self.scratch.used.extend(triggers.map(|condition| condition.parameter));
    }

    fn follow(&mut self, route: usize) -> i32 {
        let route = self.machine.program.routes[route];
        self.use_triggers(route.conditions);
        route.state as i32
    }

    fn take(&mut self, choice: Choice) {
        let transition = &self.machine.program.transitions[choice.transition];
        self.use_triggers(transition.conditions);
        self.scratch.taken.push(choice.transition);
        let slot = Slot::entering(self.follow(choice.route), transition.offset);
        let rate = choice.source.rate.abs();
        let unit = if transition.relative && rate > 0.0 { 1.0 / rate } else { 1.0 };
        let seconds = (transition.duration * unit).min(f64::MAX);
        let start = if transition.inertial { Self::start_inertial_fade } else { Self::start_fade };
        start(self, slot, seconds, choice.transition as i32, choice.source.is_next);
    }
}

//! One state's matching: when to switch and to where, and how fast to play.

use std::sync::Arc;

use glam::DVec3;

use super::database::{Database, Take};
use super::index::Tags;
use super::memory::{Cursor, Memory};
use super::rehearsal::Poser;
use super::trajectory::{HORIZONS, Placement, Wish, heading, predict, remaining};

/// A switch must save this share of the cost of playing on, and this much more.
const SAVING: (f32, f32) = (0.05, 0.02);
/// Seconds. A best frame this near in the same take is as good as the one that plays.
const NEARBY: f64 = 0.25;
/// Seconds behind it that a take which must be left does not go back to, lest it stutter.
const BEHIND: f64 = 1.0;
/// The rates of a take that plays once. Starts, stops and turns look wrong at any others.
const ONCE_RATES: [f64; 2] = [0.85, 1.15];
/// How much the gait that plays is favoured, so that a speed between two does not flicker.
const LOYALTY: f64 = 1.15;
const FASTEST: f64 = 1e6;

/// `amble.controller.Match`, with places for the names of parameters.
pub struct Settings {
    pub velocity: [usize; 2],
    /// Out of range for none.
    pub facing: [usize; 2],
    pub tags: Vec<usize>,
    pub response: f64,
    pub blend: f64,
    pub interval: f64,
    /// Radians a second.
    pub turn_speed: f64,
    pub rates: [f64; 2],
}

pub struct Matcher {
    pub database: Arc<Database>,
    pub settings: Settings,
    /// Whether root motion moves the character. If not, the caller does, at the wanted velocity.
    pub leads: bool,
}

impl Matcher {
    pub fn wish(&self, parameters: &[f64]) -> Wish {
        let vector = |places: [usize; 2]| {
            let [x, z] =
                places.map(|at| parameters.get(at).unwrap_or(&0.0).clamp(-FASTEST, FASTEST));
            DVec3::new(x, 0.0, z)
        };
        let mut tags = Tags::default();
        for (bit, &place) in self.settings.tags.iter().enumerate() {
            tags.cared |= 1 << bit;
            tags.wanted |= u32::from(parameters[place] != 0.0) << bit;
        }
        Wish {
            velocity: vector(self.settings.velocity),
            facing: vector(self.settings.facing),
            tags,
        }
    }

    /// Cuts to `phase` of the take that plays. The phase spreads the searches of a crowd too.
    pub fn seek(&self, memory: &mut Memory, phase: f64) {
        let phase = phase - phase.floor();
        memory.playing.time = phase * self.database.takes[memory.playing.take].duration;
        memory.wait = phase * self.settings.interval;
        memory.switches = bytemuck::Zeroable::zeroed();
    }

    /// The takes that `tags` allow.
    fn takes(&self, tags: Tags) -> impl Iterator<Item = &Take> {
        let (database, fewest) = (&*self.database, self.database.index.fewest_misses(tags));
        database.takes.iter().filter(move |take| tags.misses(database.tags[take.first]) == fewest)
    }

    /// Loops hold only a few speeds, and their rates make up the rest. So where there is nothing
    /// else, a velocity is searched for at the speed of the loop that it would stretch least.
    fn at_nearest_gait(&self, velocity: DVec3, tags: Tags, playing: usize) -> DVec3 {
        let (takes, speed) = (&self.database.takes, velocity.length());
        if speed == 0.0 || !takes.iter().all(|take| take.looping) {
            return velocity;
        }
        let favour = |gait: f64| {
            if (gait / takes[playing].speed - 1.0).abs() < 0.01 { LOYALTY } else { 1.0 }
        };
        let stretch = |gait: f64| (gait / speed).max(speed / gait) / favour(gait);
        let gaits = self.takes(tags).map(|take| take.speed).filter(|&gait| gait > 0.0);
        match gaits.min_by(|&a, &b| stretch(a).total_cmp(&stretch(b))) {
            Some(gait) if gait < speed || stretch(gait) * self.settings.rates[0] < 1.0 => {
                velocity * (gait / speed)
            }
            _ => velocity,
        }
    }

    /// The turn that the character wants, if it wants any.
    pub(super) fn wanted_turn(&self, wish: &Wish, placement: Placement) -> Option<f64> {
        let velocity = placement.local(wish.velocity);
        if wish.facing != DVec3::ZERO {
            return Some(heading(placement.local(wish.facing)));
        }
        (velocity.length() > self.database.still).then(|| heading(velocity))
    }

    /// Completes a query that holds the measures of a pose.
    fn aim(&self, memory: &Memory, wish: &Wish, placement: Placement, query: &mut [f32]) {
        let velocities = [DVec3::from_array(memory.velocity), wish.velocity].map(|velocity| {
            self.at_nearest_gait(placement.local(velocity), wish.tags, memory.playing.take)
        });
        let turn = self.wanted_turn(wish, placement).unwrap_or(0.0);
        let future = query.len() - 4 * HORIZONS.len();
        predict(velocities, turn, self.settings.response, &mut query[future..]);
        self.database.normalize(query);
    }

    /// How many times over a take could be left in good time, from `time` on.
    fn room(&self, take: &Take, time: f64) -> f64 {
        let needed = (self.settings.blend / 3.0 + self.settings.interval) * ONCE_RATES[1];
        if take.looping { f64::INFINITY } else { (take.duration - time) / needed }
    }

    fn has_room(&self, frame: usize) -> bool {
        let take = &self.database.takes[self.database.take_of(frame)];
        self.room(take, take.time_of(frame)) >= 2.0
    }

    /// A cursor at `frame` and `seconds` more, at the rate that it should play at.
    fn cursor(&self, frame: usize, seconds: f64, speed: f64, tags: Tags) -> Cursor {
        let place = self.database.take_of(frame);
        let take = &self.database.takes[place];
        let time = take.within(take.time_of(frame) + seconds);
        Cursor { take: place, time, rate: self.rate(place, time, speed, tags) }
    }

    /// Starts on the frame that best goes on from the pose whose measures `query` holds.
    pub fn enter(&self, memory: &mut Memory, wish: &Wish, placement: Placement, query: &mut [f32]) {
        memory.velocity = wish.velocity.to_array();
        self.aim(memory, wish, placement, query);
        let allowed = |frame| self.has_room(frame);
        if let Some(found) = self.database.nearest(query, wish.tags, f32::MAX, allowed) {
            let speed = placement.local(wish.velocity).length();
            memory.playing = self.cursor(found.frame, 0.0, speed, wish.tags);
            memory.wait = self.settings.interval;
        }
    }

    /// Switches, if some frame suits the wish better than playing on does.
    pub fn search(
        &self,
        memory: &mut Memory,
        wish: &Wish,
        placement: Placement,
        query: &mut Vec<f32>,
        poser: Poser,
    ) {
        if memory.dying().count() == memory.switches.len() {
            return;
        }
        let (database, from) = (&*self.database, memory.playing);
        let take = &database.takes[from.take];
        let frame = take.frame_at(from.time);
        query.clear();
        query.extend_from_slice(database.measures(frame));
        self.aim(memory, wish, placement, query);

        let within = |other: usize, seconds: f64| {
            (take.first..take.first + take.frames).contains(&other) && {
                let apart = (take.time_of(other) - from.time).abs();
                apart < seconds || (take.looping && take.duration - apart < seconds)
            }
        };
        let nearest = |limit: f32, shunned: f64| {
            let allowed = |other| self.has_room(other) && !within(other, shunned);
            database.nearest(query, wish.tags, limit, allowed)
        };
        let suits =
            wish.tags.misses(database.tags[frame]) == database.index.fewest_misses(wish.tags);
        let found = if suits && self.room(take, from.time) > 1.0 {
            let limit = database.cost(query, frame) * (1.0 - SAVING.0) - SAVING.1;
            nearest(limit, 0.0).filter(|found| !within(found.frame, NEARBY))
        } else {
            nearest(f32::MAX, BEHIND).or_else(|| nearest(f32::MAX, 0.0))
        };
        let Some(found) = found else { return memory.put_off = 0.0 };
        let speed = placement.local(DVec3::from_array(memory.velocity)).length();
        let between_frames = take.within(from.time) - take.time_of(frame);
        let to = self.cursor(found.frame, between_frames, speed, wish.tags);
        *memory = if suits {
            self.rehearsed(memory, to, wish, placement, poser)
        } else {
            memory.switched(to)
        };
    }

    /// The rate at which a take goes at `speed`, as far as it may be stretched.
    fn rate(&self, place: usize, time: f64, speed: f64, tags: Tags) -> f64 {
        let (database, [mut least, mut most]) = (&*self.database, self.settings.rates);
        let take = &database.takes[place];
        let mut natural = take.speed;
        if !take.looping {
            let seconds = take.frame_seconds();
            natural = database.travel(place, time, seconds).translation.length() / seconds;
            (least, most) = (least.max(ONCE_RATES[0]), most.min(ONCE_RATES[1]));
        } else if speed < least * natural
            && self.takes(tags).all(|take| take.looping && take.speed > 0.0)
        {
            // With nothing to stand in, coming to a halt is better than creeping on.
            least = 0.0;
        }
        if natural > database.still { (speed / natural).max(least).min(most) } else { 1.0 }
    }

    /// Brings the trajectory's velocity and the rate of play up to date, for the next `seconds`.
    pub fn pace(&self, memory: &mut Memory, wish: &Wish, placement: Placement, seconds: f64) {
        let left = if self.leads { remaining(seconds, self.settings.response) } else { 0.0 };
        let velocity = wish.velocity + (DVec3::from_array(memory.velocity) - wish.velocity) * left;
        let Cursor { take, time, .. } = memory.playing;
        memory.velocity = velocity.to_array();
        memory.playing.rate = self.rate(take, time, placement.local(velocity).length(), wish.tags);
    }
}

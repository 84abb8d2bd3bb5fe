//! Choosing the moment for a change of gait.
//!
//! A walk and a run have no pose in common, and at some moments their difference would push the
//! swinging foot through the ground. Such a change is in no hurry, so it is played through first.

use glam::DVec3;

use super::matcher::Matcher;
use super::memory::{Cursor, Memory};
use super::trajectory::{HORIZONS, Placement, Wish};

const POSES: usize = 10;
/// In heights of the hips: how low a sole is down, and how far it may move while it is.
const DOWN: f64 = 0.012;
const DRAG: f64 = 0.03;
/// The shares of a cycle, from the best frame, at which the new gait is tried in turn.
const SHIFTS: [f64; 7] = [0.0, -0.05, 0.05, -0.1, 0.1, -0.15, 0.15];
/// The cosine within which two loops go the same way. A change of direction never waits.
const SAME_WAY: f64 = 0.95;
/// Seconds that a change is put off at most: while the gait can keep pace, and once it cannot.
const PATIENCE: [f64; 2] = [0.75, 0.35];

/// Gives a joint's model-space position in the pose of a memory.
pub type Poser<'a> = &'a dyn Fn(&Memory, usize) -> DVec3;

impl Matcher {
    /// `memory` after a switch to `to` or near it, or as it is if the switch had better wait.
    pub(super) fn rehearsed(
        &self,
        memory: &Memory,
        to: Cursor,
        wish: &Wish,
        placement: Placement,
        poser: Poser,
    ) -> Memory {
        if !self.changes_gait(memory.playing, to) {
            return memory.switched(to);
        }
        let keeps_pace = memory.playing.rate < self.settings.rates[1];
        let patience = if keeps_pace { PATIENCE[0] } else { PATIENCE[1] * f64::from(self.leads) };
        let (take, clean) = (&self.database.takes[to.take], DRAG * self.database.body.size);
        // Once it can wait no longer, the least drag will do.
        let (mut best, mut least) = if memory.put_off < patience {
            (Memory { put_off: memory.put_off + self.settings.interval, ..*memory }, clean)
        } else {
            (memory.switched(to), f64::INFINITY)
        };
        for shift in SHIFTS {
            let time = take.within(to.time + shift * take.duration.min(1.0));
            let next = memory.switched(Cursor { time, ..to });
            if let Some(drag) = self.drag(next, least, wish, placement, poser) {
                (best, least) = (next, drag);
            }
            if least < clean {
                break;
            }
        }
        best
    }

    fn changes_gait(&self, from: Cursor, to: Cursor) -> bool {
        let course = |Cursor { take: place, time, .. }| {
            let take = &self.database.takes[place];
            let travel = self.database.travel(place, time, HORIZONS[2]).translation;
            (take.looping && take.speed > 0.0).then(|| travel.normalize_or_zero())
        };
        course(from).zip(course(to)).is_some_and(|(from, to)| from.dot(to) > SAME_WAY)
    }

    /// How far a sole would be dragged along the ground while a switch dies away, if that stays
    /// under `limit`.
    fn drag(
        &self,
        mut memory: Memory,
        limit: f64,
        wish: &Wish,
        placement: Placement,
        poser: Poser,
    ) -> Option<f64> {
        let (body, seconds) = (&self.database.body, self.settings.blend / POSES as f64);
        let mut soles: Vec<_> =
            body.soles.iter().map(|sole| (poser(&memory, sole.0), 0.0)).collect();
        (0..POSES).try_fold(0.0, |mut farthest: f64, _| {
            self.pace(&mut memory, wish, placement, seconds);
            // Turning drags a foot at any moment, so the steering is left out.
            let own = self.play(&mut memory, wish, placement, seconds).translation;
            let travel = if self.leads { own } else { placement.local(wish.velocity) * seconds };
            for ((last, dragged), &(joint, floor)) in soles.iter_mut().zip(&body.soles) {
                let now = poser(&memory, joint);
                if (now.y + last.y) / 2.0 < floor + DOWN * body.size {
                    *dragged += (travel + now - *last).with_y(0.0).length();
                }
                (*last, farthest) = (now, farthest.max(*dragged));
            }
            (farthest < limit).then_some(farthest)
        })
    }
}

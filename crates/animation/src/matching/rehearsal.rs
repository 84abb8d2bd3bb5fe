//! Choosing the moment for a change of gait.
//!
//! A walk and a run have no pose in common, and at some moments their difference would push the
//! swinging foot through the ground. Such a change is in no hurry, so it is played through first.

use glam::DVec3;

use super::matcher::Matcher;
use super::memory::Memory;
use super::trajectory::{HORIZONS, Placement, Wish};

const POSES: usize = 12;
/// In heights of the hips: how low a sole is down, and how far it may move while it is.
const DOWN: f64 = 0.015;
const DRAG: f64 = 0.03;
/// The cosine within which two loops go the same way. A change of direction never waits.
const SAME_WAY: f64 = 0.95;
/// Seconds that a change is put off at most: while the gait can keep pace, and once it cannot.
const PATIENCE: [f64; 2] = [0.75, 0.35];

/// Gives a joint's model-space position in the pose of a memory.
pub type Poser<'a> = &'a dyn Fn(&Memory, usize) -> DVec3;

impl Matcher {
    /// Whether the switch from `before` to `after` is a change of gait that had better wait.
    pub(super) fn should_wait(
        &self,
        [before, after]: [&Memory; 2],
        wish: &Wish,
        placement: Placement,
        poser: Poser,
    ) -> bool {
        let [from, to] = [before, after].map(|memory| &self.database.takes[memory.playing.take]);
        let keeps_pace = before.playing.rate < self.settings.rates[1];
        let patience = if keeps_pace { PATIENCE[0] } else { PATIENCE[1] * f64::from(self.leads) };
        let course = |memory: &Memory| {
            let travel =
                self.database.travel(memory.playing.take, memory.playing.time, HORIZONS[2]);
            travel.translation.normalize_or_zero()
        };
        [from, to].iter().all(|take| take.looping && take.speed > 0.0)
            && course(before).dot(course(after)) > SAME_WAY
            && before.put_off < patience
            && self.drag(*after, wish, placement, poser) > DRAG * self.database.body.size
    }

    /// The farthest that any sole would be dragged along the ground while a switch dies away.
    fn drag(&self, start: Memory, wish: &Wish, placement: Placement, poser: Poser) -> f64 {
        let (body, seconds) = (&self.database.body, self.settings.blend / POSES as f64);
        let drag = |&(sole, floor): &(usize, f64)| {
            let (mut memory, mut last, mut dragged) = (start, poser(&start, sole), 0.0);
            for _ in 0..POSES {
                self.pace(&mut memory, wish, placement, seconds);
                // Turning drags a foot at any moment, so the steering is left out.
                let own = self.play(&mut memory, wish, placement, seconds).translation;
                let travel =
                    if self.leads { own } else { placement.local(wish.velocity) * seconds };
                let now = poser(&memory, sole);
                if (now.y + last.y) / 2.0 < floor + DOWN * body.size {
                    dragged += (travel + now - last).with_y(0.0).length();
                }
                last = now;
            }
            dragged
        };
        body.soles.iter().map(drag).fold(0.0, f64::max)
    }
}

//! States whose motion is matched.
//!
//! A layer that has any keeps a [`Memory`] for its current state and one for its next. They follow
//! the character's parameters in the same column, so a machine without them has no such cells.

use glam::{Affine3A, DQuat, Quat, Vec3, Vec4};

use super::Machine;
use super::leaf::RootMode;
use super::plan::View;
use super::playback::{LayerTravel, Player, Scratch, Stretch};
use super::report::Fault;
use super::state::{ABSENT, Rows, Slot, flag};
use crate::matching::{Matcher, Memory, Placement};
use crate::pose::Sample;
use crate::root::Travel;

/// The most searches in one stretch of a step, however long it is.
const MOST_SEARCHES: f64 = 256.0;
/// Seconds over which a foot's velocity is measured.
const INSTANT: f64 = 1.0 / 60.0;

pub struct Matched {
    pub matcher: Matcher,
    /// The leaf of the first take. The others follow.
    pub first_leaf: usize,
    /// Where among a character's parameters its layer's memories start.
    pub cells: usize,
    pub root_mode: RootMode,
}

impl Matched {
    fn cells(&self, slot: usize) -> std::ops::Range<usize> {
        self.cells + slot * Memory::CELLS..self.cells + (slot + 1) * Memory::CELLS
    }

    /// `slot` is 0 for the current state and 1 for the next.
    pub(super) fn memory<'a>(&self, parameters: &'a [f64], slot: usize) -> &'a Memory {
        &bytemuck::cast_slice(&parameters[self.cells(slot)])[0]
    }

    fn remember(&self, parameters: &mut [f64], slot: usize, memory: Memory) {
        parameters[self.cells(slot)].copy_from_slice(bytemuck::cast_slice(&[memory]));
    }

    #[inline(never)]
    pub(super) fn samples(&self, memory: &Memory, share: f64, out: &mut Vec<Sample>) {
        let Matcher { database, settings, .. } = &self.matcher;
        memory.samples(database, settings.blend, |take, time, weight| {
            out.push(Sample {
                motion: self.first_leaf + take,
                time,
                weight: (weight * share) as f32,
            });
        });
    }
}

impl Machine<'_> {
    /// What a slot matches with in `layer`, unless it plays a tree or is frozen.
    #[inline(always)]
    pub(super) fn matched(&self, layer: usize, slot: Slot) -> Option<&Matched> {
        if self.matched.is_empty() || slot.state == ABSENT || slot.has(flag::FROZEN) {
            return None;
        }
        self.matched[self.program.layers[layer].first_tree + slot.state as usize].as_ref()
    }

    /// Notes how a character stands, for any state that matches.
    #[inline(always)]
    pub(super) fn note_placement(&self, rows: &Rows, row: usize, scratch: &mut Scratch) {
        if !self.matched.is_empty() {
            let rotation = DQuat::from_array(rows.rotations[row]).normalize();
            scratch.placement = Placement { rotation, scale: rows.scales[row] };
        }
    }

    pub(super) fn memories_are_sound(&self, view: View, layer: usize) -> bool {
        let machine = &view.layers[self.program.layers[layer].leader];
        [machine.current, machine.next].into_iter().enumerate().all(|(place, slot)| {
            self.matched(layer, slot).is_none_or(|matched| {
                matched.memory(view.parameters, place).is_sound(&matched.matcher.database)
            })
        })
    }

    /// A joint's model-space position in the blend of `samples`, `seconds` after their times.
    fn position(&self, samples: &[Sample], seconds: f64, joint: usize) -> Vec3 {
        let local = |joint: usize| {
            let (mut rotation, mut translation, mut scale) = (Vec4::ZERO, Vec3::ZERO, Vec3::ZERO);
            for &Sample { motion, time, weight } in samples {
                let motion = &self.motions[motion];
                let pose = motion.keys.joint_at(joint, time + seconds);
                let pose = motion
                    .root
                    .filter(|root| root.joint == joint)
                    .map_or(pose, |root| root.remove(pose));
                let turn = Vec4::from(pose.rotation);
                rotation += turn * if turn.dot(rotation) < 0.0 { -weight } else { weight };
                translation += pose.translation * weight;
                scale += pose.scale * weight;
            }
            let total: f32 = samples.iter().map(|sample| sample.weight).sum();
            let rotation = Quat::from_vec4(rotation.normalize_or(Vec4::W));
            Affine3A::from_scale_rotation_translation(scale / total, rotation, translation / total)
        };
        let place = |point: Vec3, joint: usize| local(joint).transform_point3(point);
        self.rig.lineage(joint).fold(Vec3::ZERO, place)
    }
}

impl Player<'_, '_> {
    /// Starts the memories of a slot that has just been entered. A state that is faded to starts
    /// on the frame that best follows the pose which the layer shows.
    pub(super) fn start_matching(&mut self, place: usize, slot: Slot) {
        let machine = self.machine;
        for layer in machine.followers(self.layer) {
            let Some(matched) = machine.matched(layer, slot) else { continue };
            let (matcher, mut memory) = (&matched.matcher, bytemuck::Zeroable::zeroed());
            matcher.seek(&mut memory, slot.time);
            let Scratch { tree, samples, query, placement, .. } = &mut *self.scratch;
            samples.clear();
            if place == 1 {
                machine.samples(self.character.view(), layer, tree, samples);
            }
            if !samples.is_empty() {
                let wish = matcher.wish(self.character.parameters);
                let (feet, velocity) =
                    (&matcher.database.body.feet, placement.local(wish.velocity));
                let at = |seconds: f64, foot: usize| machine.position(samples, seconds, foot);
                let moving = |&foot: &usize| (at(INSTANT, foot) - at(0.0, foot)) / INSTANT as f32;
                let velocities = feet.iter().map(moving).chain([Vec3::ZERO]);
                let measures = feet.iter().map(|&foot| at(0.0, foot));
                let measures = measures.chain(velocities.map(|own| own + velocity.as_vec3()));
                query.clear();
                query.extend(measures.flat_map(|vector| vector.to_array()));
                query.resize(matcher.database.width(), 0.0);
                matcher.enter(&mut memory, &wish, *placement, query);
            }
            matched.remember(self.character.parameters, place, memory);
        }
    }

    /// Changes the memory of `slot` in each layer that matches for it, and keeps it in `to`.
    pub(super) fn rework_memories(
        &mut self,
        slot: Slot,
        [from, to]: [usize; 2],
        change: impl Fn(&Matcher, &mut Memory),
    ) {
        for layer in self.machine.followers(self.layer) {
            if let Some(matched) = self.machine.matched(layer, slot) {
                let mut memory = *matched.memory(self.character.parameters, from);
                change(&matched.matcher, &mut memory);
                matched.remember(self.character.parameters, to, memory);
            }
        }
    }

    /// Searches and plays through a stretch, in which a cycle of the state is a second.
    #[inline(never)]
    pub(super) fn play_matched(
        &mut self,
        (layer, place): (usize, usize),
        matched: &Matched,
        stretch: &Stretch,
        moved: &mut LayerTravel,
    ) -> Result<(), Fault> {
        let (matcher, parameters) = (&matched.matcher, &*self.character.parameters);
        let (mut memory, wish) = (*matched.memory(parameters, place), matcher.wish(parameters));
        let weight = self.machine.program.layer_weight(layer, parameters);
        let (whole, offset) = (stretch.end - stretch.slot.time, self.offset);
        let share_at =
            |done: f64| stretch.shares[0] + (stretch.shares[1] - stretch.shares[0]) * done;
        let (mut left, mut travel, mut flags) = (whole, Travel::default(), stretch.slot.flags);
        let machine = self.machine;
        let poser = |memory: &Memory, joint: usize| {
            let mut samples = Vec::new();
            matched.samples(memory, 1.0, &mut samples);
            machine.position(&samples, 0.0, joint).as_dvec3()
        };
        while left > 0.0 {
            let turn = self.scratch.travel[layer].extracted.turn + travel.turn;
            let placement = self.scratch.placement.turned(turn);
            if memory.wait <= 1e-9 {
                matcher.pace(&mut memory, &wish, placement, 0.0);
                matcher.search(&mut memory, &wish, placement, &mut self.scratch.query, &poser);
                memory.wait = matcher.settings.interval.max(whole / MOST_SEARCHES);
            }
            let seconds = if memory.wait < left - 1e-9 { memory.wait } else { left };
            matcher.pace(&mut memory, &wish, placement, seconds);
            let (playing, done) =
                (memory.playing, [left, left - seconds].map(|left| 1.0 - left / whole));
            travel = travel.then(matcher.play(&mut memory, &wish, placement, seconds));

            let cycle = matcher.database.takes[playing.take].duration;
            let part = Stretch {
                slot: Slot { time: playing.time / cycle, flags, ..stretch.slot },
                end: playing.after(seconds).time / cycle,
                seconds: stretch.seconds * seconds / whole,
                shares: done.map(share_at),
                ..*stretch
            };
            self.offset = offset + stretch.seconds * done[0];
            self.fire(
                layer,
                &self.machine.leaves[matched.first_leaf + playing.take],
                &part,
                weight,
            )?;
            (left, memory.wait, flags) = (left - seconds, (memory.wait - seconds).max(0.0), 0);
        }
        self.offset = offset;
        memory.wait = memory.wait.min(matcher.settings.interval);
        matched.remember(self.character.parameters, place, memory);
        moved.add(travel, matched.root_mode, share_at(0.5));
        moved.covered += share_at(0.5) * stretch.seconds;
        Ok(())
    }
}

//! Sampling a clip where it lies: eight joints or eight curves at a time, at any time in any order.

use fearless_simd::{dispatch, prelude::*};

use super::packed::{Coefficients, Ends, MAX_COMPONENTS, WIDE_COSINE};
use super::track::slerp_series;
use super::{Channel, Group, Interpolation, Keys, STILL, Track};
use crate::simd::{LANES, Lanes, Row, dot, each, four, level, load, normalize, prefetch, splat};
use crate::transform::{Block, COMPONENTS, SCALE, TRANSLATION, Transform};

/// A clip at one time.
pub struct Sampler<'a> {
    keys: &'a Keys<'a>,
    position: Position,
}

/// Where one time falls in a clip.
#[derive(Clone, Copy)]
pub struct Position {
    pub(super) time: f32,
    pub(super) frames: Ends<u32>,
    /// How far it is from one frame to the other.
    pub(super) slerp: Slerp,
}

/// Spherical interpolation at one fraction of the way.
#[derive(Clone, Copy)]
pub(super) struct Slerp {
    pub fraction: f32,
    /// Each term, for both ends side by side, so that they are worked out together.
    series: [wide::f32x4; 4],
}

impl Slerp {
    #[inline(always)]
    pub fn new(fraction: f32) -> Self {
        Self {
            fraction,
            series: slerp_series(wide::f32x4::new([1.0 - fraction, fraction, 0.0, 0.0])),
        }
    }

    /// For unit rotations on the same side, up to 90 degrees apart.
    #[inline(always)]
    pub fn near<S: Simd>(&self, [a, b]: Ends<[Lanes<S>; 4]>) -> [Lanes<S>; 4] {
        let x = dot(&a, &b) - 1.0;
        let weights = each!(end in [0 1] => {
            let terms = each!(term in 4 => self.series[term].as_array()[end]);
            ((x * terms[3] + terms[2]) * x + terms[1]) * x + terms[0]
        });
        each!(c in 4 => a[c] * weights[0] + b[c] * weights[1])
    }

    /// The same, up to half a turn apart.
    #[inline(always)]
    pub fn wide<S: Simd>(&self, simd: S, [a, b]: Ends<[Lanes<S>; 4]>) -> [Lanes<S>; 4] {
        // Few intervals are wide. Each lane decides for itself, so its neighbours cannot change it.
        let (near, is_wide) = (self.near([a, b]), dot(&a, &b).simd_lt(WIDE_COSINE));
        if !is_wide.any_true() {
            return near;
        }
        let (middle, t) = (normalize(simd, each!(c in 4 => a[c] + b[c])), 2.0 * self.fraction);
        let (ends, t) = if t < 1.0 { ([a, middle], t) } else { ([middle, b], t - 1.0) };
        let halved = Self::new(t).near(ends);
        each!(c in 4 => is_wide.select(halved[c], near[c]))
    }
}

/// Unlike `simd::lerp`, this gives back a still lane's very bits, even those of minus zero.
#[inline(always)]
pub(super) fn lerp_rows<S: Simd>(simd: S, a: &Row, b: &Row, t: f32) -> Lanes<S> {
    load(simd, a) - (load(simd, a) - load(simd, b)) * splat(simd, t)
}

impl<'a> Keys<'a> {
    /// `time` is in seconds, and clamps.
    pub fn at(&'a self, time: f64) -> Sampler<'a> {
        Sampler { keys: self, position: self.locate(time) }
    }

    #[inline(always)]
    pub fn locate(&self, time: f64) -> Position {
        let header = &self.header;
        let time = time.max(0.0).min(header.duration);
        let (frames, fraction) = if let Some(packed) = &self.packed {
            let (interval, fraction) = packed.locate(time);
            ([interval, interval + 1], fraction)
        } else {
            let last = header.frames.saturating_sub(1);
            let position = ((time - header.origin) * header.rate).max(0.0).min(f64::from(last));
            let frame = position as u32;
            ([frame, (frame + 1).min(last)], (position - f64::from(frame)) as f32)
        };
        Position { time: time as f32, frames, slerp: Slerp::new(fraction) }
    }

    /// The rows of one frame of the grid.
    #[inline(always)]
    pub(super) fn frame(&self, frame: u32) -> &'a [Row] {
        let rows = self.header.frame_rows as usize;
        &self.frames[frame as usize * rows..][..rows]
    }

    /// Asks for the memory that two neighbouring frames are read from.
    pub(super) fn prefetch(&self, frames: Ends<u32>) {
        match &self.packed {
            Some(packed) => packed.prefetch(frames[0]),
            None => frames.into_iter().for_each(|frame| prefetch(self.frame(frame))),
        }
    }

    /// Decodes the coded channels of `groups`, which must rise, at both ends of an interval of a
    /// compressed clip. Group `g` goes to `out[g - first]`, and a curve's to its first row.
    #[inline(never)]
    pub(super) fn decode<S: Simd>(
        &self,
        simd: S,
        interval: u32,
        groups: &[usize],
        found: &mut [Coefficients],
        first: usize,
        out: &mut [Ends<Block>],
    ) {
        let Some(packed) = &self.packed else { return };
        simd.vectorize(
            #[inline(always)]
            || {
                packed.unpack(simd, interval, groups, found);
                let mut found = &*found;
                for &group in groups {
                    let (mut reader, out) =
                        (packed.reader(group, &mut found), &mut out[group - first]);
                    let Some(still) = self.still_joints.get(group) else {
                        let still = &self.still_curves[group - self.still_joints.len()];
                        if let Some(ends) = reader.channel(simd, 0, std::array::from_ref(still)) {
                            each!(end in [0 1] => ends[end][0].store_array(&mut out[end][0]));
                        }
                        continue;
                    };
                    if let Some(ends) = reader.channel(simd, 0, &each!(c in 4 => still[c])) {
                        each!(end in [0 1] => {
                            let unit = normalize(simd, ends[end]);
                            each!(c in 4 => unit[c].store_array(&mut out[end][c]));
                        });
                    }
                    for (slot, row) in [(1, TRANSLATION), (2, SCALE)] {
                        let still = still[row..].first_chunk::<3>().expect("a block has ten rows");
                        if let Some(ends) = reader.channel(simd, slot, still) {
                            each!(end in [0 1] => {
                                each!(c in 3 => ends[end][c].store_array(&mut out[end][row + c]))
                            });
                        }
                    }
                }
            },
        );
    }

    /// One joint's local transform.
    pub fn joint_at(&self, joint: usize, time: f64) -> Transform {
        Transform::read(&self.at(time).group(joint / LANES), joint % LANES)
    }

    /// Gives `track` a key at every frame of a compressed clip.
    pub(super) fn unpack_track(&self, track: &mut Track) {
        let Some(packed) = &self.packed else { return };
        let (channel, target, frames) = (track.channel, track.target, packed.header.frames);
        track.interpolation =
            if packed.is_held() { Interpolation::Step } else { Interpolation::Linear };
        track.times = (0..frames as usize).map(|frame| packed.time(frame)).collect();
        track.values.clear();
        for frame in 0..frames {
            let (start, fraction) = (frame.min(frames - 2), f32::from(frame == frames - 1));
            let position =
                Position { time: 0.0, frames: [start, start + 1], slerp: Slerp::new(fraction) };
            let sampler = Sampler { keys: self, position };
            let block = sampler.group(self.group_of(channel, target));
            let rows = &block[channel.first_row()..][..channel.width()];
            track.values.extend(rows.iter().map(|row| row[target % LANES]));
        }
    }
}

impl Sampler<'_> {
    /// The local transforms of joints `8 * index` onward.
    pub fn joints(&self, index: usize) -> Block {
        self.group(index)
    }

    /// The values of curves `8 * index` onward.
    pub fn curves(&self, index: usize) -> Row {
        self.group(self.keys.still_joints.len() + index)[0]
    }

    /// A group of joints, or in the first row a group of curves.
    fn group(&self, index: usize) -> Block {
        let keys = self.keys;
        let (mut block, channels): (Block, &[Channel]) = match keys.still_joints.get(index) {
            Some(still) => (*still, &Channel::OF_JOINTS),
            None => (
                [keys.still_curves[index - keys.still_joints.len()]; COMPONENTS],
                &[Channel::Curve],
            ),
        };
        dispatch!(level().1, simd => self.interpolate(simd, index, channels, &mut block));
        self.apply_sparse(&keys.groups[index], &mut block);
        block
    }

    #[inline(always)]
    fn interpolate<S: Simd>(&self, simd: S, index: usize, channels: &[Channel], block: &mut Block) {
        let (keys, Position { frames, slerp, .. }, mut decoded) = (self.keys, self.position, None);
        if keys.packed.is_some() {
            let (found, out) = (&mut [Coefficients::default(); MAX_COMPONENTS], Default::default());
            let out = std::slice::from_mut(decoded.insert(out));
            keys.decode(simd, frames[0], &[index], found, index, out);
        }
        for &channel in channels {
            let (first, row) = (channel.first_row(), keys.groups[index].rows[channel.slot()]);
            let ([a, b], wide) = match (&keys.packed, &decoded) {
                (Some(packed), Some([a, b])) if packed.has(index, channel) => {
                    ([&a[first..], &b[first..]], packed.is_wide(index))
                }
                _ if row == STILL => continue,
                _ => (each!(end in [0 1] => &keys.frame(frames[end])[row as usize..]), false),
            };
            if channel == Channel::Rotation {
                let ends = [four(simd, a), four(simd, b)];
                let value = if wide { slerp.wide(simd, ends) } else { slerp.near(ends) };
                each!(c in 4 => value[c].store_array(&mut block[c]));
            } else {
                for c in 0..channel.width() {
                    lerp_rows(simd, &a[c], &b[c], slerp.fraction)
                        .store_array(&mut block[first + c]);
                }
            }
        }
    }

    fn apply_sparse(&self, group: &Group, rows: &mut [Row]) {
        for sparse in self.keys.sparse_of(group) {
            let curve = self.keys.sparse_track(sparse).expect("checked on opening");
            let rows = &mut rows[curve.channel.first_row()..][..curve.channel.width()];
            for (row, value) in rows.iter_mut().zip(curve.at(self.position.time).to_array()) {
                row[usize::from(sparse.lane)] = value;
            }
        }
    }
}

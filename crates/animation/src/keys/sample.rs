//! The one sampler: eight joints or eight curves at a time, at any time in any order.

use fearless_simd::{Level, dispatch, prelude::*};

use super::{Group, Keys, STILL};
use crate::simd::{LANES, Lanes, Row, dot, each, lerp, load, splat};
use crate::transform::{Block, Transform, Transforms};

/// A clip at one time.
pub struct Moment<'a> {
    keys: &'a Keys<'a>,
    time: f32,
    before: &'a [Row],
    after: &'a [Row],
    fraction: f32,
    /// The slerp series for the earlier frame and for the later one.
    series: [[f32; 4]; 2],
}

/// The first terms of sin(t a) / sin(a) as a polynomial in cos(a) - 1.
#[inline(always)]
fn slerp_series(t: f32) -> [f32; 4] {
    let first = t * (t * t - 1.0) * (1.0 / 3.0);
    let second = first * (t * t - 4.0) * (1.0 / 10.0);
    // The last term is a little too large on purpose, to stand in for those that are left out.
    [t, first, second, second * (t * t - 9.0) * (1.12 / 21.0)]
}

impl<'a> Keys<'a> {
    /// `time` is in seconds, and clamps.
    #[inline(always)]
    pub fn at(&'a self, time: f64) -> Moment<'a> {
        let header = &self.header;
        let time = time.max(0.0).min(header.duration);
        let (last, rows) = (header.frames.saturating_sub(1), header.frame_rows as usize);
        let place = ((time - header.origin) * header.rate).max(0.0).min(f64::from(last));
        let frame = place as u32;
        let fraction = (place - f64::from(frame)) as f32;
        Moment {
            keys: self,
            time: time as f32,
            before: &self.frames[frame as usize * rows..],
            after: &self.frames[(frame + 1).min(last) as usize * rows..],
            fraction,
            series: [slerp_series(1.0 - fraction), slerp_series(fraction)],
        }
    }

    /// One joint's local transform.
    pub fn joint_at(&self, joint: usize, time: f64) -> Transform {
        let mut block = Block::default();
        dispatch!(Level::baseline(), simd => {
            self.at(time).joints(simd, joint / LANES).store(&mut block)
        });
        Transform::read(&block, joint % LANES)
    }
}

impl Moment<'_> {
    #[inline(always)]
    fn frames<const N: usize>(&self, row: u32) -> (&[Row; N], &[Row; N]) {
        let before = self.before[row as usize..].first_chunk();
        before.zip(self.after[row as usize..].first_chunk()).expect("checked on opening")
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self, simd: S, row: u32) -> [Lanes<S>; 3] {
        let ((a, b), t) = (self.frames::<3>(row), splat(simd, self.fraction));
        each!(c in 3 => lerp(load(simd, &a[c]), load(simd, &b[c]), t))
    }

    #[inline(always)]
    fn rotations<S: Simd>(&self, simd: S, row: u32) -> [Lanes<S>; 4] {
        let (a, b) = self.frames::<4>(row);
        let (a, b) = (each!(c in 4 => load(simd, &a[c])), each!(c in 4 => load(simd, &b[c])));
        let x = dot(&a, &b) - 1.0;
        let [from_a, from_b] = each!(side in [0 1] => {
            let terms = &self.series[side];
            ((x * terms[3] + terms[2]) * x + terms[1]) * x + terms[0]
        });
        each!(c in 4 => a[c] * from_a + b[c] * from_b)
    }

    #[inline(never)]
    fn apply_sparse(&self, group: &Group, rows: &mut [Row]) {
        for sparse in self.keys.sparse_of(group) {
            let curve = self.keys.sparse_track(sparse).expect("checked on opening");
            let rows = &mut rows[curve.channel.first_row()..][..curve.channel.width()];
            for (row, value) in rows.iter_mut().zip(curve.at(self.time).to_array()) {
                row[usize::from(sparse.lane)] = value;
            }
        }
    }

    /// The local transforms of joints `8 * place` onward.
    #[inline(always)]
    pub fn joints<S: Simd>(&self, simd: S, place: usize) -> Transforms<S> {
        let group = &self.keys.groups[place];
        let mut pose = Transforms::load(simd, &self.keys.still_joints[place]);
        let [rotation, translation, scale] = group.rows;
        if rotation != STILL {
            pose.rotation = self.rotations(simd, rotation);
        }
        if translation != STILL {
            pose.translation = self.vectors(simd, translation);
        }
        if scale != STILL {
            pose.scale = self.vectors(simd, scale);
        }
        if group.sparse_start != group.sparse_end {
            let mut block = Block::default();
            pose.store(&mut block);
            self.apply_sparse(group, &mut block);
            pose = Transforms::load(simd, &block);
        }
        pose
    }

    /// The values of curves `8 * place` onward.
    #[inline(always)]
    pub fn curves<S: Simd>(&self, simd: S, place: usize) -> Row {
        let group = &self.keys.groups[self.keys.still_joints.len() + place];
        let mut values = self.keys.still_curves[place];
        if group.rows[0] != STILL {
            let ([a], [b]) = self.frames(group.rows[0]);
            values = lerp(load(simd, a), load(simd, b), splat(simd, self.fraction)).to_array();
        }
        if group.sparse_start != group.sparse_end {
            self.apply_sparse(group, std::slice::from_mut(&mut values));
        }
        values
    }
}

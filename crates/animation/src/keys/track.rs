//! One channel's own keys, evaluated exactly by glTF's rules:
//! <https://registry.khronos.org/glTF/specs/2.0/glTF-2.0.html#appendix-c-interpolation>

use std::ops::{Mul, Sub};

use glam::{Quat, Vec4};

use crate::transform::{ROTATION, SCALE, TRANSLATION};

/// Rotations 28 degrees apart. Up to here the slerp series is as exact as float32.
pub const NEAR_COSINE: f32 = 0.97;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channel {
    Rotation,
    Translation,
    Scale,
    /// A morph weight or a named float.
    Curve,
}

impl Channel {
    pub const OF_JOINTS: [Self; 3] = [Self::Rotation, Self::Translation, Self::Scale];
    pub const ALL: [Self; 4] = [Self::Rotation, Self::Translation, Self::Scale, Self::Curve];

    pub fn name(self) -> &'static str {
        ["rotation", "translation", "scale", "curve"][self as usize]
    }

    pub fn width(self) -> usize {
        [4, 3, 3, 1][self as usize]
    }

    pub fn is_curve(self) -> bool {
        self == Self::Curve
    }

    /// Its index among the channels of a group.
    pub(super) fn slot(self) -> usize {
        self as usize % 3
    }

    pub(super) fn first_row(self) -> usize {
        [ROTATION, TRANSLATION, SCALE, 0][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    Step,
    Linear,
    Cubic,
}

impl Interpolation {
    pub const ALL: [Self; 3] = [Self::Step, Self::Linear, Self::Cubic];

    pub fn name(self) -> &'static str {
        ["step", "linear", "cubic"][self as usize]
    }

    /// A cubic key is an in-tangent, a value and an out-tangent.
    pub fn values_per_key(self) -> usize {
        if self == Self::Cubic { 3 } else { 1 }
    }
}

/// Keys as a file or a caller gives them.
#[derive(Clone)]
pub struct Track {
    pub channel: Channel,
    /// A joint, or a curve's index.
    pub target: usize,
    pub interpolation: Interpolation,
    pub times: Vec<f64>,
    pub values: Vec<f32>,
}

impl Track {
    pub(super) fn curve(&self) -> Curve<'_, f64> {
        let Self { channel, interpolation, .. } = *self;
        Curve { channel, interpolation, times: &self.times, values: &self.values }
    }

    /// What is wrong with it, if anything.
    pub fn problem(&self) -> Option<String> {
        let stride = self.channel.width() * self.interpolation.values_per_key();
        let keys = self.times.len();
        if keys == 0 {
            return Some("has no keys".into());
        }
        if self.values.len() != keys * stride {
            let (found, wanted) = (self.values.len(), keys * stride);
            return Some(format!("has {found} numbers where its {keys} keys need {wanted}"));
        }
        if let Some(key) = self.times.iter().position(|&time| !(time as f32).is_finite()) {
            return Some(format!("has a NaN or infinite time at key {key}"));
        }
        if let Some(index) = self.values.iter().position(|value| !value.is_finite()) {
            return Some(format!("has a NaN or infinite value at key {}", index / stride));
        }
        if let Some(key) = self.times.windows(2).position(|pair| pair[1] < pair[0]) {
            return Some(format!("goes back in time at key {}", key + 1));
        }
        let unusable = |&key: &usize| !self.curve().raw(key, 0).length_squared().is_normal();
        let zero = (self.channel == Channel::Rotation).then(|| (0..keys).find(unusable))??;
        Some(format!("has a quaternion of zero or huge length at key {zero}"))
    }
}

/// A borrowed track. Values narrower than four are padded with zeros.
#[derive(Clone, Copy)]
pub struct Curve<'a, Time> {
    pub channel: Channel,
    pub interpolation: Interpolation,
    pub times: &'a [Time],
    pub values: &'a [f32],
}

impl<Time: Copy + PartialOrd + Into<f64>> Curve<'_, Time> {
    /// A key's value (`side` 0), or a cubic key's in-tangent (-1) or out-tangent (1).
    #[inline]
    pub fn raw(&self, key: usize, side: isize) -> Vec4 {
        let (width, parts) = (self.channel.width(), self.interpolation.values_per_key());
        match self.values[(key * parts + parts / 2).wrapping_add_signed(side) * width..][..width] {
            [x, y, z, w] => Vec4::new(x, y, z, w),
            [x, y, z] => Vec4::new(x, y, z, 0.0),
            ref one => Vec4::new(one[0], 0.0, 0.0, 0.0),
        }
    }

    #[inline]
    pub fn key(&self, key: usize) -> Vec4 {
        self.finish(self.raw(key, 0))
    }

    #[inline]
    fn finish(&self, value: Vec4) -> Vec4 {
        // Unit keys keep their bits, so that a clip built from another's tracks equals it.
        if self.channel != Channel::Rotation || (value.length_squared() - 1.0).abs() < 4e-7 {
            value
        } else {
            value.normalize_or(Vec4::W)
        }
    }

    pub fn at(&self, time: Time) -> Vec4 {
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return self.key(next.saturating_sub(1));
        }
        let start: f64 = self.times[next - 1].into();
        let span = self.times[next].into() - start;
        let t = ((time.into() - start) / span) as f32;
        if self.interpolation == Interpolation::Linear {
            return between(self.channel, self.key(next - 1), self.key(next), t);
        }
        self.finish(self.spline(next, t, span as f32))
    }

    /// The cubic that ends at key `next`, `t` of the way through its `span` seconds.
    fn spline(&self, next: usize, t: f32, span: f32) -> Vec4 {
        let (ease, rest) = (t * t * (3.0 - 2.0 * t), 1.0 - t);
        let values = self.raw(next - 1, 0) * (1.0 - ease) + self.raw(next, 0) * ease;
        let tangents = self.raw(next - 1, 1) * rest - self.raw(next, -1) * t;
        values + tangents * (t * rest * span)
    }
}

/// Which way to look from a time.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    After,
}

impl Curve<'_, f32> {
    /// The value just to one side of `time`, and a cubic's slope there. A cubic rotation is left at
    /// its own length, so that keys made of these give the same curve.
    pub fn limit(&self, time: f32, side: Side) -> (Vec4, Vec4) {
        let next =
            self.times.partition_point(|&key| key < time || key == time && side == Side::After);
        let is_cubic = self.interpolation == Interpolation::Cubic;
        let value = |key: usize| if is_cubic { self.raw(key, 0) } else { self.key(key) };
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return (value(next.saturating_sub(1)), Vec4::ZERO);
        }
        let (a, b, span) = (value(next - 1), value(next), self.times[next] - self.times[next - 1]);
        let (t, rest) = ((time - self.times[next - 1]) / span, (self.times[next] - time) / span);
        let value = match time {
            _ if t == 0.0 => a,
            _ if rest == 0.0 => b,
            _ if is_cubic => self.spline(next, t, span),
            _ => between(self.channel, a, b, t),
        };
        if !is_cubic {
            return (value, Vec4::ZERO);
        }
        let tangents = self.raw(next - 1, 1) * (rest * (rest - 2.0 * t))
            + self.raw(next, -1) * (t * (t - 2.0 * rest));
        (value, tangents + (b - a) * (6.0 * t * rest / span))
    }
}

/// The first terms of sin(t a) / sin(a) as a polynomial in cos(a) - 1, after Eberly:
/// <https://www.geometrictools.com/Documentation/FastAndAccurateSlerp.pdf>
#[inline(always)]
pub fn slerp_series<T>(t: T) -> [T; 4]
where
    T: Copy + Mul<Output = T> + Mul<f32, Output = T> + Sub<f32, Output = T>,
{
    let first = t * (t * t - 1.0) * (1.0 / 3.0);
    let second = first * (t * t - 4.0) * (1.0 / 10.0);
    // The last term is a little too large on purpose, to stand in for those that are left out.
    [t, first, second, second * (t * t - 9.0) * (1.12 / 21.0)]
}

/// Linear interpolation; along the short arc for rotations.
#[inline]
pub fn between(channel: Channel, a: Vec4, b: Vec4, t: f32) -> Vec4 {
    if channel != Channel::Rotation {
        return a + (b - a) * t;
    }
    let cosine = a.dot(b);
    if cosine.abs() < NEAR_COSINE {
        return Quat::from_vec4(a).slerp(Quat::from_vec4(b), t).normalize().into();
    }
    let x = cosine.abs() - 1.0;
    let weight = |[w, first, second, third]: [f32; 4]| ((x * third + second) * x + first) * x + w;
    a * weight(slerp_series(1.0 - t)) + b * weight(slerp_series(t)).copysign(cosine)
}

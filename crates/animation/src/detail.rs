//! Choosing how finely and how often each character is posed, and whose turn it is.

use glam::{DMat4, DVec3, DVec4};

/// How far out of view a character is still posed, in its own sizes. It is wide, for poses that
/// reach out and for shadows that fall into view.
const MARGIN: f64 = 1.5;

pub struct View {
    /// The four sides of the frustum, as unit planes that face inward.
    sides: [DVec4; 4],
    /// The height of the image at a point, in the model's sizes, as a plane.
    height: DVec4,
    /// The model's size.
    size: f64,
}

impl View {
    /// `to_clip` is a projection times a view, by rows. `None` if it flattens the world.
    pub fn new(to_clip: &[f64; 16], size: f64, quality: f64) -> Option<Self> {
        let DMat4 { x_axis: x, y_axis: y, w_axis: w, .. } = DMat4::from_cols_array(to_clip);
        let sides = [w + x, w - x, w + y, w - y].map(|side| side / side.truncate().length());
        let height = w / (size * quality * y.truncate().length() / 2.0);
        sides.iter().all(|side| side.is_finite()).then_some(Self { sides, height, size })
    }

    /// How many of `shares` of the image's height a character falls short of, if it is in view.
    #[inline]
    pub fn steps(&self, position: [f64; 3], scale: f64, shares: &[f64]) -> Option<usize> {
        let (point, scale) = (DVec3::from_array(position).extend(1.0), scale.abs());
        let least = -MARGIN * self.size * scale;
        let seen = self.sides.iter().fold(true, |seen, side| seen & (side.dot(point) > least));
        let height = self.height.dot(point);
        let steps = shares.iter().map(|share| usize::from(scale < share * height)).sum();
        seen.then_some(steps)
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The frame in which it was last posed, its count of cuts then, and its level.
    frame: u32,
    cuts: u32,
    level: u8,
}

/// When each row of one set of poses was last posed.
pub struct Schedule {
    entries: Vec<Entry>,
    frame: u32,
    begun: bool,
}

impl Schedule {
    pub fn new(count: usize) -> Self {
        Self { entries: vec![Entry::default(); count], frame: 0, begun: false }
    }

    /// Starts a frame, and returns the rows to pose in it. `wanted` has each row's level, interval
    /// and count of cuts.
    pub fn due(&mut self, wanted: impl Iterator<Item = (u8, u8, u32)>) -> Vec<u32> {
        self.frame = self.frame.wrapping_add(1);
        let (frame, all) = (self.frame, !std::mem::replace(&mut self.begun, true));
        let (mut rows, mut found) = (vec![0; self.entries.len()], 0);
        for ((entry, (level, interval, cuts)), row) in self.entries.iter_mut().zip(wanted).zip(0..)
        {
            // Rows take turns, so that the cost is even. One that comes into view does not wait.
            let turn = frame.wrapping_add(row) % u32::from(interval.max(1)) == 0;
            let late = frame.wrapping_sub(entry.frame) >= interval.into();
            let due = all | (cuts != entry.cuts) | ((interval > 0) & (turn | late));
            // Which rows are due is too irregular for a branch to predict.
            *entry = std::hint::select_unpredictable(due, Entry { frame, cuts, level }, *entry);
            rows[found] = row;
            found += usize::from(due);
        }
        rows.truncate(found);
        rows
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The level at which a row was last posed.
    pub fn level(&self, row: u32) -> usize {
        self.entries[row as usize].level.into()
    }
}

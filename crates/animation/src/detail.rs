//! Choosing how finely and how often each character is posed, and whose turn it is.

use std::ops::Range;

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

/// When each row of one set of poses was last posed, and which are due now.
#[derive(Clone)]
pub struct Schedule {
    entries: Vec<Entry>,
    frame: u32,
    begun: bool,
    /// The rows that are due: in order, in runs, and by level.
    pub rows: Vec<u32>,
    pub runs: Vec<Range<usize>>,
    pub by_level: Vec<Vec<u32>>,
}

impl Schedule {
    pub fn new(count: usize, levels: usize) -> Self {
        let (entries, by_level) = (vec![Entry::default(); count], vec![Vec::new(); levels]);
        Self { entries, frame: 0, begun: false, rows: Vec::new(), runs: Vec::new(), by_level }
    }

    /// Starts a frame. `wanted` has each row's level, interval and count of cuts.
    pub fn advance(&mut self, wanted: impl Iterator<Item = (u8, u8, u32)>) {
        self.frame = self.frame.wrapping_add(1);
        let (frame, all) = (self.frame, !std::mem::replace(&mut self.begun, true));
        self.rows.resize(self.entries.len(), 0);
        let (rows, mut found) = (&mut self.rows[..], 0);
        for ((entry, (level, interval, cuts)), row) in self.entries.iter_mut().zip(wanted).zip(0..)
        {
            // Rows take turns, so that the cost is even. One that comes into view does not wait.
            let (place, period) = (frame.wrapping_add(row), u32::from(interval.max(1)));
            let turn =
                if period.is_power_of_two() { place & (period - 1) } else { place % period } == 0;
            let late = frame.wrapping_sub(entry.frame) >= interval.into();
            let due = all | (cuts != entry.cuts) | ((interval > 0) & (turn | late));
            // Which rows are due is too irregular for a branch to predict.
            *entry = std::hint::select_unpredictable(due, Entry { frame, cuts, level }, *entry);
            rows[found] = row;
            found += usize::from(due);
        }
        self.rows.truncate(found);
        self.sort_rows();
    }

    /// The same, with every row due at one level.
    pub fn advance_all(&mut self, level: u8, cuts: &[u32]) {
        (self.frame, self.begun) = (self.frame.wrapping_add(1), true);
        let (frame, count) = (self.frame, self.count());
        self.entries
            .iter_mut()
            .zip(cuts)
            .for_each(|(entry, &cuts)| *entry = Entry { frame, cuts, level });
        self.rows.clear();
        self.rows.extend(0..count as u32);
        self.runs.clear();
        self.runs.push(0..count);
        self.by_level.iter_mut().for_each(Vec::clear);
        let last = self.by_level.len() - 1;
        self.by_level[last.min(level.into())].clone_from(&self.rows);
    }

    /// A copy in which every row is due, at the level at which it was last posed.
    pub fn everyone(&self) -> Self {
        let mut all = Self { rows: (0..self.count() as u32).collect(), ..self.clone() };
        all.sort_rows();
        all
    }

    fn sort_rows(&mut self) {
        let runs = self.rows.chunk_by(|a, b| a + 1 == *b);
        self.runs.clear();
        self.runs.extend(runs.map(|run| run[0] as usize..run[0] as usize + run.len()));
        self.by_level.iter_mut().for_each(Vec::clear);
        let last = self.by_level.len() - 1;
        for &row in &self.rows {
            self.by_level[last.min(self.entries[row as usize].level.into())].push(row);
        }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }
}

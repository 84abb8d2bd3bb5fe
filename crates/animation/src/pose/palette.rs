//! The least work that gives every row of the palette.

use std::ops::Range;

use glam::Affine3A;

use crate::level::Level;
use crate::rig::{Matrix, NO_JOINT, Rig};

/// Only so many of a joint's rows are searched for one to repeat, which keeps setting up linear.
const SEARCHED_ROWS: usize = 8;

/// A joint to compose. Steps go depth first, so its parent is the last one at the depth above.
#[derive(Clone)]
pub struct Step {
    pub joint: usize,
    pub depth: usize,
    /// Each row that is this joint's model-space matrix times a constant, and that constant.
    pub rows: Vec<(usize, Matrix)>,
}

/// A joint that rests, with all below it, is folded into the constants of its nearest ancestor that
/// does not. A joint with no row at or below it is left out.
#[derive(Clone, Default)]
pub struct Palette {
    pub steps: Vec<Step>,
    /// The other rows in runs, each with the row that it repeats.
    pub repeats: Vec<(Range<usize>, usize)>,
}

fn to_affine(rows: &Matrix) -> Affine3A {
    Affine3A::from_cols_array(&std::array::from_fn(|cell| rows[cell % 3 * 4 + cell / 3]))
}

fn to_rows(affine: Affine3A) -> Matrix {
    let columns = affine.to_cols_array();
    std::array::from_fn(|cell| columns[cell % 4 * 3 + cell / 4])
}

/// Whether two binds differ by no more than an exporter's rounding.
fn alike(a: &Matrix, b: &Matrix) -> bool {
    let (a, b) = (to_affine(a), to_affine(b));
    let size = a.matrix3.x_axis.length().max(a.matrix3.y_axis.length());
    a.matrix3.abs_diff_eq(b.matrix3, 1e-5 * size)
        && a.translation.abs_diff_eq(b.translation, 1e-5 * a.translation.length())
}

impl Palette {
    /// `entries` are each row's joint and constant. `changes` says whether a joint's local transform
    /// can differ from its rest pose.
    pub fn new(
        rig: &Rig,
        entries: &[(usize, Matrix)],
        level: &Level,
        changes: impl Fn(usize) -> bool,
    ) -> Self {
        let (parents, count) = (&rig.parents, rig.parents.len());
        let live = Level::new(parents, (0..count).map(changes).collect()).keeps;
        // Each joint's nearest ancestor that is composed, and its rest pose in that one's space.
        let mut anchors: Vec<(usize, Affine3A)> = Vec::new();
        for (joint, &parent) in parents.iter().enumerate() {
            anchors.push(match live[joint] && level.keeps[joint] {
                true => (joint, Affine3A::IDENTITY),
                false => (anchors[parent].0, anchors[parent].1 * rig.rest[joint].to_affine()),
            });
        }
        let mut rows: Vec<Vec<(usize, Matrix)>> = vec![Vec::new(); count];
        let mut repeats = Vec::<(Range<usize>, usize)>::new();
        let mut entries = Vec::from_iter(entries.iter().enumerate());
        // Kept joints go first, so that their bits do not depend on which others are dropped.
        entries.sort_by_key(|(_, (joint, _))| !level.keeps[*joint]);
        for (index, &(joint, bind)) in entries {
            let (anchor, offset) = anchors[joint];
            let bind = if anchor == joint { bind } else { to_rows(offset * to_affine(&bind)) };
            // Where the rest pose is the bind pose, a dropped joint's row is its anchor's.
            let same =
                |other: &Matrix| *other == bind || !level.keeps[joint] && alike(other, &bind);
            let twin = rows[anchor].iter().take(SEARCHED_ROWS).find(|(_, other)| same(other));
            match (twin, repeats.last_mut()) {
                (None, _) => rows[anchor].push((index, bind)),
                (Some(twin), Some((run, of))) if (run.end, *of) == (index, twin.0) => run.end += 1,
                (Some(twin), _) => repeats.push((index..index + 1, twin.0)),
            }
        }

        let (mut children, mut pending) = (vec![Vec::new(); count], Vec::new());
        for (joint, &parent) in parents.iter().enumerate().rev() {
            if rows[joint].is_empty() && children[joint].is_empty() {
                continue;
            }
            if parent == NO_JOINT { pending.push((joint, 0)) } else { children[parent].push(joint) }
        }
        let mut steps = Vec::new();
        while let Some((joint, depth)) = pending.pop() {
            steps.push(Step { joint, depth, rows: std::mem::take(&mut rows[joint]) });
            pending.extend(children[joint].iter().map(|&child| (child, depth + 1)));
        }
        Self { steps, repeats }
    }
}

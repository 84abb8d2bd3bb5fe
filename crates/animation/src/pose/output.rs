//! Writing a batch into the caller's arrays, which have one row for each character.

use std::marker::PhantomData;
use std::ptr::NonNull;

use fearless_simd::{f32x4, prelude::*};

use super::{Batch, Palette};
use crate::rig::{Matrix, Rig};
use crate::simd::{LANES, Lanes, each, four, load, prefetch, splat, transpose_halves};
use crate::transform::{ROTATION, SCALE, TRANSLATION};

/// An array whose rows different threads write at once.
pub struct Table<'a> {
    start: NonNull<f32>,
    rows: usize,
    width: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: the cells are reached only through `row` and `open`, whose callers promise not to share a row.
unsafe impl Sync for Table<'_> {}

impl<'a> Table<'a> {
    pub fn new(cells: &'a mut [f32], rows: usize) -> Self {
        let width = cells.len().checked_div(rows).unwrap_or(0);
        Self { start: NonNull::from(cells).cast(), rows, width, borrow: PhantomData }
    }

    /// Asks for a row's memory ahead of the write, which a large crowd would otherwise wait for.
    #[inline(always)]
    pub(super) fn prefetch(&self, row: u32) {
        let start = self.start.as_ptr().wrapping_add(row as usize * self.width);
        prefetch(std::ptr::slice_from_raw_parts(start, self.width));
    }

    /// # Safety
    /// No other reference to this row may be in use while the result is.
    #[allow(clippy::mut_from_ref)]
    #[inline(always)]
    unsafe fn row(&self, row: u32) -> &mut [f32] {
        assert!((row as usize) < self.rows);
        // SAFETY: the row lies inside the borrowed cells, and the caller has it alone.
        unsafe {
            let start = self.start.as_ptr().add(row as usize * self.width);
            std::slice::from_raw_parts_mut(start, self.width)
        }
    }

    /// Up to eight rows, one for each lane. Spare lanes repeat the last of them.
    ///
    /// # Safety
    /// As for [`Self::row`], for each of `rows`.
    #[inline(always)]
    unsafe fn open(&self, rows: &[u32]) -> Writer<'_> {
        assert!(rows.iter().all(|&row| (row as usize) < self.rows));
        let start = |lane: usize| rows[lane.min(rows.len() - 1)] as usize * self.width;
        let starts = each!(lane in 8 => self.start.as_ptr().wrapping_add(start(lane)));
        Writer { starts, width: self.width, borrow: PhantomData }
    }
}

/// A row of a table for each lane.
struct Writer<'a> {
    starts: [*mut f32; LANES],
    width: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

impl Writer<'_> {
    /// Writes each lane's first `N` of four numbers at `offset` in that lane's row.
    #[inline(always)]
    fn write<S: Simd, const N: usize>(&self, simd: S, numbers: [Lanes<S>; 4], offset: usize) {
        assert!(N <= 4 && offset + N <= self.width);
        let pairs = transpose_halves(simd, numbers);
        // Spare lanes go first, so that the lane whose row they share has the last word.
        each!(lane in [7 6 5 4 3 2 1 0] => {
            let (low, high) = pairs[lane % 4].split();
            let numbers = if lane < 4 { low } else { high }.to_array();
            // SAFETY: `open` was promised these rows, and the numbers fit in one, as just checked.
            unsafe { self.starts[lane].add(offset).copy_from_nonoverlapping(numbers.as_ptr(), N) };
        });
    }

    /// Writes three rows of four.
    #[inline(always)]
    fn write_matrix<S: Simd>(&self, simd: S, cells: [Lanes<S>; 12], offset: usize) {
        each!(r in 3 => self.write::<S, 4>(simd, each!(c in 4 => cells[4 * r + c]), offset + 4 * r));
    }
}

/// The arrays that are wanted. Nothing is computed for the others.
#[derive(Default)]
pub struct Outputs<'a> {
    /// (N, S, 3, 4)
    pub palette: Option<Table<'a>>,
    /// If there are any, the palette has these joints, each times its matrix, in place of the skins'.
    pub sockets: &'a [(usize, Matrix)],
    /// (N, J, 4, 4), model space
    pub matrices: Option<Table<'a>>,
    /// (N, J, 3), model space
    pub positions: Option<Table<'a>>,
    /// (N, J, 3)
    pub local_translations: Option<Table<'a>>,
    /// (N, J, 4)
    pub local_rotations: Option<Table<'a>>,
    /// (N, J, 3)
    pub local_scales: Option<Table<'a>>,
    /// (N, M): the first of the curves
    pub morphs: Option<Table<'a>>,
    /// (N, F): the last of the curves
    pub floats: Option<Table<'a>>,
}

impl<'a> Outputs<'a> {
    /// The field of this name.
    pub fn table(&mut self, name: &str) -> Option<&mut Option<Table<'a>>> {
        Some(match name {
            "palette" => &mut self.palette,
            "matrices" => &mut self.matrices,
            "positions" => &mut self.positions,
            "local_translations" => &mut self.local_translations,
            "local_rotations" => &mut self.local_rotations,
            "local_scales" => &mut self.local_scales,
            "morphs" => &mut self.morphs,
            "floats" => &mut self.floats,
            _ => return None,
        })
    }

    /// Whether any array has a row for each joint. The palette alone needs only the kept ones.
    pub(super) fn needs_every_joint(&self) -> bool {
        let local = [&self.local_translations, &self.local_rotations, &self.local_scales];
        local.into_iter().chain([&self.matrices, &self.positions]).any(Option::is_some)
    }

    /// # Safety
    /// No other thread may be writing `row`.
    #[inline(always)]
    pub(super) unsafe fn write_curves(&self, row: u32, curves: &[f32]) {
        for (table, last) in [(&self.morphs, false), (&self.floats, true)] {
            let Some(table) = table else { continue };
            let start = if last { curves.len() - table.width } else { 0 };
            // SAFETY: the caller's promise.
            unsafe { table.row(row) }.copy_from_slice(&curves[start..][..table.width]);
        }
    }

    /// Composes what it must of a batch's local poses, and writes them.
    ///
    /// # Safety
    /// `rows` must be distinct, and no other thread may be writing them.
    #[inline(never)]
    pub(super) unsafe fn write<S: Simd>(
        &self,
        simd: S,
        rig: &Rig,
        palette: &Palette,
        batch: &mut Batch,
        rows: &[u32],
    ) {
        // SAFETY: the caller's promise; and each table is opened once.
        let open = |table| unsafe { Table::open(table, rows) };
        simd.vectorize(
            #[inline(always)]
            || {
                let composes_all = self.matrices.is_some() || self.positions.is_some();
                if composes_all {
                    batch.compose(simd, rig, &rig.levels[0].kept);
                }
                if let Some(table) = &self.palette {
                    write_palette(simd, palette, batch, composes_all, open(table));
                    for &row in rows.iter().filter(|_| !palette.repeats.is_empty()) {
                        // SAFETY: as above, and its writer has gone.
                        repeat_rows(simd, palette, unsafe { table.row(row) });
                    }
                }
                if let Some(writer) = self.matrices.as_ref().map(open) {
                    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
                    for (joint, model) in batch.model.iter().enumerate() {
                        writer.write_matrix(
                            simd,
                            each!(c in 12 => load(simd, &model[c])),
                            16 * joint,
                        );
                        writer.write::<S, 4>(simd, [zero, zero, zero, one], 16 * joint + 12);
                    }
                }
                if let Some(writer) = self.positions.as_ref().map(open) {
                    for (joint, model) in batch.model.iter().enumerate() {
                        let origin = each!(c in 4 => load(simd, &model[4 * c.min(2) + 3]));
                        writer.write::<S, 3>(simd, origin, 3 * joint);
                    }
                }
                let locals = &batch.local[..rig.parents.len()];
                if let Some(writer) = self.local_rotations.as_ref().map(open) {
                    for (joint, local) in locals.iter().enumerate() {
                        writer.write::<S, 4>(simd, four(simd, &local[ROTATION..]), 4 * joint);
                    }
                }
                let vectors =
                    [(&self.local_translations, TRANSLATION), (&self.local_scales, SCALE)];
                for (table, first) in vectors {
                    let Some(writer) = table.as_ref().map(open) else { continue };
                    for (joint, local) in locals.iter().enumerate() {
                        let vector = each!(c in 4 => load(simd, &local[first + c.min(2)]));
                        writer.write::<S, 3>(simd, vector, 3 * joint);
                    }
                }
            },
        );
    }
}

/// Unless every joint `is_composed`, this keeps one matrix for each depth, which stay in the cache.
#[inline(always)]
fn write_palette<S: Simd>(
    simd: S,
    palette: &Palette,
    batch: &mut Batch,
    is_composed: bool,
    writer: Writer,
) {
    for step in &palette.steps {
        let index = if is_composed { step.joint } else { step.depth };
        if !is_composed {
            // Above depth 0 this gives `NO_JOINT`.
            batch.compose_one(simd, step.joint, index.wrapping_sub(1), index);
        }
        for (row, bind) in &step.rows {
            writer.write_matrix(simd, batch.bound(simd, index, bind), 12 * row);
        }
    }
}

#[inline(always)]
fn repeat_rows<S: Simd>(simd: S, palette: &Palette, row: &mut [f32]) {
    let matrices = row.as_chunks_mut::<12>().0;
    for (run, first) in &palette.repeats {
        let parts = each!(part in 3 => f32x4::from_slice(simd, &matrices[*first][4 * part..][..4]));
        // Two rows are three whole registers.
        let both = each!(part in 3 => parts[2 * part % 3].combine(parts[(2 * part + 1) % 3]));
        let (pairs, odd) = matrices[run.clone()].as_chunks_mut::<2>();
        for pair in pairs {
            each!(part in 3 => both[part].store_slice(&mut pair.as_flattened_mut()[8 * part..][..8]));
        }
        for matrix in odd {
            each!(part in 3 => parts[part].store_slice(&mut matrix[4 * part..][..4]));
        }
    }
}

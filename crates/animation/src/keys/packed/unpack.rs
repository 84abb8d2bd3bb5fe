//! Decoding the two frames around a time, for eight lanes at once.
//!
//! A component's steps each wait on the last, so three components take each step together.

use fearless_simd::{i32x8, prelude::*, u8x32, u32x8};

use super::{
    ANCHOR_WIDTH, AXIS_BITS, COARSEST_STEP, Component, DROPS, Field, HEADER_WIDTHS, LEAST_WIDTHS,
    LEVELS, MAX_WIDTH, Packed, SEGMENT, STEP_SHIFT, WINDOW, midpoints, span,
};
use crate::simd::{LANES, Lanes, Row, each, lerp, load, splat};

type Words<S> = u32x8<S>;
/// Something at an interval's start, and at its end.
type Ends<T> = [T; 2];

/// What an interval's ends take from the segment's later anchor, and from each level's detail.
type Weights = [Ends<f32>; 1 + LEVELS];

/// By the segment's length, less one, and by the interval's place in it.
static WEIGHTS: [[Weights; SEGMENT]; SEGMENT] = {
    let mut table = [[[[0.0; 2]; 1 + LEVELS]; SEGMENT]; SEGMENT];
    let mut entry = 0;
    while entry < SEGMENT * SEGMENT {
        table[entry / SEGMENT][entry % SEGMENT] = weights(entry / SEGMENT + 1, entry % SEGMENT);
        entry += 1;
    }
    table
};

/// Each level moves one end of the span to its midpoint, until the span is the interval.
const fn weights(length: usize, place: usize) -> Weights {
    let (mut weights, mut level) = ([[0.0; 2]; 1 + LEVELS], 0);
    weights[0][1] = 1.0;
    while level < LEVELS {
        let middle = (2 * (place >> (LEVELS - level)) + 1) << (LEVELS - 1 - level);
        if middle < length {
            let (moved, mut above) = ((place < middle) as usize, 0);
            while above <= level {
                let [start, end] = weights[above];
                weights[above][moved] = start + (end - start) * span(level, middle, length).1;
                above += 1;
            }
            weights[1 + level][moved] = 1.0;
        }
        level += 1;
    }
    weights
}

/// Reads one group's channels in one interval, in the order in which they are stored.
pub struct Reader<'a> {
    bits: &'a [u8],
    components: &'a [Component],
    counts: &'a [u8; 3],
    pub wide: bool,
    /// The interval's place in its segment, and the segment's length.
    place: usize,
    length: usize,
    /// The bytes from this segment's record to the next one's.
    stride: usize,
    /// The next bits to read.
    anchors: usize,
    details: usize,
}

/// Up to four rows, with a byte of each lane's word for each row.
#[derive(Clone, Copy)]
struct Rows<S: Simd> {
    widths: Words<S>,
    /// Each lane's first bit, counted from the byte in which its row starts.
    starts: Words<S>,
    /// Those bytes.
    places: [usize; 4],
}

impl<S: Simd> Rows<S> {
    /// Rows that start at bit 0, and their sizes.
    #[inline(always)]
    fn new(widths: Words<S>) -> (Self, [usize; 4]) {
        let ends = widths + widths.shift_elements_right::<1>(0);
        let ends = ends + ends.shift_elements_right::<2>(0);
        let ends = ends + ends.shift_elements_right::<4>(0);
        let sizes = ends.to_array()[LANES - 1].to_le_bytes();
        let rows = Self { widths, starts: ends - widths, places: [0; 4] };
        (rows, each!(row in 4 => sizes[row].into()))
    }

    #[inline(always)]
    fn move_to(&mut self, bits: [usize; 4]) {
        self.starts += u32::from_le_bytes(each!(row in 4 => bits[row] as u8)) & 0x0707_0707;
        self.places = each!(row in 4 => bits[row] / 8);
    }

    /// The numbers of a row, or of its like `ahead` bytes on, and the largest that they can be.
    #[inline(always)]
    fn read(&self, simd: S, bits: &[u8], row: usize, ahead: usize) -> [Words<S>; 2] {
        let window = &bits[(self.places[row] + ahead).min(bits.len() - WINDOW)..][..WINDOW];
        let own_byte = u8x32::from_fn(simd, |byte| (byte % 16 / 4 * 4 + row) as u8);
        let first = ((self.starts >> 3) & 0x1f1f_1f1f).swizzle_dyn_within_blocks(own_byte);
        let bytes: u8x32<S> = (first + 0x0302_0100).bitcast();
        let words: Words<S> = u8x32::from_slice(simd, window).swizzle_dyn(bytes).bitcast();
        let most = ones(simd, (self.widths >> (8 * row as u32)) & 255);
        [(words >> ((self.starts >> (8 * row as u32)) & 7)) & most, most]
    }
}

#[inline(always)]
fn ones<S: Simd>(simd: S, width: Words<S>) -> Words<S> {
    (Words::splat(simd, 1) << width) - 1
}

#[inline(always)]
fn get<S: Simd>(simd: S, component: &Component, field: Field) -> Words<S> {
    (Words::load_array_ref(simd, &component.layout) >> field.shift) & field.mask
}

#[inline(always)]
fn float<S: Simd>(signed: Words<S>) -> Lanes<S> {
    signed.bitcast::<i32x8<S>>().to_float()
}

/// The widths of a component's four levels of details, and the header's step.
#[inline(always)]
fn split_header<S: Simd>(simd: S, own: &Component, header: Words<S>) -> [Words<S>; 2] {
    let parts = each!(part in [0 1] => get(simd, own, HEADER_WIDTHS[part]));
    let added = [header & ones(simd, parts[0]), (header >> parts[0]) & ones(simd, parts[1])];
    let [coarse, fine] = each!(part in [0 1] => {
        (get(simd, own, LEAST_WIDTHS[part]) + added[part]).min(Words::splat(simd, MAX_WIDTH))
    });
    let widths = each!(level in 3 => coarse - get(simd, own, DROPS[level]).min(coarse));
    let widths = widths[0] | (widths[1] << 8) | (widths[2] << 16) | (fine << 24);
    [widths, header >> (parts[0] + parts[1])]
}

/// Adds `numbers` of a component's axis to `values`.
#[inline(always)]
fn add_along<S: Simd>(
    simd: S,
    own: &Component,
    numbers: Ends<Lanes<S>>,
    values: &mut Ends<[Lanes<S>; 4]>,
) {
    let [high, low] = each!(half in [0 1] => Words::load_array_ref(simd, &own.axis[half]));
    let unit: Lanes<S> = ((((high & 15) << 4) | (low & 15)) << 23).bitcast();
    let parts = [high, high << AXIS_BITS, low, low << AXIS_BITS];
    let axis: [Lanes<S>; 4] =
        each!(c in 4 => (parts[c].bitcast::<i32x8<S>>() >> (32 - AXIS_BITS)).to_float());
    let numbers = [numbers[0] * unit, numbers[1] * unit];
    *values = each!(end in [0 1] => each!(c in 4 => values[end][c] + axis[c] * numbers[end]));
}

impl<'a> Packed<'a> {
    /// `None` for a group in which nothing is coded.
    #[inline(always)]
    pub fn reader(&self, group: usize, interval: u32) -> Option<Reader<'a>> {
        let group = Some(&self.groups[group]).filter(|group| group.counts != [0; 3])?;
        let (segment, columns) = (interval as usize / SEGMENT, self.header.columns as usize);
        let record = segment * columns + group.column as usize;
        let (start, next) =
            (self.records[record] as usize, self.records[record + columns] as usize);
        assert!(self.bits.len() >= WINDOW, "checked on opening");
        Some(Reader {
            bits: self.bits,
            components: &self.components[group.first_component as usize..],
            counts: &group.counts,
            wide: group.wide != 0,
            place: interval as usize % SEGMENT,
            length: (self.header.frames as usize - 1 - segment * SEGMENT).min(SEGMENT),
            stride: next - start,
            anchors: 8 * start,
            details: 8 * start + usize::from(group.fixed_bits),
        })
    }
}

impl Reader<'_> {
    /// A channel's values, given its still value, unless it is still.
    #[inline(always)]
    pub fn channel<S: Simd>(
        &mut self,
        simd: S,
        slot: usize,
        still: &[Row],
    ) -> Option<Ends<[Lanes<S>; 4]>> {
        let count = Some(self.counts[slot]).filter(|&count| count > 0)?;
        let still = each!(c in 4 => load(simd, still.get(c).unwrap_or(&[0.0; LANES])));
        let (mut values, mut step) = ([still; 2], Words::splat(simd, 0));
        let mut own = self.components.split_off(..count.into()).expect("checked on opening");
        if let Some((three, rest)) = own.split_first_chunk::<3>() {
            self.add(simd, three, &mut step, &mut values);
            own = rest;
        }
        for one in own {
            self.add(simd, std::array::from_ref(one), &mut step, &mut values);
        }
        Some(values)
    }

    #[inline(always)]
    fn add<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        own: &[Component; N],
        step: &mut Words<S>,
        values: &mut Ends<[Lanes<S>; 4]>,
    ) {
        let weights = &WEIGHTS[self.length - 1][self.place];
        let (no_words, zero) = (Words::splat(simd, 0), splat(simd, 0.0));
        let mut rows = [Rows { widths: no_words, starts: no_words, places: [0; 4] }; N];
        let (mut headers, mut lines, mut details) = ([no_words; N], [[zero; 2]; N], [[zero; 2]; N]);
        for i in 0..N {
            rows[i] = self.fixed_rows(simd, &own[i]);
        }
        for i in 0..N {
            headers[i] = rows[i].read(simd, self.bits, 1, 0)[0];
        }
        for i in 0..N {
            let [first, last] = each!(end in [0 1] => {
                let [number, most] = rows[i].read(simd, self.bits, 0, end * self.stride);
                float(number - (most >> 1))
            });
            lines[i] = each!(end in [0 1] => lerp(first, last, splat(simd, weights[0][end])));
            let [widths, own_step] = split_header(simd, &own[i], headers[i]);
            (headers[i], *step) = (widths, *step | own_step);
        }
        for i in 0..N {
            rows[i] = self.detail_rows(headers[i]);
        }
        for i in 0..N {
            let levels = each!(level in 4 => {
                let [number, most] = rows[i].read(simd, self.bits, level, 0);
                float(number + number - most)
            });
            details[i] = each!(end in [0 1] => {
                let terms = each!(level in 4 => levels[level] * weights[1 + level][end]);
                (terms[0] + terms[1]) + (terms[2] + terms[3])
            });
        }
        let size = Words::splat(simd, COARSEST_STEP) - ((*step & 63) << STEP_SHIFT);
        let half_step = size.bitcast::<Lanes<S>>() * 0.5;
        for i in 0..N {
            let numbers = each!(end in [0 1] => lines[i][end] + details[i][end] * half_step);
            add_along(simd, &own[i], numbers, values);
        }
    }

    /// A component's row of anchors, and its row of headers.
    #[inline(always)]
    fn fixed_rows<S: Simd>(&mut self, simd: S, own: &Component) -> Rows<S> {
        let parts = each!(part in 3 => get(simd, own, HEADER_WIDTHS[part]));
        let widths = get(simd, own, ANCHOR_WIDTH) | ((parts[0] + parts[1] + parts[2]) << 8);
        let (mut rows, sizes) = Rows::new(widths);
        rows.move_to([self.anchors, self.anchors + sizes[0], 0, 0]);
        self.anchors += sizes[0] + sizes[1];
        rows
    }

    /// The one row of each level that bears on the interval. If a short segment lacks it, what is
    /// read in its place has no weight.
    #[inline(always)]
    fn detail_rows<S: Simd>(&mut self, widths: Words<S>) -> Rows<S> {
        let (mut rows, sizes) = Rows::new(widths);
        rows.move_to(each!(level in 4 => {
            let at = self.details + (self.place >> (LEVELS - level)) * sizes[level];
            self.details += midpoints(level, self.length) * sizes[level];
            at
        }));
        rows
    }
}

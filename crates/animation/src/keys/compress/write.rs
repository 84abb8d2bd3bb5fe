//! Laying coded tracks out as the packed section.

use bytemuck::{bytes_of, cast_slice};
use glam::Vec4;

use super::coder::{Coded, middles};
use super::timeline::Timeline;
use crate::keys::packed::{
    ANCHOR_WIDTH, Component, DROPS, Field, Group, HEADER_WIDTHS, Header, LEAST_WIDTHS, LEVELS,
    MAX_WIDTH, Pacing, SEGMENT, WINDOW,
};
use crate::simd::LANES;

/// Frames 50 degrees apart. The slerp series is near exact up to here.
const WIDE_COSINE: f32 = 0.9;

/// The tracks of one group, by channel and lane.
pub type Tracks = [[Option<Coded>; LANES]; 3];

#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    pending: u64,
    count: u32,
}

impl Bits {
    fn push(&mut self, number: u32, width: u32) {
        self.pending |= (u64::from(number) & ((1 << width) - 1)) << self.count;
        self.count += width;
        while self.count >= 8 {
            self.bytes.push(self.pending as u8);
            (self.pending, self.count) = (self.pending >> 8, self.count - 8);
        }
    }

    /// Fills up the byte, and returns the place of the next.
    fn align(&mut self) -> Option<u32> {
        self.push(0, (8 - self.count) % 8);
        self.bytes.len().try_into().ok()
    }
}

fn width_of(number: u32) -> u32 {
    u32::BITS - number.leading_zeros()
}

fn turns_far(track: &Coded) -> bool {
    let cosine = |pair: &[Vec4]| pair[0].normalize_or_zero().dot(pair[1].normalize_or_zero());
    track.values.windows(2).any(|pair| cosine(pair) < WIDE_COSINE)
}

/// One component of one channel of a group.
struct Column<'a> {
    tracks: &'a [Option<Coded>; LANES],
    component: usize,
    stored: Component,
}

impl<'a> Column<'a> {
    fn new(tracks: &'a [Option<Coded>; LANES], component: usize) -> Self {
        let mut column = Self { tracks, component, stored: Component::default() };
        for (lane, track) in column.lanes() {
            let mut set =
                |field: Field, value: u32| column.stored.layout[lane] |= value << field.shift;
            // A width of w holds the anchors from 1 - 2^(w-1) to 2^(w-1).
            let anchors = track.anchors.iter().map(|anchor| anchor[component] as i32);
            let reach =
                anchors.map(|n| if n > 0 { 2 * n as u32 - 1 } else { 2 * n.unsigned_abs() });
            set(ANCHOR_WIDTH, width_of(reach.max().unwrap_or(0)).min(MAX_WIDTH));
            for part in 0..2 {
                let widths = track.segments.iter().map(|(_, all)| all[component].widths[part]);
                let least = widths.clone().min().unwrap_or(0);
                set(LEAST_WIDTHS[part], least);
                set(HEADER_WIDTHS[part], width_of(widths.max().unwrap_or(0) - least));
            }
            let steps = track.segments.iter().map(|(step, _)| *step);
            set(
                HEADER_WIDTHS[2],
                if component == 0 { width_of(steps.max().unwrap_or(0)) } else { 0 },
            );
            DROPS
                .into_iter()
                .zip(track.drops[component])
                .for_each(|(field, drop)| set(field, drop));
            let [high, low] = track.axes[component].words;
            (column.stored.axis[0][lane], column.stored.axis[1][lane]) = (high, low);
        }
        column
    }

    fn lanes(&self) -> impl Iterator<Item = (usize, &'a Coded)> + use<'a> {
        self.tracks.iter().enumerate().filter_map(|(lane, track)| Some((lane, track.as_ref()?)))
    }

    fn write_fixed(&self, segment: usize, bits: &mut Bits) {
        for (lane, track) in self.lanes() {
            let width = self.stored.width(ANCHOR_WIDTH, lane);
            let zero = ((1 << width) - 1) >> 1;
            bits.push(
                (track.anchors[segment][self.component] as i32).wrapping_add(zero) as u32,
                width,
            );
        }
        for (lane, track) in self.lanes() {
            let header = track.segments.get(segment).map_or([0; 3], |(step, details)| {
                let least = LEAST_WIDTHS.map(|field| self.stored.width(field, lane));
                let widths = details[self.component].widths;
                [widths[0] - least[0], widths[1] - least[1], *step]
            });
            for (part, field) in header.into_iter().zip(HEADER_WIDTHS) {
                bits.push(part, self.stored.width(field, lane));
            }
        }
    }

    fn write_details(&self, segment: usize, length: usize, bits: &mut Bits) {
        for level in 0..LEVELS {
            for middle in middles(level, length) {
                for (_, track) in self.lanes() {
                    let details = &track.segments[segment].1[self.component];
                    let width = details.width(level, &track.drops[self.component]);
                    bits.push(details.numbers[middle], width);
                }
            }
        }
    }
}

/// Empty if nothing is coded, and `None` if it is too large to index.
pub fn section(timeline: &Timeline, rate: f64, tracks: &[Tracks]) -> Option<Vec<u8>> {
    let (mut groups, mut components, mut live) = (Vec::new(), Vec::new(), Vec::new());
    for channels in tracks {
        let counts = channels.each_ref().map(|lanes| {
            let used = |&component: &usize| lanes.iter().flatten().any(|each| each.uses(component));
            (0..4).rfind(used).map_or(0, |last| last as u8 + 1)
        });
        let own = channels.iter().zip(counts);
        let own: Vec<_> =
            own.flat_map(|(lanes, n)| (0..n.into()).map(|c| Column::new(lanes, c))).collect();
        groups.push(Group {
            first_component: components.len() as u32,
            column: if own.is_empty() { 0 } else { live.len() as u32 },
            counts,
            wide: channels[0].iter().flatten().any(turns_far).into(),
            fixed_bits: own.iter().map(|column| column.stored.fixed_bits()).sum::<u32>() as u16,
            ..Group::default()
        });
        components.extend(own.iter().map(|column| column.stored));
        live.extend((!own.is_empty()).then_some(own));
    }
    if live.is_empty() {
        return Some(Vec::new());
    }

    let intervals = timeline.times.len() - 1;
    let (mut bits, mut records) = (Bits::default(), vec![0u32]);
    for segment in 0..=intervals.div_ceil(SEGMENT) {
        let length = intervals.saturating_sub(segment * SEGMENT).min(SEGMENT);
        for columns in &live {
            columns.iter().for_each(|column| column.write_fixed(segment, &mut bits));
            columns.iter().for_each(|column| column.write_details(segment, length, &mut bits));
            records.push(bits.align()?);
        }
    }

    let listed = timeline.times.iter().filter(|_| timeline.pacing != Pacing::Even);
    let listed: Vec<f32> = listed.map(|&time| time as f32).collect();
    let header = Header {
        frames: timeline.times.len().try_into().ok()?,
        pacing: timeline.pacing as u32,
        columns: live.len() as u32,
        components: components.len() as u32,
        origin: timeline.times[0],
        rate,
    };
    let sections: [&[u8]; 7] = [
        bytes_of(&header),
        cast_slice(&groups),
        cast_slice(&components),
        cast_slice(&listed),
        cast_slice(&records),
        &bits.bytes,
        &[0; WINDOW],
    ];
    Some(sections.concat())
}

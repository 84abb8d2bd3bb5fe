//! A copy of some joints' keys, moved into the first groups.

use super::{Channel, Group, Header, Keys, STILL, Sparse};
use crate::simd::{Aligned, LANES, Row};
use crate::transform::{Block, Transform, to_blocks};

/// Sampling it gives each of its joints, and every curve, the bits that its source gives.
pub struct Subset {
    header: Header,
    still_joints: Aligned<Block>,
    frames: Aligned<Row>,
    groups: Vec<Group>,
    sparse: Vec<Sparse>,
    off_grid: Vec<Row>,
}

impl Subset {
    /// `source` must not be packed.
    pub fn new(source: &Keys, joints: &[usize]) -> Self {
        let pose = source.still_pose();
        let still: Vec<Transform> = joints.iter().map(|&joint| pose[joint]).collect();
        let still = to_blocks(&still);
        let curves: Vec<usize> = (0..source.curve_count()).collect();
        let joint_groups = (joints.chunks(LANES).zip(&still))
            .map(|(targets, block)| (&Channel::OF_JOINTS[..], targets, &block[..]));
        let curve_groups = (curves.chunks(LANES).zip(source.still_curves.chunks(1)))
            .map(|(targets, row)| (&[Channel::Curve][..], targets, row));
        let first_row = |channel: Channel, target: usize| {
            let row = source.groups[source.group_of(channel, target)].rows[channel.slot()];
            (row != STILL).then_some(row as usize)
        };

        let (mut groups, mut sparse) = (Vec::new(), Vec::new());
        // A frame in which nothing moves, and pairs of a number's place in it and in the source's.
        let (mut still_frame, mut moves) = (Vec::<Row>::new(), Vec::new());
        for (channels, targets, still) in joint_groups.chain(curve_groups) {
            let (mut rows, sparse_start) = ([STILL; 3], sparse.len() as u32);
            for &channel in channels {
                let (to, width) = (still_frame.len(), channel.width());
                for (lane, &target) in targets.iter().enumerate() {
                    let entry = source.sparse_entry(channel, target);
                    sparse.extend(entry.map(|&entry| Sparse { lane: lane as u16, ..entry }));
                    let Some(from) = first_row(channel, target) else { continue };
                    let (to, from) = (to * LANES + lane, from * LANES + target % LANES);
                    moves.extend((0..width).map(|c| (to + c * LANES, from + c * LANES)));
                }
                if targets.iter().any(|&target| first_row(channel, target).is_some()) {
                    rows[channel.slot()] = to as u32;
                    still_frame.extend(&still[channel.first_row()..][..width]);
                }
            }
            groups.push(Group { rows, sparse_start, sparse_end: sparse.len() as u32 });
        }

        let mut frames = Aligned::<Row>::default();
        frames.resize(source.header.frames as usize * still_frame.len());
        let originals = source.frames.chunks(source.header.frame_rows.max(1) as usize);
        for (frame, original) in frames.chunks_mut(still_frame.len().max(1)).zip(originals) {
            frame.copy_from_slice(&still_frame);
            let (frame, original) = (frame.as_flattened_mut(), original.as_flattened());
            moves.iter().for_each(|&(to, from)| frame[to] = original[from]);
        }
        let mut off_grid = vec![Row::default(); still.len()];
        for (off, &joint) in off_grid.as_flattened_mut().iter_mut().zip(joints) {
            *off = first_row(Channel::Rotation, joint).is_none().into();
        }
        let header = Header {
            joints: joints.len() as u32,
            frame_rows: still_frame.len() as u32,
            sparse: sparse.len() as u32,
            ..source.header
        };
        Self { header, still_joints: Aligned::from(&still[..]), frames, groups, sparse, off_grid }
    }

    /// Keys that are good for sampling only. They borrow nothing but heap memory from `self`.
    pub fn view<'a>(&'a self, source: &Keys<'a>) -> Keys<'a> {
        Keys {
            header: self.header,
            still_joints: &self.still_joints,
            frames: &self.frames,
            groups: &self.groups,
            sparse: &self.sparse,
            off_grid: &self.off_grid,
            storage: &[],
            size: size_of_val(&*self.frames) + size_of_val(source.pool),
            ..*source
        }
    }
}

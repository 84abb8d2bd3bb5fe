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
    off_grid: Vec<[Row; 3]>,
}

impl Subset {
    /// `source` must not be packed.
    pub fn new(source: &Keys, joints: &[usize]) -> Self {
        let joint_groups = joints.chunks(LANES).map(|own| (&Channel::OF_JOINTS[..], own));
        let curves: Vec<usize> = (0..source.curve_count()).collect();
        let curve_groups = curves.chunks(LANES).map(|own| (&[Channel::Curve][..], own));
        let (mut groups, mut sparse, mut off_grid) = (Vec::new(), Vec::new(), Vec::new());
        // Pairs of a number's place in a frame of the copy, and in one of the source.
        let (mut moves, mut frame_rows) = (Vec::new(), 0);
        for (channels, targets) in joint_groups.chain(curve_groups) {
            let (mut rows, mut off) = ([STILL; 3], [[1.0; LANES]; 3]);
            let sparse_start = sparse.len() as u32;
            for &channel in channels {
                let slot = channel.slot();
                for (lane, &target) in targets.iter().enumerate() {
                    let entry = source.sparse_entry(channel, target);
                    sparse.extend(entry.map(|&entry| Sparse { lane: lane as u16, ..entry }));
                    let from = source.groups[source.group_of(channel, target)].rows[slot];
                    if from != STILL {
                        (rows[slot], off[slot][lane]) = (frame_rows as u32, 0.0);
                        moves.extend((0..channel.width()).map(|c| {
                            let from = (from as usize + c) * LANES + target % LANES;
                            ((frame_rows + c) * LANES + lane, from)
                        }));
                    }
                }
                frame_rows += if rows[slot] == STILL { 0 } else { channel.width() };
            }
            groups.push(Group { rows, sparse_start, sparse_end: sparse.len() as u32 });
            off_grid.push(off);
        }

        let mut frames = Aligned::<Row>::default();
        frames.resize(source.header.frames as usize * frame_rows);
        let originals = source.frames.chunks(source.header.frame_rows.max(1) as usize);
        for (frame, original) in frames.chunks_mut(frame_rows.max(1)).zip(originals) {
            let (frame, original) = (frame.as_flattened_mut(), original.as_flattened());
            moves.iter().for_each(|&(to, from)| frame[to] = original[from]);
        }
        let pose = source.still_pose();
        let still: Vec<Transform> = joints.iter().map(|&joint| pose[joint]).collect();
        let header = Header {
            joints: joints.len() as u32,
            frame_rows: frame_rows as u32,
            sparse: sparse.len() as u32,
            ..source.header
        };
        let still_joints = Aligned::from(&to_blocks(&still)[..]);
        Self { header, still_joints, frames, groups, sparse, off_grid }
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

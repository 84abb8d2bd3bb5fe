//! Agents as bytes: each one's state, the length of its corridor, and the corridor.

use bytemuck::{bytes_of, cast_slice, pod_read_unaligned};

use super::World;
use super::agent::{Agent, State, status::*};
use crate::mesh::NONE;

impl Agent {
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(bytes_of(&self.state));
        bytes.extend((self.corridor.len() as u32).to_le_bytes());
        bytes.extend(cast_slice::<u32, u8>(&self.corridor));
    }

    /// Takes one agent off the front of `bytes`. `None` if it is not one that `world` could hold.
    pub fn read(world: &World, bytes: &mut &[u8]) -> Option<Self> {
        let state = pod_read_unaligned(bytes.split_off(..size_of::<State>())?);
        let length: u32 = pod_read_unaligned(bytes.split_off(..4)?);
        let corridor = bytes.split_off(..4 * length as usize)?.chunks_exact(4);
        let agent = Self { state, corridor: corridor.map(pod_read_unaligned).collect() };
        agent.fits(world).then_some(agent)
    }

    fn fits(&self, world: &World) -> bool {
        let state = &self.state;
        let exists = |polygon: u32| (polygon as usize) < world.mesh.polygons.len();
        let has_crossing = (state.crossing as usize) < world.links.crossings.len();
        let routed = self.corridor.first() == Some(&state.polygon);
        state.is_finite()
            && state.status <= UNSTEERED
            && self.corridor.iter().all(|&polygon| exists(polygon))
            && (exists(state.polygon) || !state.is_afoot())
            && (exists(state.goal_polygon) || (state.goal_polygon == NONE && state.waiting == 0))
            && (has_crossing || (state.crossing == NONE && state.status != CROSSING))
            && (routed || !matches!(state.status, WALKING | ARRIVED))
    }
}

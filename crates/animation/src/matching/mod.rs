//! Motion matching: a database of frames, the search of it, and the choices that a character makes.

mod carrying;
mod database;
mod index;
mod matcher;
mod memory;
mod rehearsal;
mod trajectory;

pub use database::{Body, Database, Take};
pub use index::{Found, Tags};
pub use matcher::{Matcher, Settings};
pub use memory::Memory;
pub use trajectory::{HORIZONS, Placement, Wish};

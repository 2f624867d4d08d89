//! The most that input may ask for. `docs/matrix.md` states each.

pub const FILE_BYTES: usize = 1 << 20;
pub const NESTING: usize = 32;
/// Of a file once its aliases and parameters are written out, counting each value as its text and eight bytes more.
pub const EXPANDED_BYTES: usize = 4 << 20;
pub const CELLS: usize = 100_000;
pub const VARIANTS: usize = 64;
pub const NODES: u8 = 5;
/// That one step starts.
pub const MEMBERS: usize = 1_000;
/// Of one incident: as reported and with each remedy, in all its parts.
pub const INCIDENT_RUNS: usize = 100;
pub const PARTITIONS: u16 = 1_000;
/// Of one step.
pub const RECORDS: u32 = 1_000_000;
pub const RECORD_BYTES: usize = 64 << 20;
/// Of one step's records together.
pub const STEP_BYTES: usize = 2 << 30;
pub const RECORDS_A_SECOND: u32 = 100_000;
/// Of each file given to `import`.
pub const PASTE_BYTES: u64 = 1 << 30;

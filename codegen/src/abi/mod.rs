//! What compiled code and the runtime agree on: a launch's words, where memory lies, and what may be assumed.

mod assumed;
mod convention;
mod footprint;
mod globals;
mod host;
mod launch;
mod layout;
mod plan;
mod reshape;
mod variant;

pub use assumed::Assumed;
pub(crate) use convention::called_by_kernels;
pub use footprint::Footprint;
pub use globals::{Globals, Home, Variables};
pub use host::{Host, host_call_code, host_entry};
pub use launch::{Argument, Extent, LOCAL_ALIGNMENT, Launch, NdRange, WorkGroup, little_endian};
pub use layout::{ARENA_MARGIN, Layout, MAX_DISPLACEMENT, PADDING, SMALL_OBJECT_BYTES, TABLE_BYTES};
pub use plan::{Form, ParsePlanError, Plan, Tactic, Tile};
pub use reshape::{Cuts, Length, MAX_ROW_LENGTH, Reshape};
pub use variant::{SMALL_RANGE, SubGroups, Variant};

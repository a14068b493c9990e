//! Takes a kernel through the passes and a back end, and runs the result.

mod executable;
mod explain;
mod groups;
mod interpret;
mod lines;
mod lockstep;
mod lower;
pub mod pipeline;
mod plan;
mod relax;

pub use executable::{Executable, compile};
pub use explain::{Explanation, PassRun, Remark, explain};
pub use groups::{cuts, depends_on_groups};
pub use lines::LineTable;
pub use lockstep::order_local_stores;
pub use plan::Unbundled;
pub use relax::relax_math;

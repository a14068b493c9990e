//! Takes a kernel through the passes and a back end, and runs the result.

mod executable;
mod explain;
mod interpret;
mod lower;
pub mod pipeline;
mod plan;
mod relax;

pub use executable::{Executable, compile};
pub use explain::{Explanation, PassRun, Remark, explain};
pub use plan::Unbundled;
pub use relax::relax_math;

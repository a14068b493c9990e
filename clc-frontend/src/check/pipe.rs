//! The types of pipes.

use ferrocl_builtins::types::{Access, Type};

use super::optional::PIPES;
use super::{Checker, Result};

impl Checker<'_> {
    /// What `pipe` makes of the type that the other specifiers name.
    pub(super) fn pipe_of(&mut self, packet: Type) -> Result<Type> {
        self.require_since_2_0(PIPES, "a pipe")?;
        let innermost = self.types.innermost(packet);
        if !matches!(innermost, Type::Scalar(_) | Type::Vector(..) | Type::Record(_)) {
            return self.fail_with("a pipe cannot carry packets of type {}", packet);
        }
        self.layout(packet)?;
        self.require_type(innermost)?;
        let packet = self.types.standard(packet);
        Ok(self.types.pipe_of(packet, Access::ReadOnly))
    }
}

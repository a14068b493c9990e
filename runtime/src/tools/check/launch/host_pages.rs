//! Which of the host's own memory a kernel may access, as the operating system sees it.

use crate::os;

const SMALLEST_PAGE: u64 = 4096;
const REMEMBERED: usize = 64;

/// For reading and for writing, the last addresses of some pages that have been found accessible.
pub(super) struct HostPages([[u64; REMEMBERED]; 2]);

impl HostPages {
    pub const NONE: Self = Self([[0; REMEMBERED]; 2]);

    pub fn allow(&mut self, start: u64, bytes: u64, writes: bool) -> bool {
        let Some(end) = start.checked_add(bytes) else { return false };
        (start / SMALLEST_PAGE..end.div_ceil(SMALLEST_PAGE)).all(|page| {
            let (first, known) = (page * SMALLEST_PAGE, &mut self.0[usize::from(writes)][page as usize % REMEMBERED]);
            let last = first | (SMALLEST_PAGE - 1);
            let is_allowed = *known == last || os::is_accessible(first.max(start) as usize, writes);
            if is_allowed {
                *known = last;
            }
            is_allowed
        })
    }
}

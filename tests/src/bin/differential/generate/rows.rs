//! Kernels that cut a flat id into a row and a column, so that their launches are reshaped.

use super::random::Random;
use crate::case::Launch;

#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub length: usize,
    /// The kernel takes it from its argument `first`.
    pub is_argument: bool,
    id: &'static str,
}

impl Rows {
    pub fn draw(random: &mut Random) -> Self {
        Self {
            length: random.pick(&[4, 5, 7, 8, 12, 14, 16, 17, 24]),
            is_argument: random.percent(50),
            id: random.pick(&["get_global_id(0)", "(get_group_id(0) * get_local_size(0) + get_local_id(0))"]),
        }
    }

    pub fn launch(self, random: &mut Random) -> Launch {
        let (local, whole_blocks) = (random.pick(&[1, 4, 16]), 256 / (4 * self.length) * 4 * self.length);
        let work_items = if random.percent(50) { whole_blocks } else { 208 + random.below(48) };
        Launch { offset: vec![0], global: vec![work_items / local * local], local: vec![local] }
    }

    /// The id or a part of it, after a cast.
    pub fn part(self, random: &mut Random, cast: &str, is_in_kernel: bool) -> String {
        let (id, length) =
            (self.id, if self.is_argument && is_in_kernel { "first".into() } else { self.length.to_string() });
        let rows = 2 + random.below(3);
        match random.below(8) {
            0 => format!("{cast}{id}"),
            1 | 2 => format!("({cast}{id} / {length})"),
            3 => format!("({cast}{id} - {cast}{id} / {length} * {length})"),
            4 => format!("({cast}{id} % ({length} * {rows}) / {length})"),
            5 => format!("({cast}{id} / ({length} * {rows}))"),
            _ => format!("({cast}{id} % {length})"),
        }
    }
}

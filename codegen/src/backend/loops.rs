//! How deep in loops each block lies. A back end keeps a loop in one piece, since that is how the register allocator
//! tells which code is hot.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Flow};

pub type Depths = SecondaryMap<Block, u32>;

pub fn depths(flow: &Flow) -> Depths {
    let mut depth = Depths::new();
    let mut latest_header = SecondaryMap::<Block, Option<Block>>::new();
    for &header in &flow.order {
        let is_after_header = |block: &&Block| flow.position(**block) >= flow.position(header);
        let mut pending: Vec<Block> = flow.predecessors(header).iter().filter(is_after_header).copied().collect();
        while let Some(block) = pending.pop() {
            if latest_header[block].replace(header) != Some(header) {
                depth[block] += 1;
                pending.extend(flow.predecessors(block).iter().filter(is_after_header));
            }
        }
    }
    depth
}

//! How a kernel's work-groups are cut into sub-groups: in runs of one size, by linear local id.

use crate::kernel::Kernel;
use crate::prelude::*;
use crate::support;

/// `capacity` is the room for the answer, which says how many dimensions a local size is to have.
pub(crate) fn info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_sub_group_info,
    input: Option<&[u8]>,
    capacity: usize,
) -> Result<Answer> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    let kernel = kernel.asked_about(device)?;
    let (limits, size) = (kernel.limits(), usize::from(kernel.sub_group_size()));
    support::require(!limits.sub_group_sizes().is_empty(), "sub-groups")?;
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => work_items(input).map(|_| Answer::size(size))?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Answer::size(work_items(input)?.div_ceil(size)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count = input.and_then(|bytes| bytes.try_into().ok()).map(usize::from_ne_bytes);
            let count = count.ok_or_else(|| error!(InvalidValue, "the input is not one size_t"))?;
            let dimensions = match capacity / size_of::<usize>() {
                fewer @ (1 | 2) => fewer,
                _ => 3,
            };
            let is_allowed = kernel.required_sub_group_count().is_none_or(|required| required == count);
            let row = row_of(kernel, count.saturating_mul(size)).filter(|_| is_allowed);
            Answer::array(&row.unwrap_or_default()[..dimensions])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => Answer::size(kernel.max_work_group_size().div_ceil(size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Answer::size(kernel.required_sub_group_count().unwrap_or(0)),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL if limits.has_extension("cl_intel_required_subgroup_size") => {
            Answer::size(kernel.signature().required_sub_group_size.map_or(0, usize::from))
        }
        _ => return Err(unknown_query(name)),
    })
}

/// The number of work-items in the local size that a query is given.
fn work_items(input: Option<&[u8]>) -> Result<usize> {
    let (sizes, rest) = input.unwrap_or_default().as_chunks();
    let is_valid = (1..=3).contains(&sizes.len()) && rest.is_empty();
    ensure!(is_valid, InvalidValue, "the input is not a local size of 1, 2 or 3 dimensions");
    Ok(sizes.iter().copied().map(usize::from_ne_bytes).fold(1, usize::saturating_mul))
}

/// The local size that is one row of this length, if the kernel can be launched with it.
fn row_of(kernel: &runtime::Kernel, length: usize) -> Option<[usize; 3]> {
    let (row, longest) = ([length, 1, 1], kernel.max_work_group_size().min(kernel.limits().max_work_item_sizes[0]));
    ((1..=longest).contains(&length) && kernel.required_local_size().is_none_or(|required| required == row))
        .then_some(row)
}

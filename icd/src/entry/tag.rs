//! The mark of version 2 of `cl_khr_icd`, by which a loader knows to ask for each function by name.

use std::mem::MaybeUninit;

use opencl_sys::cl_icd::cl_icd_dispatch;

/// `CL_ICD2_TAG_KHR`.
const TAG: usize = u64::from_be_bytes(*b"OPENCL31") as usize;

/// Puts the tag in the two slots that no loader calls, since their functions take no object.
pub(super) const fn tagged(table: cl_icd_dispatch) -> MaybeUninit<cl_icd_dispatch> {
    let mut table = MaybeUninit::new(table);
    let slots = table.as_mut_ptr();
    // SAFETY: a slot has the size and the alignment of a word, and `MaybeUninit` may hold any bits.
    unsafe {
        (&raw mut (*slots).clGetPlatformIDs).cast::<usize>().write(TAG);
        (&raw mut (*slots).clUnloadCompiler).cast::<usize>().write(TAG);
    }
    table
}

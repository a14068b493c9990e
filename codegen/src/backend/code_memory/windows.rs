//! Executable pages on Windows, and what its unwinder is told of them.
//!
//! Generated code keeps System V's convention, and starts each function with `push rbp; mov rbp, rsp`. So one record
//! leads the unwinder out of any of them. It does not say where they keep other registers, and need not: the frame of
//! [`call`] has all those that its caller may count on.

use std::arch::global_asm;
use std::{io, ptr, slice};

use windows_sys::Win32::Foundation::ERROR_DYNAMIC_CODE_BLOCKED;
use windows_sys::Win32::System::Diagnostics::Debug::{RtlAddFunctionTable, RtlDeleteFunctionTable};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_EXECUTE_READ, PAGE_READWRITE, VirtualAlloc, VirtualFree, VirtualProtect,
};

/// Both back ends have a form of this, and they differ only in the encoding of the move.
const PROLOGUES: [[u8; 4]; 2] = [[0x55, 0x48, 0x89, 0xe5], [0x55, 0x48, 0x8b, 0xec]];
const RBP: u8 = 5;
const PUSH_NONVOL: u8 = 0;
const SET_FPREG: u8 = 3;
/// The version, the prologue's length, the number of codes and the frame register. Each code follows the offset at
/// which its instruction ends.
const UNWIND_INFO: [u8; 8] = [1, 4, 2, RBP, 4, SET_FPREG, 1, PUSH_NONVOL | RBP << 4];

#[derive(Debug)]
pub struct Pages {
    pub start: usize,
    /// For each function, the offsets of its start, its end and its record. The system reads it while it is registered.
    table: Vec<[u32; 3]>,
}

impl Pages {
    /// Each function comes with its offset. `bytes` is a multiple of four.
    pub fn holding(functions: &[(usize, &[u8])], bytes: usize) -> io::Result<Self> {
        let record = u32::try_from(bytes).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let length = bytes + UNWIND_INFO.len();
        // SAFETY: new pages at an address of the system's choice touch no existing memory.
        let start = unsafe { VirtualAlloc(ptr::null(), length, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
        if start.is_null() {
            return Err(io::Error::last_os_error());
        }
        let mut pages = Self { start: start.expose_provenance(), table: Vec::new() };
        // SAFETY: the pages are this long, writable and zeroed, and nothing else refers to them.
        let contents = unsafe { slice::from_raw_parts_mut(start.cast::<u8>(), length) };
        for &(offset, code) in functions {
            debug_assert!(PROLOGUES.iter().any(|prologue| code.starts_with(prologue)));
            contents[offset..][..code.len()].copy_from_slice(code);
            pages.table.push([offset as u32, (offset + code.len()) as u32, record]);
        }
        contents[bytes..].copy_from_slice(&UNWIND_INFO);
        // SAFETY: these are all our own pages, and `contents` is not used again.
        if unsafe { VirtualProtect(start, length, PAGE_EXECUTE_READ, &mut 0) } == 0 {
            let cause = io::Error::last_os_error();
            let is_denied = cause.raw_os_error() == Some(ERROR_DYNAMIC_CODE_BLOCKED as i32);
            return Err(if is_denied { io::Error::new(io::ErrorKind::PermissionDenied, cause) } else { cause });
        }
        // SAFETY: the entries have the system's layout, and stay where they are until the drop takes them back.
        match unsafe { RtlAddFunctionTable(pages.table.as_ptr().cast(), functions.len() as u32, pages.start as u64) } {
            true => Ok(pages),
            false => Err(io::ErrorKind::OutOfMemory.into()),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the table and the pages are ours, and the system ignores a table that it does not know.
        unsafe {
            RtlDeleteFunctionTable(self.table.as_ptr().cast());
            VirtualFree(ptr::with_exposed_provenance_mut(self.start), 0, MEM_RELEASE);
        }
    }
}

unsafe extern "win64" {
    /// # Safety
    ///
    /// Generated code is at this address, and running it on these arguments is sound.
    #[link_name = concat!("ferrocl_call_", env!("CARGO_PKG_VERSION"))]
    pub fn call(address: usize, arguments: &[u64; 6]) -> u64;
}

global_asm!(
    r"
    .text
    .globl {call}
    .seh_proc {call}
    {call}:
    .irp register, rbx, rsi, rdi, r12, r13, r14, r15
        push \register
        .seh_pushreg \register
    .endr
    sub rsp, 160
    .seh_stackalloc 160
    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps [rsp + 16 * (\number - 6)], xmm\number
        .seh_savexmm xmm\number, 16 * (\number - 6)
    .endr
    .seh_endprologue

    mov rax, rcx
    mov rdi, [rdx]
    mov rsi, [rdx + 8]
    mov rcx, [rdx + 24]
    mov r8, [rdx + 32]
    mov r9, [rdx + 40]
    mov rdx, [rdx + 16]
    call rax

    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps xmm\number, [rsp + 16 * (\number - 6)]
    .endr
    add rsp, 160
    .irp register, r15, r14, r13, r12, rdi, rsi, rbx
        pop \register
    .endr
    ret
    .seh_endproc
    ",
    call = sym call,
);

//! What only Windows asks of the driver.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ferrocl_tests::os::{Protection, boundary};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Memory::{PAGE_READWRITE, VirtualProtect};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetCurrentThreadStackLimits, SetProcessAffinityMask};

use crate::prelude::*;

const TIERS: [&str; 3] = ["quick", "vector", "wide"];

/// Whether the system's unwinder comes to the thread's first frame, with a record for every function on the way.
fn unwinds_to_the_start(mut context: CONTEXT) -> bool {
    let (mut bottom, mut top, mut base) = (0, 0, 0);
    // SAFETY: each step is taken with the function's own record, and from an address in the thread's stack.
    unsafe {
        GetCurrentThreadStackLimits(&mut bottom, &mut top);
        while context.Rip != 0 {
            let entry = RtlLookupFunctionEntry(context.Rip, &mut base, null_mut());
            if entry.is_null() || !(bottom..top).contains(&(context.Rsp as usize)) {
                return false;
            }
            RtlVirtualUnwind(0, base, context.Rip, entry, &mut context, &mut null_mut(), &mut 0, null_mut());
        }
    }
    true
}

#[test]
fn a_fault_in_a_kernel_has_a_whole_backtrace() {
    static HAS_UNWOUND: AtomicBool = AtomicBool::new(false);
    unsafe extern "system" fn on_fault(fault: *mut EXCEPTION_POINTERS) -> i32 {
        // SAFETY: the system describes the fault, whose address is in the test's own page.
        unsafe {
            HAS_UNWOUND.store(unwinds_to_the_start(*(*fault).ContextRecord), Relaxed);
            let address = (*(*fault).ExceptionRecord).ExceptionInformation[1];
            assert_ne!(VirtualProtect(address as *const c_void, 1, PAGE_READWRITE, &mut 0), 0);
        }
        EXCEPTION_CONTINUE_EXECUTION
    }
    for tier in TIERS {
        in_own_process(&[("FERROCL_TIER", tier)], || {
            let (client, page) = (Client::new(), boundary(Protection::None));
            let kernel = client.kernel("kernel void k(ulong page) { ((global int *)page)[get_global_id(0)] = 7; }");
            // SAFETY: the handler lets the faulting instruction succeed.
            unsafe { AddVectoredExceptionHandler(1, Some(on_fault)) };
            client.launch(&kernel, &[&(page.expose_provenance() as u64)], &[64], Some(&[64]));
            client.finish();
            assert!(HAS_UNWOUND.load(Relaxed));
        });
    }
}

#[test]
fn headers_are_found_by_drive_letters_and_backslashes() {
    let folder = tempfile::Builder::new().prefix("_a folder").tempdir().unwrap();
    fs::create_dir(folder.path().join(".new")).unwrap();
    fs::write(folder.path().join(r".new\two.h"), "#pragma once\r\nconstant int two = 2;\r\n").unwrap();
    let path = folder.path().display();
    let source = format!(
        r#"#include "{path}\.new\two.h"
           #include <.new\two.h>
           #include ".new\..\.new/TWO.h"
           kernel void k(global int *x) {{ *x = two; }}"#
    );
    let client = Client::new();
    let (program, value) = (client.build(source, &format!(r#"-I "{path}\""#)), client.zeroed::<i32>(1));
    client.launch(&client.kernel_named(&program, "k"), &[&value], &[1], None);
    assert_eq!(client.read(&value), [2]);
}

#[test]
fn compute_units_follow_the_affinity_mask() {
    in_own_process(&[], || {
        let first = os::allowed_processors().pop_first().unwrap();
        // SAFETY: the call has no preconditions.
        assert_ne!(unsafe { SetProcessAffinityMask(GetCurrentProcess(), 1 << (first % 64)) }, 0);
        let client = Client::new();
        assert_eq!(info!(cl_uint, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_COMPUTE_UNITS)), 1);
        run_on_a_worker(&client);
    });
}

//! How a running kernel calls the runtime.

use ferrocl_ir::HostCall;

use super::called_by_kernels;

/// The runtime's services to a running kernel. They must not panic.
pub trait Host: Sync {
    fn call(&self, call: HostCall, args: [u64; 3]) -> u64;
}

const HOST_CALLS: [HostCall; 3] = [HostCall::Printf, HostCall::Clock, HostCall::Enqueue];

/// How native code names a service.
pub fn host_call_code(call: HostCall) -> u64 {
    HOST_CALLS.iter().take_while(|&&known| known != call).count() as u64
}

/// The address at which native code calls the host.
pub fn host_entry() -> usize {
    called_by_kernels! {
        fn enter(host: &&dyn Host, code: u64, a: u64, b: u64, c: u64) -> u64 {
            host.call(HOST_CALLS[code as usize], [a, b, c])
        }
    }
    enter as *const () as usize
}

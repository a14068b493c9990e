//! Rounds of build, run and release, to show that the process does not grow.

use std::fs;

use crate::Client;

/// What the process takes up.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub resident_kibibytes: usize,
    pub mappings: usize,
}

impl Footprint {
    /// Freed handles stay in quarantine for a while, so memory settles only after this many rounds.
    pub const WARM_UP_ROUNDS: u32 = 1200;

    pub fn now() -> Self {
        let read = |path| fs::read_to_string(path).expect("Linux describes the process");
        let status = read("/proc/self/status");
        let resident =
            status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse().ok());
        Self {
            resident_kibibytes: resident.expect("the status has it"),
            mappings: read("/proc/self/maps").lines().count(),
        }
    }

    /// The slack is for the allocator, which may open one more arena or keep a little more in reserve.
    pub fn is_level_with(self, earlier: Self) -> bool {
        self.resident_kibibytes <= earlier.resident_kibibytes + 1024 && self.mappings <= earlier.mappings + 8
    }
}

/// Makes one of every kind of object, with a program that no other round has, and checks the result.
pub fn round(number: u32) {
    let client = Client::new();
    let kernel = client.kernel(format!(
        "kernel void add(global uint *x, uint n) {{ for (uint i = 0; i < n; i++) x[get_global_id(0)] += {number}u; }}"
    ));
    let values = client.buffer(&[1u32; 256]);
    client.launch(&kernel, &[&values, &2u32], &[256], None);
    assert_eq!(client.read(&values), [1 + 2 * number; 256]);
}

//! Any bytes can be offered as a program binary. A binary belongs to one build, so a seed is a source and stands for
//! the binary that it gives.
#![no_main]

use std::sync::LazyLock;

use ferrocl::{Config, Device, Program};

const MAGIC: &[u8] = b"FERROCL\0";
/// The last four bytes of the header are the checksum of the rest.
const HEADER_SIZE: usize = 16;
const OPTIONS: &str = concat!("-I '", env!("CARGO_MANIFEST_DIR"), "/../clc-frontend/tests/include'");

static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::new(Config::default()));

fn binary_of_seed(input: &[u8]) -> Option<Vec<u8>> {
    if input.starts_with(MAGIC) { None } else { Some(Program::build(&DEVICE, input, OPTIONS).ok()?.binary()) }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match binary_of_seed(input) {
        Some(binary) => drop(Program::from_binary(&DEVICE, &binary).unwrap()),
        None => drop(Program::from_binary(&DEVICE, input)),
    }
});

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, _seed: u32| {
    if let Some(binary) = binary_of_seed(&input[..size]).filter(|binary| binary.len() <= most) {
        input[..binary.len()].copy_from_slice(&binary);
        return binary.len();
    }
    let size = libfuzzer_sys::fuzzer_mutate(input, size, most);
    if let Some((header, body)) = input[..size].split_first_chunk_mut::<HEADER_SIZE>()
        && header.starts_with(MAGIC)
    {
        header[HEADER_SIZE - 4..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    }
    size
});

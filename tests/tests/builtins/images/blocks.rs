//! Intel's block reads and writes move bytes as they are stored, between images and buffers.

use ferrocl_tests::in_own_process;

use super::*;

const LANES: usize = 8;
const WIDTH: usize = 40;
const HEIGHT: usize = 20;
const ROW_BYTES: usize = 4 * WIDTH;
const SHEET: Shape = Shape { size: [WIDTH, HEIGHT, 1], ..PLANE };

/// Reads a block of an image into a buffer, and writes that to the same place in another image.
const SOURCE: &str = "
#define JOIN(a, b) a##b
#define BLOCK(verb, suffix) JOIN(intel_sub_group_block_##verb, suffix)
__attribute__((intel_reqd_sub_group_size(8)))
kernel void run(image2d_t from, write_only image2d_t to, global T *block, int2 corner) {
    BLOCK(write, SUFFIX)(block, BLOCK(read, SUFFIX)(from, corner));
    BLOCK(write, SUFFIX)(to, corner, BLOCK(read, SUFFIX)(block));
}";

fn check(client: &Client, element: &str, size: usize, suffix: &str, rows: usize) {
    let bytes = Vec::from_iter((0..ROW_BYTES * HEIGHT).map(|index| (index % 251) as u8 + 1));
    let kernel = client.kernel_named(&client.build(SOURCE, &format!("-D T={element} -D SUFFIX={suffix}")), "run");
    let format = format(CL_RGBA, CL_UNORM_INT8);
    for [left, top] in [[8, 1], [-4, -1], [ROW_BYTES as i32 - 4, HEIGHT as i32 - 1]] {
        let (mut block, mut written) = (Vec::new(), vec![0; bytes.len()]);
        let (from, to) = (image_of(client, format, SHEET, &bytes), image_of(client, format, SHEET, &written));
        for (x, y) in (top..).take(rows).flat_map(|y| (left..).take(LANES * size).map(move |x| (x, y))) {
            let (texel, row) = (x.div_euclid(4).clamp(0, WIDTH as i32 - 1), y.clamp(0, HEIGHT as i32 - 1));
            let index = row as usize * ROW_BYTES + (4 * texel + x.rem_euclid(4)) as usize;
            block.push(bytes[index]);
            if (texel, row) == (x.div_euclid(4), y) {
                written[index] = bytes[index];
            }
        }
        let buffer = client.zeroed::<u8>(block.len());
        client.launch(&kernel, &[&from, &to, &buffer, &[left, top]], &[LANES], Some(&[LANES]));
        assert_eq!(client.read(&buffer), block, "reading {suffix} at {left}, {top}");
        assert_eq!(contents::<u8>(client, &to, SHEET, bytes.len()), written, "writing {suffix} at {left}, {top}");
    }
}

#[test]
fn blocks_of_each_type_are_moved_within_an_image_and_over_its_edges() {
    let tiers = ["interpret", "quick", "vector", "wide"].map(|tier| ("FERROCL_TIER", tier));
    for setting in tiers.into_iter().chain([("FERROCL_CHECK", "all")]) {
        let output = in_own_process(&[setting], || {
            let client = Client::new();
            check(&client, "uint", 4, "2", 2);
            check(&client, "uint", 4, "_ui", 1);
            check(&client, "uchar", 1, "_uc16", 16);
            check(&client, "ushort", 2, "_us4", 4);
            check(&client, "ulong", 8, "_ul2", 2);
        });
        assert_eq!(output.map(|output| String::from_utf8_lossy(&output.stderr).into_owned()).unwrap_or_default(), "");
    }
}

#[test]
fn a_block_has_only_the_shapes_that_the_extensions_give_it() {
    let client = Client::new();
    for call in
        ["read3(p)", "read_ul16(p)", "read(volume, (int2)0)", "write(plane, (int2)0, 1u)", "write2(p, (uint4)0)"]
    {
        let source = format!(
            "kernel void k(global uint *p, image2d_t plane, image3d_t volume) {{ intel_sub_group_block_{call}; }}"
        );
        let log = client.try_build(source, "").unwrap_err().log;
        assert!(log.contains("no overload of `intel_sub_group_block_"), "{call}: {log}");
    }
}

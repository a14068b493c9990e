//! `FERROCL_CAPTURE` and `ferrocl replay`.

use std::ptr::null_mut;
use std::{env, fs};

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Client, Local, Owned, cl, made};

use crate::{Installation, assert_fails, faulty, printed};

/// The one capture in the folder.
pub fn capture_in(ferrocl: &Installation) -> String {
    let files = fs::read_dir(ferrocl.path("kernels")).unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let [capture] = Vec::from_iter(files.filter(|path| path.ends_with(".capture"))).try_into().unwrap();
    capture
}

pub fn captured_finding(ferrocl: &Installation) -> String {
    let mut command = faulty::run(ferrocl, &["--check"], 1);
    command.envs([("FERROCL_DUMP", "kernels"), ("FERROCL_CAPTURE", "finding"), ("FERROCL_PROFILE", "gpu")]);
    let (output, capture) = (command.output().unwrap(), capture_in(ferrocl));
    assert_fails(output, 3, &format!("capture: {capture}\n"));
    capture
}

#[test]
fn a_finding_comes_back_without_the_application() {
    let ferrocl = Installation::new(Some("bin"));
    let capture = captured_finding(&ferrocl);
    for expected in ["offset 32 of `in`", "| return AT(in, next);", "called at <source>:17:14", "local size 4, n = 8"] {
        assert_fails(ferrocl.run(&["replay", &capture]), 3, expected);
    }
    assert_fails(ferrocl.run(&["replay", "--check=race", &capture]), 0, "no findings");
    assert!(printed(ferrocl.run(&["replay", "--time=3", &capture])).starts_with("smooth ran 3 times: best "));
    assert!(printed(ferrocl.run(&["replay", "--explain", &capture])).starts_with("smooth: "));
}

/// A kernel with each kind of argument, which prints what it finds and then changes it.
#[test]
#[ignore = "the other tests run it"]
fn program() {
    if env::var_os("FERROCL_CAPTURE").is_none() {
        return;
    }
    let client = Client::new();
    let context = *client.context;
    let kernel = client.kernel(
        r#"kernel void show(global int *all, global int *part, global int *none, local int *scratch, read_only image2d_t picture,
                            sampler_t sampler, int2 pair, global int *unset) {
            *scratch = *part += 1;
            int texel = read_imagei(picture, sampler, (int2)(9, 0)).x;
            printf("<%d %d %d %d %d>\n", all[32], *scratch, !none, texel, pair.y);
            all[0] = unset[0];
        }"#,
    );
    let (all, unset) = (client.buffer(&Vec::from_iter(0..64i32)), client.buffer_with::<i32>(0, 1, null_mut()));
    let region = cl_buffer_region { origin: 128, size: 4 };
    let part =
        made(|code| cl!(clCreateSubBuffer(*all, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast(), code)));
    let (format, mut texels) =
        (cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 }, [5, 6]);
    let picture = made(|code| {
        cl!(clCreateImage2D(
            context,
            CL_MEM_COPY_HOST_PTR,
            &raw const format as _,
            2,
            1,
            0,
            texels.as_mut_ptr().cast(),
            code
        ))
    });
    let sampler =
        made(|code| cl!(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, code)));
    let (part, picture) = (Owned::memory(part.unwrap()), Owned::memory(picture.unwrap()));
    let sampler = sampler.unwrap().expose_provenance() as u64;
    for round in 1..=3 {
        client.launch(&kernel, &[&all, &part, &0u64, &Local(4), &picture, &sampler, &[0, round], &unset], &[1], None);
    }
    client.finish();
}

#[test]
fn a_chosen_launch_has_its_arguments_and_its_memory_as_it_began() {
    let ferrocl = Installation::new(Some("bin"));
    let mut command = ferrocl.command(&["run", "--check=uninit"]);
    command.arg(env::current_exe().unwrap()).args(["--ignored", "--exact", "replay::program"]);
    command.envs([("FERROCL_DUMP", "kernels"), ("FERROCL_CAPTURE", "other,show:2")]);
    assert_fails(command.output().unwrap(), 3, "captured ");
    let capture = capture_in(&ferrocl);
    assert!(printed(ferrocl.run(&["replay", "--time=2", &capture])).starts_with(&"<34 34 1 6 2>\n".repeat(2)));
    assert_fails(ferrocl.run(&["replay", "--check", &capture]), 3, "offset 0 of `unset`");
}

#[test]
fn a_damaged_capture_and_a_bad_setting_are_named() {
    let ferrocl = Installation::new(Some("bin"));
    let good = fs::read(captured_finding(&ferrocl)).unwrap();
    let with_flipped = |index: usize| [&good[..index], &[good[index] ^ 2], &good[index + 1..]].concat();
    for (bytes, cause) in [
        (Vec::new(), "not a capture"),
        (good[..18].to_vec(), "truncated"),
        (good[..good.len() - 1].to_vec(), "truncated or altered"),
        (with_flipped(16), "format 3"),
        (with_flipped(good.len() / 2), "truncated or altered"),
    ] {
        fs::write(ferrocl.path("bad"), bytes).unwrap();
        assert_fails(ferrocl.run(&["replay", "bad"]), 1, cause);
    }
    let mut info = ferrocl.command(&["info"]);
    assert_fails(info.env("FERROCL_CAPTURE", "blur:0").output().unwrap(), 1, "FERROCL_DUMP must name");
    assert_fails(info.env("FERROCL_DUMP", "kernels").output().unwrap(), 1, "N from 1");
}

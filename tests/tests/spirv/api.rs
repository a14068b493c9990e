//! The host's side: queries, specialisation, linking, binaries, and the arguments of kernels.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Bytes, Client, Owned, Program, cl, in_own_process, info, made};

use crate::assembly::{frame, results};
use crate::tools::{assemble, build, create, translate, try_build};

fn specialisable() -> Vec<u8> {
    assemble(&frame(include_str!("assembly/specialisation.spvasm")).0)
}

fn specialise(program: &Program, id: cl_uint, value: &[u8]) -> cl_int {
    cl!(clSetProgramSpecializationConstant(**program, id, value.len(), value.as_ptr().cast()))
}

fn names(client: &Client, query: cl_device_info) -> Vec<&'static str> {
    let addresses = info!([usize], clGetDeviceInfo(*client.device, query)).unwrap().into_iter();
    // SAFETY: the query gives pointers to strings that last.
    addresses.map(|address| unsafe { CStr::from_ptr(address as *const c_char) }.to_str().unwrap()).collect()
}

#[test]
fn the_device_takes_all_that_it_reports() {
    let client = Client::new();
    let versions = info!(str, clGetDeviceInfo(*client.device, CL_DEVICE_IL_VERSION));
    assert_eq!(versions, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4 SPIR-V_1.5 SPIR-V_1.6");
    let capabilities = info!([cl_uint], clGetDeviceInfo(*client.device, CL_DEVICE_SPIRV_CAPABILITIES)).unwrap();
    let extensions = names(&client, CL_DEVICE_SPIRV_EXTENSIONS);
    let sets = names(&client, CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS);
    assert!(extensions.contains(&"SPV_KHR_subgroup_rotate") && sets.contains(&"OpenCL.std"));
    let capabilities = capabilities.iter().map(|number| format!("OpCapability !{number}\n"));
    let extensions = extensions.iter().map(|name| format!("OpExtension \"{name}\"\n"));
    let sets = sets.iter().enumerate().map(|(id, name)| format!("%{id} = OpExtInstImport \"{name}\"\n"));
    let text = String::from_iter(capabilities.chain(extensions).chain(sets)) + "OpMemoryModel Physical64 OpenCL";
    build(&client, &assemble(&text));
}

#[test]
fn a_profile_without_the_extension_has_no_spirv() {
    in_own_process(&[("FERROCL_PROFILE", "minimal")], || {
        let client = Client::new();
        assert_eq!(info!(str, clGetDeviceInfo(*client.device, CL_DEVICE_IL_VERSION)), "");
        assert!(!info!(str, clGetDeviceInfo(*client.device, CL_DEVICE_EXTENSIONS)).contains("spirv"));
        assert_eq!(create(&client, &specialisable()).err(), Some(CL_INVALID_OPERATION));
        assert_eq!(specialise(&client.source(""), 1, &[0]), CL_INVALID_OPERATION);
    });
}

#[test]
fn only_whole_instructions_of_a_known_version_make_a_program() {
    let (client, module) = (Client::new(), specialisable());
    let with_byte = |at: usize, byte| [&module[..at], &[byte], &module[at + 1..]].concat();
    let (newer, empty_instruction, unknown_opcode) = (with_byte(5, 7), with_byte(22, 0), with_byte(21, 0xff));
    for bytes in
        [&[], &b"kernel"[..], &module[..12], &module[..22], &module[..24], &newer, &empty_instruction, &unknown_opcode]
    {
        assert_eq!(create(&client, bytes).err(), Some(CL_INVALID_VALUE));
    }
    let swapped = Vec::from_iter(module.chunks(4).flat_map(|word| word.iter().rev().copied()));
    let program = build(&client, &swapped);
    assert_eq!(results(&client, &program, 1), [10]);
    assert_eq!(info!([u8], clGetProgramInfo(*program, CL_PROGRAM_IL)).unwrap(), swapped);
}

fn specialised(client: &Client) -> Program {
    let program = create(client, &specialisable()).unwrap();
    for (id, value) in [(1, &3u32.to_le_bytes()[..]), (1, &9u32.to_le_bytes()), (2, &[0]), (3, &2.5f32.to_le_bytes())] {
        assert_eq!(specialise(&program, id, value), CL_SUCCESS);
    }
    try_build(client, program, "").unwrap()
}

#[test]
fn a_build_takes_the_latest_values_of_constants() {
    let client = Client::new();
    let program = specialised(&client);
    assert_eq!(specialise(&program, 4, &[0; 4]), CL_INVALID_SPEC_ID);
    assert_eq!(specialise(&program, 1, &[0; 8]), CL_INVALID_VALUE);
    assert_eq!(cl!(clSetProgramSpecializationConstant(*program, 1, 4, null())), CL_INVALID_VALUE);
    assert_eq!(specialise(&client.source(""), 1, &[0; 4]), CL_INVALID_PROGRAM);
    assert_eq!(specialise(&program, 2, &[2]), CL_SUCCESS);
    assert_eq!(results(&client, &program, 3), [20, 40, 1]);
    assert_eq!(results(&client, &try_build(&client, program, "").unwrap(), 3), [10, 40, 1]);
}

fn binary_of(program: &Program) -> Vec<u8> {
    let mut binary = vec![0u8; info!(usize, clGetProgramInfo(**program, CL_PROGRAM_BINARY_SIZES))];
    let mut start = binary.as_mut_ptr();
    assert_eq!(
        cl!(clGetProgramInfo(**program, CL_PROGRAM_BINARIES, 8, (&raw mut start).cast(), null_mut())),
        CL_SUCCESS
    );
    binary
}

#[test]
fn a_binary_keeps_its_constants_in_this_build_and_in_later_ones() {
    let client = Client::new();
    for binary in [&binary_of(&specialised(&client))[..], include_bytes!("version-1-spirv.bin")] {
        let (mut start, length) = (binary.as_ptr(), binary.len());
        let create = |code| {
            cl!(clCreateProgramWithBinary(*client.context, 1, &*client.device, &length, &mut start, null_mut(), code))
        };
        let program = try_build(&client, Owned::program(made(create).unwrap()), "").unwrap();
        assert_eq!(results(&client, &program, 3), [20, 40, 1]);
    }
}

fn link(client: &Client, units: &[Program]) -> Result<Program, String> {
    for unit in units {
        let code = cl!(clCompileProgram(**unit, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
        assert_eq!(code, CL_SUCCESS, "{}", client.log(unit));
    }
    let (handles, mut code) = (Vec::from_iter(units.iter().map(|unit| **unit)), 0);
    let (count, inputs) = (handles.len() as cl_uint, handles.as_ptr());
    let program = Owned::program(cl!(clLinkProgram(
        *client.context,
        0,
        null(),
        null(),
        count,
        inputs,
        None,
        null_mut(),
        &mut code
    )));
    if code == CL_SUCCESS { Ok(program) } else { Err(client.log(&program)) }
}

#[test]
fn units_of_both_languages_link() {
    const SHARED: &str = "typedef struct { char tag; int numbers[4]; } Record;
        extern constant int base;
        Record doubled(Record record, bool all);";
    let user = SHARED.to_owned()
        + "kernel void run(global int *out) {
            Record given = {1, {2, 3, 4, 5}}, taken = doubled(given, true);
            out[64 * get_global_id(0)] = base + 10 * taken.numbers[3] + given.numbers[3];
        }";
    let library = SHARED.to_owned()
        + "constant int base = 1000;
        Record doubled(Record record, bool all) {
            for (int i = 0; i < (all ? 4 : 1); i++) record.numbers[i] *= 2;
            return record;
        }";
    let client = Client::new();
    let (as_spirv, as_source) =
        (|source| create(&client, &translate(source, "-O0")).unwrap(), |source| client.source(source));
    for units in [
        [as_spirv(&user), as_spirv(&library)],
        [as_spirv(&user), as_source(&library)],
        [as_source(&user), as_spirv(&library)],
    ] {
        assert_eq!(results(&client, &link(&client, &units).unwrap(), 1), [1105]);
    }
    let failure = |units: &[Program]| link(&client, units).err().unwrap();
    assert!(failure(&[as_spirv(&user)]).contains("is used but not defined"));
    assert!(
        failure(&[as_spirv(&user), as_source(&user), as_source(&library)]).contains("`run` is defined more than once")
    );
}

#[test]
fn an_imported_variable_needs_no_size() {
    let user = "extern constant struct Opaque secret;
        int reveal(constant struct Opaque *);
        kernel void run(global int *out) { out[64 * get_global_id(0)] = reveal(&secret); }";
    let library = "constant struct Opaque { int first, second; } secret = {1, 2};
        int reveal(constant struct Opaque *opaque) { return opaque->second; }";
    let client = Client::new();
    let units = [create(&client, &translate(user, "-O2")).unwrap(), client.source(library)];
    assert_eq!(results(&client, &link(&client, &units).unwrap(), 1), [2]);
}

#[test]
fn a_kernel_describes_itself() {
    let source = "typedef struct { int numbers[3]; } Three;
        __attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void run(global const volatile uint *restrict in, local float4 *tile, Three three, write_only image2d_t image) {}";
    let client = Client::new();
    let program = create(&client, &translate(source, "-O2 -cl-kernel-arg-info")).unwrap();
    let kernel = client.kernel_named(&try_build(&client, program, "-cl-kernel-arg-info").unwrap(), "run");
    let text = |index, query| info!(str, clGetKernelArgInfo(*kernel, index, query));
    assert_eq!([0, 1, 2, 3].map(|index| text(index, CL_KERNEL_ARG_NAME)), ["in", "tile", "three", "image"]);
    assert_eq!(
        [0, 1, 2, 3].map(|index| text(index, CL_KERNEL_ARG_TYPE_NAME)),
        ["uint*", "float4*", "Three", "image2d_t"]
    );
    let qualifiers = CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_VOLATILE | CL_KERNEL_ARG_TYPE_RESTRICT;
    assert_eq!(info!(cl_ulong, clGetKernelArgInfo(*kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER)), u64::from(qualifiers));
    assert_eq!(
        info!(cl_uint, clGetKernelArgInfo(*kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER)),
        CL_KERNEL_ARG_ADDRESS_LOCAL
    );
    assert_eq!(
        info!(cl_uint, clGetKernelArgInfo(*kernel, 3, CL_KERNEL_ARG_ACCESS_QUALIFIER)),
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY
    );
    let size = info!([usize], clGetKernelWorkGroupInfo(*kernel, *client.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
    assert_eq!(size.unwrap(), [4, 2, 1]);
}

#[test]
fn each_work_item_has_its_own_structure_and_groups_need_not_be_uniform() {
    let source = "typedef struct { int numbers[3]; } Three;
        kernel void run(global int *out, Three three) {
            int id = get_global_id(0);
            out[id] = (three.numbers[id % 3] += 10) + 100 * get_local_size(0);
        }";
    let client = Client::new();
    for level in ["-O0", "-O2"] {
        let (kernel, out) =
            (client.kernel_named(&build(&client, &translate(source, level)), "run"), client.zeroed::<i32>(5));
        client.launch(&kernel, &[&out, &Bytes(&[1, 2, 3].map(i32::to_le_bytes).concat())], &[5], Some(&[4]));
        assert_eq!(client.read(&out), [411, 412, 413, 411, 112]);
    }
}

#[test]
fn the_version_of_opencl_c_is_ignored() {
    let client = Client::new();
    for options in ["-cl-std=CL2.0", "-cl-std=CLC++"] {
        let program = try_build(&client, create(&client, &specialisable()).unwrap(), options).unwrap();
        assert_eq!(results(&client, &program, 1), [10]);
    }
}

#[test]
fn a_kernel_that_two_units_define_weakly_is_listed_once() {
    let text = "; modes
        OpExtension \"SPV_KHR_linkonce_odr\"
        ; decorations
        OpDecorate %shared LinkageAttributes \"run\" LinkOnceODR
        ; functions
        %shared = OpFunction %int None %giver
        %block = OpLabel
        OpReturnValue %9
        OpFunctionEnd
        ; declarations
        %giver = OpTypeFunction %int
        ; body
        %x = OpFunctionCall %int %shared ; = 9";
    let (client, module) = (Client::new(), assemble(&frame(text).0));
    let program = link(&client, &[(); 2].map(|()| create(&client, &module).unwrap())).unwrap();
    assert_eq!(info!(str, clGetProgramInfo(*program, CL_PROGRAM_KERNEL_NAMES)), "run");
    assert_eq!(results(&client, &program, 1), [9]);
}

#[test]
fn a_required_number_of_sub_groups_decides_the_local_size() {
    let text = "; modes
        OpCapability SubgroupDispatch
        OpExecutionMode %run SubgroupSize 8
        OpExecutionMode %run SubgroupsPerWorkgroup 3
        ; decorations
        OpDecorate %count BuiltIn NumSubgroups
        ; declarations
        %count_pointer = OpTypePointer Input %int
        %count = OpVariable %count_pointer Input
        ; body
        %x = OpLoad %int %count ; = 3";
    let client = Client::new();
    let kernel = client.kernel_named(&build(&client, &assemble(&frame(text).0)), "run");
    let query = CL_KERNEL_COMPILE_NUM_SUB_GROUPS;
    assert_eq!(info!(usize, clGetKernelSubGroupInfo(*kernel, *client.device, query, 0, null())), 3);
    let out = client.zeroed::<u32>(48 * 64);
    client.launch(&kernel, &[&out], &[48], None);
    assert!(client.read(&out).iter().step_by(64).all(|&count| count == 3));
    let failure = |local| client.try_launch(&kernel, &[&out], &[48], Some(&[local])).err();
    let refused = Some(CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!([16, 17, 24, 25].map(failure), [refused, None, None, refused]);
}

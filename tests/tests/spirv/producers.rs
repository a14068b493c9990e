//! What other compilers write than clang does for OpenCL C.

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Client, in_own_process, info};

use crate::assembly::{frame, results};
use crate::tools::{TIERS, assemble, assemble_as, build, translate};

/// Runs the test on each tier, and with the checker, which must find nothing.
fn everywhere(body: impl Fn() + Copy) {
    for setting in TIERS.map(|tier| ("FERROCL_TIER", tier)).into_iter().chain([("FERROCL_CHECK", "all")]) {
        if let Some(output) = in_own_process(&[setting], body) {
            assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{setting:?}");
        }
    }
}

#[test]
fn each_work_group_finds_a_variable_with_a_null_initialiser_clear() {
    let text = "; declarations
        %array = OpTypeArray %int %40
        %array_pointer = OpTypePointer Workgroup %array
        %local_pointer = OpTypePointer Workgroup %int
        %null = OpConstantNull %array
        %counters = OpVariable %array_pointer Workgroup %null
        %fence = OpConstant %int 0x110
        ; body
        %counter = OpAccessChain %local_pointer %counters %39
        %ticket = OpAtomicIAdd %int %counter %2 %0 %1
        OpControlBarrier %2 %2 %fence
        %count = OpLoad %int %counter
        OpStore %row %count";
    everywhere(|| {
        let client = &Client::new();
        let (program, out) = (build(client, &assemble(&frame(text).0)), client.zeroed::<u32>(64 * 240));
        client.launch(&client.kernel_named(&program, "run"), &[&out], &[240], Some(&[24]));
        assert!(client.read(&out).chunks(64).all(|row| row[0] == 24));
    });
}

#[test]
fn a_built_in_variable_in_global_memory_is_read_through_derived_pointers() {
    let text = "; decorations
        OpDecorate %sizes BuiltIn GlobalSize
        ; declarations
        %sizes_pointer = OpTypePointer CrossWorkgroup %long3
        %size_pointer = OpTypePointer CrossWorkgroup %long
        %generic_pointer = OpTypePointer Generic %long
        %sizes = OpVariable %sizes_pointer CrossWorkgroup
        ; body
        %first = OpBitcast %size_pointer %sizes
        %width = OpLoad %long %first
        %x = OpUConvert %int %width ; = 64
        %second = OpInBoundsPtrAccessChain %size_pointer %first %1
        %anywhere = OpPtrCastToGeneric %generic_pointer %second
        %height = OpLoad %long %anywhere
        %y = OpUConvert %int %height ; = 1";
    everywhere(|| {
        let (client, (text, expected)) = (Client::new(), frame(text));
        assert_eq!(results(&client, &build(&client, &assemble(&text)), 2), expected);
    });
}

#[test]
fn a_constructor_runs_once_before_the_first_kernel() {
    let source = "global int runs;
        struct Squares { int of[50]; Squares() { runs++; for (int i = 0; i < 50; i++) of[i] = i * i; } };
        global Squares squares;
        kernel void run(global int *out) { out[get_global_id(0)] = squares.of[get_global_id(0) % 50] + 10000 * runs; }";
    let module = translate(source, "-cl-std=clc++ -O0");
    everywhere(|| {
        let client = &Client::new();
        let (program, out) = (build(client, &module), client.zeroed::<i32>(400));
        let names = info!(str, clGetProgramInfo(*program, CL_PROGRAM_KERNEL_NAMES));
        let initialiser = names.split(';').find(|&name| name != "run").unwrap();
        for _ in 0..2 {
            client.launch(&client.kernel_named(&program, "run"), &[&out], &[400], Some(&[8]));
            assert_eq!(client.read(&out), Vec::from_iter((0..400).map(|id| 10000 + (id % 50) * (id % 50))));
            client.launch(&client.kernel_named(&program, initialiser), &[], &[1], None);
        }
    });
}

/// It is no file of `assembly/`, since older validators take the capability to make the module a shader.
#[test]
fn a_clock_is_read_whole_or_in_halves() {
    let text = "; modes
        OpCapability ShaderClockKHR
        OpExtension \"SPV_KHR_shader_clock\"
        ; declarations
        %int2 = OpTypeVector %int 2
        %long_ago = OpConstant %long 0
        ; body
        %first = OpReadClockKHR %long %1
        %halves = OpReadClockKHR %int2 %3
        %second = OpBitcast %long %halves
        %has_started = OpUGreaterThan %bool %first %long_ago
        %started = OpSelect %int %has_started %1 %0 ; = 1
        %is_ordered = OpULessThanEqual %bool %first %second
        %ordered = OpSelect %int %is_ordered %1 %0 ; = 1";
    let (client, (text, expected)) = (Client::new(), frame(text));
    assert_eq!(results(&client, &build(&client, &assemble(&text)), 2), expected);
}

#[test]
fn hints_and_the_newer_versions_change_nothing() {
    // 71 is `UniformDecoration`, which Debian's assembler does not know.
    let text = "; modes
        OpCapability MemoryAccessAliasingINTEL
        OpCapability FPFastMathModeINTEL
        OpCapability !71
        OpExtension \"SPV_INTEL_memory_access_aliasing\"
        OpExtension \"SPV_INTEL_fp_fast_math_mode\"
        %remarks = OpExtInstImport \"NonSemantic.Remarks\"
        ; decorations
        OpDecorate %sum FPFastMathMode !0x30000
        OpDecorate %sum Uniform
        ; declarations
        %domain = OpAliasDomainDeclINTEL
        %scope = OpAliasScopeDeclINTEL %domain
        %scopes = OpAliasScopeListDeclINTEL %scope
        %outer_remark = OpExtInst %void %remarks 1 %1
        %int2 = OpTypeVector %int 2
        ; body
        %inner_remark = OpExtInst %void %remarks 2 %outer_remark
        OpCopyMemory %row %variable !0x30002 !4 %scopes %scopes !2 !4
        %halves = OpBitcast %int2 %row
        %same_row = OpBitcast %out_pointer %halves
        %seven = OpLoad %int %same_row !0x10000 %scopes ; = 7
        %real = OpConvertSToF %float %seven
        %sum = OpFAdd %float %real %real
        %whole = OpConvertFToS %int %sum ; = 14";
    let (client, (text, expected)) = (Client::new(), frame(text));
    for version in ["spv1.5", "spv1.6"] {
        assert_eq!(results(&client, &build(&client, &assemble_as(version, &text)), 2), expected);
    }
}

#[test]
fn a_kernel_that_cannot_be_built_leaves_the_others() {
    let text = "; modes
        OpEntryPoint Kernel %unsupported \"unsupported\"
        OpEntryPoint Kernel %caller \"caller\"
        OpEntryPoint Kernel %unresolved \"unresolved\"
        OpEntryPoint Kernel %recursive \"recursive\"
        OpEntryPoint Kernel %invalid \"invalid\"
        OpEntryPoint Kernel %private \"private\"
        ; decorations
        OpDecorate %elsewhere LinkageAttributes \"elsewhere\" Import
        ; declarations
        %plain = OpTypeFunction %void
        %of_private = OpTypeFunction %void %int_pointer
        ; functions
        %elsewhere = OpFunction %void None %plain\nOpFunctionEnd
        %unsupported = OpFunction %void None %plain\n%a = OpLabel\nOpKill\nOpFunctionEnd
        %caller = OpFunction %void None %plain\n%b = OpLabel\n%c = OpFunctionCall %void %unsupported\nOpReturn\nOpFunctionEnd
        %unresolved = OpFunction %void None %plain\n%d = OpLabel\n%e = OpFunctionCall %void %elsewhere\nOpReturn\nOpFunctionEnd
        %recursive = OpFunction %void None %plain\n%f = OpLabel\n%g = OpFunctionCall %void %recursive\nOpReturn\nOpFunctionEnd
        %invalid = OpFunction %void None %plain\n%h = OpLabel\n%test = OpIEqual %bool %1 %2\nOpBranchConditional %test %i %j
        %i = OpLabel\n%k = OpNot %int %1\nOpBranch %j\n%j = OpLabel\n%l = OpNot %int %k\nOpReturn\nOpFunctionEnd
        %private = OpFunction %void None %of_private\n%m = OpFunctionParameter %int_pointer\n%n = OpLabel\nOpReturn\nOpFunctionEnd
        ; body
        %x = OpLoad %int %variable ; = 7";
    let (client, (text, expected)) = (Client::new(), frame(text));
    let program = build(&client, &assemble(&text));
    assert_eq!(results(&client, &program, 1), expected);
    assert_eq!(info!(str, clGetProgramInfo(*program, CL_PROGRAM_KERNEL_NAMES)), "run");
    let log = client.log(&program);
    for (kernel, cause) in [
        ("unsupported", "OpKill"),
        ("caller", "OpKill"),
        ("unresolved", "`elsewhere` is used but not defined"),
        ("recursive", "calls itself"),
        ("invalid", "does not dominate"),
        ("private", "a type that the host cannot give"),
    ] {
        let start = format!("warning: the kernel {kernel:?} is left out: ");
        assert!(log.lines().any(|line| line.starts_with(&start) && line.contains(cause)), "{kernel}: {log}");
    }
}

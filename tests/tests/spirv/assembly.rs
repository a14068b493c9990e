//! Instructions that clang does not make, and modules that must be refused.
//!
//! A file in `assembly/` fills the frame in `frame.spvasm`: what follows a line such as `; body` goes where the frame
//! has that line. An instruction that ends in `; = N` must give that 32-bit number.

use std::fmt::Write;
use std::fs;

use ferrocl::Config;
use ferrocl_runtime::{self as runtime, Device, Spirv};
use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Client, Program, in_own_process};

use crate::tools::{TIERS, assemble, build, create, files, try_build, validate};

/// How many results each work-item has room for.
const ROW: usize = 64;
const SECTIONS: [&str; 5] = ["; modes", "; decorations", "; declarations", "; functions", "; body"];

/// The whole module, and the numbers that it must give.
pub fn frame(text: &str) -> (String, Vec<u32>) {
    let (mut sections, mut expected) = (SECTIONS.map(|_| String::new()), Vec::new());
    let mut section = SECTIONS.len() - 1;
    for line in text.lines().map(str::trim) {
        section = SECTIONS.iter().position(|&name| name == line).unwrap_or(section);
        writeln!(sections[section], "{line}").unwrap();
        if let Some((instruction, number)) = line.split_once("; = ") {
            let (id, index) = (instruction.split(' ').next().unwrap(), expected.len());
            writeln!(sections[section], "%at{index} = OpPtrAccessChain %out_pointer %row %{index}").unwrap();
            writeln!(sections[section], "OpStore %at{index} {id}").unwrap();
            let number = number.strip_prefix("0x").map_or(number.parse(), |digits| i64::from_str_radix(digits, 16));
            expected.push(number.unwrap() as u32);
        }
    }
    let numbers = String::from_iter((0..=ROW).map(|number| format!("%{number} = OpConstant %int {number}\n")));
    let frame = include_str!("frame.spvasm").replace("; numbers\n", &numbers);
    let fill = |frame: String, (name, section): (&str, String)| frame.replace(&format!("{name}\n"), &section);
    (SECTIONS.into_iter().zip(sections).fold(frame, fill), expected)
}

pub fn results(client: &Client, program: &Program, count: usize) -> Vec<u32> {
    const WORK_ITEMS: usize = 64;
    let out = client.zeroed::<u32>(WORK_ITEMS * ROW);
    client.launch(&client.kernel_named(program, "run"), &[&out], &[WORK_ITEMS], Some(&[WORK_ITEMS]));
    let out = client.read(&out);
    assert!(out.chunks(ROW).all(|row| *row == out[..ROW]), "the work-items disagree: {out:?}");
    out[..count].to_vec()
}

#[test]
fn each_file_is_valid() {
    for path in files("assembly", "spvasm") {
        println!("{}", path.display());
        validate(&assemble(&frame(&fs::read_to_string(path).unwrap()).0));
    }
}

#[test]
fn each_file_gives_what_it_expects() {
    for tier in TIERS {
        in_own_process(&[("FERROCL_TIER", tier)], || {
            let client = Client::new();
            for path in files("assembly", "spvasm") {
                let (text, expected) = frame(&fs::read_to_string(&path).unwrap());
                assert!(!expected.is_empty(), "{} expects nothing", path.display());
                let found = results(&client, &build(&client, &assemble(&text)), expected.len());
                assert_eq!(found, expected, "{}", path.display());
            }
        });
    }
}

/// A chain of `count` declarations, each made of the one before.
fn chain(count: usize, link: impl Fn(usize) -> String) -> String {
    String::from_iter((1..=count).map(link))
}

const IMAGE: &str = "; declarations
    %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
    %pointer = OpTypePointer UniformConstant %int
    %null = OpConstantNull %pointer
    ; body\n";

#[test]
fn a_malformed_module_has_a_log_that_names_the_cause() {
    let nested = "; declarations\n%t0 = OpTypeStruct\n".to_owned()
        + &chain(1100, |n| format!("%t{n} = OpTypeStruct %t{}\n", n - 1));
    let doubling = "; declarations\n%t0 = OpTypeStruct %int\n%c0 = OpConstantComposite %t0 %0\n".to_owned()
        + &chain(36, |n| {
            format!("%t{n} = OpTypeArray %t{0} %2\n%c{n} = OpConstantComposite %t{n} %c{0} %c{0}\n", n - 1)
        })
        + "%p = OpTypePointer UniformConstant %t36\n%v = OpVariable %p UniformConstant %c36";
    let cases = [
        ("%x = OpIAdd %int %1 %missing", "is not defined"),
        ("%x = OpIAdd %int %1 %id", "OpIAdd at byte 0x"),
        ("%x = OpIAdd %long %1 %1", "a result of the type i32, not i64"),
        ("%x = OpFAdd %float %1 %1", "is not a float"),
        ("%x = OpCompositeExtract %long %ids 3", "has no member 3"),
        ("%x = OpExtInst %int %std sqrt %1", "no overload of `sqrt` takes (int)"),
        ("OpBranch %1\n%next = OpLabel", "is not a block"),
        ("%next = OpLabel", "does not end in a branch"),
        ("OpBranch %next\n%next = OpLabel\n%x = OpPhi %int %1 %next", "no value for that edge"),
        (
            "OpBranchConditional %yes %a %b\n%a = OpLabel\n%x = OpNot %int %1\nOpBranch %b\n%b = OpLabel\nOpStore %row %x",
            "does not dominate",
        ),
        ("%x = OpFunctionCall %void %run %out", "calls itself"),
        ("OpControlBarrier %1 %2 %0", "Workgroup or Subgroup"),
        ("; declarations\n%t = OpTypeStruct %int\n; body\n%x = OpConvertUToPtr %t %5", "cannot have the type"),
        (&format!("{IMAGE}%x = OpConvertUToPtr %image %5"), "cannot have the type"),
        (&format!("{IMAGE}%x = OpCopyObject %image %null"), "an operand has the type"),
        ("OpCopyMemory %variable %global_id", "an operand has the type"),
        ("OpKill", "does not support this instruction"),
        ("; modes\nOpCapability PipeStorage", "the capability PipeStorage"),
        ("; modes\nOpExtension \"SPV_KHR_ray_query\"", "the extension \"SPV_KHR_ray_query\""),
        ("; modes\nOpMemoryModel Physical32 OpenCL", "not (Physical32, OpenCL)"),
        ("; modes\nOpExecutionMode %run SubgroupSize 5", "a sub-group size must be one of"),
        ("; modes\nOpEntryPoint Kernel %run \"run\"", "two entry points"),
        ("; declarations\n%t = OpTypeVector %int 5", "no vector has 5 components"),
        ("; declarations\n%n = OpConstant %long 0x7fffffffffff\n%t = OpTypeArray %int %n", "bytes in an object"),
        // `!` gives a word as it is: this is an `OpVariable` with the id of the kernel's own.
        (
            "; declarations\n%t = OpTypeFunction %void\n; functions\n%f = OpFunction %void None %t\n%l = OpLabel
            OpNop\n!0x4003b %int_pointer %variable !7\nOpReturn\nOpFunctionEnd",
            "is defined twice",
        ),
        (&nested, "levels of nesting"),
        (&doubling, "bytes of constant data"),
    ];
    let client = Client::new();
    for (text, cause) in cases {
        let program = create(&client, &assemble(&frame(text).0)).unwrap();
        let failure = try_build(&client, program, "").err().unwrap_or_else(|| panic!("this was built:\n{text}"));
        assert_eq!(failure.code, CL_BUILD_PROGRAM_FAILURE, "{}", failure.log);
        assert!(failure.log.starts_with("error: ") && failure.log.contains(cause), "{cause}: {}", failure.log);
    }
}

#[test]
fn an_address_may_be_either_term_of_a_constant_sum() {
    let text = "; declarations
        %array = OpTypeArray %int %2
        %pair = OpConstantComposite %array %5 %6
        %array_pointer = OpTypePointer CrossWorkgroup %array
        %numbers = OpVariable %array_pointer CrossWorkgroup %pair
        %step = OpConstant %long 4
        %address = OpSpecConstantOp %long ConvertPtrToU %numbers
        %later = OpSpecConstantOp %long IAdd %step %address
        %second = OpSpecConstantOp %out_pointer ConvertUToPtr %later
        ; body
        %x = OpLoad %int %second ; = 6";
    let (client, (text, expected)) = (Client::new(), frame(text));
    assert_eq!(results(&client, &build(&client, &assemble(&text)), 1), expected);
}

#[test]
fn volatile_reads_are_kept_though_nothing_uses_them() {
    let device = Device::new(Config::default());
    let count = |text: &str| {
        let spirv = Spirv::read(&assemble(&frame(text).0)).unwrap();
        let kernel = runtime::Program::build_spirv(&device, &spirv, "").program.unwrap().kernel("run").unwrap();
        kernel.explain(Some([1; 3]), None).unwrap().ir().matches("load.volatile").count()
    };
    assert_eq!(count("OpCopyMemory %variable %row"), 0);
    for text in [
        "; decorations\nOpDecorate %out Volatile",
        "OpCopyMemory %variable %row Volatile",
        "OpCopyMemory %variable %row Aligned 4 Volatile",
    ] {
        assert_ne!(count(text), 0, "{text}");
    }
}

//! Building, compiling, linking and binaries.

use std::ffi::CStr;
use std::sync::mpsc;

use crate::prelude::*;

fn build(program: &Program, options: &CStr) -> cl_int {
    cl!(clBuildProgram(**program, 0, null(), options.as_ptr(), None, null_mut()))
}

fn compile(client: &Client, source: &str) -> Program {
    let program = client.source(source);
    assert_eq!(cl!(clCompileProgram(*program, 0, null(), null(), 0, null(), null_mut(), None, null_mut())), CL_SUCCESS);
    program
}

fn link(client: &Client, inputs: &[cl_program], options: &CStr) -> (cl_int, Option<Program>) {
    let (count, options, mut code) = (inputs.len() as cl_uint, options.as_ptr(), 1);
    let program =
        cl!(clLinkProgram(*client.context, 0, null(), options, count, inputs.as_ptr(), None, null_mut(), &mut code));
    (code, (!program.is_null()).then(|| Owned::program(program)))
}

fn binary(program: &Program) -> Vec<u8> {
    let mut bytes = vec![0u8; info!(usize, clGetProgramInfo(**program, CL_PROGRAM_BINARY_SIZES))];
    let mut start = bytes.as_mut_ptr();
    assert_eq!(
        cl!(clGetProgramInfo(**program, CL_PROGRAM_BINARIES, 8, (&raw mut start).cast(), null_mut())),
        CL_SUCCESS
    );
    bytes
}

fn load(client: &Client, bytes: &[u8]) -> Result<Program, cl_int> {
    let (mut start, mut status) = (bytes.as_ptr(), 1);
    let (context, device) = (*client.context, *client.device);
    let program =
        made(|code| cl!(clCreateProgramWithBinary(context, 1, &device, &bytes.len(), &mut start, &mut status, code)));
    assert_eq!(status, program.err().unwrap_or(CL_SUCCESS));
    program.map(Owned::program)
}

fn binary_type(client: &Client, program: &Program) -> cl_program_binary_type {
    info!(cl_uint, clGetProgramBuildInfo(**program, *client.device, CL_PROGRAM_BINARY_TYPE))
}

/// What the program's kernel `answer` writes.
fn answer(client: &Client, program: &Program) -> i32 {
    let result = client.zeroed::<i32>(1);
    client.launch(&client.kernel_named(program, "answer"), &[&result], &[1], None);
    client.read(&result)[0]
}

#[test]
fn invalid_source_fails_with_a_log_that_names_the_place() {
    let failure = Client::new().try_build("kernel void k(global int *x) {\n    x[0] = missing;\n}", "").unwrap_err();
    assert_eq!(failure.code, CL_BUILD_PROGRAM_FAILURE);
    assert!(
        [":2:12", "undeclared", "x[0] = missing;"].iter().all(|part| failure.log.contains(part)),
        "{}",
        failure.log
    );
}

#[test]
fn a_build_finds_undefined_functions_and_bad_options() {
    let client = Client::new();
    let failure =
        client.try_build("int absent(void); kernel void k(global int *x) { *x = absent(); }", "").unwrap_err();
    assert!(failure.code == CL_BUILD_PROGRAM_FAILURE && failure.log.contains("absent"), "{failure:?}");
    let failure = client.try_build(INCREMENT, "-cl-nonsense").unwrap_err();
    assert!(failure.code == CL_INVALID_BUILD_OPTIONS && failure.log.contains("-cl-nonsense"), "{failure:?}");
}

#[test]
fn a_program_is_rebuilt_only_once_its_kernels_are_gone() {
    let client = Client::new();
    let program = client.build("kernel void answer(global int *x) { *x = VALUE; }", "-DVALUE=1");
    assert_eq!(client.log(&program), "");
    let kernel = client.kernel_named(&program, "answer");
    assert_eq!(build(&program, c"-DVALUE=2"), CL_INVALID_OPERATION);
    drop(kernel);
    assert_eq!(build(&program, c""), CL_BUILD_PROGRAM_FAILURE);
    assert_eq!(
        made(|code| cl!(clCreateKernel(*program, c"answer".as_ptr(), code))),
        Err(CL_INVALID_PROGRAM_EXECUTABLE)
    );
    assert_eq!(build(&program, c"-DVALUE=2"), CL_SUCCESS);
    assert_eq!(answer(&client, &program), 2);
}

#[test]
fn the_build_callback_sees_the_outcome() {
    let (client, (sender, heard)) = (Client::new(), mpsc::channel());
    for source in [INCREMENT, "nonsense"] {
        let (program, device, sender) = (client.source(source), *client.device, sender.clone());
        let report = move |program| {
            sender.send(info!(cl_int, clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS))).unwrap()
        };
        cl!(clBuildProgram(*program, 0, null(), null(), Some(object_callback), boxed::<cl_program>(report)));
    }
    assert_eq!(Vec::from_iter(heard.try_iter()), [CL_BUILD_SUCCESS, CL_BUILD_ERROR]);
}

#[test]
fn source_strings_are_joined_whatever_their_lengths_count() {
    let client = Client::new();
    let mut strings = [c"kernel void answer".as_ptr(), c"(global int *x) ignored".as_ptr(), c"{ *x = 3; }".as_ptr()];
    let program = made(|code| {
        cl!(clCreateProgramWithSource(*client.context, 3, strings.as_mut_ptr(), [19, 16, 0].as_ptr(), code))
    });
    let program = Owned::program(program.unwrap());
    assert_eq!(
        info!(str, clGetProgramInfo(*program, CL_PROGRAM_SOURCE)),
        "kernel void answer(global int *x) { *x = 3; }"
    );
    assert_eq!(info!(str, clGetProgramInfo(*client.source("int \0x;"), CL_PROGRAM_SOURCE)), "int x;");
}

#[test]
fn only_a_kernel_from_source_reports_its_attributes() {
    let client = Client::new();
    let built = client.build("kernel __attribute__((vec_type_hint(int))) void k() {}", "");
    let loaded = load(&client, &binary(&built)).unwrap();
    assert_eq!(build(&loaded, c""), CL_SUCCESS);
    let attributes = |program| info!(str, clGetKernelInfo(*client.kernel_named(program, "k"), CL_KERNEL_ATTRIBUTES));
    assert_eq!([&built, &loaded].map(attributes), ["vec_type_hint(int)", ""]);
}

#[test]
fn objects_headers_and_libraries_link_through_binaries() {
    let client = Client::new();
    let (header, main) = (
        client.source("int six(void);"),
        client.source("#include \"a/six.h\"\nkernel void answer(global int *x) { *x = 7 * six(); }"),
    );
    let mut name = c"a/six.h".as_ptr();
    assert_eq!(cl!(clCompileProgram(*main, 0, null(), null(), 1, &*header, &mut name, None, null_mut())), CL_SUCCESS);
    let library = link(&client, &[*compile(&client, "int six(void) { return 6; }")], c"-create-library").1.unwrap();
    let [main, library] = [main, library].map(|program| load(&client, &binary(&program)).unwrap());
    assert_eq!(binary_type(&client, &main), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    assert_eq!(binary_type(&client, &library), CL_PROGRAM_BINARY_TYPE_LIBRARY);

    let linked = link(&client, &[*main, *library], c"").1.unwrap();
    assert_eq!(answer(&client, &linked), 42);
    let (code, failed) = link(&client, &[*main], c"");
    assert!(code == CL_LINK_PROGRAM_FAILURE && client.log(&failed.unwrap()).contains("six"));
    assert!(matches!(link(&client, &[*main, *header], c""), (CL_INVALID_OPERATION, None)));
    assert!(matches!(link(&client, &[*main, *library], c"-nonsense"), (CL_INVALID_LINKER_OPTIONS, None)));
}

#[test]
fn a_binary_loads_and_gives_itself_back() {
    let client = Client::new();
    let bytes = binary(&client.build("kernel void answer(global int *x) { *x = (int)exp2(N + x[0]); }", "-D N=5.0f"));
    let loaded = load(&client, &bytes).unwrap();
    assert_eq!(binary_type(&client, &loaded), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    assert_eq!(build(&loaded, c""), CL_SUCCESS);
    assert_eq!((answer(&client, &loaded), binary(&loaded)), (32, bytes));
}

/// The files were written by the first build that had this format, and must never be made again.
#[test]
fn binaries_of_version_1_still_load() {
    let client = Client::new();
    let executable = load(&client, include_bytes!("binaries/version-1-executable.bin")).unwrap();
    assert_eq!(build(&executable, c""), CL_SUCCESS);
    assert_eq!(answer(&client, &executable), 42);

    let object = load(&client, include_bytes!("binaries/version-1-object.bin")).unwrap();
    let library = load(&client, include_bytes!("binaries/version-1-library.bin")).unwrap();
    assert_eq!(binary_type(&client, &library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    assert_eq!(answer(&client, &link(&client, &[*object, *library], c"").1.unwrap()), 42);
}

#[test]
fn a_truncated_altered_or_foreign_binary_is_refused() {
    let client = Client::new();
    let bytes = binary(&client.build(INCREMENT, ""));
    for index in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[index] ^= 1 << (index % 8);
        assert_eq!(load(&client, &altered).err(), Some(CL_INVALID_BINARY), "altered at {index}");
        assert!(index == 0 || load(&client, &bytes[..index]).err() == Some(CL_INVALID_BINARY), "cut at {index}");
    }
    assert_eq!(load(&client, b"\x7fELF\x02\x01\x01 and so on").err(), Some(CL_INVALID_BINARY));
}

#[test]
fn a_build_of_a_binary_forgets_the_options_of_the_last() {
    let client = Client::new();
    let program = load(&client, &binary(&client.build("kernel void idle() {}", "-cl-std=CL3.0"))).unwrap();
    for (options, refusal) in [(c"-cl-uniform-work-group-size", Some(CL_INVALID_WORK_GROUP_SIZE)), (c"", None)] {
        assert_eq!(build(&program, options), CL_SUCCESS);
        assert_eq!(client.try_launch(&client.kernel_named(&program, "idle"), &[], &[3], Some(&[2])).err(), refusal);
        client.finish();
    }
}

#[test]
fn each_build_of_a_binary_starts_afresh() {
    let client = Client::new();
    let source = "int count = 41; kernel void answer(global int *out) { if (!get_global_id(0)) *out = ++count; }";
    let program = load(&client, &binary(&client.build(source, "-cl-std=CL3.0"))).unwrap();
    for (options, refusal) in [(c"", None), (c"-cl-uniform-work-group-size", Some(CL_INVALID_WORK_GROUP_SIZE))] {
        assert_eq!(build(&program, options), CL_SUCCESS);
        assert_eq!([answer(&client, &program), answer(&client, &program)], [42, 43]);
        let (kernel, out) = (client.kernel_named(&program, "answer"), client.zeroed::<i32>(1));
        assert_eq!(client.try_launch(&kernel, &[&out], &[3], Some(&[2])).err(), refusal);
        client.finish();
    }
}

//! Each of the benchmark kernels gives the same results by way of clang, with and without its optimiser.

use std::ffi::c_void;
use std::fs;

use ferrocl::Config;
use ferrocl_runtime::{self as runtime, Built, Device, Spirv};
use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Argument, Buffer, Client, Local, Owned, Program, cl, made};

use crate::tools::{build, files, translate};

/// The value of a line such as `// launch: …`.
fn header<'a>(source: &'a str, key: &str) -> Option<&'a str> {
    source.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(": "))
}

/// The places of a separator that are outside all parentheses.
fn outermost<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_outside = |&at: &usize| text[..at].matches('(').count() == text[..at].matches(')').count();
    text.match_indices(separator).map(|(at, _)| at).filter(is_outside)
}

fn list(text: &str) -> Vec<&str> {
    let ends = Vec::from_iter(outermost(text, ",").chain([text.len()]));
    let starts = [0].into_iter().chain(ends.iter().map(|end| end + 1));
    starts.zip(&ends).map(|(start, &end)| text[start..end].trim()).filter(|item| !item.is_empty()).collect()
}

fn within_parentheses(text: &str) -> Option<&str> {
    text.strip_prefix('(')?.strip_suffix(')')
}

/// Evaluates the arithmetic that the headers use.
fn number(text: &str) -> f64 {
    for operator in [" << ", " + ", " - ", " * ", " // "] {
        if let Some(at) = outermost(text, operator).last() {
            let (x, y) = (number(&text[..at]), number(&text[at + operator.len()..]));
            return match operator {
                " << " => x * y.exp2(),
                " + " => x + y,
                " - " => x - y,
                " * " => x * y,
                _ => (x / y).floor(),
            };
        }
    }
    within_parentheses(text).map_or_else(|| text.parse().unwrap(), number)
}

/// Numbers of a type such as `f32`.
fn encode(ty: &str, numbers: impl Iterator<Item = f64>) -> Vec<u8> {
    let size = ty[1..].parse::<usize>().unwrap() / 8;
    let bits: fn(f64) -> u64 = match ty {
        "f32" => |number| (number as f32).to_bits().into(),
        "f64" => f64::to_bits,
        _ => |number| number as i64 as u64,
    };
    numbers.flat_map(|number| bits(number).to_le_bytes().into_iter().take(size)).collect()
}

fn decode(ty: &str, bytes: &[u8]) -> Vec<f64> {
    let number = |bytes: &[u8]| match ty {
        "f32" => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
        "f64" => f64::from_le_bytes(bytes.try_into().unwrap()),
        _ => bytes.iter().rfold(0.0, |high, &low| high * 256.0 + f64::from(low)),
    };
    bytes.chunks(ty[1..].parse::<usize>().unwrap() / 8).map(number).collect()
}

fn uniform(count: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    let mut state = 7u64;
    (0..count as usize).map(move |_| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        low + (high - low) * (state >> 11) as f64 / (1u64 << 53) as f64
    })
}

struct Scalar(Vec<u8>);

impl Argument for Scalar {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0.len(), self.0.as_ptr().cast())
    }
}

/// An argument other than the result, as `tests/benchmarks/workload.py` describes it.
fn input(client: &Client, name: &str, operands: &[&str]) -> Box<dyn Argument> {
    let operand = |index: usize, default| operands.get(index).map_or(default, |text| number(text));
    let bytes = match name {
        "scratch" => return Box::new(Local(operand(0, 0.0) as usize)),
        "rgba8_image" => {
            let (width, height) = (operand(0, 0.0), operand(1, 0.0));
            let mut pixels = encode("u8", uniform(4.0 * width * height, 0.0, 256.0));
            let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
            let (size, flags, host) = ([width as usize, height as usize], CL_MEM_COPY_HOST_PTR, pixels.as_mut_ptr());
            let create =
                |code| cl!(clCreateImage2D(*client.context, flags, &format, size[0], size[1], 0, host.cast(), code));
            return Box::new(Owned::memory(made(create).unwrap()));
        }
        "uniform" => encode(operands[0], uniform(operand(1, 0.0), operand(2, 0.0), operand(3, 1.0))),
        "integers" => encode(operands[0], uniform(operand(1, 0.0), 0.0, operand(2, 0.0))),
        "offsets" => {
            let lengths = uniform(operand(0, 0.0) + 1.0, 0.0, operand(1, 0.0) + 1.0);
            encode("i32", lengths.scan(0.0, |end, length| Some(std::mem::replace(end, *end + length.floor()))))
        }
        ty => return Box::new(Scalar(encode(ty, [operand(0, 0.0)].into_iter()))),
    };
    Box::new(client.buffer(&bytes))
}

/// The type of the result, and what each program gives.
fn run<'a>(client: &Client, source: &'a str, programs: &[Program]) -> (&'a str, Vec<Vec<u8>>) {
    let call = |text: &'a str| text.split_at(text.find('(').unwrap());
    let calls = list(header(source, "args").unwrap()).into_iter().map(call);
    let calls = Vec::from_iter(calls.map(|(name, operands)| (name, list(within_parentheses(operands).unwrap()))));
    let [("out", result), others @ ..] = &calls[..] else { panic!("the first argument is the result") };
    let inputs = Vec::from_iter(others.iter().map(|(name, operands)| input(client, name, operands)));
    let sizes =
        |text| Some(Vec::from_iter(list(within_parentheses(text)?).into_iter().map(|size| number(size) as usize)));
    let launch = Vec::from_iter(list(header(source, "launch").unwrap()).into_iter().map(sizes));
    let run = |program| {
        let out: Buffer<u8> = client.zeroed(encode(result[0], [0.0].into_iter()).len() * number(result[1]) as usize);
        let arguments = Vec::from_iter([&out as &dyn Argument].into_iter().chain(inputs.iter().map(Box::as_ref)));
        client.launch(
            &client.kernel_named(program, "run"),
            &arguments,
            launch[0].as_ref().unwrap(),
            launch[1].as_deref(),
        );
        client.read(&out)
    };
    (result[0], programs.iter().map(run).collect())
}

#[test]
fn each_kernel_gives_what_its_source_gives() {
    let client = Client::new();
    for path in files("../../../kernels/benchmarks", "cl") {
        println!("{}", path.display());
        let source = fs::read_to_string(&path).unwrap();
        let [plain, optimised] = ["-O0", "-O2"].map(|level| build(&client, &translate(&source, level)));
        let (ty, results) = run(&client, &source, &[client.build(&source, ""), plain, optimised]);
        assert!(results[0].iter().any(|&byte| byte != 0), "the result is all zeros");
        for found in results[1..].iter().filter(|&found| *found != results[0]) {
            // The two compilers do not always fuse the same products and sums.
            let (found, expected) = (decode(ty, found), decode(ty, &results[0]));
            let tolerance = header(&source, "tolerance").map_or(if ty == "f32" { 1e-4 } else { 1e-10 }, number);
            let tolerance = if ty.starts_with('f') { tolerance } else { 0.0 };
            let typical = expected.iter().map(|number| number.abs()).sum::<f64>() / expected.len() as f64;
            let is_close = |(x, y): &(&f64, &f64)| (*x - *y).abs() <= tolerance * (y.abs() + typical);
            let outliers = found.iter().zip(&expected).filter(|pair| !is_close(pair)).count();
            let allowed = header(&source, "outliers").map_or(0.0, number) * expected.len() as f64;
            assert!(outliers as f64 <= allowed, "{outliers} of {} results differ", expected.len());
        }
    }
}

#[test]
fn a_grid_stride_loop_keeps_its_group_in_step() {
    let source = "kernel void run(global float *x, int n) {
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) x[i] += 1;
    }";
    let device = Device::new(Config::default());
    let stores = |built: Built| {
        let ir = built.program.unwrap().kernel("run").unwrap().explain(None, None).unwrap().ir();
        [" store ", " maskedstore "].map(|store| ir.matches(store).count())
    };
    let spirv = Spirv::read(&translate(source, "-O2")).unwrap();
    let expected = stores(runtime::Program::build(&device, source.as_bytes(), ""));
    assert_eq!(stores(runtime::Program::build_spirv(&device, &spirv, "")), expected);
    assert_ne!(expected[0], 0);
}

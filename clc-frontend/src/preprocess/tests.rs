use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::options::Stage;

struct Run {
    /// Each token's spelling, file and line.
    tokens: Vec<(String, String, u32)>,
    log: String,
    written: Vec<u8>,
}

impl Run {
    fn text(&self) -> String {
        self.tokens.iter().map(|token| token.0.as_str()).collect::<Vec<_>>().join(" ")
    }
}

fn run_with(source: &[u8], options: &str, headers: &[(&str, &[u8])]) -> Run {
    let options = Options::parse(options, Stage::Build).unwrap();
    let device = Device { extensions: &["cl_khr_fp64"], features: &["__opencl_c_images"], ..Device::MINIMAL };
    let (mut sources, mut symbols) = (SourceMap::default(), Symbols::default());
    let mut diagnostics = Diagnostics::new(options.warnings, options.warning_exceptions);
    let input = Input { source, headers, options: &options, device: &device };
    let tokens = preprocess(&input, &mut sources, &mut symbols, &mut diagnostics);
    let describe = |token: &Token| {
        let position = sources.position(token.location).unwrap();
        (String::from_utf8_lossy(token.kind.spelling(&symbols)).into(), position.file.to_string(), position.line)
    };
    let written = write_source(&tokens, &sources, &symbols);
    Run { tokens: tokens.iter().map(describe).collect(), log: diagnostics.render(&sources), written }
}

fn run(source: impl AsRef<[u8]>) -> Run {
    run_with(source.as_ref(), "", &[])
}

#[track_caller]
fn check(source: impl AsRef<[u8]>, expected: &str) {
    let run = run(source);
    assert_eq!((run.text().as_str(), run.log.as_str()), (expected, ""));
}

#[track_caller]
fn fails(source: impl AsRef<[u8]>, message: &str) {
    let log = run(source).log;
    assert!(log.starts_with("error") && log.contains(message), "{log}");
}

#[test]
fn cuts_tokens() {
    check(
        "a+++b<<=1.e+5f..x...0x1p-3 'a' L\"\\\"\" <: %> größe",
        "a ++ + b <<= 1.e+5f..x...0x1p-3 'a' L\"\\\"\" [ } größe",
    );
    check("a/**/b//c\\\nd\ne/*\n*\\\n/f??(", "a b e f [");
}

#[test]
fn reads_files_as_editors_save_them() {
    check(b"\xef\xbb\xbf#define A lo\\\r\nng \\ \r\n 1 // \xff\r\nA /* \xe9 */ __LINE__\rB __LINE__\0", "long 1 4 B 5");
}

#[test]
fn reads_a_line_of_any_length() {
    let sum = "1 + ".repeat(6000) + "1";
    check(format!("#define SUM {sum}\nSUM"), &sum);
}

#[test]
fn pushes_and_pops_macros() {
    let [push, pop] = ["push", "pop"].map(|verb| format!("\n#pragma {verb}_macro(\"A\")\n"));
    check(format!("{push}#define A 1{push}#undef A\n#define A 2\nA{pop}A{pop}A{pop}A"), "2 1 A A");
    check("_Pragma(\"push_macro(\\\"CHAR_BIT\\\")\")\n#undef CHAR_BIT\n#pragma pop_macro(\"CHAR_BIT\")\nCHAR_BIT", "8");
}

#[test]
fn rescans_without_recursing() {
    check("#define a a b\n#define b a\na b", "a a a b");
    check("#define f(x) x*g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g");
    check("#define id(x) x\n#define r id(r)\nid(id(1)) r id(id)(2) id", "1 r id ( 2 ) id");
    check("#define f(x) [x]\n#define open f(\nopen 1) f\n(\n2) f()", "[ 1 ] [ 2 ] [ ]");
    check("#define half float\n#define sin(x) native_sin(x)\nhalf sin(1)", "float native_sin ( 1 )");
}

#[test]
fn pastes_and_stringifies() {
    check("#define j(a,b,c) a##b##c\nj(1,2,3) j(,4,) j(,,) j(x y,,z w) j(<,<,=)", "123 4 x yz w <<=");
    check("#define s(x) #x\ns( a  +\n\"b\\n\" '\"' \\n) s()", r#""a + \"b\\n\" '\"' \n" """#);
    check(
        "#define s(x) #x\n#define t(x) s(x)\n#define D /a/b-1\n#define E\nt(D/c.h) t(x E+)",
        "\"/a/b-1/c.h\" \"x +\"",
    );
}

#[test]
fn takes_variable_arguments() {
    check("#define p(f,...) q(f,##__VA_ARGS__)\np(1) p(1,2,(3,4))", "q ( 1 ) q ( 1 , 2 , ( 3 , 4 ) )");
    check("#define p(rest...) #rest rest\np(1, 2) p()", "\"1, 2\" 1 , 2 \"\"");
}

#[test]
fn chooses_groups() {
    check("#if 0\n it's @ \"/*\"\n#bad\n#if (\n#else\n#endif\n#elif 1\na\n#elif 1/0\n#else\nb\n#endif", "a");
    check("#define f(x) [x]\nf(\n#ifdef f\n1\n#else\n2\n#endif\n)", "[ 1 ]");
    for condition in [
        "-1 < 0 && -1 > 0u && (1 ? -1 : 0u) > 0",
        "1 || 1 / 0",
        "2 + 3 * 4 == 14 && 1 << 62 > 0 && -8 >> 1 == -4 && 7 % -4 == 3",
        "'\\n' == 10 && '\\377' < 0 && 'a' == 0x61 && 010 == 8 && ~0ULL == 18446744073709551615",
        "defined M_PI && !defined(nothing) && !nothing && true && !defined __clang__",
        "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__ && __SIZEOF_POINTER__ == 8",
        "__has_builtin(__builtin_bswap32) && !__has_builtin(sin)",
        "__has_builtin(__builtin_expect) && !__has_builtin(other) && !__has_include(<no/such.h>)",
    ] {
        check(format!("#if {condition}\nyes\n#endif"), "yes");
    }
}

#[test]
fn keeps_known_pragmas() {
    check(
        "#define N 4\n#pragma unroll N\n#pragma unrol @\n#pragma OPENCL N\na",
        "#pragma unroll 4  #pragma OPENCL N  a",
    );
    check("#define P(x) _Pragma(#x)\n#define id(x) x\nid(a P(pack(1)) b)", "a #pragma pack ( 1 )  b");
}

#[test]
fn predefines_what_the_device_and_options_say() {
    let source = b"__OPENCL_C_VERSION__ __opencl_c_images __IMAGE_SUPPORT__ cl_khr_fp64 cl_khr_fp16 CLK_FLOAT A F(1)";
    assert_eq!(run_with(source, "", &[]).text(), "120 __opencl_c_images 1 1 cl_khr_fp16 4318 A F ( 1 )");
    assert_eq!(run_with(source, "-cl-std=CL3.0 -DA -D F(x)=#x", &[]).text(), "300 1 1 1 cl_khr_fp16 4318 1 \"1\"");
    check("#define M_PI 3\n#undef NULL\nM_PI NULL\n#line 70 \"x.c\"\n__LINE__ __FILE__", "3 NULL 70 \"x.c\"");
    assert_eq!(run("M_2_SQRTPI").text().parse(), Ok(std::f64::consts::FRAC_2_SQRT_PI));
}

#[test]
fn includes_headers() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("a b")).unwrap();
    std::fs::write(folder.path().join("a b/outer.h"), "#include \"once.h\"\n#include \"../a b/once.h\"").unwrap();
    std::fs::write(folder.path().join("a b/once.h"), "#pragma once\nonce").unwrap();
    let headers: [(_, &[u8]); 3] = [
        ("e/x.h", b"#include \"../guarded.h\"\n"),
        ("guarded.h", b"#ifndef G\n#define G\nguarded\n#endif\n"),
        ("partly.h", b"#ifndef P\n#define P\n#endif\nafter"),
    ];
    let source = "#define S(x) #x\n#include S(e/x.h)\n#include <e//x.h>\n#undef G\n#include \"guarded.h\"\n\
                  #include <partly.h>\n#include <partly.h>\n#include \"a b/outer.h\"";
    let run = run_with(source.as_bytes(), &format!("-I '{}'", folder.path().display()), &headers);
    assert_eq!((run.text().as_str(), run.log.as_str()), ("guarded guarded after after once", ""));
}

#[test]
fn reports_mistakes() {
    fails("#include \"missing.h\"", "`missing.h`");
    fails("#if 1\n", "no `#endif`");
    fails("#if 1 +\n#endif", "expected a value");
    fails("#if 0\n#else\n#else\n#endif", "after `#else`");
    fails("#define f(a,b)\nf(1)", "1 given, 2 wanted");
    fails("#define f(a) a##+\nf(x)", "`x+`");
    fails("#define f(a) #b", "`#` must");
    fails("#pragma push_macro(A)", "name of a macro");
    fails(b"\xff\xfei\0n\0t\0", "`<source>` is encoded as UTF-16");
    fails("a /* b", "never ends");
    fails("\"abc\n", "missing closing \"");
    fails("#line 124 \"other.c\"\n#error stop here", "other.c:124:2");
}

#[test]
fn renders_the_log() {
    let source = b"#define BAD 1 @\n#warning careful\n/* \xff */ int a = BAD;";
    insta::assert_snapshot!(run(source).log, @r"
    warning: #warning careful
     --> <source>:2:2
      |
    2 | #warning careful
      |  ^^^^^^^
    error: stray `@` in the program
     --> <source>:3:17
      |
    3 | /* � */ int a = BAD;
      |                 ^^^
    note: expanded from this macro
     --> <source>:1:15
      |
    1 | #define BAD 1 @
      |               ^
    ");
    assert!(!run_with(source, "-w", &[]).log.contains("careful"));
    assert!(run_with(source, "-Werror", &[]).log.starts_with("error: #warning"));
    let log = run("é ".repeat(20_000) + &"@ ".repeat(20_000)).log;
    assert!(log.len() < 20_000 && log.contains("<source>:1:60001") && log.contains("first 20 errors"), "{log}");
}

#[test]
fn written_source_is_not_expanded_again() {
    let first = run("#define a a+1\n#undef M_PI\na M_PI _Pragma(\"unroll 2\") - -\n#line 9 \"q\\\"\\\\\"\nb\n\nc");
    assert_eq!(run_with(&first.written, "-Db=2", &[]).tokens, first.tokens);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_fails_cleanly_or_survives_being_written(pieces in prop::collection::vec(prop::sample::select(&[
        "\n#define ", "\n#if ", "\n#else\n", "\n#endif\n", "\n#undef ", "\n#line 7\n", "\n#pragma unroll ", "\n", "f", "g",
        "f(", "g(x,y)", "x", "(", ")", ",", " ", " ", "1", "##", "...", "'", "\"s\"", "\\\n", "/*", "*/", "é", "-",
        "_Pragma(\"pack\")", "defined ", "__LINE__", "\n#define f(x) #x x g\n", "\n#define g(x,y...) x##y f(y)\n",
    ][..]), 0..24)) {
        let first = run(pieces.concat());
        let spelt_like_a_directive = first.tokens.iter().any(|token| token.0 == "#");
        if !first.log.contains("error") && !spelt_like_a_directive {
            prop_assert_eq!(run(&first.written).text(), first.text());
        }
    }
}

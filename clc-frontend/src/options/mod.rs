//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

mod words;

use std::path::PathBuf;

use ferrocl_builtins::Version;

use crate::warning::{Exceptions, Warnings};

/// The call that the options were given to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Build,
    Compile,
    Link,
}

/// A `-D` or `-U` option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// `name` includes any parameter list.
    Define {
        name: String,
        body: String,
    },
    Undefine(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("the options end inside quotes or after a backslash: {0}")]
    Unterminated(String),
    #[error("unknown option `{0}`")]
    Unknown(String),
    #[error("option `{0}` needs a value")]
    MissingValue(String),
    #[error("option `{0}` names no supported version of OpenCL C; use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1")]
    UnsupportedVersion(String),
    #[error("option `{0}` is only for clLinkProgram")]
    OnlyForLinking(String),
    #[error("option `{0}` is not for clLinkProgram")]
    NotForLinking(String),
    #[error("option `-enable-link-options` needs `-create-library`")]
    LinkOptionsWithoutLibrary,
}

/// Parsed options. An option that includes others sets their fields too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub stage: Stage,
    pub macros: Vec<MacroOption>,
    pub include_directories: Vec<PathBuf>,
    pub version: Version,
    pub warnings: Warnings,
    pub warning_exceptions: Exceptions,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub opt_disable: bool,
    /// `-g`, under which a kernel is also told why it could not enqueue a command.
    pub debug_information: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    pub uniform_work_group_size: bool,
    pub create_library: bool,
    pub enable_link_options: bool,
    /// No option sets it: the runtime does, for its tools.
    pub detail: ferrocl_ir::Detail,
}

impl Options {
    pub fn parse(text: &str, stage: Stage) -> Result<Self, OptionError> {
        Self::of_words(split(text)?, stage)
    }

    /// For a program that is not source, and so has no use for a version of OpenCL C.
    pub fn parse_without_version(text: &str, stage: Stage) -> Result<Self, OptionError> {
        Self::of_words(split(text)?.filter(|word| !word.starts_with("-cl-std=")), stage)
    }

    /// The options as a program binary holds them, which is by the rules of a POSIX shell.
    pub fn to_stored(text: &str) -> String {
        words::join(&words::split(text).unwrap_or_default())
    }

    /// The reverse of [`Self::to_stored`].
    pub fn from_stored(stored: &str) -> Result<String, OptionError> {
        shlex::split(stored).map(|words| words::join(&words)).ok_or_else(|| OptionError::Unterminated(stored.into()))
    }

    fn of_words(mut words: impl Iterator<Item = String>, stage: Stage) -> Result<Self, OptionError> {
        let mut options = Self { stage, ..Self::default() };
        while let Some(word) = words.next() {
            // In a binary, a CRLF line ending may have left its first half on the word.
            let word = word.trim();
            if word.is_empty() || options.set_common(word) {
                continue;
            }
            if options.set_for_linking(word) {
                if stage != Stage::Link {
                    return Err(OptionError::OnlyForLinking(word.to_owned()));
                }
            } else {
                options.set_for_compiling(word, &mut words)?;
                if stage == Stage::Link {
                    return Err(OptionError::NotForLinking(word.to_owned()));
                }
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        options.unsafe_math |= options.fast_relaxed_math;
        options.finite_math_only |= options.fast_relaxed_math;
        options.no_signed_zeros |= options.unsafe_math;
        options.mad_enable |= options.unsafe_math;
        Ok(options)
    }

    fn set_common(&mut self, word: &str) -> bool {
        match word {
            "-cl-denorms-are-zero" => self.denorms_are_zero = true,
            // Editions of the specification spell this option both ways.
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => self.no_signed_zeros = true,
            "-cl-unsafe-math-optimizations" => self.unsafe_math = true,
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-fast-relaxed-math" => self.fast_relaxed_math = true,
            "-cl-no-subgroup-ifp" => {}
            _ => return false,
        }
        true
    }

    fn set_for_linking(&mut self, word: &str) -> bool {
        match word {
            "-create-library" => self.create_library = true,
            "-enable-link-options" => self.enable_link_options = true,
            _ => return false,
        }
        true
    }

    fn set_for_compiling(&mut self, word: &str, rest: &mut impl Iterator<Item = String>) -> Result<(), OptionError> {
        match word {
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-opt-disable" => self.opt_disable = true,
            "-g" => self.debug_information = true,
            "-cl-mad-enable" => self.mad_enable = true,
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            "-w" => self.warnings = Warnings::Ignore,
            "-Werror" if self.warnings != Warnings::Ignore => self.warnings = Warnings::AsErrors,
            "-Wno-error" if self.warnings != Warnings::Ignore => self.warnings = Warnings::Report,
            "-Wno-everything" => self.warning_exceptions.silence_all(),
            _ if let Some(option) = word.strip_prefix("-W") => self.warning_exceptions.add(option),
            // These ask for what always holds, or grant a freedom that is not used.
            "-cl-kernel-arg-info" | "-cl-strict-aliasing" | "-cl-fp32-correctly-rounded-divide-sqrt" => {}
            _ if let Some(name) = word.strip_prefix("-cl-std=") => {
                self.version = version_named(name).ok_or_else(|| OptionError::UnsupportedVersion(word.to_owned()))?;
            }
            _ => {
                let Some((option @ ("-D" | "-U" | "-I"), attached)) = word.split_at_checked(2) else {
                    return Err(OptionError::Unknown(word.to_owned()));
                };
                let value = if attached.is_empty() { rest.next() } else { Some(attached.to_owned()) };
                let value = value.ok_or_else(|| OptionError::MissingValue(option.to_owned()))?;
                match option {
                    "-I" => self.include_directories.push(value.into()),
                    "-U" => self.macros.push(MacroOption::Undefine(value)),
                    _ => {
                        let (name, body) = value.split_once('=').unwrap_or((&value, "1"));
                        self.macros.push(MacroOption::Define { name: name.to_owned(), body: body.to_owned() });
                    }
                }
            }
        }
        Ok(())
    }
}

fn version_named(name: &str) -> Option<Version> {
    Some(match name.strip_prefix("CL").or(name.strip_prefix("cl"))? {
        "1.0" => Version::V1_0,
        "1.1" => Version::V1_1,
        "1.2" => Version::V1_2,
        "2.0" => Version::V2_0,
        "3.0" => Version::V3_0,
        "3.1" => Version::V3_1,
        _ => return None,
    })
}

fn split(text: &str) -> Result<impl Iterator<Item = String>, OptionError> {
    words::split(text).map(Vec::into_iter).ok_or_else(|| OptionError::Unterminated(text.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(text: &str) -> Options {
        Options::parse(text, Stage::Build).unwrap()
    }

    #[test]
    fn definitions_keep_their_code() {
        let defined = [("STEP", "f(a,b);g(c);"), ("S(x)", "#x"), ("ON", "1"), ("E", ""), ("T", "\"a\""), ("W", "a b")];
        let expected = defined.map(|(name, body)| MacroOption::Define { name: name.into(), body: body.into() });
        assert_eq!(build(r#"-D STEP=f(a,b);g(c); -D 'S(x)=#x' -DON -DE= -DT=\"a\" -DW="a b""#).macros, expected);
    }

    #[test]
    fn directories_are_attached_apart_quoted_or_escaped() {
        let options = build("-Ia -I b\r\n-I \"c d\" -I'e f' -I g\\ h");
        assert_eq!(options.include_directories, ["a", "b", "c d", "e f", "g h"].map(PathBuf::from));
    }

    #[test]
    fn stored_options_keep_their_meaning() {
        let by_shell = Options::from_stored(r"-DX=a'b -w c'd -cl\-opt-\disable").unwrap();
        assert!(build(&by_shell).opt_disable && build(&by_shell).warnings != Warnings::Ignore);
        let text = r"-I /o'brien -cl-std=CL3.0 -DX='\''";
        assert_eq!(build(&Options::from_stored(&Options::to_stored(text)).unwrap()), build(text));
    }

    #[test]
    fn options_include_others() {
        let options = build("-cl-fast-relaxed-math -w -Werror");
        assert!(options.unsafe_math && options.finite_math_only && options.no_signed_zeros && options.mad_enable);
        assert_eq!(options.warnings, Warnings::Ignore);
    }

    #[test]
    fn errors_name_the_option() {
        for (text, stage, named) in [
            ("-w -frobnicate", Stage::Build, "`-frobnicate`"),
            ("-D", Stage::Build, "`-D`"),
            ("-cl-std=CLC++", Stage::Compile, "`-cl-std=CLC++`"),
            ("-create-library", Stage::Build, "`-create-library`"),
            ("-DX", Stage::Link, "`-DX`"),
            ("-enable-link-options", Stage::Link, "`-enable-link-options`"),
            ("-I \"a", Stage::Build, "-I \"a"),
        ] {
            let message = Options::parse(text, stage).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }
}

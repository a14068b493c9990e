"""The check for import cycles sees each way to write an import, and nothing else."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/import_cycles.py"
ROOT = "mod high; mod low; pub use high::{Thing as Renamed}; pub mod facade { pub use crate::high::Thing; }"
HIGH = "use crate::low::inner; #[macro_export] macro_rules! shout { () => {} }"


def check(crate: Path, inner: str) -> subprocess.CompletedProcess[str]:
    (crate / "src/low").mkdir(parents=True)
    for name, text in {"lib.rs": ROOT, "high.rs": HIGH, "low/mod.rs": "pub mod inner;", "low/inner.rs": inner}.items():
        (crate / "src" / name).write_text(text)
    return subprocess.run([SCRIPT, crate], capture_output=True, text=True)


@pytest.mark.parametrize(
    "inner",
    [
        "use crate::high::Thing;",
        "use crate::{low, high::{self, Thing}};",
        "use crate::Renamed;",
        "use crate::facade::Thing;",
        "use super::super::high;",
        "mod deeper { use super::super::super::high; }",
        "fn f<'a>(quote: &'a char) { if *quote == '\"' { crate::high::g::<u8>() } }",
        "fn f() { crate::shout!() }",
    ],
)
def test_a_cycle_is_named(tmp_path: Path, inner: str) -> None:
    result = check(tmp_path, inner)
    assert result.returncode == 1
    assert "`high` imports `low`" in result.stderr and "low/inner.rs" in result.stderr


@pytest.mark.parametrize(
    "inner",
    [
        "use super::high; pub(crate) fn f() {}",
        '/// See [`crate::high`].\nconst TEXT: &str = r#"" crate::high"#;',
        "mod tests { use crate::high; }",
    ],
)
def test_what_is_no_import_is_passed_over(tmp_path: Path, inner: str) -> None:
    assert check(tmp_path, inner).returncode == 0

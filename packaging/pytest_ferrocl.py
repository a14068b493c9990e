"""`pytest --ferrocl-check`: a test fails if FerroCL finds a fault in a command that it has enqueued.

The driver is told through the environment which test is running and what that accepts. It appends its findings to a
file of this process's own, which is read after each phase of a test.
"""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

CHECKER = "ferrocl-checker"
MARKER = "ferrocl_accept"
MARKER_KEYS = ("kind", "kernel", "file", "line", "excerpt", "object")
REPORT = "FERROCL_CHECK_REPORT"
NO_KERNEL = "no kernel ran on FerroCL with checks; `ferrocl run -- pytest` makes it the only platform"


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "fail the tests in whose OpenCL commands FerroCL finds a fault; FERROCL_CHECK chooses the kinds"
    parser.getgroup("ferrocl").addoption("--ferrocl-check", action="store_true", help=text)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # The driver reads its settings once, and a conftest.py may be the first to load it.
    if early_config.known_args_namespace.ferrocl_check:
        early_config.pluginmanager.register(Checker(early_config), CHECKER)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}({', '.join(MARKER_KEYS)}): accept the findings that agree in these")
    # The hook above is not called for a plugin that a conftest.py names.
    if config.getoption("ferrocl_check") and not config.pluginmanager.has_plugin(CHECKER):
        config.pluginmanager.register(Checker(config), CHECKER)


class Checker:
    def __init__(self, config: pytest.Config) -> None:
        folder = Path(tempfile.mkdtemp(prefix="ferrocl-pytest-"))
        self.report = folder / "findings"
        self.users_report = os.path.abspath(os.environ[REPORT]) if os.environ.get(REPORT) else None
        self.bytes_read = 0
        self.has_checked = False
        self.attempts: Counter[str] = Counter()
        # The findings of launches that no test enqueued, or that ended after their test.
        self.strays: list[str] = []
        self.environment = pytest.MonkeyPatch()
        self.environment.setenv("FERROCL_CHECK", os.environ.get("FERROCL_CHECK") or "all")
        self.environment.setenv(REPORT, str(self.report))
        config.add_cleanup(self.environment.undo)
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))

    def name_of(self, item: pytest.Item) -> str:
        """The test's id, in characters that the environment can hold.

        The driver reports a fault once for each name, so a test that is run again needs another to fail again.
        """
        name, attempt = item.nodeid.replace("\0", r"\0"), self.attempts[item.nodeid]
        return name.encode(errors="backslashreplace").decode() + (f" (attempt {attempt})" if attempt > 1 else "")

    def pass_on(self, lines: list[bytes]) -> None:
        """At once, since a later test may crash, and in one write, since other workers append too."""
        if self.users_report:
            with open(self.users_report, "ab", buffering=0) as file:
                file.write(b"".join(lines))

    def new_findings_of(self, test: str | None) -> list[str]:
        if not self.report.exists():
            return []
        self.has_checked = True
        with self.report.open("rb") as file:
            file.seek(self.bytes_read)
            lines = [line for line in file if line.endswith(b"\n")]
        self.bytes_read += sum(map(len, lines))
        self.pass_on(lines)
        own: list[str] = []
        for finding in map(json.loads, lines):
            if not finding.get("accepted"):
                (own if test is not None and finding.get("test") == test else self.strays).append(finding["text"])
        return own

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        accepted = [json.dumps(marker.kwargs, default=str) for marker in item.iter_markers(MARKER)]
        with pytest.MonkeyPatch.context() as environment:
            environment.setenv("FERROCL_TEST", self.name_of(item))
            environment.setenv("FERROCL_TEST_ACCEPTS", "\n".join(accepted))
            yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.attempts[item.nodeid] += 1
        os.environ["FERROCL_TEST"] = self.name_of(item)
        for marker in item.iter_markers(MARKER):
            if marker.args or not marker.kwargs or not set(marker.kwargs) <= set(MARKER_KEYS):
                pytest.fail(f"{MARKER} takes one or more of the keywords {', '.join(MARKER_KEYS)}", pytrace=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        text = "\n\n".join(self.new_findings_of(self.name_of(item)))
        if text and report.failed:
            report.sections.append(("FerroCL's findings", text))
        elif text:
            # A finding does not turn into a pass because the test is skipped or expected to fail.
            vars(report).pop("wasxfail", None)
            report.outcome, report.longrepr = "failed", text

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["ferrocl_report"] = self.users_report

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        # A worker's environment names the controller's own file.
        self.users_report = getattr(session.config, "workerinput", {}).get("ferrocl_report", self.users_report)
        self.pass_on([])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        has_checked, strays = getattr(node, "workeroutput", {}).get("ferrocl", (False, []))
        self.has_checked |= has_checked
        self.strays += strays

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.new_findings_of(None)
        to_controller = getattr(session.config, "workeroutput", None)
        if to_controller is not None:
            to_controller["ferrocl"] = (self.has_checked, self.strays)
            return
        if session.exitstatus == pytest.ExitCode.OK:
            if not self.has_checked and not session.config.option.collectonly:
                self.strays.append(NO_KERNEL)
            if self.strays:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.strays:
            terminalreporter.section("FerroCL, outside the tests", red=True)
            terminalreporter.line("\n\n".join(self.strays))

"""An exercise's tests as pytest collects them, ready to be run in any order and more than once."""

import contextlib
import inspect
import io
import math
import os
import sys
import threading
import traceback
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import _prepareconfig

from warpgrade.dtypes import numpy_dtype
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.spec import Sizes

_UNWANTED_PLUGINS = (
    "cacheprovider", "capture", "debugging", "doctest", "faulthandler", "junitxml", "logging",
    "pastebin", "stepwise", "threadexception", "unittest", "unraisableexception",
)  # fmt: skip
_MARKERS = (
    "speed: a test that is also run at the speed size",
    "part(name): the part whose function the test calls",
    "weight(number): the test's share of the points, where the others have 1",
)
_ENVIRONMENT = {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
# pytest keeps its state in the process: the environment, `sys.modules` and the import hooks.
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Case:
    """One test, with one set of its parameters."""

    item: pytest.Function
    sample: bool
    parameters: Mapping[str, Any]

    @property
    def name(self) -> str:
        name = self.item.nodeid.partition("::")[2]
        return f"sample::{name}" if self.sample else name

    @property
    def sentence(self) -> str:
        """The first line of its docstring, or else its name in words."""
        words = self.item.originalname.removeprefix("test_").replace("_", " ")
        return (inspect.getdoc(self.item.function) or words).split("\n")[0].rstrip(".")

    @property
    def title(self) -> str:
        shown = [
            f"{name}={value}"
            for name, value in self.parameters.items()
            if isinstance(value, int | float | str | tuple)
        ]
        return f"{self.sentence} ({', '.join(shown)})" if shown else self.sentence

    @property
    def weight(self) -> float:
        mark = self.item.get_closest_marker("weight")
        return mark.args[0] if mark else 1

    def at(self, size: Mapping[str, int]) -> "Case":
        return Case(self.item, self.sample, {**self.parameters, **size})

    def locate(self, error: BaseException | None = None) -> str:
        """`file:line` of where `error` left the test's file, or else of the test."""
        return _locate(self.item.path, error, (self.item.location[1] or 0) + 1)


@dataclass(frozen=True)
class TimedCase:
    """A test, and one of the sizes at which it is timed."""

    case: Case
    sizes: Sizes


class Suite:
    """An exercise's collected tests. It is also the pytest plugin that collects and runs them."""

    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise
        self.cases: list[Case] = []
        self.timed: list[TimedCase] = []
        self.timed_samples: list[TimedCase] = []
        """What a student pack times."""
        self._sizes = exercise.spec.speed.sizes if exercise.spec.speed else ()
        self._size = self._sizes[0].virtual if self._sizes else {}
        self._speed_only: set[object] = set()
        self._fixtures: dict[str, object] = {}
        self._raised: BaseException | None = None
        self._collection_error: ExerciseError | None = None

    def collect(self, session: pytest.Session) -> None:
        try:
            session.config.hook.pytest_collection(session=session)
        except SystemExit as error:
            place = _locate(self.exercise.hidden_tests, error, 1)
            raise ExerciseError(f"{place}: {explain(error)}") from error
        except pytest.UsageError:
            if not self._collection_error:
                raise
        if self._collection_error:
            raise self._collection_error
        self._sort(session.items)

    def execute(self, case: Case, run: object, rng: object) -> BaseException | None:
        """Run one case, and return what it raised. A skip or an xfail gives `Skipped`."""
        self._fixtures, self._raised = {"run": run, "rng": rng}, None
        if case.parameters:
            case.item.callspec.params.update(case.parameters)
        case.item.ihook.pytest_runtest_protocol(item=case.item, nextitem=None)
        raised, self._fixtures, self._raised = self._raised, {}, None
        return raised

    @pytest.fixture(name="run")
    def _run_fixture(self) -> object:
        return self._fixtures["run"]

    @pytest.fixture(name="rng")
    def _rng_fixture(self) -> object:
        return self._fixtures["rng"]

    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in _MARKERS:
            config.addinivalue_line("markers", marker)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        test = metafunc.definition
        if test.get_closest_marker("speed") and not test.get_closest_marker("parametrize"):
            self._speed_only.add(metafunc.function)
            for name in self._size.keys() & metafunc.fixturenames:
                metafunc.parametrize(name, [self._size[name]])

    def pytest_exception_interact(self, node: pytest.Item, call: pytest.CallInfo[Any]) -> None:
        if call.when == "collect" and call.excinfo and not self._collection_error:
            error = call.excinfo.value.__cause__ or call.excinfo.value
            place = _locate(node.path, error, 1)
            self._collection_error = ExerciseError(f"{place}: {explain(error)}")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and not self._raised:
            self._raised = pytest.skip.Exception() if report.skipped else call.excinfo.value
        return report

    def _sort(self, items: list[pytest.Item]) -> None:
        cases = [
            Case(item, item.path == self.exercise.sample_tests, _parameters(item))
            for item in items
            if isinstance(item, pytest.Function)
        ]
        cases = [case for case in cases if self._is_own(case)]
        self.cases = [case for case in cases if case.item.function not in self._speed_only]
        packed = self.exercise.samples_only
        file = self.exercise.sample_tests if packed else self.exercise.hidden_tests
        if not any(case.sample == packed for case in self.cases):
            advice = 'The name of each must start with "test_".'
            if part := self.exercise.spec.part:
                advice = f'Mark some with @pytest.mark.part("{part}").'
            raise ExerciseError(
                f"{file}:1: there are no tests{f' of {part}' * bool(part)}. {advice}"
            )
        if self.exercise.spec.speed:
            self.timed_samples = self._timed([case for case in cases if case.sample])
            self.timed = self._require_timed([it for it in cases if it.sample == packed], file)

    def _is_own(self, case: Case) -> bool:
        """Whether it tests this part. Raises `ExerciseError` if its marks make no sense."""
        weight, part = map(case.item.get_closest_marker, ("weight", "part"))
        number = weight.args[0] if weight and len(weight.args) == 1 else None
        if weight and not (isinstance(number, int | float) and 0 < number < math.inf):
            raise ExerciseError(f"{case.locate()}: a weight is a number above 0, as in weight(2).")
        spec = self.exercise.spec
        if not (part or spec.part):
            return True
        name = part.args[0] if part and part.args else None
        if not spec.part:
            raise ExerciseError(
                f'{case.locate()}: this test names a part, but the spec has no "parts".'
            )
        if name not in spec.part_names:
            marks = " or ".join(f'part("{each}")' for each in spec.part_names)
            raise ExerciseError(f"{case.locate()}: mark {case.name} with @pytest.mark.{marks}.")
        return bool(name == spec.part)

    def _timed(self, cases: list[Case]) -> list[TimedCase]:
        """Each marked test at each size; with no marks, the first test that takes the sizes."""
        marked = _marked(cases)
        tests: dict[object, Case] = {}
        for case in marked or cases:
            if self._size.keys() <= case.parameters.keys():
                tests.setdefault(case.item.function if marked else None, case)
        return [TimedCase(case, sizes) for case in tests.values() for sizes in self._sizes]

    def _require_timed(self, cases: list[Case], file: Path) -> list[TimedCase]:
        if timed := self._timed(cases):
            return timed
        place = marked[0].locate() if (marked := _marked(cases)) else f"{file}:1"
        raise ExerciseError(
            f"{place}: to be run at the speed size, a test needs the parameters "
            f"that the spec names there: {', '.join(self._size)}."
        )


@contextlib.contextmanager
def collect_tests(exercise: Exercise) -> Iterator[Suite]:
    """Collect the tests of one of an exercise's `parts`, ignoring the user's pytest settings."""
    for argument in exercise.spec.arguments.values():
        if argument.dtype:
            numpy_dtype(argument.dtype)  # So that a test can write astype("bfloat16").
    suite = Suite(exercise)
    # What a sample test prints is shown, so samples run before any hidden input is seen.
    files = [path for path in (exercise.sample_tests, exercise.hidden_tests) if path.is_file()]
    options = [
        *("-c", os.devnull, "--rootdir", str(exercise.folder), "--noconftest"),
        *("--confcutdir", str(exercise.folder), "--import-mode=importlib", "--strict-markers"),
        *("--tb=no", "-W", "ignore", *(f"-pno:{name}" for name in _UNWANTED_PLUGINS)),
    ]
    arguments = [*options, *map(str, files)]
    with _ONE_AT_A_TIME, _isolated(exercise.folder), _pytest_session(arguments, suite) as session:
        suite.collect(session)
        yield suite


@contextlib.contextmanager
def _pytest_session(arguments: list[str], plugin: Suite) -> Iterator[pytest.Session]:
    """What `pytest.main` does around its loop over the tests. Only this uses pytest's internals."""
    config = _prepareconfig(arguments, [plugin])
    try:
        session = pytest.Session.from_config(config)
        config._do_configure()
        config.hook.pytest_sessionstart(session=session)
        try:
            yield session
        finally:
            os.chdir(session.startpath)
            config.hook.pytest_sessionfinish(session=session, exitstatus=pytest.ExitCode.OK)
    finally:
        config._ensure_unconfigure()


def explain(error: BaseException) -> str:
    if isinstance(error, ExerciseError):
        return str(error)
    if isinstance(error, pytest.FixtureLookupError):
        return f'there is no fixture or parameter "{error.argname}".'
    detail = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {detail}"


@contextlib.contextmanager
def _isolated(folder: Path) -> Iterator[None]:
    """Let tests import the files beside them, and leave the process and the folder unchanged."""
    environment = {name: os.environ.get(name) for name in (*_ENVIRONMENT, "PYTEST_CURRENT_TEST")}
    modules, path, bytecode = set(sys.modules), list(sys.path), sys.dont_write_bytecode
    os.environ.update(_ENVIRONMENT)
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, bytecode
        for name in sys.modules.keys() - modules:
            if Path(getattr(sys.modules[name], "__file__", None) or "/").is_relative_to(folder):
                del sys.modules[name]
        for name, value in environment.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _marked(cases: list[Case]) -> list[Case]:
    return [case for case in cases if case.item.get_closest_marker("speed")]


def _parameters(item: pytest.Function) -> dict[str, Any]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def _locate(file: Path, error: BaseException | None, default: int) -> str:
    frames = traceback.extract_tb(error.__traceback__) if error else []
    lines = [frame.lineno for frame in frames if frame.filename == str(file)]
    if isinstance(error, SyntaxError) and error.filename == str(file):
        lines.append(error.lineno)
    return f"{file}:{lines[-1] if lines else default}"

"""Checks that Python, the packages and CUDA's toolkit suit each other."""

import platform
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from warpgrade import __version__
from warpgrade.dependencies import declared
from warpgrade.device.assembler import OLDEST_LINKER
from warpgrade.doctor.checks import Check, dotted, own_environment, pip
from warpgrade.doctor.probes import ProbeFailure, run_probe
from warpgrade.doctor.probes.toolkit import Compiled, Toolkit, compile_kernel
from warpgrade.languages import DEFAULT, LIBRARIES, PACKAGE_FOLDERS
from warpgrade.languages.cuda import CUDA
from warpgrade.toolchains.optional import INSTALLABLE, Installable

Versions = Mapping[str, str]
"""The version of each installed distribution, by its canonical name."""
Compilations = Mapping[str, Compiled | ProbeFailure]
"""The result of compiling a sample kernel, by the language's name."""

INCLUDED = {name: language for name, language in LIBRARIES.items() if name not in INSTALLABLE}
"""The languages that come with Warpgrade."""

_BINDINGS = ("cuda-bindings", "cuda-core")
_NO_BUILD_FOR_13 = (
    "No {0} for CUDA 13 that Warpgrade knows of is new enough, so {0} programs cannot be graded "
    "here. In an environment of its own, Warpgrade brings CUDA 12's, which the same driver runs."
)


def installed_versions() -> Versions:
    # In reverse, so that of two copies the one that Python imports is kept.
    found = reversed(list(metadata.distributions()))
    return {canonicalize_name(each.name): each.version for each in found if each.name}


def cuda_series(versions: Versions) -> int:
    """The major version of CUDA, 12 or 13, that every other package must be built for."""
    return 13 if versions.get("cuda-bindings", "").startswith("13.") else 12


def check_packages(versions: Versions, compiled: Compilations) -> Iterator[Check]:
    system = f"{platform.system()} {platform.release()}, {platform.machine()}"
    yield Check("Warpgrade", "ok", f"{__version__} on Python {platform.python_version()}, {system}")
    for language in INCLUDED.values():
        distributions = language.packages.distributions
        if "{cuda}" in distributions[0]:
            check = _check_build(language.title, distributions[0], versions)
        else:
            check = _check_family(language.title, distributions, versions)
        yield _require_compilation(check, compiled[language.name], versions)
        if language is DEFAULT:
            yield _check_family("CUDA bindings", _BINDINGS, versions)


def check_installable(toolchain: Installable, versions: Versions) -> Check:
    """`ok` only if the toolchain has compiled a kernel. It is optional."""
    title, command = toolchain.language.title, toolchain.command
    if not toolchain.is_installed:
        return Check(title, "note", f"Not installed. Only {toolchain.needed_by} need it.", command)
    if damaged := toolchain.contents().damaged():
        return Check(title, "problem", f"Files are missing or damaged in {damaged[0]}.", command)
    packages = _check_family(title, ("pyelftools",), versions)
    if toolchain.language is CUDA and packages.state != "ok":
        return packages
    compiled = run_probe(compile_kernel, toolchain.language.name, timeout_factor=3)
    if isinstance(compiled, ProbeFailure):
        remedy = f"rm -r {shlex.quote(str(toolchain.root))} && {command}"
        return Check(title, "problem", f"Cannot compile a kernel: {compiled}.", remedy)
    return Check(title, "ok", f"Compiles a kernel, with the toolchain in {toolchain.root}")


def numba_cuda(series: int) -> str:
    """The requirement that brings numba-cuda with the toolkit of that series."""
    return f"numba-cuda[cu{series}]{_requirement('numba-cuda', {}).specifier}"


def check_toolkit(toolkit: Toolkit | ProbeFailure, versions: Versions) -> Check:
    series = cuda_series(versions)
    wheels = numba_cuda(series)
    if isinstance(toolkit, ProbeFailure):
        detail = f"NVVM, NVRTC or nvJitLink does not load: {toolkit}."
        return Check("CUDA toolkit", "problem", detail, pip("reinstall", wheels))
    found = f"NVRTC {dotted(toolkit.nvrtc)}, nvJitLink {dotted(toolkit.nvjitlink)}"
    if {toolkit.nvrtc[0], toolkit.nvjitlink[0]} != {series}:
        detail = f"{found}, but the packages are for CUDA {series}."
        return Check("CUDA toolkit", "problem", detail, pip("reinstall", wheels))
    if toolkit.nvjitlink < (needed := max(toolkit.nvrtc, OLDEST_LINKER)):
        linker = "nvidia-nvjitlink-cu12" if series == 12 else "nvidia-nvjitlink"
        newer = f"{linker}>={dotted(needed)},<{series + 1}"
        detail = f"{found}: the linker must be {dotted(needed)} or later."
        return Check("CUDA toolkit", "problem", detail, pip("install", newer))
    return Check("CUDA toolkit", "ok", f"{found}, NVVM from {toolkit.source}")


def _require_compilation(
    check: Check, compiled: Compiled | ProbeFailure, versions: Versions
) -> Check:
    """Keep a language `ok` only if it compiled a kernel. Matching versions are not enough."""
    if check.state != "ok":
        return check
    if isinstance(compiled, Compiled):
        return Check(check.name, "ok", f"Compiles a kernel, with {check.detail}")
    detail = f"Cannot compile a kernel, with {check.detail}: {compiled}."
    return Check(check.name, "problem", detail, _reinstall(versions))


def _reinstall(versions: Versions) -> str:
    """The command that repairs the packages. It leaves CUDA 13's alone, as those are a host's."""
    if cuda_series(versions) == 13:
        return own_environment()
    prefixes = ("numpy", "cuda", *PACKAGE_FOLDERS)
    ours = (need for need in declared() if need.name.startswith(prefixes))
    return pip("reinstall", *map(str, ours))


def _check_family(title: str, names: tuple[str, ...], versions: Versions) -> Check:
    needs = [_requirement(name, versions) for name in names]
    if unmet := [need for need in needs if not _is_met(need, versions)]:
        detail = "; ".join(_describe_unmet(need, versions) for need in unmet)
        return Check(title, "problem", f"{detail}.", pip("install", *map(str, unmet)))
    return Check(title, "ok", ", ".join(f"{name} {versions[name]}" for name in names))


def _check_build(title: str, pattern: str, versions: Versions) -> Check:
    """Check a package that has a build for each CUDA series. Only one may be installed."""
    series = cuda_series(versions)
    need = _requirement(pattern.format(cuda=series), versions)
    plain, prefix = pattern.partition("-")[0], pattern.partition("{")[0]
    builds = sorted(name for name in versions if name == plain or name.startswith(prefix))
    if builds == [plain]:  # From conda or source, so its name gives no CUDA series.
        check = _check_family(title, (plain,), versions)
        # The index has that name only as source, which needs a whole toolkit to build.
        return replace(check, remedy=own_environment()) if check.remedy else check
    if builds and builds != [need.name]:
        listed = " and ".join(builds)
        detail = f"Found {listed}, but CUDA {series}'s bindings need {need.name} alone."
        remedy = f"{pip('uninstall', *builds)} && {pip('install', str(need))}"
        check = Check(title, "problem", detail, remedy)
    else:
        check = _check_family(title, (need.name,), versions)
    if series == 13 and check.remedy:
        detail = f"{check.detail} {_NO_BUILD_FOR_13.format(title)}"
        return replace(check, detail=detail, remedy=own_environment())
    return check


def _requirement(name: str, versions: Versions) -> Requirement:
    """Warpgrade's requirement on a package, adapted from the CUDA 12 one that it declares."""
    if cuda_series(versions) == 13 and name == "cuda-bindings":
        # cuda-core 1.3 refuses to load beside one before 13.5, though it does not declare that.
        oldest = "13.3" if versions.get("cuda-core", "").startswith("1.2.") else "13.5"
        return Requirement(f"cuda-bindings>={oldest},<14")
    declared_as = (name.replace("-cuda13x", "-cuda12x"), f"{name}-cuda12x")
    bounds = next((need.specifier for need in declared() if need.name in declared_as), "")
    return Requirement(f"{name}{bounds}")


def _is_met(need: Requirement, versions: Versions) -> bool:
    return need.name in versions and need.specifier.contains(versions[need.name], prereleases=True)


def _describe_unmet(need: Requirement, versions: Versions) -> str:
    if need.name not in versions:
        return f"{need.name} is not installed"
    return f"{need.name} is {versions[need.name]}, and Warpgrade needs {need.specifier}"

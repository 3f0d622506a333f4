"""Which Clang cmake/clang.cmake takes, among prefixes with only the files that it looks for."""

import os
import subprocess
from pathlib import Path

import pytest

SEARCH = Path(__file__).resolve().parents[2] / "cmake/clang.cmake"


def install(prefix, version):
    files = {
        "include/clang/Basic/Version.inc": f"#define CLANG_VERSION_MAJOR {version}\n",
        "include/llvm/ADT/StringRef.h": "",
        f"lib/clang/{version}/include/stddef.h": "",
        f"lib/libclang-cpp.so.{version}{'.1' if version >= 18 else ''}": "",
        f"lib/libLLVM-{version}.so": "",
    }
    for name, text in files.items():
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text(text)
    return prefix


def configure(root, versions, *options):
    """What CMake prints on a system that has these versions where Debian puts them."""
    for version in versions:
        install(root / f"usr/lib/llvm-{version}", version)
    (root / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(search NONE)
        set(CMAKE_SYSTEM_PREFIX_PATH "{root}/usr")
        include("{SEARCH}")
        message(STATUS "Resources: ${{APIO_CLANG_RESOURCES}}")
    """)
    command = [os.environ["CMAKE"], "-S", root, "-B", root / "build", "-G", "Ninja", *options]
    return subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


def assert_found(result, prefix, version):
    assert result.returncode == 0, result.stderr
    assert f"Found Clang {version}: {prefix}\n" in result.stdout
    assert f"Resources: {prefix}/lib/clang/{version}\n" in result.stdout


@pytest.mark.parametrize(
    ("versions", "taken"), [([16, 19, 22], 19), ([9, 16, 18, 22], 22), ([15, 16], 16)]
)
def test_19_is_preferred_and_then_the_newest(tmp_path, versions, taken):
    assert_found(configure(tmp_path, versions), tmp_path / f"usr/lib/llvm-{taken}", taken)


@pytest.mark.parametrize("variable", ["APIO_LLVM_ROOT", "CMAKE_PREFIX_PATH"])
def test_a_named_prefix_comes_first(tmp_path, variable):
    own = install(tmp_path / "my clang", 17)
    assert_found(configure(tmp_path, [19, 22], f"-D{variable}={own}"), own, 17)


def test_an_incomplete_one_is_passed_over(tmp_path):
    (install(tmp_path / "usr/lib/llvm-19", 19) / "lib/libLLVM-19.so").unlink()
    assert_found(configure(tmp_path, [16]), tmp_path / "usr/lib/llvm-16", 16)


def test_an_old_one_is_refused_by_name(tmp_path):
    old = tmp_path / "usr/lib/llvm-15"
    for result in configure(tmp_path, [15]), configure(tmp_path, [19], f"-DAPIO_LLVM_ROOT={old}"):
        assert result.returncode != 0
        assert f"{old} has Clang 15, which is too old" in result.stderr

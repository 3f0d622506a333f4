"""What a prefix holds, and the ways to build a solver on it without CMake."""

import re
import shlex

import pytest
from outside import LIBDIR, MPICC, ROOT, VERSION, refusal, run


def test_apio_cc(prefix, project):
    sources = ["solver.c", "physics.c"]
    run(prefix / "bin/apio-cc", MPICC, *sources, "-o", project.solver, cwd=project.source)
    results = project.check(prefix)
    assert "2 of 2 snapshots are sound" in run(prefix / "bin/apio", "verify", results)


def test_pkg_config_and_a_plain_compiler(prefix, project):
    def ask(*flags):
        return run("pkg-config", *flags, "apio", PKG_CONFIG_PATH=prefix / LIBDIR / "pkgconfig")

    assert ask("--modversion").strip() == VERSION
    for kind in ("FU", "LU"):
        project.edit("solver.c", f"#{kind} p", f"#pragma apio {kind}(p)")
    flags = shlex.split(ask("--cflags", "--libs"))
    run(MPICC, "solver.c", "physics.c", *flags, "-o", project.solver, cwd=project.source)
    project.check(prefix, marked=False)


def test_the_library_exports_the_headers_functions_and_nothing_else(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/apio").glob("*.h"))
    declared = set(re.findall(r"^APIO_(?:API|GENERATED) [^(]*?(\w+)\(", headers, re.MULTILINE))
    assert {"apio_open", "apio_iwait", "apio_uniform_mesh"} <= declared
    table = run("nm", "--dynamic", "--defined-only", "-j", prefix / LIBDIR / "libapio.so")
    assert set(table.split()) == {"APIO_1", *(f"{name}@@APIO_1" for name in declared)}


def test_the_library_is_versioned(prefix):
    library = prefix / LIBDIR / "libapio.so"
    assert library.resolve().name == f"libapio.so.{VERSION}"
    assert "soname: [libapio.so.1]" in run("readelf", "--dynamic", library, LC_ALL="C")


def test_nothing_leads_back_to_where_it_was_built_or_first_put(prefix, build):
    for path in prefix.rglob("*"):
        if path.is_symlink():
            assert not path.readlink().is_absolute(), path
        elif path.is_file() and path.suffix != ".a":
            content = path.read_bytes()
            if content.startswith(b"\x7fELF"):
                content = run("readelf", "--dynamic", path).encode()
            for place in (ROOT, build, prefix.with_name("first")):
                assert not re.search(rb"(?<![\w.}])" + re.escape(bytes(place)) + b"/", content), (
                    path
                )


@pytest.mark.parametrize(
    ("program", "topic"), [("apio", "verify"), ("apio-cc", "--apio-compdb=DIR")]
)
def test_help_and_version(prefix, program, topic):
    assert run(prefix / "bin" / program, "--version") == f"{program} {VERSION}\n"
    for flag in ("--help", "-h"):
        text = run(prefix / "bin" / program, flag)
        assert f"Usage: {program} " in text
        assert topic in text


def test_an_older_cxx_has_the_c_header_and_is_told_so(prefix):
    command = [MPICC, "-xc++", "-std=c++11", "-fsyntax-only", prefix / "include/apio/apio.h"]
    command.insert(1, f"-I{prefix}/include")
    run(*command)
    output = refusal(*command[:-1], prefix / "include/apio/apio.hpp")
    assert "needs C++17" in output.split("error:")[1]

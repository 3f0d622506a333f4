"""apio-cc stands in for the real compiler, alone and under Make and CMake."""

import os
import shutil
import signal
import subprocess

import pytest

FILES = {
    "src/main.c": 'double a[1] = {1};\nvoid step(double*);\nint main(void) {\n#include "f h.h"\n'
    "step(a);\nreturn 0; }\n",
    "src/f h.h": "#FU a\n",
    "src/step.c": "void step(double* u) {\n#LU u\n}\n",
}

NO_DIRECTIVE = {
    "plain": "#include <stdio.h>\nint f(void) { return puts(__FILE__); }\n",
    "dead, in gcc's dialect": "#if 0\n#FU a\n#endif\nint f(void) { int g(void) { return 1; } "
    "return g(); }\n",
}


@pytest.mark.parametrize("case", NO_DIRECTIVE)
def test_no_directive_gives_the_real_compilers_object(project, case):
    project.write({"s.c": NO_DIRECTIVE[case]})
    project.run("gcc", "-g", "-O2", "-c", "s.c", "-o", "plain.o")
    project.cc("gcc", "-g", "-O2", "-c", "s.c", "-o", "ours.o")
    assert project.read("ours.o") == project.read("plain.o")


def test_no_directive_needs_no_frontend(project, build):
    (project.root / "bin").mkdir()
    alone = shutil.copy(project.tool, project.root / "bin")
    text = "#include <apio/apio.hpp>\n#include NAME\n// #FU a\nusing namespace apio;\n"
    project.write({"s.cpp": text, **FILES})
    project.run(alone, "mpicxx", f"-I{build}/include", "-DNAME=<cmath>", "-MM", "s.cpp")
    assert "apio-frontend" in project.run(alone, "gcc", "src/step.c", check=False).stderr


def test_links_libapio(project):
    source = "#include <apio/apio.h>\nint main(void) { double a[1] = {0};\n#FU a\n"
    project.write({"s.c": source + "return *apio_last_error(); }\n"})
    project.cc("mpicc", "-c", "s.c")
    project.cc("mpicc", "s.o")
    project.run("./a.out")


def test_several_sources(project):
    project.write(FILES)
    assert project.trace("gcc", "src/main.c", "src/step.c") == "FU1 LU1"
    project.cc("clang-19", "-Werror", "-c", "src/main.c", "src/step.c")
    assert project.trace("clang-19", "-Werror", "main.o", "step.o") == "FU1 LU1"


def test_standard_input_and_x(project):
    project.write({**FILES, "step.txt": FILES["src/step.c"]})
    command = ["gcc", "-Isrc", "-x", "c", "-", "step.txt"]
    assert project.trace(*command, stdin=FILES["src/main.c"]) == "FU1 LU1"
    assert "\n42\n" in project.cc("gcc", "-E", "-", stdin="42\n").stdout


def test_stages(project):
    project.write(FILES)
    project.cc("gcc", "-fsyntax-only", "src/main.c")
    project.cc("gcc", "-S", "src/main.c")
    assert b"apio_iwait" in project.read("main.s")
    text = project.cc("gcc", "-E", "src/main.c").stdout
    assert '# 1 "src/f h.h"\n{ apio_iwait(a); }' in text
    assert "apio-cc-" not in text
    project.cc("gcc", "-E", "src/main.c", "-o", "main.i")
    assert project.read("main.i").decode() == text
    assert project.trace("gcc", "main.i", "src/step.c") == "FU1 LU1"


def test_a_directive_in_preprocessed_input_is_refused(project):
    project.write({"s.i": "void f(double* a) {\n#pragma apio FU(a)\n}\n"})
    result = project.cc("gcc", "-c", "s.i", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("s.i:2:1: error: ")


@pytest.mark.parametrize(
    ("flags", "depfile"),
    [
        ("gcc -MM", None),
        ("gcc -M -MG -MP", None),
        ("gcc -MM -o deps", "deps"),
        ("gcc -c -MD", "main.d"),
        ("gcc -c -MMD -MP -o src/x.o", "src/x.d"),
        ("gcc -c -Wp,-MMD,deps", "deps"),
        ("clang-19 -c -MD -MT target -MF deps", "deps"),
    ],
)
def test_dependencies_are_those_of_a_plain_build(project, flags, depfile):
    def words(result):
        text = project.read(depfile).decode() if depfile else result.stdout
        return {word for word in text.split() if "apio/directives.h" not in word} - {"\\"}

    project.write({**FILES, "src/f h.h": "#pragma apio FU(a)\n"})
    plain = words(project.run(*flags.split(), "src/main.c"))
    project.write(FILES)
    assert words(project.cc(*flags.split(), "src/main.c")) == plain


def test_ccache_sees_a_changed_fragment(project):
    env = {"CCACHE_DIR": str(project.root / "cache")}
    project.write(FILES)
    for fragment, trace in [("#FU a\n", "FU1 LU1"), ("#LU a\n", "LU1 LU1")]:
        project.write({"src/f h.h": fragment})
        project.cc("ccache", "gcc", "-MD", "-c", "src/main.c", env=env)
        assert b"apio-cc-" not in project.read("main.d")
        assert project.trace("gcc", "main.o", "src/step.c") == trace


def check_rebuilds(project, command, program):
    def built():
        project.run(*command)
        return (project.root / program).stat().st_mtime_ns

    first = built()
    assert project.run(f"./{program}").stdout == "FU1 LU1 "
    assert built() == first
    project.write({"src/f h.h": "#LU a\n"})
    assert built() != first
    assert project.run(f"./{program}").stdout == "LU1 LU1 "


def test_make(project):
    rules = "CFLAGS = -MMD -MP\nprogram: src/main.o src/step.o\n\t$(CC) $^ $(SPY) -o $@\n"
    project.write({**FILES, "Makefile": rules + "-include src/*.d\n"})
    check_rebuilds(project, ["make", f"CC={project.tool} mpicc", f"SPY={project.spy}"], "program")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake(project, generator):
    lists = (
        "cmake_minimum_required(VERSION 3.22)\nproject(p C)\n"
        f"add_executable(program src/main.c src/step.c {project.spy})\n"
        "target_precompile_headers(program PRIVATE <stdio.h>)\n"
    )
    project.write({**FILES, "CMakeLists.txt": lists})
    project.run("cmake", "-B", "b", "-G", generator, f"-DCMAKE_C_COMPILER_LAUNCHER={project.tool}")
    check_rebuilds(project, ["cmake", "--build", "b"], "b/program")


def wrap_gcc(project, on_compile):
    """A compiler that is gcc until it is asked for an object."""
    script = f'#!/bin/sh\ncase " $* " in *" -c "*) {on_compile};; esac\nexec gcc "$@"\n'
    project.write({**FILES, "wrapped": script, "plain.c": "int x;\n"})
    (project.root / "wrapped").chmod(0o755)


@pytest.mark.parametrize("source", ["src/main.c", "plain.c"])
def test_the_exit_status_is_the_compilers(project, source):
    wrap_gcc(project, "exit 42")
    assert project.cc("./wrapped", "-c", source, check=False).returncode == 42


def test_a_signal_ends_the_compiler_and_leaves_no_files(project):
    wrap_gcc(project, "echo started; exec sleep 600")
    with subprocess.Popen(
        [project.tool, "./wrapped", "-c", "src/main.c"],
        cwd=project.root,
        env={**os.environ, "TMPDIR": str(project.scratch)},
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdout.readline() == b"started\n"
        assert list(project.scratch.iterdir())
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == -signal.SIGTERM
    assert not list(project.scratch.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        ("--help", 0, "--apio-emit"),
        ("--version", 0, "apio-cc 1."),
        ("gcc --version", 0, "Free Software Foundation"),
        ("", 2, "COMPILER is required"),
        ("--apio-emitt gcc", 2, "--apio-emitt"),
        ("gcc --apio-nothing", 2, "--apio-nothing"),
        ("no-such-compiler", 1, "cannot run 'no-such-compiler'"),
        ("gcc -c missing.c", 1, "missing.c: No such file"),
        ("gcc -c -fno-such-flag src/main.c", 1, "-fno-such-flag"),
        ("gcc @loop", 1, "name itself"),
    ],
)
def test_calls(project, arguments, status, text):
    project.write({**FILES, "loop": "@loop"})
    result = project.cc(*arguments.split(), check=False)
    assert result.returncode == status
    assert text in result.stdout + result.stderr

"""A directive is found however its file is reached, and every include keeps its meaning."""

import pytest

FRAGMENT = "#pragma apio FU(a)\n"


def main(include):
    return f"double a[1] = {{1}};\nint main(void) {{\n{include}\nreturn 0; }}\n"


FUNCTION = f"extern double a[1];\nstatic void step(void) {{\n{FRAGMENT}}}\n"

# The source's include line, the other files, and the flags.
ROUTES = {
    "beside": ('#include "f.h"', {"src/f.h": FRAGMENT}, []),
    "dots": ('#include "../x/../x/f.h"', {"x/f.h": FRAGMENT}, []),
    "-I": ("#include <f.h>", {"x/f.h": FRAGMENT}, ["-I", "x"]),
    "-iquote": ('#include "f.h"', {"x/f.h": FRAGMENT}, ["-iquote", "x"]),
    "-isystem": ("#include <f.h>", {"x/f.h": FRAGMENT}, ["-isystemx"]),
    "-Wp": ("#include <f.h>", {"x/f.h": FRAGMENT}, ["-Wp,-DA,-Ix"]),
    "standard name": ("#include <math.h>", {"x/math.h": FRAGMENT}, ["-Ix"]),
    "macro": ("#include NAME", {"src/f.h": FRAGMENT}, ['-DNAME="f.h"']),
    "macro, bare": ("#include NAME", {"src/f.h": "#FU a"}, ['-DNAME="f.h"']),
    "-include": ("step();", {"x/f.h": FUNCTION}, ["-include", "x/f.h"]),
    "response file": (
        "#include <f.h>",
        {"x y/f.h": FRAGMENT, "one": "@two", "two": "-I'x y'\r\n"},
        ["@one"],
    ),
    "include_next": (
        "#include <f.h>",
        {"x/f.h": "#include_next <f.h>\n", "y/f.h": FRAGMENT},
        ["-Ix", "-Iy"],
    ),
    "__has_include": (
        '#if __has_include("f.h")\n#include "f.h"\n#endif',
        {"src/f.h": FRAGMENT},
        [],
    ),
    "same names": (
        '#include "sub/f.h"',
        {
            "src/sub/f.h": '#include "g.h"\n#FU NAME\n',
            "src/sub/g.h": "#define NAME a\n",
            "src/g.h": "#error\n",
            "x/g.h": "#error\n",
        },
        ["-Ix"],
    ),
    "pragma once": (
        '#include "f.h"\n#include <g.h>\n#include "../src/f.h"',
        {"src/f.h": "#pragma once\n" + FRAGMENT, "x/g.h": "#include <f.h>\n"},
        ["-Ix", "-Isrc"],
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_routes(project, route):
    include, files, flags = ROUTES[route]
    project.write({"src/s.c": main(include), **files})
    assert project.trace("gcc", "-Werror", *flags, "src/s.c") == "FU1"


@pytest.mark.parametrize(
    ("compiler", "env"), [("gcc", {"CPATH": "x"}), ("mpicc", {"OMPI_CPPFLAGS": "-Ix"})]
)
def test_a_search_path_that_is_not_on_the_command_line(project, compiler, env):
    project.write({"s.c": main("#include <f.h>"), "x/f.h": FRAGMENT})
    assert project.trace(compiler, "s.c", env=env) == "FU1"


def test_a_fragment_is_checked_at_each_inclusion(project):
    twice = '#include "f.h"\nif (a[0])\n#include "f.h"\na[0] = 0;'
    project.write({"s.c": main(twice), "f.h": "\n#FU a\n"})
    result = project.cc("gcc", "-c", "s.c", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("f.h:2:1: error: ")


def test_a_fragment_that_only_the_real_compiler_includes_is_refused(project):
    arm = '#if !__has_builtin(__builtin_assume)\n#include "f.h"\n#endif'
    project.write({"s.c": main(arm), "f.h": "\n" + FRAGMENT})
    result = project.cc("gcc", "-c", "s.c", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("f.h:2:1: error: ")


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("directory", ["", "src/", '../project/it\'s a "dir" #$/'])
def test_names_are_those_of_a_plain_build(project, compiler, directory):
    show = "puts(__FILE__);\n"
    body = show + '#include "f.h"\n#include "plain.h"\n#include <far.h>\nputs(__BASE_FILE__);'
    project.write(
        {
            f"{directory}s.c": "int puts(const char*);\n" + main(body),
            f"{directory}f.h": show + FRAGMENT + "int unused;\n",
            f"{directory}plain.h": show,
            "x/far.h": show + FRAGMENT,
        }
    )
    flags = [compiler, "-Ix", "-g3", "-Wunused", f"{directory}s.c"]
    project.run(*flags, "-o", "plain")
    warnings = project.cc(*flags, project.spy, "-o", "ours").stderr
    assert project.run("./ours").stdout.replace("FU1 ", "") == project.run("./plain").stdout
    assert f"{directory}f.h:3:5: warning: unused variable" in warnings
    assert "apio-cc-" not in warnings
    assert b"apio-cc-" not in project.read("ours")


def test_emit_shows_the_fragments_and_compiles(project):
    dead = "#if 0\n#FU a\n#endif\n"
    project.write({"s.c": main(dead + '#include "x/f.h"\n#LU a'), "x/f.h": FRAGMENT})
    emitted = project.cc("--apio-emit", "gcc", "-c", "s.c").stdout
    assert dead in emitted
    assert emitted.index("apio_iwait(a)") < emitted.index("apio_iwrite(a)")
    assert not (project.root / "s.o").exists()
    assert project.cc("gcc", "s.c", env={"APIO_CC_FLAGS": " --apio-emit "}).stdout == emitted
    project.write({"emitted.c": emitted})
    assert project.trace("gcc", "emitted.c") == "FU1 LU1"

"""How the small libraries are found or fetched, and what ./dev install leaves out.

Nothing here compiles AP-IO, which ./dev latest does through the same command.
"""

import functools
import hashlib
import http.server
import re
import socket
import threading

import pytest
from outside import CMAKE, ROOT, VERSION, attempt, refusal, run

CONTENT = b"The archive of a library"


@pytest.fixture(autouse=True)
def no_internet(monkeypatch):
    """Sends every download from upstream to a local port that takes no connection."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture
def download(tmp_path):
    """The command that saves a library in saved/, from served/ on a local server."""
    (tmp_path / "served").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        script = tmp_path / "download.cmake"
        script.write_text(f"""
            include("{ROOT}/cmake/sources.cmake")
            _apio_pin(small owner/small v1 small-1 {hashlib.sha256(CONTENT).hexdigest()})
            set(apio_small_url http://127.0.0.1:{server.server_port}/v1.tar.gz)
            _apio_get_archive(small "{tmp_path}/saved" archive)
        """)
        yield [CMAKE, "-P", script]
        server.shutdown()


def test_a_download_is_kept_only_if_it_has_the_pinned_hash(download, tmp_path):
    served, saved = tmp_path / "served/v1.tar.gz", tmp_path / "saved/small-1.tar.gz"
    assert "Could not download small" in refusal(*download)
    served.write_text("A proxy's login page")
    assert "not the pinned source of small" in refusal(*download)
    assert not saved.exists()

    served.write_bytes(CONTENT)
    run(*download)
    assert saved.read_bytes() == CONTENT
    served.unlink()
    run(*download)


def test_a_missing_library_is_named_with_the_ways_to_get_it(tmp_path):
    given = tmp_path / "my downloads"
    command = [CMAKE, "-S", ROOT, "-B", tmp_path / "build", "-G", "Ninja", "-DAPIO_BUILD_CC=OFF"]
    command += [f"-DAPIO_DOWNLOADS={given}", "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON"]
    output = refusal(*command)
    assert "Could not download CLI11" in output
    assert "./dev download" in output

    given.mkdir()
    (given / re.search(r"my downloads/(\S+)", output)[1]).write_text("Cut short")
    assert "not the pinned source of CLI11" in refusal(*command)
    assert "needs CLI11 2.1 or later" in refusal(*command, "-DAPIO_FETCH=none")
    assert "Could not download fmt" in refusal(*command, "-DAPIO_FETCH=all")
    assert "takes missing, all or none" in refusal(*command, "-DAPIO_FETCH=ON")


def test_a_library_that_is_too_old_is_passed_over(tmp_path):
    (tmp_path / "old/include").mkdir(parents=True)
    (tmp_path / "old/include/xxhash.h").write_text("#define XXH_VERSION_MINOR 7\n")
    command = [CMAKE, "-S", ROOT, "-B", tmp_path / "build", "-G", "Ninja", "-DAPIO_BUILD_CC=OFF"]
    output = refusal(*command, PKG_CONFIG_PATH=tmp_path / "old/lib/pkgconfig")
    assert "Could not download xxHash" in output
    run(*command)


def test_install_takes_the_parts_that_can_be_built(tmp_path):
    # The launcher ends the build at its first file.
    flags = [f"-DAPIO_LLVM_ROOT={tmp_path}", "-DCMAKE_CXX_COMPILER_LAUNCHER=false"]
    command = [ROOT / "dev", "install", tmp_path / "prefix", *flags]
    status, output = attempt(*command, APIO_BUILD_DIR=tmp_path)
    assert re.findall("going on without (.*?)\\.", output) == ["apio-cc"]
    assert "-DAPIO_LLVM_ROOT=DIR" in output
    cache = (tmp_path / "install/CMakeCache.txt").read_text()
    assert "APIO_BUILD_CC:BOOL=OFF" in cache
    assert "APIO_BUILD_FORTRAN:BOOL=ON" in cache
    assert status != 0
    assert "is installed" not in output

    output = refusal(*command, "-DAPIO_BUILD_CC=ON", APIO_BUILD_DIR=tmp_path)
    assert "apio-cc needs" in output
    assert "going on without" not in output


def test_the_conda_recipe_has_this_version():
    assert f"\n  version: {VERSION}\n" in (ROOT / "packaging/conda/recipe.yaml").read_text()

"""Runs a case, and reads what it has left."""

import gzip
import re

TIME = re.compile(r"\d+(\.\d+)?(e-\d+)?")
STOCK = {"apio": "uncollated", "apioCollated": "collated"}
LAYOUTS = [("apio", 1), ("apio", 2), ("apioCollated", 2)]


def solve(case, *words, env=None, check=True):
    return case.call(case.command(*(words or [case.solver])), env, check)


def roots(case):
    return sorted(case.path.glob("processor*")) or [case.path]


def times(root):
    """Those after the start, in order."""
    names = [path.name for path in root.iterdir() if TIME.fullmatch(path.name)]
    return sorted((name for name in names if name != "0"), key=float)


def files(directory):
    def read(path):
        if path.is_symlink() and not path.exists():
            return bytes(path.readlink())
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        # Before v2106 a collated file holds its own absolute path, which begins with its case's.
        return data.replace(b'location    "' + bytes(directory.parent), b'location    "', 1)

    return {
        str(path.relative_to(directory)): None if path.is_dir() else read(path)
        for path in directory.rglob("*")
    }


def hidden(case):
    return list(case.path.rglob(".*"))


def assert_same_time(ours, theirs):
    got, expected = files(ours), files(theirs)
    assert sorted(got) == sorted(expected), ours
    assert [name for name in got if got[name] != expected[name]] == [], ours


def assert_same_times(ours, theirs):
    assert times(ours) == times(theirs)
    assert times(ours)
    for time in times(ours):
        assert_same_time(ours / time, theirs / time)


def assert_same_results(ours, theirs):
    assert [root.name for root in roots(ours)[1:]] == [root.name for root in roots(theirs)[1:]]
    for our_root, their_root in zip(roots(ours), roots(theirs), strict=True):
        assert_same_times(our_root, their_root)
    assert hidden(ours) == []


def assert_only_whole_times(case, stock):
    for root, whole in zip(roots(case), roots(stock), strict=True):
        for time in times(root):
            assert_same_time(root / time, whole / time)

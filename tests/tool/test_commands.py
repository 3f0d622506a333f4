"""What all commands share: paths, and usage errors."""

import pytest

NAME = "step-0000000003.h5"


def test_odd_paths_stay_text(apio, copy):
    odd = copy.rename(copy.with_name('[a,b] "x"\x1b[2J\n'))
    assert apio.json("ls", odd)["snapshots"][2]["path"] == str(odd / NAME)
    assert "\x1b" not in apio("verify", odd)


@pytest.mark.parametrize(
    "words, cause",
    [
        ([], "give a command"),
        (["ls", "--jsno"], "--jsno"),
        (["ls", "{}/nowhere"], "nowhere"),
        (["verify", "{}"], "holds no snapshots"),
        (["diff", "{}"], "two paths"),
        (["diff", "a", "b", "--atol=-1"], "tolerance"),
        (["report", "{}"], "report.json"),
        (["report", "{}/" + NAME], "give its directory"),
    ],
)
def test_a_wrong_call_exits_with_2(apio, tmp_path, words, cause):
    assert cause in apio(*(word.format(tmp_path) for word in words), status=2)

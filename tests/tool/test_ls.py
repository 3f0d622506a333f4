"""apio ls"""

NAME = "step-0000000003.h5"


def test_ls_gives_steps_times_fields_and_sizes(apio, sound):
    found = apio.json("ls", sound)["snapshots"]
    assert [(s["step"], s["time"], s["ranks"]) for s in found] == [(n, n / 4, 3) for n in (1, 2, 3)]
    assert found[2]["bytes"] == (sound / NAME).stat().st_size
    fields = {f["name"]: (f["type"], f["shape"], f["bytes"]) for f in found[2]["fields"]}
    assert fields["U"] == ("f32", [4, 6], 288)
    assert fields['mask "\N{GREEK SMALL LETTER ALPHA}"'] == ("u8", [4, 6], 24)
    assert fields["owner"] == ("i32", [15], 60)
    assert "dt=0.25  seed=3,-3" in apio("ls", sound)


def test_ls_and_verify_include_branches(apio, solve, copy):
    damaged = copy / NAME
    damaged.write_bytes(damaged.read_bytes()[:-1])
    solve(2, "restore", directory=copy)
    listing = apio.json("ls", copy, status=1)
    assert [(s["branch"], s["status"]) for s in listing["snapshots"]] == [
        *[(None, "ok")] * 3,
        (1, "damaged"),
    ]
    assert "branch 1, forked after step 2" in apio("ls", copy, status=1)
    assert "3 of 4 snapshots are sound" in apio("verify", copy, status=1)

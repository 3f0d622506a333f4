"""Compares the cavity's flow with that of the branch which a rewind has left."""

import sys
from pathlib import Path

import h5py
import numpy as np

series = Path(sys.argv[1])
for abandoned in sorted(series.glob("branches/1/step-*.h5")):
    if not (series / abandoned.name).exists():
        continue
    with h5py.File(abandoned) as old, h5py.File(series / abandoned.name) as new:
        step = new["step"][...].item()
        lids = [each["values/lid_speed"][...].item() for each in (old, new)]
        gap = np.abs(new["fields/U"][...] - old["fields/U"][...]).max()
    print(f"step {step}: the lid at {lids[0]} and {lids[1]}, U differs by up to {gap:.3f}")

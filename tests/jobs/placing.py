"""Where jobs and commands run: on this machine, or on the two nodes of nodes/shared_fs.sh."""

import itertools
import os
from pathlib import Path

SHARED_FS = os.environ.get("SHARED_FS")
NODES = Path(__file__).parent / "nodes/two_nodes.sh"
OTHER = {"node1": "node2", "node2": "node1"}
TURNS = itertools.cycle(OTHER)


def on(node):
    """The words before a command that is to run there."""
    return [NODES, "--on", node] if SHARED_FS else []


def mpiexec(ranks, home, spread=True):
    """Rank 0 is on the node `home`. With `spread`, half of the ranks are on the other."""
    away = ranks // 2 if spread else 0
    hosts = f"{home}:{ranks - away}" + f",{OTHER[home]}:{away}" * (away > 0)
    flags = ["-host", hosts] if SHARED_FS else []
    return [*on(home), os.environ["MPIEXEC"], *flags, "-n", str(ranks)]

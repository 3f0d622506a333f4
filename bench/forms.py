"""How much the benchmark measures."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Form:
    ranks: int
    rounds: int  # At least.

    workloads: tuple[str, ...]
    patience_seconds: float  # A workload gets no further rounds once it has run so long.
    variants: dict[str, str]  # Other settings of AP-IO, which run beside its default.
    shrink: int  # Divides every workload's bytes, and the length and number of its steps.

    cases: dict[str, tuple[int, ...]]  # Their cells.
    case_steps: int
    intervals: tuple[int, ...]
    shares: tuple[float, ...]  # Of the run that blocking output takes on simulated storage.

    mixing_cells: tuple[int, ...]  # These three are for the part that measures reordering.
    mixing_steps: int
    write_times: tuple[float, ...]  # Of a snapshot on simulated storage, in steps.

    # The stencil of the limits and the reads.
    field_kib: int
    step_ms: float
    stencil_steps: int

    amr_blocks: int  # Of 16³ cells, on each rank. A power of two.
    many_fields: int
    long_run: int  # Snapshots.
    volume_side: int  # Cells along the cube that is partitioned.
    volume_ranks: tuple[int, ...]
    flow_flags: tuple[str, ...] = ()  # For the cases, when they make a flow to compress.

    def scaled(self, factor: int) -> "Form":
        """With so many times the cells along each of a case's axes."""
        cases = {name: tuple(factor * n for n in cells) for name, cells in self.cases.items()}
        return replace(self, cases=cases, mixing_cells=tuple(factor * n for n in self.mixing_cells))


QUICK = Form(
    ranks=2,
    rounds=3,
    workloads=("checkpoint", "ghosts", "every-step", "frequent", "fields", "starved"),
    patience_seconds=90,
    variants={},
    shrink=1,
    cases={"cavity": (28, 28, 28), "damBreak": (48, 24, 16), "pitzDaily": (80, 20, 20)},
    case_steps=100,
    intervals=(1, 2, 4, 10),
    shares=(0.2, 0.5, 0.8),
    # A few MiB on a rank would fit the writer's own buffer, and then no FU waits in either order.
    mixing_cells=(128, 128, 64),
    mixing_steps=14,
    write_times=(0.5, 1),
    field_kib=12 << 10,
    step_ms=200,
    stencil_steps=10,
    amr_blocks=4096,
    many_fields=10_000,
    long_run=10_000,
    volume_side=128,
    volume_ranks=(2, 4, 8, 16, 32, 64),
)

FULL = replace(
    QUICK,
    rounds=4,
    patience_seconds=600,
    variants={"mode=copy": "apio:mode=copy", "check=off": "apio:check=off"},
)

"""What steer=on costs while nobody gives an order."""

import statistics

from figures import Figure, ratio
from forms import Form
from launch import Launcher, Plan, Run

PAIRS_IN_A_ROUND = 50


def measure(launcher: Launcher, form: Form) -> None:
    pairs = max(2, PAIRS_IN_A_ROUND * form.rounds // form.shrink)
    plan = Plan(measure="steering", ranks=form.ranks, steps=pairs)
    launcher.run(plan, part="steering", role="pairs")


def report(runs: list[Run]) -> list[Figure]:
    pairs = runs[0].all("steering")
    off = [pair["off"] for pair in pairs]
    added = ratio([pair["on"] - pair["off"] for pair in pairs], off)
    step = f"{1e3 * statistics.mean(off):.1f} ms"
    cost = ratio([pair["cost"] for pair in pairs], off)
    return [
        Figure(f"steer=on and no order: cost in a step of {step}", cost.text(".2%")),
        Figure("The same by the paired clock", added.text(".2%")),
    ]

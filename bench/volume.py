"""How a snapshot of an irregular partition grows with the number of ranks."""

from figures import MIB, Figure
from forms import Form
from launch import Launcher, Plan, Run
from tables import print_table

FIELDS = 8


def measure(launcher: Launcher, form: Form) -> None:
    for ranks in form.volume_ranks:
        plan = Plan(ranks=ranks, measure="volume", cells=str(form.volume_side), fields=FIELDS)
        launcher.run(plan, part="volume", role="list layout")


def shares(run: Run) -> dict[str, float]:
    """What the file holds beside each point's values once, as shares of those."""
    record = run.only("volume")
    bare = 8 * FIELDS * record["points"]
    copies = 8 * FIELDS * (record["entries"] - record["points"])
    ids = 8 * record["entries"]
    rest = record["stored_bytes"] - bare - copies - ids
    return {"Ids": ids / bare, "Shared points": copies / bare, "Padding and metadata": rest / bare}


def report(runs: list[Run]) -> list[Figure]:
    rows = [
        [
            str(run.plan.ranks),
            f"{run.only('volume')['stored_bytes'] / MIB:.1f}",
            *(f"{share:.2%}" for share in shares(run).values()),
        ]
        for run in runs
    ]
    title = f"{FIELDS} fields on {runs[0].only('volume')['points']:,.0f} points, in a list layout."
    print_table(title, [["Ranks", "MiB", *shares(runs[0])], *rows])
    return []

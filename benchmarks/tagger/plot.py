"""The plot of accuracy against speed."""

from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

OURS, THEIRS = "#0b62c4", "#666666"


class Point(NamedTuple):
    name: str
    is_ours: bool
    accuracies: dict[str, float]  # per cent, by treebank
    speed: float  # tokens a second


def draw(points, path):
    """One panel a treebank, since each favours the taggers that were trained on its like."""
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    treebanks = points[0].accuracies
    speeds = [point.speed for point in points]
    panels = figure.subplots(1, len(treebanks), sharey=True)
    for panel, treebank in zip(panels, treebanks, strict=True):
        for name, is_ours, accuracies, speed in points:
            place, colour = (speed, accuracies[treebank]), OURS if is_ours else THEIRS
            marker = "o" if is_ours else "s"
            panel.plot(*place, marker, color=colour, label="hmm_tagger" if is_ours else "peers")
            label = name.removeprefix("hmm_tagger, ")
            panel.annotate(
                label, place, (7, 0), textcoords="offset points", va="center", color=colour
            )
        panel.set(xscale="log", xlim=(min(speeds) / 2, max(speeds) * 15))
        panel.set(title=f"{treebank} test", xlabel="Tokens a second, on one core")
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.2)
    panels[0].set_ylabel("Penn tag accuracy, %")
    lines = {line.get_label(): line for line in panels[0].lines}
    panels[0].legend(lines.values(), lines.keys(), loc="lower left")
    figure.savefig(path, dpi=120)

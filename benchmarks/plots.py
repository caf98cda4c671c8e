"""Draws the plots of docs/benchmarks.md from its tables, so that each figure is written down once."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
PLOTS = {"verdicts": "Verdicts, on hoffmann", "reviews": "Simulated reviews", "choosing": "Verdicts"}


def table(corner):
    """The header and rows of the table whose first cell is `corner`."""
    text = (DOCS / "benchmarks.md").read_text("utf-8")
    lines = text[text.index(f"| {corner} |") :].partition("\n\n")[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return header, rows


def main():
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "relmark"})
    for name, corner in PLOTS.items():
        (_, *steps), rows = table(corner)
        figure, axes = plt.subplots(figsize=(6, 3), layout="constrained")
        for label, *cells in rows:
            style = "o--" if "random" in label else "o-"
            axes.plot(steps, [float(cell or "nan") for cell in cells], style, label=label)
        axes.set(xlabel=corner, ylabel="F1")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
        figure.savefig(DOCS / f"images/{name}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

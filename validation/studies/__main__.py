"""Write the tables and plots of docs/papers.md again, from the studies' folders.

    python -m validation.studies RUNS

RUNS holds a folder for each study, under the study's name.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import pyesem
from pyesem.studies.papers import PAPERS
from validation.studies import gsca_csa, pcovr_esem, pcovr_esem_plots
from validation.studies.tables import markdown, sizes


def complete(results):
    """An unfinished replication would give the first cells too much weight."""
    return replace(results, limit=results.n_datasets // len(results.store.manifest.design))


def main(words=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--docs", type=Path, default=Path(__file__).parents[2] / "docs")
    given = parser.parse_args(words)
    runs = {name: complete(pyesem.read_study(given.runs / name)) for name in PAPERS}
    tables, pictures = {"sizes": sizes(runs)}, given.docs / "pictures"
    for name, results in runs.items():
        paper, plots = (gsca_csa,) * 2 if name == "gsca-csa" else (pcovr_esem, pcovr_esem_plots)
        tables |= {f"{name} {topic}": table for topic, table in paper.tables(name, results).items()}
        for topic, figure in plots.figures(results).items():
            figure.savefig(pictures / f"{name}-{topic}.png", dpi=80)
    page = given.docs / "papers.md"
    text = re.sub(
        r"(<!-- table: ([^>]+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{markdown(tables[found[2]])}\n\n{found[3]}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()

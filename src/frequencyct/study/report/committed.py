"""The studies whose scores and tables are committed, under results/reference."""

from pathlib import Path

from frequencyct.study.report.description import plots_of
from frequencyct.study.report.results import Results


class Committed:
    def __init__(self, root: Path) -> None:
        self.root = root
        found = (Results(path.parent) for path in sorted(root.rglob("study.json")))
        self.studies = {results.study["study"]: results for results in found}

    def metrics(self, study: str) -> Path:
        """Return the scores to compare a study with. Those of the sample serve any other name."""
        kept = self.studies.get(study) or self.studies.get("sample")
        return (kept.folder if kept else self.root) / "metrics.csv"

    def redrawn(self) -> list[Path]:
        """Return the tables and plots to redraw, relative to where they are drawn.

        The plots go with the main comparison, so a study that is kept without it gets none.
        """
        files = []
        for results in self.studies.values():
            place = results.folder.relative_to(self.root)
            tables = sorted(path.stem for path in results.folder.glob("*.md"))
            plots = plots_of(results.study) if "headline" in tables else []
            files += [place / f"tables/{name}.csv" for name in tables]
            files += [place / f"figures/{name}.pdf" for name in plots]
        return files

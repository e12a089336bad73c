"""Reading a study's result files, from which every table and plot of results is made."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from frequencyct.study.config import REPLICATED

_TEXT = (
    "dataset",
    "patient",
    "case",
    "method",
    "variant",
    "kind",
    "budget",
    "noise",
    "window",
    "of",
)


def read_scores(path: Path) -> pd.DataFrame:
    """Read a CSV file of scores.

    Names are kept as text, so that patient 007 does not become 7, nor method NA a missing value.
    """
    return pd.read_csv(path, dtype=dict.fromkeys(_TEXT, str), keep_default_na=False, na_values=[""])


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)

    @cached_property
    def study(self) -> dict[str, Any]:
        return json.loads((self.folder / "study.json").read_bytes())

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return read_scores(self.folder / "metrics.csv")

    @cached_property
    def costs(self) -> pd.DataFrame:
        return read_scores(self.folder / "costs.csv")

    @cached_property
    def variance(self) -> pd.DataFrame:
        return read_scores(self.folder / "variance.csv")

    @cached_property
    def tasks(self) -> pd.DataFrame:
        return read_scores(self.folder / "tasks.csv")

    @cached_property
    def robustness(self) -> pd.DataFrame:
        return read_scores(self.folder / "robustness.csv")

    @property
    def subject(self) -> str:
        """The method that the study is about. Older studies were all about FrequencyCT."""
        return self.study.get("subject", REPLICATED)

    @property
    def replicates(self) -> bool:
        return self.subject == REPLICATED

    def variants(self, kind: str = "method") -> dict[str, dict[str, Any]]:
        return {name: v for name, v in self.study["variants"].items() if v["kind"] == kind}

    def label(self, variant: str) -> str:
        return self.study["variants"][variant]["label"]

    def other_datasets(self) -> list[str]:
        """Return the data sets that were scored besides the main one."""
        return [name for name in self.metrics["dataset"].unique() if name != self.study["main"]]

    def at_main_dose(self, dataset: str | None = None) -> pd.DataFrame:
        """Return one data set's metrics at the main dose. The default is the main data set.

        If the data set's noise is not simulated, all its rows are returned.
        """
        rows = self.metrics[self.metrics["dataset"] == (dataset or self.study["main"])]
        return rows[(rows["dose"] == self.study["main_dose"]) | (rows["noise"] != "simulated")]

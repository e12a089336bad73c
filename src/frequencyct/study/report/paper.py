"""Typesetting the paper, or the plain report of a study about another method."""

import json
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import typst

from frequencyct.io.atomic import atomic
from frequencyct.methods.registry import all_methods
from frequencyct.study.report.facts import facts, subject_facts
from frequencyct.study.report.results import Results


def typeset(
    sources: Sequence[Path], pages: Mapping[str, int], hypotheses: Sequence[Path], pdf: Path
) -> None:
    """Compile the source that has the PDF's name. Typst reads only files under the PDF's folder.

    `pages` maps each of the study's figures to its number of pages. `hypotheses` holds the path of
    the table of the related systems' claims, or is empty if there is none.
    """
    folder, results = pdf.parent, Results(pdf.parent)
    known = facts(results) if results.replicates else subject_facts(results)
    systems = {name: (method.label, method.citation) for name, method in all_methods().items()}
    inputs = {"facts": known, "pages": pages, "systems": systems}
    values = {name: json.dumps(value) for name, value in inputs.items()}
    if hypotheses:
        values["hypotheses"] = hypotheses[0].read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory(prefix=".paper-", dir=folder) as copy, atomic(pdf) as scratch:
        for source in sources:
            shutil.copy(source, copy)
        typst.compile(
            Path(copy, f"{pdf.stem}.typ"),
            output=scratch,
            root=folder,
            ignore_system_fonts=True,
            sys_inputs=values,
        )

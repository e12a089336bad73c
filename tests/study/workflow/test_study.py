import json
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pypdf
import pytest

from frequencyct import denoise, read_scan
from frequencyct.study.config import read_yaml

DOCS = Path(__file__).parents[3] / "docs"


def mean_psnr(project, dose=0.1):
    metrics = project.metrics()
    return metrics[metrics["dose"] == dose].groupby("variant")["psnr"].mean()


def images(files):
    return {Path(name).stem for name in files if name.startswith(("images/", "models/"))}


def test_the_scores_are_as_physics_and_the_method_predict(finished):
    psnr = mean_psnr(finished)
    assert psnr["frequencyct"] > psnr["fbp"] + 2
    assert psnr["frequencyct"] > psnr["frequencyct.no-clamp"] + 2
    assert 2.5 < mean_psnr(finished, 0.25)["fbp"] - psnr["fbp"] < 10 * np.log10(2.5) + 1
    assert set(finished.metrics()["patient"]) == {"torso0", "torso1"}


def test_the_run_ends_with_the_table_and_the_paper_agrees_with_it(finished):
    psnr = mean_psnr(finished)["frequencyct"]
    assert re.search(rf"FrequencyCT .*\| {psnr:.2f} ", finished.output)
    assert "results/tiny/paper.pdf" in finished.output.partition("| Method")[2]
    pages = pypdf.PdfReader(finished.results / "paper.pdf").pages
    text = " ".join(" ".join(page.extract_text().split()) for page in pages)
    assert f"reaches {psnr:.2f} dB" in text
    assert "Hann #emph[x] $a_b$" in text
    (gain,) = pd.read_csv(finished.results / "tables/claims.csv")["Lead"][:1]
    assert f"{gain:.2f} dB ahead of plain filtered" in text
    assert "Conclusion" in text and "not a confirmatory one" in text
    # An ablation is known by its settings. This study's `no-clamp` also frees the patches.
    loss = psnr - mean_psnr(finished)["frequencyct.no-clamp"]
    assert f"from anywhere, costs {loss:.2f} dB" in text and "still on thin rays" not in text


def test_a_result_can_be_made_again_from_what_it_records(finished):
    place = "phantom/torso1/dose0.1-draw0"
    with h5py.File(finished.results / f"images/{place}/frequencyct.h5") as file:
        image, record = file["image"][:], json.loads(file.attrs["provenance"])
    assert {"code_version", "torch", "numpy"} <= set(record["environment"])
    scan = read_scan(finished.results / f"scans/{place}.h5")
    again = denoise(
        scan, record["method"], record["settings"], seed=record["seed"], device=record["device"]
    )
    assert np.abs(again.image - image).mean() < 1


def test_a_run_says_little_and_leaves_the_rest_in_its_log(finished):
    assert len(finished.output.splitlines()) < 50
    log = re.search(r"Complete log.*: (.*)", finished.output)[1]
    assert "rule denoise" in Path(log).read_text()


def test_a_second_run_does_nothing_but_name_its_target(finished):
    said = finished.run("figure2").splitlines()
    assert "Nothing to be done" in said[0] and said[1:] == ["results/tiny/figures/figure2.pdf"]


def test_editing_a_method_reruns_that_method_and_what_follows(finished):
    with finished.restoring("src/frequencyct/methods/noise2void.py") as path:
        path.write_text(path.read_text() + "\n# Edited.\n")
        files = finished.would_make()
    assert images(files) == {"noise2void"}
    assert {"metrics.csv", "paper.pdf"} <= files
    assert not {"figures/figure2.pdf", "variance.csv"} & files


def test_editing_a_notebook_or_a_plot_reruns_no_training(finished):
    with finished.restoring("notebooks/figure2.py") as path:
        path.write_text(path.read_text() + "\n# Edited.\n")
        assert finished.would_make() == {"figures/figure2.pdf", "figures/figure2.png", "paper.pdf"}
    with finished.restoring("src/frequencyct/study/report/plots/style.py") as path:
        path.write_text(path.read_text() + "\n# Edited.\n")
        assert {name.partition("/")[0] for name in finished.would_make()} == {
            "figures",
            "paper.pdf",
        }


def test_a_figure_builds_only_what_it_needs(project):
    shutil.rmtree(project.folder / "results")
    assert images(project.would_make("figure4")) == {"fbp", "frequencyct"}


def test_a_kept_piece_spares_its_row_in_a_checkout_without_results(finished, project):
    try:
        finished.run("piece-noise2void")
        shutil.copytree(finished.results / "pieces", project.results / "pieces")
    finally:
        shutil.rmtree(finished.results / "pieces")
    assert "noise2void" not in images(project.would_make("results/tiny/metrics.csv"))
    (piece,) = (project.results / "pieces").iterdir()
    ours = finished.metrics().query("method == 'noise2void'")
    assert list(pd.read_csv(piece)["psnr"]) == list(ours["psnr"])


@pytest.mark.slow
@pytest.mark.parametrize("regime", ["slice", "dataset"])
def test_tuning_survives_a_trial_that_diverges_and_then_finds_the_length(project, regime):
    (project.folder / "bold.py").write_text(
        "from frequencyct.methods.zs_n2n import ZsN2n\n\n\nclass Bold(ZsN2n):\n"
        f"    regime = {regime!r}\n"
        "    search = {'learning_rate': 1e3}, {'learning_rate': 1e30}, {'learning_rate': 1e-2}\n"
    )
    bold = {"method": "bold:Bold", "settings": {"steps": 20}}
    project.configure(methods={"fbp": None, "bold": bold}, subject="bold", ablations={})
    project.run("tune", "converge")
    assert read_yaml(project.results / "tuning/tuned.yaml") == {
        "bold": {0.1: {"learning_rate": 0.01}}
    }
    ladder = read_yaml(project.results / "tuning/ladder.yaml")["bold"]
    assert list(ladder) == {"slice": [1, 2, 4, 8], "dataset": [1, 4, 16, 32]}[regime]
    assert ladder[max(ladder)] > ladder[1]


@pytest.mark.slow
def test_a_shared_fit_that_returns_nothing_is_not_taken_for_one_that_diverged(project):
    (project.folder / "stateless.py").write_text(
        "from frequencyct.methods.base import Method\n\n\nclass Blank(Method):\n"
        "    regime, domain = 'dataset', 'image'\n"
        "    fit = lambda self, scans: None\n"
        "    apply = lambda self, state, scan: 0 * scan.reconstruction()\n"
    )
    methods = {"fbp": None, "blank": {"method": "stateless:Blank"}}
    project.configure(methods=methods, subject="blank", ablations={})
    project.run("results/tiny/metrics.csv")
    assert mean_psnr(project)["blank"] < mean_psnr(project)["fbp"] - 5


@pytest.mark.slow
def test_redrawing_trains_nothing_and_gives_the_committed_tables(project):
    project.run("redraw")
    reference, redrawn = project.folder / "results/reference", project.folder / "results/redrawn"
    tables = [path.relative_to(reference) for path in reference.rglob("*.md")]
    assert Path("claims.md") in tables and not project.results.exists()
    for table in tables:
        drawn = redrawn / table.parent / "tables" / table.name
        assert drawn.read_bytes() == (reference / table).read_bytes(), table
    assert (redrawn / "figures/leads.png").exists()


def test_tuning_reads_no_test_patient(project):
    files = project.would_make("tune", "converge")
    assert {name.split("/")[2] for name in files if name.startswith("cases/")} == {
        "torso2",
        "torso3",
    }


@pytest.mark.parametrize("in_package", [True, False])
def test_a_method_is_added_as_the_docs_say(finished, in_package):
    page = (DOCS / "extending.md").read_text("utf-8")
    source = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    entry = re.findall(r"^  median:.*\n", page, re.MULTILINE)[0 if in_package else 1]
    file = finished.folder / (
        "src/frequencyct/methods/median.py" if in_package else "my_methods.py"
    )
    scores = "results/tiny/scores/phantom/dose0.1-draw0/median.csv"
    file.write_text(source)
    try:
        with finished.restoring("tiny.yaml") as config:
            config.write_text(config.read_text().replace("methods:\n", f"methods:\n{entry}"))
            assert images(finished.would_make()) == {"median"}
            finished.run(scores)
        assert (finished.folder / scores).read_text().count(",median,median,method,quick,") == 2
    finally:
        for path in [file, *finished.results.rglob("median.*")]:
            path.unlink()


def test_images_from_other_software_are_scored(finished):
    for case in "torso0", "torso1":
        scan = read_scan(finished.results / f"scans/phantom/{case}/dose0.1-draw0.h5")
        path = finished.folder / f"theirs/phantom/{case}/dose0.1-draw0.h5"
        path.parent.mkdir(parents=True)
        with h5py.File(path, "w") as file:
            file["image"] = scan.in_units(scan.reconstruction())
    scores = finished.results / "scores/phantom/dose0.1-draw0"
    with finished.restoring("tiny.yaml"):
        finished.configure(external={"theirs": {"folder": "theirs"}})
        finished.run(str((scores / "theirs.csv").relative_to(finished.folder)))
    theirs, ours = (
        np.genfromtxt(scores / f"{name}.csv", delimiter=",", names=True, usecols=range(12))["psnr"]
        for name in ("theirs", "fbp")
    )
    np.testing.assert_allclose(theirs, ours, atol=1e-3)


def test_a_partial_table_shows_the_gap_and_gives_no_mean_over_it(finished):
    with finished.restoring(
        "results/tiny/images/phantom/torso1/dose0.1-draw0/frequencyct.h5"
    ) as path:
        path.unlink()
        finished.run("partial")
    lines = (finished.results / "partial/summary.csv").read_text().splitlines()
    assert any(re.match(r".*,frequencyct,quick,1 of 2,,,.*,torso1$", line) for line in lines)
    assert any(
        f",noise2void,quick,2 of 2,{mean_psnr(finished)['noise2void']:.2f}," in line
        for line in lines
    )


def test_a_misspelt_key_stops_the_run_at_once(project):
    project.configure(dosses=[0.1])
    output = project.run(status=2)
    assert "dosses: unknown key" in output
    assert "Traceback" not in output

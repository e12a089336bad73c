import os
import re
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from snakemake.utils import validate

from frequencyct import InputError
from frequencyct.study import job
from frequencyct.study.config import Study, load_study, read_yaml
from frequencyct.study.job import free_gpu
from frequencyct.study.plan import LABELLED_SET, Plan
from frequencyct.study.probes import Probes

ROOT = Path(__file__).parents[3]
SCHEMA = ROOT / "workflow/schemas/config.schema.yaml"


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


def plan(name="tests/study/workflow/tiny.yaml", **changes):
    return Plan(load_study(read_yaml(Path(name)) | changes))


@pytest.mark.parametrize("name", ["config", "sample", "related", "paper", "cohort"])
def test_the_shipped_studies_are_valid(name):
    validate(read_yaml(ROOT / f"config/{name}.yaml"), str(SCHEMA), set_default=False)
    assert plan(f"config/{name}.yaml").scored()


def test_the_schema_is_that_of_the_classes():
    committed = yaml.safe_load(SCHEMA.read_bytes())
    del committed["$schema"]
    assert committed == Study.model_json_schema(), "run scripts/write_schema.py"


NEEDED = {"fbp": None, "frequencyct": None}


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"protocol": {"veiws": 9}}, "protocol.veiws: unknown key"),
        ({"methods": NEEDED | {"bm4d": None}}, "unknown method 'bm4d'"),
        (
            {"methods": NEEDED | {"zs-n2n": {"settings": {"step": 1}}}},
            "bad setting for zs-n2n: step",
        ),
        ({"methods": NEEDED | {"zs-n2n": False}}, "methods.zs-n2n"),
        ({"methods": NEEDED | {"zs-n2n": {"label": "=1+1"}}}, "methods.zs-n2n.label"),
        ({"methods": {"fbp": None}}, "needs frequencyct"),
        ({"study": "../elsewhere"}, "study"),
        ({"study": "reference"}, "committed results"),
        ({"doses": [10, 25]}, "doses.0"),
        ({"tasks": {"methods": ["bm3d"]}}, "tasks.methods: 'bm3d' is not under methods"),
        ({"only": ["bm3d"]}, "only: 'bm3d' is not under methods"),
        ({"tasks": {"lesion": {"contrast_hu": 0}}}, "needs some contrast"),
        ({"robustness": {"cases": ["torso3"]}}, "no test case 'torso3'"),
        ({"tuning": {"file": None, "cases": ["torso0"]}}, "not in phantom's tune split"),
    ],
)
def test_a_bad_config_is_refused_by_name(changes, cause):
    with pytest.raises(InputError, match=cause):
        Probes(plan(**changes)).plan.scored()


def test_a_row_that_is_left_out_takes_with_it_all_that_needs_it():
    sample = plan("config/sample.yaml", only=["pwls-tv"])
    assert {v.row for v in sample.variants.values()} == {"fbp", "frequencyct", "pwls-tv"}
    assert {"pwls-tv.iterations-120", "frequencyct.no-clamp"} <= set(sample.variants)
    assert sample.study.tasks.methods == ("pwls-tv", "frequencyct")
    related = plan("config/related.yaml", only=["lota-n2n"]).study
    assert [claim.second for claim in related.hypotheses] == ["lota-n2n.no-trace"]
    assert not related.experiments.spectra


def test_a_key_given_twice_is_refused(tmp_path):
    (tmp_path / "twice.yaml").write_text("seed: 1\nseed: 2\n")
    with pytest.raises(InputError, match='duplicate key "seed"'):
        read_yaml(tmp_path / "twice.yaml")


def test_no_test_patient_trains_or_tunes_anything():
    sample = plan("config/sample.yaml")
    patients = {name: case.patient for name, case in sample.cases["sample"].items()}
    tested = {patients[name] for name in sample.split("sample", "test")}
    tuned = {
        patients[case] for trial in sample.scored("trial") for case in sample.comparisons[trial]
    }
    labelled = {patients[case] for case in sample.group_cases("sample", LABELLED_SET)}
    assert (len(tested), len(tuned), len(labelled)) == (7, 2, 5)
    assert not tested & (tuned | labelled)


def test_two_jobs_share_a_gpu_only_if_asked_to(tmp_path):
    with free_gpu(["3", "5"], 2, tmp_path) as first, free_gpu(["3", "5"], 2, tmp_path) as second:
        assert (first, second) == ("3", "5")
        with free_gpu(["3", "5"], 2, tmp_path) as third:
            assert third == "3"
    with free_gpu(["3", "5"], 1, tmp_path) as again:
        assert again == "3"


def test_jobs_in_one_allocation_spread_over_its_gpus(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(job, "visible_gpus", lambda: ["0", "1"])
    monkeypatch.setattr(job, "choose_device", lambda _: os.environ["CUDA_VISIBLE_DEVICES"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    snakemake = SimpleNamespace(config={}, resources={"gpu": 1})
    with job.job_device(snakemake) as first, job.job_device(snakemake) as second:
        monkeypatch.setenv("SLURM_JOB_ID", "8")
        with job.job_device(snakemake) as of_another_allocation:
            assert (first, second, of_another_allocation) == ("0", "1", "0")


@pytest.mark.slow
def test_no_retry_of_a_group_asks_for_more_than_a_day(project):
    project.configure(resources={"denoise_minutes": 120, "train_minutes": 600})
    groups = "--groups", "denoise=fit", "--group-components", "fit=8"

    def minutes(attempt):
        plan = project.run("results/tiny/metrics.csv", "--dry-run", "--attempt", attempt, *groups)
        return [
            int(re.search(rf"rule {r}:.*?runtime=(\d+)", plan, re.S)[1])
            for r in ("denoise", "train")
        ]

    assert (minutes("1"), minutes("3")) == ([120, 600], [180, 1440])

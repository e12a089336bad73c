import pandas as pd
import pypdf
import pytest

PROBE = {"methods": ["dual-domain", "noise2void"], "cases": ["torso0"]}
TASKS = {"lesion": {"diameter_mm": 6, "contrast_hu": -300}, "draws": 2, "phantom_draws": 2}


@pytest.mark.slow
def test_the_tasks_and_robustness_targets_reach_the_paper(project):
    project.configure(
        protocol={"views": 272, "channels": 136, "full_dose_photons": 1e5},
        doses=[0.1],
        datasets={"phantom": {"source": "phantom", "pixels": 96, "splits": ["test", "train"]}},
        methods={
            "fbp": None,
            "frequencyct": {"settings": {"steps": 20}},
            "noise2void": {"settings": {"steps": 20}},
            "dual-domain": {"settings": {"steps": 60}},
        },
        ablations={"raw": {"of": "dual-domain", "label": "Raw", "settings": {"iterations": 0}}},
        tasks=PROBE | TASKS | {"phantom_pixels": 96},
        robustness={"methods": ["dual-domain"]},
    )
    project.run("tasks", "robustness", "all")
    models = [path.stem for path in project.results.rglob("*.pt")]
    assert models.count("noise2void") == 1  # Learned from other patients, so only once.
    assert models.count("dual-domain") == 1 + 2 * (4 + 1) + 2 + 6

    rows = pd.read_csv(project.results / "tasks.csv")
    tasks = rows[rows["of"] != "image"].groupby(["variant", "measure"])["value"].mean()
    from_images = rows[rows["of"] == "image"].set_index(["variant", "measure"])["value"]
    assert from_images["dual-domain", "ratio"] == pytest.approx(1, abs=0.25)
    assert tasks["fbp", "contrast kept"] == pytest.approx(0.9, abs=0.25)
    assert tasks["dual-domain", "deviation"] < 0.7 * tasks["fbp", "deviation"]
    assert tasks["dual-domain", "false bright spots"] < tasks["fbp", "false bright spots"]
    psnr = pd.read_csv(project.results / "robustness.csv").set_index(["variant", "condition"])[
        "psnr"
    ]
    assert psnr["fbp", "bowtie"] < psnr["fbp", "plain"] == psnr["fbp", "double"]
    assert 0 < abs(psnr["dual-domain", "double"] - psnr["dual-domain", "plain"]) < 0.5

    pages = pypdf.PdfReader(project.results / "paper.pdf").pages
    text = " ".join(" ".join(page.extract_text().split()) for page in pages)
    assert f"It reaches {psnr['dual-domain', 'plain']:.2f} dB" in text
    assert f"{tasks['dual-domain', 'ratio']:.2f} [" in text
    assert all(
        words in text for words in ("Modulated", "Calci", "false bright spot", "from the image")
    )

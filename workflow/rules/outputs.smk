# Which experiments, tables and figures a study has, and what each is made from.
from frequencyct.study.variants import read_ladders

EXPERIMENTS = [
    OUT / f"experiments/cameraman-{photons:g}-{draw}.csv"
    for photons in STUDY.experiments.cameraman_photons
    for draw in range(STUDY.experiments.cameraman_draws)
]
if STUDY.experiments.spectra and "score" not in PLAN.skipped:
    EXPERIMENTS.append(OUT / "experiments/spectra.csv")
TESTED = PLAN.split(PLAN.main, "test")
MAIN_SCAN = PLAN.main_acquisition(PLAN.main)

TABLES = "headline quality comparisons cost methods".split()
# These tables are not among those that `redraw` makes.
DETAILS = ["removed"] + ["steps"] * (STUDY.budget == "converged")
SMALL_TABLES = ["metrics.csv", "costs.csv", "study.json"]
if STUDY.replicates:
    DOCUMENT, FIGURES = "paper", [f"figure{n}" for n in range(1, 8)]
    TABLES += ["claims", "ablations", "published"]
    TABLES += ["extension", "parts"] * ("dual-domain" in STUDY.methods)
    SMALL_TABLES.append("variance.csv")
    DETAILS += ["domains", "truncation", "starvation", "ranking"]
else:
    DOCUMENT, FIGURES = "report", ["comparison"]
    TABLES += ["similarity"] + ["ablations"] * bool(STUDY.ablations)
TABLE_FORMATS = [".csv", ".md", ".tex", ".json"]
REDRAWN = OUT.parent / "redrawn"
EXAMPLES = {name: examples(PLAN, name) for name in {*FIGURES, "comparison"}}
PLOTS = ["patients"] + ["leads"] * STUDY.replicates
if any(variant.sweep for variant in PLAN.variants.values()):
    PLOTS.append("sweeps")
if STUDY.convergence.factors or read_ladders(STUDY).keys() & STUDY.methods.keys():
    PLOTS.append("convergence")

# These tables and plots each need one more file of scores, besides SMALL_TABLES.
FURTHER = dict.fromkeys(["lesions", "transfer", "curves"], "tasks.csv")
FURTHER["robustness"] = "robustness.csv"
if EXPERIMENTS:
    FURTHER["hypotheses"] = "experiments.csv"
PROBE_TABLES = ["lesions", "transfer"] if STUDY.tasks.methods else []
if STUDY.tasks.methods:
    PLOTS.append("curves")
if STUDY.robustness.methods:
    PROBE_TABLES.append("robustness")


HYPOTHESES = []
if STUDY.hypotheses or EXPERIMENTS:
    HYPOTHESES = [OUT / "tables/hypotheses.json"]
elif STUDY.replicates and any(
    variant.method.role == "related" for variant in PLAN.variants.values()
):
    HYPOTHESES = [REFERENCE / "related/hypotheses.json"]


def notebook(name):
    return ROOT / "notebooks" / f"{name}.py"


def small_tables(w):
    extra = [FURTHER[w.name]] if w.name in FURTHER else []
    return [OUT.parent / w.study / name for name in SMALL_TABLES + extra]


def table_parameters(w):
    folder = OUT.parent / w.study
    values = (
        {"values": str(ROOT / "paper/published.csv")} if w.name == "published" else {}
    )
    return {"stem": str(folder / "tables" / w.name), "folder": str(folder), **values}


def figure_parameters(w):
    first = EXAMPLES[w.name][0]
    place = first["dataset"], first["case"], PLAN.main_acquisition(first["dataset"])
    return {
        "stem": str(OUT / "figures" / w.name),
        "examples": EXAMPLES[w.name],
        "recipe": PLAN.denoiser(*place, STUDY.subject) if STUDY.replicates else {},
    }


def settings_of(name):
    variant = PLAN.variants.get(name)
    return variant.settings(STUDY.main_dose) if variant else {}


def score_model():
    return (
        PLAN.main,
        PLAN.model_group(PLAN.main, TESTED[0], "score"),
        MAIN_SCAN,
        "score",
    )


def closing_words(files):
    """Put the main table before the name of the document that holds it."""
    if str(OUT / f"{DOCUMENT}.pdf") not in files:
        return files
    alone = len({PLAN.cases[PLAN.main][case].patient for case in TESTED}) == 1
    demo = ["This is a one-patient demo, so it makes no statistical tests."] * alone
    return [(OUT / "tables/headline.md").read_text(encoding="utf-8"), *demo, *files]

# Which experiments, tables and figures a study has, and what each is made from.
from frequencyct.study.report.description import plots_of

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
TABLES += ["removed"] + ["steps"] * (STUDY.budget == "converged")
SMALL_TABLES = ["metrics.csv", "costs.csv", "study.json"]
if STUDY.replicates:
    DOCUMENT, FIGURES = "paper", [f"figure{n}" for n in range(1, 8)]
    TABLES += ["claims", "ablations", "published"]
    TABLES += ["extension", "parts"] * ("dual-domain" in STUDY.methods)
    SMALL_TABLES.append("variance.csv")
    TABLES += ["domains", "truncation", "starvation", "ranking"]
else:
    DOCUMENT, FIGURES = "report", ["comparison"]
    TABLES += ["similarity"] + ["ablations"] * bool(STUDY.ablations)
TABLE_FORMATS = [".csv", ".md", ".tex", ".json"]
REDRAWN = OUT.parent / "redrawn"
EXAMPLES = {name: examples(PLAN, name) for name in {*FIGURES, "comparison"}}
PLOTS = plots_of(describe(PLAN))

# These tables and plots each need one more file of scores, besides SMALL_TABLES.
FURTHER = dict.fromkeys(["lesions", "transfer", "curves"], "tasks.csv")
FURTHER["robustness"] = "robustness.csv"
if EXPERIMENTS:
    FURTHER["hypotheses"] = "experiments.csv"
TABLES += ["lesions", "transfer"] * bool(STUDY.tasks.methods)
TABLES += ["robustness"] * bool(STUDY.robustness.methods)


HYPOTHESES = []
if STUDY.hypotheses or EXPERIMENTS:
    HYPOTHESES = [OUT / "tables/hypotheses.json"]
elif STUDY.replicates and any(
    variant.method.role == "related" for variant in PLAN.variants.values()
):
    HYPOTHESES = [REFERENCE / "related/hypotheses.json"]


def notebook(name):
    return ROOT / "notebooks" / f"{name}.py"


def scores_folder(w):
    """What is drawn under REDRAWN is made from the same place under REFERENCE."""
    drawn = OUT.parent / w.study
    return OUT if drawn == OUT else REFERENCE / drawn.relative_to(REDRAWN)


def small_tables(w):
    folder = scores_folder(w)
    if folder != OUT:
        return [*sorted(folder.glob("*.csv")), folder / "study.json"]
    extra = [FURTHER[w.name]] if w.name in FURTHER else []
    return [OUT / name for name in SMALL_TABLES + extra]


def notebook_parameters(w, kind):
    stem = OUT.parent / w.study / kind / w.name
    parameters = {"stem": str(stem), "folder": str(scores_folder(w))}
    if w.name == "published":
        parameters["values"] = str(ROOT / "paper/published.csv")
    return parameters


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

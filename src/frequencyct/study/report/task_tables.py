"""The tables of the `tasks` and `robustness` targets."""

import math
from collections.abc import Iterator

import pandas as pd

from frequencyct.evaluation.lesions import CALCIFICATION_HU, CALCIFICATION_MM
from frequencyct.evaluation.spots import FALSE_SPOT_HU
from frequencyct.evaluation.transfer import half_point
from frequencyct.physics.noise.imperfections import BLUR_CHANNELS, BOWTIE_EDGE
from frequencyct.physics.phantoms import INSERT_CONTRASTS_HU, INSERT_RADIUS_MM
from frequencyct.study.report.results import Results
from frequencyct.study.report.table import Table, higher, number, text_table

TOLD = {"half": "Photons × 0.5", "double": "Photons × 2", "estimated": "Photons estimated"}
"""The conditions that change only the noise model that a method is given, not the sinogram."""
FLAWS = TOLD | {"bowtie": "Bowtie", "modulation": "Modulated current", "blur": "Detector blur"}


def _setting(results: Results) -> str:
    study = results.study
    return f"Noise simulated here at {100 * study['main_dose']:g}% dose; {study['budget']} budget."


def _each_method(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, rows in results.tasks.groupby("variant", sort=False):
        yield results.label(str(name)), rows.set_index("measure")


def _interval(row: pd.Series, form: str = ".2f") -> str:
    return f"{row['value']:{form}} [{row['low']:{form}}, {row['high']:{form}}]"


def lesions(results: Results) -> Table:
    table, limits = [], ["value", "low", "high"]
    measured = results.tasks[results.tasks["of"].isin(["scan", "image"])]
    for (name, given), own in measured.groupby(["variant", "of"], sort=False):
        label = results.label(str(name)) + ", from the image" * (given == "image")
        rows = own.set_index("measure")
        # FBP's d′ grows as the square root of the dose.
        dose = 100 * results.study["main_dose"] * rows.loc["ratio", limits].clip(lower=0) ** 2
        table.append(
            {
                "Method": label,
                "d′": _interval(rows.loc["detectability"]),
                "Over FBP's": _interval(rows.loc["ratio"]),
                "FBP's equal dose (%)": _interval(dose, ".1f"),
                "Contrast kept": _interval(rows.loc["contrast kept"]),
                "False lesions (%)": f"{100 * rows.loc['false lesions', 'value']:.1f}",
                "Calcifications kept": _interval(rows.loc["calcifications kept"]),
                "False bright spots a slice": _interval(rows.loc["false bright spots"], ".1f"),
            }
        )
    lesion, pairs = results.study["tasks"]["lesion"], rows.loc["pairs", "value"]
    caption = (
        f"Lesions of {lesion['diameter_mm']:g} mm and {lesion['contrast_hu']:+g} HU: {pairs:.0f} "
        f"present and {pairs:.0f} absent, at {pairs / results.study['tasks']['draws']:.0f} sites. "
        "Brackets are 95% bootstrap intervals over the sites, paired for the ratio. FBP would "
        "match a method's d′ at the equal dose. A false lesion is an absent site that differs from "
        "the reference by over half a lesion's contrast. Calcifications are discs of "
        f"{CALCIFICATION_MM:g} mm and {CALCIFICATION_HU:+g} HU, and their column is the share of "
        "contrast that they keep. A false bright spot has their size, lies in soft tissue, and has "
        f"{FALSE_SPOT_HU:g} HU more contrast than the reference has there; its interval is over "
        "the scans. A row from the image was given only the FBP of the same scans. "
    )
    return text_table(caption + _setting(results), table)


def transfer(results: Results) -> Table:
    table = []
    for label, rows in _each_method(results):
        cells = {"Method": label}
        for row in rows.loc[["deviation"]].itertuples():
            cells[str(row.of).capitalize()] = f"{row.value:.1f}"
        for contrast in INSERT_CONTRASTS_HU:
            curve = rows[rows["of"] == str(contrast)].loc["ttf"]
            half = half_point(curve["frequency"].to_numpy(), curve["value"].to_numpy())
            beyond = f">{curve['frequency'].max():.2f}"
            cells[f"{contrast:+} HU"] = beyond if math.isnan(half) else f"{half:.2f}"
        cells["Insert error"] = f"{max(rows.loc['error', 'value'], key=abs):+.1f}"
        table.append(cells | {"Soft-tissue bias": _interval(rows.loc["bias"], "+.1f")})
    caption = (
        "Noise on two backgrounds, as the deviation between repeated scans in HU. Resolution at "
        "four contrasts, as the frequency in 1/mm at which the transfer function of "
        f"{2 * INSERT_RADIUS_MM:g} mm inserts in water falls to one half. Insert error is the "
        "largest in HU, of those contrasts and water. Soft-tissue bias is in HU: the mean over the "
        "test cases, with the lowest and the highest. "
    )
    return text_table(caption + _setting(results), table)


def robustness(results: Results) -> Table:
    rows = results.robustness
    means = rows.groupby(["variant", "condition", "patient"], sort=False)["psnr"].mean()
    table = []
    for name, own in means.groupby("variant", sort=False):
        psnr = own.groupby("condition").mean()
        changes = {label: number(psnr[key] - psnr["plain"], "+.2f") for key, label in FLAWS.items()}
        table.append({"Method": results.label(str(name)), "PSNR": number(psnr["plain"]), **changes})
    caption = (
        f"PSNR in dB on {rows['window'].iloc[0]}, and its change, over {rows['patient'].nunique()} "
        "test patient(s). The first three conditions change only the photon count that a method "
        f"is told. A bowtie filter passes {BOWTIE_EDGE:.0%} of the photons at the detector's ends. "
        "The modulated tube current follows the square root of each view's greatest attenuation, "
        f"at the same total. The blur is a Gaussian of {BLUR_CHANNELS} channels. No method is told "
        "of these three, but each gets the noise that is measured in the scan. "
    )
    return text_table(caption + _setting(results), table)._replace(merits={"PSNR": higher})

# %% [markdown]
# # Figure 5: the variance law, and what truncation does to the samples
#
# Panels (a) and (b) show measured scans if the study has any. On simulated data, they only check
# the simulator, which was written to this law.

# %%
import numpy as np
import pandas as pd
import seaborn as sns

from frequencyct.evaluation.variance_law import fit_law, variance_by_thickness
from frequencyct.study.report.plots.banks import example_banks
from frequencyct.study.report.plots.example import Example
from frequencyct.study.report.plots.style import BROWN, PURPLE, SKY, new_figure, save_figure

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}

# %%
example, *scans = (Example(**arguments) for arguments in examples)
banks = example_banks(example.scan, recipe, samples=8)
points = np.concatenate([*banks.samples.numpy(), [example.noisy, example.clean]])
kinds = ["Mask bank"] * 8 + ["Noise bank"] * 8 + ["Noisy scan", example.clean_name]


def principal_components(sinograms):
    """The first two, scaled so that a distance is a root-mean-square difference."""
    flat = sinograms.reshape(len(sinograms), -1).astype(float)
    flat -= flat.mean(0)
    values, vectors = np.linalg.eigh(flat @ flat.T / flat.shape[1])
    return pd.DataFrame(
        1000 * (vectors * np.sqrt(values.clip(0)))[:, :-3:-1],
        columns=["PC 1 × 1000", "PC 2 × 1000"],
    )


# %%
figure, axes = new_figure(1, 4, 2.25)
for raw, colour in zip(scans, [PURPLE, BROWN, SKY], strict=False):
    law = variance_by_thickness(raw.noisy, raw.clean if raw.noise == "simulated" else None)
    slope, intercept, correlation = fit_law(law)
    p = law["line_integral"]
    label = f"{raw.dataset}, {raw.case}: slope {slope:.2f}, r = {correlation:.3f}"
    axes[0].plot(p, 1000 * law["variance"], ".", color=colour)
    axes[1].plot(p, np.log(law["variance"]), ".", color=colour, label=label)
    axes[1].plot(p, intercept + slope * p, color="black", linewidth=0.6)
axes[0].set(xlabel="Line integral p", ylabel="Variance × 1000", title=f"(a) Noise, {raw.noise}")
axes[1].set(xlabel="Line integral p", ylabel="ln variance", title="(b) Its logarithm")
figure.legend(loc="outside lower left", markerscale=2)
axes[3].sharex(axes[2])
axes[3].sharey(axes[2])
for panel, data, title in [
    (axes[2], points, "(c) Before truncation"),
    (axes[3], points.clip(0, banks.clamp), "(d) After truncation"),
]:
    components = principal_components(data)
    sns.scatterplot(
        components,
        x=components.columns[0],
        y=components.columns[1],
        hue=kinds,
        style=kinds,
        s=18,
        ax=panel,
    )
    handles = panel.get_legend_handles_labels()
    panel.get_legend().remove()
    panel.set(title=title)
figure.legend(*handles, loc="outside lower right", ncols=2)
save_figure(stem, figure)

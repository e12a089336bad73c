# %% [markdown]
# # Sweeps of a method's settings
#
# Each patient's change in PSNR as one setting moves away from its default.

# %%
import pandas as pd
import seaborn as sns

from frequencyct.evaluation.statistics import paired
from frequencyct.study.report.plots.style import BLUE, GREY, new_figure, save_figure
from frequencyct.study.report.results import Results

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
results = Results(folder)
variants, sweeps = results.study["variants"], {}
for name, variant in results.variants("ablation").items():
    if setting := variant["sweep"]:
        sweeps.setdefault((variant["row"], setting), [variant["row"]]).append(name)
names = {
    "clamp": "T / median line integral",
    "anchor_scale": "Anchor radius / derived radius",
    "samples": "Samples in a bank, n",
}

# %%
figure, axes = new_figure(1, max(len(sweeps), 1), 1.7, squeeze=False)
for panel, ((row, setting), members) in zip(axes.flat, sweeps.items(), strict=False):
    changes = {
        variants[name]["settings"][setting]: paired(results.at_main_dose(), name, row)
        for name in members
    }
    points = pd.concat(changes, names=["value"]).reset_index()
    sns.lineplot(
        points,
        x="value",
        y="psnr",
        units="patient",
        estimator=None,
        color=GREY,
        linewidth=0.5,
        ax=panel,
    )
    sns.lineplot(
        points, x="value", y="psnr", errorbar=None, marker="o", markersize=5, color=BLUE, ax=panel
    )
    panel.set(xlabel=names.get(setting, setting), ylabel="Change in PSNR (dB)")
save_figure(stem, figure)

# %% [markdown]
# # Every patient, and every dose
#
# Left: each patient's gain over plain FBP. Right: the methods that ran at every dose.

# %%
import seaborn as sns

from frequencyct.evaluation.statistics import paired, patient_means
from frequencyct.study.report.plots.style import BLUE, new_figure, plain_log_axis, save_figure
from frequencyct.study.report.results import Results

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
results = Results(folder)
main = results.at_main_dose()
value = "psnr" if main["psnr"].notna().any() else "snr"
unit = {"psnr": "PSNR (dB)", "snr": "SNR"}[value]
gains = {
    v["label"]: paired(main, name, "fbp", value)
    for name, v in results.variants().items()
    if name != "fbp"
}
gains = dict(
    sorted(((k, gain) for k, gain in gains.items() if len(gain)), key=lambda item: item[1].mean())
)
rows = results.metrics.query("kind == 'method' and dataset == @results.study['main']")
doses = patient_means(rows, ["variant", "dose"], [value])
doses = doses[doses.groupby("variant")["dose"].transform("nunique") == doses["dose"].nunique()]
doses = doses.assign(
    Method=doses["variant"].map(results.label), percent=100 * doses["dose"].fillna(1)
)

# %%
figure, (left, right) = new_figure(1, 2, 0.7 + 0.125 * max(len(gains), 12))
for place, gain in enumerate(gains.values()):
    left.plot(gain, [place] * len(gain), "o", color=BLUE, alpha=0.55, markeredgewidth=0)
    left.plot(gain.mean(), place, "|", color="black", markersize=8, markeredgewidth=1.4)
left.set(
    yticks=range(len(gains)),
    yticklabels=list(gains),
    xlabel=f"Gain over FBP in {unit}: patients and mean",
)
left.grid(axis="y", linewidth=0.3)
sns.lineplot(
    doses,
    x="percent",
    y=value,
    hue="Method",
    style="Method",
    markers=True,
    markersize=5,
    errorbar=None,
    ax=right,
)
plain_log_axis(right, "x", sorted(doses["percent"].unique()))
right.set(xlabel="Dose (%)", ylabel=f"Mean {unit}")
right.legend(title=None, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
save_figure(stem, figure)

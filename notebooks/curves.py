# %% [markdown]
# # Noise power spectra and task transfer functions
#
# From repeated scans of a water phantom with inserts, and of one patient's slice.

# %%
import seaborn as sns

from frequencyct.study.report.plots.style import new_figure, plain_log_axis, save_figure
from frequencyct.study.report.results import Results

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
results = Results(folder)
curves = results.tasks.dropna(subset="frequency")
curves = curves.assign(Method=curves["variant"].map(results.label))
panels = curves.sort_values("measure", kind="stable").groupby(["measure", "of"], sort=False)

# %%
figure, grid = new_figure(2, 3, 4.1)
order = [*grid[:, 0], *grid[:, 1:].flat]
for axes, ((measure, of), rows) in zip(order, panels, strict=True):
    sns.lineplot(rows, x="frequency", y="value", hue="Method", style="Method", ax=axes)
    entries = axes.get_legend_handles_labels()
    axes.get_legend().remove()
    if measure == "nps":
        plain_log_axis(axes, "y")
        axes.set(title=f"Noise, {of} background", ylabel="Power (HU² mm²)")
    else:
        axes.axhline(0.5, color="0.7", linewidth=0.5, zorder=0)
        axes.set(title=f"Inserts of {int(of):+} HU", ylabel="Transfer", ylim=(-0.1, 1.3))
    axes.set(xlabel="Frequency (1/mm)", xlim=(0, None))
figure.legend(*entries, loc="outside upper center", ncols=4)
save_figure(stem, figure)

# %% [markdown]
# # Figure 3: making the two banks
#
# Outside the anchor, one bank masks the amplitudes and the other modulates them. Both keep the
# phases.

# %%
from matplotlib.ticker import MaxNLocator

from frequencyct.study.report.plots.banks import example_banks
from frequencyct.study.report.plots.example import Example
from frequencyct.study.report.plots.style import (
    colour_bar,
    log_spectrum,
    new_figure,
    save_figure,
    show,
)

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}

# %%
example = Example(**examples[0])
y = example.noisy
samples = example_banks(example.scan, recipe).samples[:, 0].numpy()
reach = 3 * (samples[0] - y).std()
step = max(len(y) // 90, 1)  # Show single coefficients, which resampling would average away.

# %%
figure, axes = new_figure(2, 3, 3.3)
for row, sample, name in zip(axes, samples, ("Mask bank", "Noise bank"), strict=True):
    gain = (10 ** ((log_spectrum(sample) - log_spectrum(y)) / 2))[::step, :: max(step // 2, 1)]
    pictures = [
        show(row[0], gain, (0, 1.5), cmap="viridis", aspect="auto", interpolation="nearest"),
        show(row[1], sample, (0, y.max()), aspect="auto"),
        show(
            row[2],
            (sample - y)[::step, :: max(step // 2, 1)],
            (-reach, reach),
            cmap="vlag",
            aspect="auto",
            interpolation="nearest",
        ),
    ]
    row[0].set(ylabel=name)
titles = {
    "Amplitude": "Factor",
    "Pseudo-sample": "Line integral",
    "Less the scan": "Line integral",
}
for column, picture, (title, unit) in zip(axes.T, pictures, titles.items(), strict=True):
    column[0].set(title=title)
    colour_bar(
        picture, column, unit, location="bottom", aspect=14, shrink=0.85, ticks=MaxNLocator(4)
    )
save_figure(stem, figure)

# %% [markdown]
# # Figure 2: where signal and noise lie in the sinogram's spectrum
#
# The anchor ends where the signal sinks into the noise, which is close to white.

# %%
import numpy as np
import torch
from matplotlib.patches import Circle

from frequencyct.methods.frequencyct.spectrum import frequency_radius, ring_power
from frequencyct.study.report.plots.banks import example_banks
from frequencyct.study.report.plots.example import Example
from frequencyct.study.report.plots.style import (
    ORANGE,
    colour_bar,
    log_spectrum,
    new_figure,
    plain_log_axis,
    save_figure,
    show,
)

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}

# %%
example = Example(**examples[0])
parts = {
    example.clean_name: example.clean,
    "Noise": example.noisy - example.clean,
    "Noisy": example.noisy,
}
anchor = example_banks(example.scan, recipe).anchor
floor = np.log10(parts["Noise"].var())

# %%
figure, axes = new_figure(1, 4, 1.85, width_ratios=[1, 1, 1, 1.25])
for panel, (name, data), line in zip(axes[:3], parts.items(), ["--", ":", "-"], strict=True):
    picture = show(
        panel,
        log_spectrum(data),
        (floor - 2, floor + 4),
        name,
        cmap="viridis",
        extent=(-1, 1, -1, 1),
    )
    panel.add_patch(Circle((0, 0), anchor, fill=False, edgecolor=ORANGE))
    panel.set(xticks=[-1, 0, 1], xlabel="Along channels")
    y = torch.tensor(data)
    axes[3].plot(
        *ring_power(torch.fft.rfft2(y, norm="ortho"), frequency_radius(y)), line, label=name
    )
axes[0].set(yticks=[-1, 0, 1], ylabel="Along views (Nyquist)")
colour_bar(picture, axes[:3], "log10 power", shrink=0.8)
axes[3].axvline(anchor, color="black", linewidth=0.6, label="Anchor")
plain_log_axis(axes[3], "y")
axes[3].set(
    xlabel="Radius (Nyquist)", ylabel="Mean power", ylim=(10 ** (floor - 2), 10 ** (floor + 5))
)
axes[3].legend(handlelength=1.4, borderaxespad=0, labelspacing=0.2)
save_figure(stem, figure)

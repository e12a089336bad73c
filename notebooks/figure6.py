# %% [markdown]
# # Figure 6: SNR, CNR and the noise power spectrum
#
# None of these needs a reference, so measured scans are shown in the same way. There is a page
# for each case. A region of a patient holds anatomy as well as noise.

# %%
import pandas as pd
import seaborn as sns

from frequencyct.evaluation.regions import noise_power_spectrum, radial_profile, snr_and_cnr
from frequencyct.study.report.plots.example import Example, outline
from frequencyct.study.report.plots.style import (
    BLUE,
    ORANGE,
    SKY,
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
def page(example):
    signal, background = example.squares
    pixel_mm, in_hu = example.known.pixel_mm, example.known.in_hu
    images = {name: example.image(name) for name in example.images}
    rows = [
        (example.labels[name], *snr_and_cnr(image + 1000 * in_hu, signal, background))
        for name, image in images.items()
    ]
    ratios = pd.DataFrame(rows, columns=["Method", "SNR", "CNR"], index=list(images))

    figure, axes = new_figure(
        1, 4, 1.0 + 0.115 * max(len(images), 12), width_ratios=[1.5, 0.7, 0.7, 1.4]
    )
    figure.suptitle(f"{example.title}; {example.budget} budget")
    show(axes[0], images["frequencyct"], example.window, f"FrequencyCT, {example.window_name}")
    axes[0].set(xlabel="Orange: signal\nBlue: background")
    example.leave_out_padding(axes[0])
    for square, colour in (signal, ORANGE), (background, SKY):
        outline(axes[0], square, len(images["fbp"]), colour)
    for panel, ratio in zip(axes[1:3], ("SNR", "CNR"), strict=True):
        sns.barplot(ratios, x=ratio, y="Method", color=BLUE, errorbar=None, ax=panel)
        panel.set(ylabel="")
        panel.locator_params(axis="x", nbins=2)
    axes[2].set(yticks=[])
    best = ratios["SNR"].drop(["fbp", "frequencyct"]).nlargest(2).index
    for name, line in zip(["fbp", "frequencyct", *best], ["-", "--", ":", "-."], strict=False):
        spectrum = noise_power_spectrum(background.cut(images[name]), pixel_mm)
        axes[3].plot(*radial_profile(spectrum, pixel_mm), line, label=example.labels[name])
    plain_log_axis(axes[3], "y")
    axes[3].set(
        xlabel="Frequency (1/mm)", ylabel="Noise power (HU² mm²)" if in_hu else "Noise power"
    )
    axes[3].legend(
        loc="lower left", bbox_to_anchor=(0, 1), handlelength=1.6, labelspacing=0.2, borderaxespad=0
    )
    return figure


save_figure(stem, *(page(Example(**example)) for example in examples))

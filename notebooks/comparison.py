# %% [markdown]
# # Every method on one slice
#
# Each tile has its PSNR and SSIM, a zoom and its error. Each case has a page.

# %%
from frequencyct.study.report.plots.comparison import comparison_page
from frequencyct.study.report.plots.example import Example
from frequencyct.study.report.plots.style import save_figure

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}

# %%
save_figure(stem, *(comparison_page(Example(**example), spectra=False) for example in examples))

"""Running a method on a scan in memory, with a state that the test has fitted."""

import numpy as np

from frequencyct.pipeline.sources.scans import HeldScan
from frequencyct.scan import LabelledScan


def fitted(runner, scan, clean=None):
    """The state of a fit to the scan, or to its first slice for a per-slice method."""
    if runner.method.regime == "supervised":
        scan = LabelledScan(
            **vars(scan), reference=np.broadcast_to(clean, (len(scan), *clean.shape))
        )
    return runner.fit_scans([scan.take([0]) if runner.method.regime == "slice" else scan])


def first_image(runner, scan, state=None):
    finished = {}
    runner.run(HeldScan(scan), finished, indices=[0], state=state)
    return finished[0].image

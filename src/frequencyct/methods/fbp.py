from frequencyct.methods.base import Method, Settings, State
from frequencyct.physics.geometry import Array
from frequencyct.scan import Scan


class Fbp(Method[Settings]):
    """No denoising: filtered back-projection with the ramp filter."""

    name = "fbp"
    label = "FBP"
    citation = "Kak and Slaney, Principles of Computerized Tomographic Imaging, IEEE Press, 1988"
    role = "control"
    domain = "image"
    changes_nothing = True

    def apply(self, state: State, scan: Scan) -> Array:
        return scan.reconstruction(self.device)

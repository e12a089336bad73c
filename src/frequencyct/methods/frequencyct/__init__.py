"""FrequencyCT, the method that this project replicates."""

from frequencyct.methods.frequencyct.method import FrequencyCt

__all__ = ["FrequencyCt"]

"""Dual-domain, the default method."""

from frequencyct.methods.dual_domain.method import DualDomain

__all__ = ["DualDomain"]

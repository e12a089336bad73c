"""SSWL-IDN, a supervised method, with its perceptual loss."""

from frequencyct.methods.sswl_idn.method import SswlIdn

__all__ = ["SswlIdn"]

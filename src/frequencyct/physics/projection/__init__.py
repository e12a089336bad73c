"""Forward projection, its adjoint and filtered back-projection (FBP)."""

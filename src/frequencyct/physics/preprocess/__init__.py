"""The steps from measured counts to a sinogram that FBP can reconstruct."""

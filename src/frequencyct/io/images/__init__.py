"""Reading reconstructed images from DICOM and NIfTI, and writing derived DICOM."""

"""Files in and out: scans, DICOM, NIfTI, projections and downloads."""

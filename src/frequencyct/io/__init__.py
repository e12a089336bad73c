"""Reading and writing files: scans, images, projections and results."""

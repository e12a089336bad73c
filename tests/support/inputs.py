"""Small inputs whose slices differ in their noise, and a way to read any output."""

import h5py
import nibabel
import numpy as np
import tifffile
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from frequencyct import open_images
from frequencyct.physics.geometry import Geometry, even_angles
from frequencyct.physics.phantoms import TORSO, TORSO_FIELD_MM, draw_ellipses, project_ellipses
from frequencyct.physics.units import to_hu

NAME, IDENTIFIER = "Unmistakable^Surname", "ID9081726354"


def ct_dataset(hu, z=0.0, intercept=-1024, slope=1, **attributes):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.set_pixel_data(np.rint((hu - intercept) / slope).astype(np.int16), "MONOCHROME2", 16)
    dataset.update(
        {
            "SOPClassUID": uid.CTImageStorage,
            "Modality": "CT",
            "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
            "PatientName": NAME,
            "PatientID": IDENTIFIER,
            "SeriesDescription": NAME,
            "StudyInstanceUID": "1.2.3",
            "SeriesInstanceUID": "1.2.3.4",
            "SeriesNumber": 2,
            "PixelSpacing": [4, 4],
            "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
            "ImagePositionPatient": [-10, -20, z],
            "RescaleIntercept": intercept,
            "RescaleSlope": slope,
            **attributes,
        }
    )
    return dataset


GEOMETRY = Geometry("parallel", even_angles(120, 180), 96, 4.0, 64, TORSO_FIELD_MM / 64)


def noisy_series(folder, slices):
    """DICOM files whose noise grows from 10 to 60 HU, with padding outside their circle."""
    rng, clean = np.random.default_rng(0), to_hu(draw_ellipses(TORSO, GEOMETRY))
    outside = np.hypot(*(np.indices(clean.shape) - 31.5)) > 32
    folder.mkdir()
    for index, deviation in enumerate(np.geomspace(10, 60, slices)):
        hu = np.where(outside, -3024, rng.normal(clean, deviation))
        ct_dataset(hu, index).save_as(folder / f"{index}.dcm", enforce_file_format=True)
    return folder


def noisy_projections(path, rows, seed=0):
    """A Data Exchange file whose photons fall from 200,000 to 10,000 per ray, row by row."""
    flat = np.geomspace(2e5, 1e4, rows)[None, :, None] * np.ones(GEOMETRY.channels)
    transmission = np.exp(-project_ellipses(TORSO, GEOMETRY) / 2)[:, None]
    with h5py.File(path, "w") as file:
        file["exchange/data"] = np.random.default_rng(seed).poisson(flat * transmission)
        file["exchange/data_white"], file["exchange/theta"] = flat, GEOMETRY.angles_deg
        file["measurement/instrument/detector/x_actual_pixel_size"] = GEOMETRY.channel_mm / 2
        file["measurement/instrument/detector/x_actual_pixel_size"].attrs["units"] = "mm"
    return path


def read_output(path):
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return file["image"][:]
    if path.suffix == ".tif":
        return tifffile.imread(path)
    if ".nii" in path.suffixes:
        return nibabel.load(path).get_fdata().T
    return (volume := open_images(path)).read(range(len(volume)))


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())

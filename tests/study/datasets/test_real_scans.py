"""The two real scans of figure 6, from stand-ins for their hosts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from frequencyct import InputError, open_images
from frequencyct.study.datasets.quail import Quail
from frequencyct.study.datasets.table import SliceTable

ROOT = Path(__file__).parents[3]
QUAIL = Quail(source="quail")
FOLDER = "/evelyncueva/synergistic_multi_spectral_ct_dTV/c55edcfcca40/data/bird"


@pytest.mark.slow
def test_the_quail_is_the_same_downloaded_as_from_a_folder(real_data, host, site):
    for path in (real_data / "measured/quail").iterdir():
        host.files[f"{FOLDER}/{path.name}"] = path.read_bytes()
    for case in QUAIL.cases(site):
        local = site.model_copy(update={"data_folder": real_data / "measured"})
        fetched, own = (QUAIL.prepare(case, where).scan for where in (site, local))
        assert (fetched.origin, fetched.sinogram.shape) == ("measured", (1, 720, 552))
        np.testing.assert_array_equal(fetched.sinogram, own.sinogram)
    assert len(host.requests) == 2


def test_another_file_of_the_quails_name_is_refused(host, site, tmp_path):
    case = QUAIL.cases(site)[0]
    host.files[f"{FOLDER}/{case.spec['name']}"] = bytes(case.spec["size"])
    with pytest.raises(InputError, match="checksum"):
        QUAIL.fetch(case, site)
    (tmp_path / case.spec["name"]).write_text("other")
    with pytest.raises(InputError, match="not the pinned file"):
        QUAIL.fetch(case, site.model_copy(update={"data_folder": tmp_path}))


def test_the_colonography_is_downloaded_and_keeps_its_own_noise(real_data, bucket, s3_site):
    table = ROOT / "config/colonography.tsv"
    (row,) = pd.read_csv(table, sep="\t").itertuples()
    bucket.put([(real_data / row.file).read_bytes()], row.idc_series_uuid)
    data = SliceTable(source="table", table=table, noise="supplied")
    prepared = data.prepare(*data.cases(s3_site), s3_site)
    assert prepared.reference is None and data.really_noisy()
    np.testing.assert_array_equal(
        prepared.scan.originals.hu, open_images(real_data / row.file).read([0])
    )

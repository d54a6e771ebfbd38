import h5py
import numpy as np
import pyarrow.feather
import pyarrow.parquet
import pytest
import scipy.io
from astropy.io import fits

from tests.outlines import extracted

GRID = np.full((2, 3), 7731.0)
TABLE = pyarrow.table([[7731.0]], pyarrow.schema([pyarrow.field("heat", "float64", metadata={"units": "K"})]))


def hdf5(file):
    with h5py.File(file, "w") as opened:
        opened.create_dataset("sea/heat", data=GRID).attrs["units"] = "K"
        opened["sea/loop"] = opened["sea"]
        opened["far"] = h5py.ExternalLink("other.h5", "/x")


def netcdf(file):
    with scipy.io.netcdf_file(file, "w") as opened:
        opened.createDimension("time", 2)
        opened.createVariable("heat", "f", ("time",)).units = "K"


def image(file):
    table = fits.BinTableHDU.from_columns([fits.Column("flux", "E", "Jy", array=[7731])], name="STARS")
    fits.HDUList([fits.PrimaryHDU(GRID), table]).writeto(file)


SAMPLES = {
    "a.parquet": (
        lambda file: pyarrow.parquet.write_table(TABLE, file),
        "1 rows\ncolumn heat: double, units K",
    ),
    "a.feather": (lambda file: pyarrow.feather.write_feather(TABLE, file), "column heat: double, units K"),
    "a.npy": (lambda file: np.save(file, GRID), "dataset a: 2 × 3, float64"),
    "a.npz": (lambda file: np.savez_compressed(file, heat=GRID), "dataset heat: 2 × 3, float64"),
    "a.h5": (
        hdf5,
        "dataset far: in other.h5\ndataset sea: group\n  dataset sea.heat: 2 × 3, float64, units K",
    ),
    "a.nc": (netcdf, "dataset heat: time 2, float32, units K"),
    "a.mat": (lambda file: scipy.io.savemat(file, {"heat": GRID}), "dataset heat: 2 × 3, double"),
    "a.fits": (
        image,
        "dataset PRIMARY: 2 × 3, float64\ndataset STARS: table of 1 rows\n  column STARS.flux: E, units Jy",
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_gives_its_metadata_alone_and_a_truncated_one_its_reason(name, tmp_path):
    write, outline = SAMPLES[name]
    write(file := tmp_path / name)

    found = extracted(file)

    assert (found.text, found.problem) == (f"{outline}\n", "")
    assert extracted(name, file.read_bytes()) == found
    assert "truncated" in extracted(name, file.read_bytes()[:60]).problem


def test_a_pickled_array_is_described_but_not_loaded(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "loaded"), "w")

    np.save(tmp_path / "a.npy", np.array([Marker()]))

    assert extracted(tmp_path / "a.npy").text == "dataset a: 1, object\n"
    assert not (tmp_path / "loaded").exists()


def test_a_zarr_array_is_named_by_its_folder():
    metadata = '{"shape": [2, 3], "data_type": "float32", "attributes": {"units": "K"}}'

    assert (
        extracted("a.zarr/sea/heat/zarr.json", metadata).text == "dataset sea.heat: 2 × 3, float32, units K\n"
    )

"""Outlines of arrays and columnar files, from their metadata alone. Nothing is unpickled."""

import json
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from typing import IO, Any

from lodemap.domain.facts import LINKS
from lodemap.ingest.extractors import archives
from lodemap.ingest.extractors.parts import MOST_PARTS, Parts, clean_name
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable

_HDF5_MARK = b"\x89HDF"
_NOTES = ("units", "unit", "long_name", "standard_name", "description")


def columnar(source: Source) -> Extraction:
    """Parquet, Arrow and Feather."""
    import pyarrow.ipc
    import pyarrow.parquet

    parts = Parts()
    with archives.errors_as_unreadable("a Parquet or Arrow file"), source.open() as stream:
        mark = stream.read(4)
        stream.seek(0)
        if mark == b"PARE":
            raise Unreadable("encrypted")
        if mark == b"FEA1":
            raise Unreadable("Feather of version 1, whose columns cannot be read without its data")
        if mark == b"PAR1":
            file = pyarrow.parquet.ParquetFile(stream)
            schema = file.schema_arrow
            parts.write(f"{file.metadata.num_rows:,} rows")
        else:
            schema = (pyarrow.ipc.open_file if mark == b"ARRO" else pyarrow.ipc.open_stream)(stream).schema
        for field in schema:
            notes = {key.decode(errors="replace"): value for key, value in (field.metadata or {}).items()}
            parts.describe(field.name, "column", 0, ", ".join([clean_name(field.type), *_notes(notes)]))
    return parts.extraction()


def numpy_arrays(source: Source) -> Extraction:
    parts = Parts()
    with archives.errors_as_unreadable("a NumPy file"), source.open() as stream:
        if source.extension == "npy":
            _npy(parts, source.path.rpartition("/")[2][:-4], stream, source.size)
        else:
            with zipfile.ZipFile(stream) as opened:
                for member in opened.infolist()[: MOST_PARTS + 1]:
                    if member.filename.endswith(".npy"):
                        with opened.open(member) as array:
                            _npy(parts, member.filename[:-4], array, member.file_size)
    return parts.extraction()


def _npy(parts: Parts, name: str, stream: IO[bytes], size: int) -> None:
    from math import prod

    from numpy.lib import format as npy

    major, _ = npy.read_magic(stream)
    shape, _, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(stream)
    _dataset(parts, name, shape, dtype)
    if not dtype.hasobject and stream.tell() + prod(shape) * dtype.itemsize > size:
        parts.problem = "truncated: it is shorter than its header says"


def hdf5(source: Source) -> Extraction:
    import h5py

    parts = Parts()
    # Given a stream, the library takes no lock, so a program that writes the file is not disturbed.
    with (
        archives.errors_as_unreadable("an HDF5 file"),
        source.open() as stream,
        h5py.File(stream, "r") as file,
    ):
        seen = set()

        def describe(group: Any, above: str, level: int) -> None:
            if level > archives.DEEPEST:
                raise Unreadable(archives.TOO_DEEP)
            seen.add(group.id)
            for name in group:
                if parts.problem:
                    return
                link = group.get(name, getlink=True)
                if isinstance(link, h5py.ExternalLink):
                    parts.describe(above + name, "dataset", level, f"in {clean_name(link.filename)}")
                    parts.point(parts.written, LINKS, link.filename, "dataset", link.path)
                elif isinstance(link, h5py.HardLink) and not name.startswith("#"):
                    item = group[name]
                    if isinstance(item, h5py.Dataset):
                        _dataset(parts, above + name, item.shape or (), item.dtype, item.attrs, level)
                    elif isinstance(item, h5py.Group) and item.id not in seen:
                        parts.describe(above + name, "dataset", level, "group")
                        describe(item, f"{above}{name}.", level + 1)

        describe(file, "", 0)
    return parts.extraction()


def netcdf(source: Source) -> Extraction:
    with source.open() as stream:
        mark = stream.read(4)
    if mark == _HDF5_MARK:
        return hdf5(source)
    if mark == b"CDF\x05":
        raise Unreadable("NetCDF's 64-bit data variant, which is not read")
    from scipy.io import netcdf_file

    parts = Parts()
    with archives.errors_as_unreadable("a NetCDF file"), source.open() as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with netcdf_file(stream, mmap=source.place is not None) as file:
            for name, variable in file.variables.items():
                shape = [
                    f"{axis} {size}" for axis, size in zip(variable.dimensions, variable.shape, strict=True)
                ]
                _dataset(parts, name, shape, variable.data.dtype, variable._attributes)
    return parts.extraction()


def matlab(source: Source) -> Extraction:
    from scipy.io import whosmat

    parts = Parts()
    with archives.errors_as_unreadable("a MATLAB file"), source.open() as stream:
        start = stream.read(516)
        if start.startswith(b"%YAML"):
            return parts.extraction()  # Unity's materials have the same extension.
        if _HDF5_MARK in (start[:4], start[512:]):
            return hdf5(source)
        stream.seek(0)
        for name, shape, kind in whosmat(stream):
            _dataset(parts, name, shape, kind)
    return parts.extraction()


def fits(source: Source) -> Extraction:
    from astropy.io.fits import open as open_fits

    parts = Parts()
    with (
        archives.errors_as_unreadable("a FITS file"),
        source.open() as stream,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        with open_fits(stream, lazy_load_hdus=True, memmap=False) as units:
            for number, unit in zip(range(MOST_PARTS), units, strict=False):
                header, name = unit.header, unit.name or f"HDU {number}"
                if fields := header.get("TFIELDS"):
                    name = parts.describe(name, "dataset", 0, f"table of {header.get('NAXIS2')} rows")
                    for at in range(1, fields + 1):
                        notes = [str(header.get(f"TFORM{at}")), *_notes({"units": header.get(f"TUNIT{at}")})]
                        parts.describe(
                            f"{name}.{header.get(f'TTYPE{at}', at)}", "column", 1, ", ".join(notes)
                        )
                else:
                    shape = [header[f"NAXIS{axis}"] for axis in range(header.get("NAXIS", 0), 0, -1)]
                    bits = header.get("BITPIX", 8)
                    kind = f"{'float' if bits < 0 else 'int'}{abs(bits)}"
                    _dataset(parts, name, shape, kind, {"units": header.get("BUNIT")})
        if any("truncated" in str(warning.message) for warning in caught):
            parts.problem = "truncated: it is shorter than its header says"
    return parts.extraction()


def zarr(source: Source) -> Extraction:
    """One array's metadata. It is named by its folder within the store."""
    folder = source.path.rpartition("/")[0]
    name = (folder.partition(".zarr/")[2] or folder.rpartition("/")[2].removesuffix(".zarr")).replace(
        "/", "."
    )
    parts = Parts()
    with archives.errors_as_unreadable("Zarr metadata"):
        found = json.loads(source.text.strip() or "{}")
        if source.path.endswith(".zattrs"):
            if notes := _notes(found):
                parts.describe(name, "dataset", 0, ", ".join(notes))
        elif "shape" in found:
            kind = found.get("data_type") or found.get("dtype")
            _dataset(parts, name or "array", found["shape"], kind, found.get("attributes"))
    return parts.extraction()


def _dataset(
    parts: Parts,
    name: str,
    shape: Iterable[object],
    dtype: Any,
    notes: Mapping[str, Any] | None = None,
    level: int = 0,
) -> None:
    fields = getattr(dtype, "names", None) or ()
    kind = "records" if fields else clean_name(getattr(dtype, "name", dtype))
    details = [" × ".join(map(str, shape)) or "scalar", kind, *_notes(notes or {})]
    name = parts.describe(name, "dataset", level, ", ".join(details))
    for field in fields:
        parts.describe(f"{name}.{field}", "column", level + 1, dtype[field].name)


def _notes(attributes: Mapping[str, Any]) -> list[str]:
    values = ((key, attributes[key]) for key in _NOTES if key in attributes)
    return [
        f"{key} {clean_name(value.decode(errors='replace') if isinstance(value, bytes) else value)}"
        for key, value in values
        if isinstance(value, str | bytes) and value
    ]

"""A zip of JSON and arrays, in which the arrays can be used where they lie."""

import io
import json
import mmap
import struct
import zipfile
import zlib
from typing import IO, Any

import numpy as np

_ALIGNMENT = 64
# A member's local header: 30 bytes that end with the lengths of the name and of the extra fields.
_HEADER = struct.Struct("<26xHH")
_ZIP64_FIELD, _PADDING_FIELD = 20, struct.Struct("<HH")
_PADDING_ID = 0xD935  # The field with which Android's zipalign pads.


class ArchiveWriter(zipfile.ZipFile):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, "w")
        self._file = file

    def put_json(self, name: str, value: Any) -> None:
        self.writestr(zipfile.ZipInfo(name), json.dumps(value), zipfile.ZIP_DEFLATED, 1)

    def put_array(self, name: str, array: Any) -> str:
        """Store an array uncompressed and aligned, and return its name."""
        info = zipfile.ZipInfo(name)
        start = self._file.tell() + _HEADER.size + len(name) + _ZIP64_FIELD + _PADDING_FIELD.size
        padding = -start % _ALIGNMENT
        info.extra = _PADDING_FIELD.pack(_PADDING_ID, padding) + bytes(padding)
        with self.open(info, "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)
        return name


class ArchiveReader(zipfile.ZipFile):
    """With `mapped`, arrays are views of the file, whose pages are copied only if written to."""

    def __init__(self, file: IO[bytes], mapped: bool) -> None:
        super().__init__(file)
        self._file = file
        self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) if mapped else None

    def json(self, name: str) -> Any:
        return json.loads(self.read(name))

    def array(self, name: str) -> Any:
        info = self.getinfo(name)
        self._file.seek(info.header_offset)
        lengths = _HEADER.unpack(self._file.read(_HEADER.size))
        start = self._file.seek(sum(lengths), io.SEEK_CUR)
        if self._map:
            stored = np.frombuffer(self._map, np.uint8, info.file_size, start)
        else:
            stored = np.fromfile(self._file, np.uint8, info.file_size)
        if zlib.crc32(stored.data) != info.CRC:
            raise zipfile.BadZipFile(f"{name} has the wrong checksum")
        header = io.BytesIO(stored[:4096].tobytes())
        np.lib.format.read_magic(header)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(header)
        array = stored[header.tell() :].view(dtype).reshape(shape, order="F" if fortran else "C")
        return np.require(array, requirements=["ALIGNED"])

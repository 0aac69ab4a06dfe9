"""A snapshot as bytes, for the database."""

from typing import Any

import msgspec
import numpy as np

from bot.errors import InputError
from bot.investigate.snapshot import Snapshot

VERSION = 1
"""Of packed snapshots and of snapshot folders."""


class _Packed(msgspec.Struct, array_like=True):
    version: int
    snapshot: msgspec.Raw


def pack(snapshot: Snapshot) -> bytes:
    return msgspec.msgpack.encode((VERSION, snapshot), enc_hook=encode_numpy)


def unpack(data: bytes) -> Snapshot:
    try:
        packed = msgspec.msgpack.decode(data, type=_Packed)
        check_version(packed.version)
        return msgspec.msgpack.decode(packed.snapshot, type=Snapshot, dec_hook=decode_matrix)
    except msgspec.DecodeError as error:
        raise InputError(f"the stored snapshot is damaged: {error}") from error


def check_version(version: int) -> None:
    if version != VERSION:
        raise InputError(
            f"the snapshot is in format {version}, and this whatchanged reads format {VERSION}; upgrade it"
        )


def encode_numpy(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.shape, np.ascontiguousarray(value, "<f8").reshape(-1).view(np.uint8).data
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(f"{type(value).__name__} cannot be stored in a snapshot")


def decode_matrix(_: type, stored: Any) -> object:
    shape, data = msgspec.convert(stored, tuple[tuple[int, int], bytes])
    return np.frombuffer(data, "<f8").reshape(shape)

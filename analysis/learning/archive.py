"""A saved model's file: a JSON header and plain arrays, so that opening one runs no code."""

import zipfile
import zlib
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
from pydantic import BaseModel

from tracker.errors import FovealError
from tracker.files import replacing

MAX_MODEL_BYTES = 4_000_000_000
H = TypeVar("H", bound=BaseModel)


class AnyHeader(BaseModel):
    format: Literal["foveal-classifier", "foveal-norms"]


def not_a_model(path: Path) -> FovealError:
    return FovealError(f"{path} is not a Foveal model, or is damaged. Make one with `foveal classify --save-model`.")


def check_model_path(path: Path) -> None:
    """Saving may replace an earlier model, and nothing else."""
    if path.exists():
        try:
            read_archive(path, AnyHeader)
        except FovealError:
            raise FovealError(f"{path} exists and is not a Foveal model, so it is kept. Choose another name.") from None


def write_archive(path: Path, header: BaseModel, arrays: dict[str, np.ndarray]) -> None:
    check_model_path(path)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, header=np.array(header.model_dump_json()), **arrays)  # type: ignore[arg-type]


def read_archive(path: Path, header: type[H]) -> tuple[H, dict[str, np.ndarray]]:
    if not path.is_file():
        raise FovealError(f"There is no model file {path}. Make one with `foveal classify --save-model`.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_MODEL_BYTES:
                raise FovealError(f"{path} unpacks to over {MAX_MODEL_BYTES // 10**9} GB. Check that it is a model.")
            return header.model_validate_json(str(archive["header"])), dict(archive)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, NotImplementedError) as error:
        raise not_a_model(path) from error

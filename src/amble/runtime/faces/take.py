"""Recordings of a face, as the CSV files that Live Link Face writes."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from amble.assets import Clip, Model, Track
from amble.errors import FormatError, warn
from amble.formats.text import at_line, parse_number, read_lines
from amble.geometry import lerp
from amble.runtime.faces.names import ARKIT_SHAPES, Table, recognise, routes
from amble.support.arrays import Floats, checked, number, read_only
from amble.support.files import PathLike, read_bytes

_TIMECODE = re.compile(r"(\d{1,3}):(\d\d?):(\d\d?)[:;](\d{1,3}(?:[.,]\d+)?)")
_RATES = (24, 25, 30, 48, 50, 60, 120, 240)
_USUAL_RATE, _DAY = 60, 86_400
_ANGLES = [
    part + turn for part in ("Head", "LeftEye", "RightEye") for turn in ("Yaw", "Pitch", "Roll")
]
# Calibration takes weights a little past 0 and 1. Far past, a decimal mark has been lost.
_LARGEST_WEIGHT = 5


@dataclass(frozen=True, eq=False, repr=False)
class FaceTake:
    """T frames of ARKit's blend shapes."""

    name: str
    times: Floats
    """(T,) seconds from the first frame, rising."""
    shapes: Floats
    """(T, 52) in the order of `ARKIT_SHAPES`; 0 where the file has no column."""
    angles: dict[str, Floats]
    """(T,) each of the file's head and eye columns, such as "HeadYaw", as recorded."""

    @classmethod
    def load(cls, path: PathLike, rate: float | None = None) -> Self:
        """Read a CSV file. `rate` is its timecode's frames a second; by default, inferred."""
        rate = None if rate is None else number(rate, "rate", minimum=0, above=True)
        lines = read_lines(read_bytes(path))
        try:
            names, stamps, values = _read(lines, str(path))
            times = _times(stamps, rate)
        except (FormatError, csv.Error) as error:
            raise FormatError(f"{path}: {error}") from None
        columns = dict(zip(names, read_only(values).T, strict=True))
        shapes = np.stack([columns.get(name, np.zeros(len(times))) for name in ARKIT_SHAPES], 1)
        angles = {name: read_only(columns[name].copy()) for name in _ANGLES if name in columns}
        return cls(Path(path).stem, read_only(times), read_only(shapes), angles)

    @property
    def duration(self) -> float:
        """Seconds."""
        return float(self.times[-1])

    def at(self, time: ArrayLike) -> Floats:
        """(..., 52) the shapes at `time` (...) seconds, which clamps."""
        frame = np.interp(checked(time, "time"), self.times, np.arange(len(self.times)))
        before, after = np.floor(frame).astype(int), np.ceil(frame).astype(int)
        return lerp(self.shapes[before], self.shapes[after], frame - before)

    def clip(self, model: Model, table: Table | None = None, *, name: str | None = None) -> Clip:
        """The take as a clip of `model`'s morph targets, mapped as `Face` maps them."""
        owners = [part.joint for part in model.parts for _ in part.morph_names]
        curves: dict[int, Floats] = {}
        for index, shape, gain in routes(model, table):
            curves[index] = (
                curves.get(index, 0) + gain * self.shapes[:, [ARKIT_SHAPES.index(shape)]]
            )
        named = {(owners[index], model.morph_names[index]): keys for index, keys in curves.items()}
        tracks = [
            Track("morph", j, self.times, keys, name=target) for (j, target), keys in named.items()
        ]
        return Clip(model.skeleton, tracks, name=name or self.name or "face")

    def __repr__(self) -> str:
        return f"<FaceTake {self.name!r}: {len(self.times)} frames, {self.duration:.2f} s>"


def _key(cell: str) -> str:
    """What a heading stands for; "" if it is none of ours."""
    plain = re.sub("[^a-z]", "", cell.lower())
    for known in ("Timecode", "BlendShapeCount", *_ANGLES):
        if plain == known.lower():
            return known
    shape, half = recognise(cell) or ("", "")
    return "" if half else shape


def _rows(lines: list[str]) -> list[tuple[int, list[str]]]:
    """The numbers and the cells of the heading's line, and of those below it that hold anything."""
    for top, line in enumerate(lines, 1):
        delimiter = max(",;\t|", key=line.count)
        if "timecode" in re.sub("[^a-z]", "", line.lower()):
            heading = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if "Timecode" in (keys := set(map(_key, heading))) and keys & set(ARKIT_SHAPES):
                # The heading itself may be a comment, as NumPy writes it.
                reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True)
                stripped = ([cell.strip() for cell in row] for row in reader)
                below = (row for row in stripped if any(row) and row[0][:1] != "#")
                rows = [(top + reader.line_num, row) for row in below]
                return [(top, [cell.strip() for cell in heading]), *rows]
    raise FormatError(
        "found no heading like 'Timecode,BlendShapeCount,EyeBlinkLeft,...'; "
        "is this the CSV file of a Live Link Face take?"
    )


def _read(lines: list[str], source: str) -> tuple[list[str], list[tuple[int, str]], Floats]:
    """The names of the columns of numbers, each frame's line and timecode, and the numbers."""
    (top, heading), *rows = _rows(lines)
    keys = [_key(cell) for cell in heading]
    if twice := [key for key in keys if key and keys.count(key) > 1]:
        raise at_line(top, f"two columns stand for {twice[0]}")
    indices = {key: index for index, key in enumerate(keys) if key}
    clock, count = indices.pop("Timecode"), indices.pop("BlendShapeCount", None)
    width, stamps, frames = max(clock, *indices.values()) + 1, [], list[list[float]]()
    for line, row in rows:
        cells = row + [""] * (width - len(row))
        # The app writes a count of 0, and no weights, while it has lost the face.
        lost = count is not None and row[count : count + 1] == ["0"]
        if row == heading or (lost and not any(cells[index] for index in indices.values())):
            continue
        if len(row) < width and frames and line == rows[-1][0]:
            warn(f"{source}: line {line} is cut short, and was left out")
            continue
        if len(row) < width or any(row[len(heading) :]):
            raise at_line(line, f"it has {len(row)} values, and the heading has {len(heading)}")
        stamps.append((line, row[clock]))
        frames.append([_value(row[index], key, line) for key, index in indices.items()])
    if not frames:
        raise FormatError("the take has no frames")
    return list(indices), stamps, np.array(frames)


def _value(cell: str, key: str, line: int) -> float:
    value = parse_number(cell, line)
    if abs(value) > _LARGEST_WEIGHT and key not in _ANGLES:
        raise at_line(line, f"{key} is {cell}, but weights go from 0 to 1")
    return value


def _times(stamps: list[tuple[int, str]], rate: float | None) -> Floats:
    """(T,) seconds from the first of timecodes like 14:03:52:28.207, which end in frames."""
    parts = []
    for line, stamp in stamps:
        if not (found := _TIMECODE.fullmatch(stamp)):
            raise at_line(line, f"expected a timecode like 14:03:52:28.207, not {stamp!r:.40}")
        parts.append([parse_number(part, line) for part in found.groups()])
    seconds, frames = np.array(parts)[:, :3] @ (3600, 60, 1), np.array(parts)[:, 3]
    seconds[1:] += _DAY * np.cumsum(np.diff(seconds) < -_DAY / 2)
    if rate is None:
        # Only where a second ends does the count of frames show the rate.
        slowest = _RATES[0] if np.ptp(seconds) else _USUAL_RATE
        rate = next(
            (each for each in _RATES if each >= slowest and each > frames.max()), _RATES[-1]
        )
    if frames.max() >= np.ceil(rate):
        line, stamp = stamps[frames.argmax()]
        raise at_line(line, f"{stamp} counts more than {rate:g} frames in a second; give rate=")
    times = seconds - seconds[0] + (frames - frames[0]) / np.ceil(rate)
    if (falls := np.diff(times) < 0).any():
        line, stamp = stamps[falls.argmax() + 1]
        raise at_line(line, f"the timecode {stamp} is earlier than the one before it")
    # Frames that share a timecode, as when the camera outruns it, share out its time.
    starts, firsts, sizes = np.unique(times, return_index=True, return_counts=True)
    gaps = np.minimum(np.diff(starts, append=np.inf), 1 / rate)
    return np.asarray(
        times + (np.arange(len(times)) - firsts.repeat(sizes)) * (gaps / sizes).repeat(sizes)
    )

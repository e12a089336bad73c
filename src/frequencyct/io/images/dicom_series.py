"""Finding the CT series among DICOM files, and the phases of each, and choosing one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from frequencyct.io.images.dicom import DicomVolume, depth, order
from frequencyct.io.images.dicom_files import members
from frequencyct.io.images.dicom_headers import Frame, Stack, frames
from frequencyct.io.images.dicom_listing import describe_series
from frequencyct.scan import InputError

_LISTED = 40


def _alike(first: Stack, second: Stack) -> bool:
    """Return whether two stacks are equal apart from the rounding of decimal strings."""
    a, b = (stack.spacing_mm + stack.orientation for stack in (first, second))
    return first[:3] == second[:3] and len(a) == len(b) and np.allclose(a, b, atol=1e-3)


def _positions(series: list[Frame]) -> list[float]:
    return sorted({round(depth(frame), 3) for frame in series})


def _are_phases(passes: list[list[Frame]]) -> bool:
    """Return whether these are passes of one series that each cover the same positions."""
    first = passes[0]
    return all(p[0].stack == first[0].stack and _positions(p) == _positions(first) for p in passes)


def _passes(series: list[Frame]) -> list[list[Frame]]:
    """Split a series that goes over the same positions several times, as with cardiac phases.

    Where no tag tells the passes apart, each position's images are taken in the order of their
    instance numbers.
    """
    if not series[0].position:
        return [series]
    by_phase, at_position = defaultdict(list), defaultdict(set)
    for frame in series:
        by_phase[frame.phase].append(frame)
        at_position[round(depth(frame), 3)].add(_turn(frame))
    repeats = {*map(len, at_position.values())}
    if len(repeats) > 1 or repeats == {1}:
        tagged = [by_phase[phase] for phase in sorted(by_phase)]
        overlapping = sum(len(_positions(one)) for one in tagged) > len(at_position)
        return tagged if overlapping else [series]
    turns = {position: sorted(found) for position, found in at_position.items()}
    passes: list[list[Frame]] = [[] for _ in range(repeats.pop())]
    for frame in series:
        passes[turns[round(depth(frame), 3)].index(_turn(frame))].append(frame)
    return passes


def _turn(frame: Frame) -> tuple[object, ...]:
    return frame.phase, order(frame)[1:]


def find_series(path: Path) -> dict[str, list[Frame]]:
    """Return every CT series at the path, keyed by its SeriesNumber.

    Series that share a number get keys such as 2-1 and 2-2.
    """
    found: list[Frame] = []
    others: Counter[str] = Counter()
    for member in members(path):
        held = frames(member)
        if isinstance(held, str):
            others[held] += 1
        else:
            found += held
    if not found:
        instead = "; ".join(kind for kind, _ in others.most_common(3))
        raise InputError(f"{path}: no CT slices: it {f'holds {instead}' if others else 'is empty'}")
    return group_series(found)


def group_series(found: Iterable[Frame]) -> dict[str, list[Frame]]:
    """Sort CT slices into series, with the keys that `find_series` describes."""
    stacks: dict[Stack, list[Frame]] = {}
    by_uid: dict[str, list[Stack]] = defaultdict(list)
    for frame in found:
        known = by_uid[frame.stack.series_uid]
        stack = next((old for old in known if _alike(old, frame.stack)), frame.stack)
        if stack not in stacks:
            known.append(stack)
        stacks.setdefault(stack, []).append(frame._replace(stack=stack))
    by_number: dict[int, list[list[Frame]]] = defaultdict(list)
    for stack in sorted(stacks, key=lambda stack: (stack.number, stack)):
        by_number[stack.number] += _passes(stacks[stack])
    return {
        f"{number}-{place}" if len(group) > 1 else str(number): series
        for number, group in by_number.items()
        for place, series in enumerate(group, 1)
    }


def chosen_series(found: Mapping[str, list[Frame]], series: str | None) -> dict[str, list[Frame]]:
    """Return the series that have this key, number or SeriesInstanceUID. None chooses them all."""
    wanted = None if series is None else str(series).strip()
    return {
        key: each
        for key, each in found.items()
        if wanted in (None, key, str(each[0].stack.number), each[0].stack.series_uid)
    }


def open_dicom(path: Path, series: str | None = None) -> DicomVolume:
    """Open the series with this number or SeriesInstanceUID, or by default the only CT series.

    All of its phases are opened, unless a key such as 2-1 names one of them.
    """
    found = find_series(path)
    chosen = list(chosen_series(found, series).values())
    if chosen and _are_phases(chosen):
        return DicomVolume(path, chosen)
    problem = f"it holds {len(found)} CT series" if chosen else "it has no such series"
    lines = describe_series(dict(islice(found.items(), _LISTED)))
    if len(found) > _LISTED:
        lines.append(f"  and {len(found) - _LISTED} more")
    if len(found) > 1:
        lines.append("To denoise all of them, use `./run batch --config inputs=...` in a checkout.")
    raise InputError("\n".join([f"{path}: {problem}; choose one of these:", *lines]))

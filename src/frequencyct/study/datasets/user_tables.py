"""Reading and checking tables that people edit, in whichever way a spreadsheet saved them."""

import csv
import io
import re
from pathlib import Path

from pydantic import BaseModel, ValidationError

from frequencyct.scan import InputError

MAX_BYTES = 10_000_000
_SEPARATORS = "\t,;|"

_Lines = list[tuple[int, list[str]]]


def read_table[RowT: BaseModel](path: Path, model: type[RowT]) -> dict[int, RowT]:
    """Return a table's validated rows, by line number.

    The fields of `model` name the columns, and the model may forbid any other column.
    """
    required = [name for name, field in model.model_fields.items() if field.is_required()]
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a table may have at most {MAX_BYTES // 10**6} MB")
        header, lines = _find_header(path, path.read_text(encoding="utf-8-sig"), required)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save the table as 'CSV UTF-8'") from None
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: cannot read the table: {error}") from None
    if twice := [name for name in model.model_fields if header.count(name) > 1]:
        raise InputError(f"{path}: two columns are named {twice[0]!r}")
    unknown = [
        place for place, name in enumerate(header, 1) if name not in ("", *model.model_fields)
    ]
    if unknown and model.model_config.get("extra") == "forbid":
        raise InputError(f"{path}: column {unknown[0]} is none of {', '.join(model.model_fields)}")
    rows = {}
    for line, cells in lines:
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {line}: more cells than the header has columns")
        try:
            rows[line] = model.model_validate(
                {name: cell for name, cell in zip(header, cells, strict=False) if cell}
            )
        except ValidationError as error:
            raise InputError(f"{path}, line {line}: {_explain(error, model)}") from None
    if not rows:
        raise InputError(f"{path}: the table has no rows under its header")
    return rows


def _find_header(path: Path, text: str, required: list[str]) -> tuple[list[str], _Lines]:
    """Return the first line that names the required columns, and the rows after it."""
    absent = required
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        for index, (_, cells) in enumerate(lines):
            header = _names(cells)
            absent = min(absent, [name for name in required if name not in header], key=len)
            if not absent:
                rest = lines[index + 1 :]
                _check_cells(path, rest, separator)
                return header, [(n, row) for n, row in rest if any(row) and _names(row) != header]
    raise InputError(
        f"{path}: no header line with the columns {', '.join(absent)} "
        "(columns are separated by tabs, commas, semicolons or bars)"
    )


def _check_cells(path: Path, lines: _Lines, separator: str) -> None:
    for line, cells in lines:
        if any("\0" in cell for cell in cells):
            raise InputError(f"{path}, line {line}: a cell holds a NUL character")
        if any(separator in cell.partition("\n")[2] for cell in cells):
            raise InputError(f"{path}: a quotation mark above line {line} joins rows into one cell")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]+", "_", cell.lower()) for cell in cells]


def _explain(error: ValidationError, model: type[BaseModel]) -> str:
    first = error.errors()[0]
    value = "wrong" if model.model_config.get("hide_input_in_errors") else repr(first["input"])
    if first["type"] == "extra_forbidden":
        return "a cell is under no heading"
    if first["type"] == "missing":
        return f"{first['loc'][0]} is empty"
    return f"{first['loc'][0]} is {value}: {first['msg'].removeprefix('Value error, ')}"

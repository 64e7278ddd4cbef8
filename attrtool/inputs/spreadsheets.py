"""Workbooks of Excel and LibreOffice, as the text of their cells."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from attrtool import limits
from attrtool.errors import AttrtoolError
from attrtool.inputs import bounds


def read_workbook(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield the name and the rows of each visible sheet that has content. A formula gives its stored result."""
    import python_calamine as calamine

    bounds.check_document(path, limits.SPREADSHEET_TEXT_BYTES)
    try:
        with path.open("rb") as file:  # given a path, the library would trust its ending
            workbook = calamine.CalamineWorkbook.from_filelike(file)
        for about in workbook.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible and about.typ == calamine.SheetTypeEnum.WorkSheet:
                try:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
                    merged = sheet.merged_cell_ranges or []
                except calamine.MergedCellsNotSupported:
                    sheet, merged = workbook.get_sheet_by_name(about.name, load_merged_cells=False), []
                if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > limits.SPREADSHEET_CELLS:
                    raise _too_large(path)
                if any(map(any, rows := _rows(sheet, merged))):
                    yield about.name, rows
    except calamine.PasswordError as error:
        raise AttrtoolError(f"{path}: locked with a password; save a copy without one") from error
    except calamine.CalamineError as error:
        if "limit" in str(error):
            raise _too_large(path) from error
        raise AttrtoolError(f"{path}: can't be read as a spreadsheet ({error}); save it again, or as CSV") from error


def _rows(sheet: Any, merged: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> list[list[str]]:
    """Return a sheet's rows from its first filled column. A cell that is merged down stands in each of its rows."""
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return [row[sheet.start[1] :] for row in rows] if sheet.start else []


def _too_large(path: Path) -> AttrtoolError:
    return AttrtoolError(
        f"{path}: a sheet is past the limit of {limits.SPREADSHEET_CELLS:,} cells; "
        "clear any stray cell far from the table, or save it as CSV"
    )


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).replace("\r", "")

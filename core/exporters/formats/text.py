"""Number formatting and template rendering for text files."""

from pathlib import Path
from string import Template

import numpy as np

TEMPLATE_DIRECTORY = Path(__file__).parents[1] / "templates"
ROWS_PER_BATCH = 1 << 14


def format_rows(row_format: str, values: np.ndarray) -> str:
    """Concatenate `row_format % row` for all rows. Formatting in batches is several times faster than row by row."""
    batches = (values[start : start + ROWS_PER_BATCH] for start in range(0, len(values), ROWS_PER_BATCH))
    return "".join((row_format * len(batch)) % tuple(batch.ravel().tolist()) for batch in batches)


def format_numbers(*numbers: float) -> str:
    """Return `numbers` separated by commas, with at most six decimals and no trailing zeros."""
    return ", ".join(f"{round(number, 6) + 0:.6f}".rstrip("0").rstrip(".") for number in numbers)


def render_template(name: str, /, **values: object) -> str:
    """Return the file `name` in TEMPLATE_DIRECTORY with its placeholders replaced by `values`."""
    return Template((TEMPLATE_DIRECTORY / name).read_text("utf-8")).substitute(values)

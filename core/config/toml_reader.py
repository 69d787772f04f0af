"""Parsing of a recipe file into a table, with errors that name the file, the line and the cause."""

import os
import re
import textwrap
import tomllib
from typing import Any

from ..errors import InputError

MAX_FILE_BYTES = 1 << 20
MAX_QUOTED_LINE_LENGTH = 80

# Group 1 is a string or a comment. An unterminated string also matches, which keeps the search linear.
STRING_OR_UNICODE_SPACE = re.compile(
    r"""("{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5} | '{3}(?:[^']|'(?!''))*+'{0,5}
    | "(?:[^"\\\n]|\\.)*+"? | '[^'\n]*+'? | \#.*)
    | [\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]""",
    re.VERBOSE,
)
# The first pattern that occurs in the invalid line, followed by the parser's message, selects the hint.
HINTS_BY_PATTERN = {
    r"^\s*```": "Remove the Markdown code fence.",
    r"Cannot (overwrite|declare)": "A key or table may occur only once.",
    r"[=\[,]\s*[\u2018-\u201f\u00ab\u00bb]": "Strings require straight quotes.",
    r'"[^"]*\\': "Use single quotes for a path with backslashes.",
    r"=\s*[\u2010-\u2015\u2212]": "Write a negative number with an ASCII hyphen.",
    r"=\s*[-+]?\d+,\d": "Numbers require a decimal point, and no thousands separator.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lowercase.",
    r"=\s*[^\W\d]": "Strings require straight quotes.",
}


def parse_toml(text: str) -> dict[str, Any]:
    """Parse `text`, treating Unicode spaces outside strings as ASCII spaces. Text pasted from a web page has them."""
    return tomllib.loads(STRING_OR_UNICODE_SPACE.sub(lambda match: match[1] or " ", text))


def _describe_syntax_error(error: Exception, text: str) -> str:
    """Return the parser's message with the invalid line, and a hint if the line has a common mistake."""
    # TOMLDecodeError has no `lineno` before Python 3.14. An error without a line is at the end of the document.
    match = re.search(r"\(at line (\d+),", str(error))
    line = text.split("\n")[int(match[1]) - 1 if match else -1]
    line = textwrap.wrap(line, MAX_QUOTED_LINE_LENGTH, max_lines=1, placeholder=" ...")[0] if line.strip() else ""
    hints = (f" {hint}" for pattern, hint in HINTS_BY_PATTERN.items() if re.search(pattern, f"{line}\n{error}"))
    return f"{error}{f': {line!r}' if line else ''}.{next(hints, '')}"


def read_toml_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the root table of the UTF-8 TOML file `path`."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it with UTF-8 encoding.") from None
    if len(text.encode()) > MAX_FILE_BYTES:
        raise InputError(f"{path} exceeds 1 MB, which is too large for a recipe.")
    try:
        return parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {_describe_syntax_error(error, text)}") from None

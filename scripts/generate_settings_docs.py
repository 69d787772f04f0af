"""Generate docs/settings.md from the setting declarations."""

from pathlib import Path
from typing import Any

from landwright.core import Recipe
from landwright.core.config.schema import get_section_schema
from landwright.core.config.toml_writer import format_toml_value

PAGE_PATH = Path(__file__).resolve().parents[1] / "docs/settings.md"
INTRODUCTION = """# Settings

The keys of a recipe, of `--set` and of `scene.landwright`, with the defaults of the preset `highlands`.
`uv run scripts/generate_settings_docs.py` writes this page.
"""


def format_section(section: Any, prefix: str) -> list[str]:
    """Return the Markdown lines of the table of `section`, followed by those of its subsections."""
    table_lines, subsection_lines = ["", "| Key | Label | Default | Range | Meaning |", "|-|-|-|-|-|"], []
    for name, setting in get_section_schema(section.__class__).items():
        value = getattr(section, name)
        if setting.section_class:
            subsection_lines += ["", f"## {prefix}{name}", "", f"{setting.help}."]
            subsection_lines += format_section(value, f"{prefix}{name}.")
            continue
        default_text = (
            f"{len(value)} entries" if setting.entry_class else "" if value is None else f"`{format_toml_value(value)}`"
        )
        range_text = " ".join(filter(None, (setting.limits_text, setting.unit)))
        if setting.entry_class:
            subsection_lines += [
                "",
                f"## {prefix}{name}",
                "",
                "Each entry has:",
                *format_section(setting.entry_class(), ""),
            ]
        description = setting.help + "".join(
            f". `{choice}`: {text}" for choice, text in setting.choice_descriptions.items()
        )
        table_lines.append(
            f"| `{name}` | {setting.label} | {default_text} | {range_text.removesuffix(' share')} | {description} |"
        )
    return (table_lines if len(table_lines) > 3 else []) + subsection_lines


def render_page() -> str:
    """Return the Markdown text of the settings page."""
    return INTRODUCTION + "\n".join(format_section(Recipe(), "")) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), "utf-8")

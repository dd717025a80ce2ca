"""Markup that shows itself in Jupyter and saves itself as a page."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .lettering import percent, printable, score


@dataclass(frozen=True)
class Picture:
    """A fragment of HTML that needs no script, font or other file."""

    html: str = field(repr=False)
    title: str

    def _repr_html_(self) -> str:
        return self.html

    @property
    def page(self) -> str:
        """A whole HTML document."""
        return render("page", title=self.title, body=self.html)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.page, encoding="utf-8")


def render(template: str, **values: Any) -> str:
    """Fill a template. Every value is escaped, unless the template marks it as our own markup."""
    return _environment().get_template(f"{template}.jinja").render(values)


def _shown(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 2)
    return printable(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, score=score)
    return environment

"""Where the command's results, remarks and errors go."""

import io
import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from dtree_fp.data.errors import DataError, StrategyError

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
KEYWORD = re.compile(
    rf"(?<!\w)(?:{QUOTED})|\b(?P<name>categorical|date_order|decimal|encoding|header|ignore|missing|"
    rf"probability_of|sep|sheet|skip|skip_last|target|task|weights)=\[?(?P<value>{QUOTED}|[-\w]*)\]?"
)
PYTHON_ONLY = re.compile(r"(?<=; )use dt\.[\w.()]+, or | to dt\.dataset")

FORMAT_SUFFIXES = {
    *("csv", "docx", "dot", "gz", "html", "jpeg", "jpg", "json", "jsonl", "ods"),
    *("parquet", "pdf", "pkl", "png", "sql", "svg", "tsv", "xls", "xlsx", "zip"),
}
OTHER_SUFFIXES = {"py": "python", "txt": "text", "htm": "html", "gv": "dot"}


class Commands(click.Group):
    """Subcommands that write UTF-8 whatever the locale, and whose bad input is one message."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (DataError, StrategyError, ImportError) as error:
            raise click.ClickException(in_options(str(error))) from None
        except MemoryError:
            raise click.ClickException("Out of memory; use fewer rows or columns.") from None
        except BrokenPipeError:  # click leaves quietly, as a command before `| head` should.
            raise
        except OSError as error:
            raise click.ClickException(f"{error.strerror or error}.") from None


def in_options(message: str) -> str:
    """A message of the library's, with the command's options in place of its keywords.

    >>> in_options("Column 'sep=1' has 'x'; pass missing=['x'], skip_last=1 or header=False.")
    "Column 'sep=1' has 'x'; pass --missing 'x', --skip-last 1 or --no-header."
    """

    def option(found: re.Match[str]) -> str:
        if found["name"] is None:
            return found[0]
        if found["name"] == "header":
            return "--no-header" if found["value"] == "False" else "--header"
        return f"--{found['name'].replace('_', '-')} {found['value']}".rstrip()

    return KEYWORD.sub(option, PYTHON_ONLY.sub("", message))


def remark(*lines: str) -> None:
    """Tell the user something that is not a result."""
    click.echo("\n".join(lines), err=True)


def is_watched() -> bool:
    """Whether someone would see a progress bar."""
    return sys.stderr.isatty()


def format_of(path: Path) -> str | None:
    """The format that a file's suffix promises, if it is a well-known one."""
    suffix = path.suffix.lower().removeprefix(".")
    return suffix if suffix in FORMAT_SUFFIXES else OTHER_SUFFIXES.get(suffix)


def check_destination(path: Path | None, written: str, *inputs: Path | None) -> None:
    """Refuse, before any work is done, a file that could not be written or must not be."""
    if path is None:
        return
    if path.exists() and any(source and path.samefile(source) for source in inputs):
        raise DataError(f"{str(path)!r} is an input, and would be lost; write to another file.")
    if format_of(path) not in (None, "text", written):
        raise DataError(f"This writes {written}, but {path.name!r} names another format; change its suffix.")
    if not path.parent.is_dir():
        raise DataError(f"There is no folder {str(path.parent)!r} to write in; make it first.")


def deliver(pieces: Iterable[str], path: Path | None) -> None:
    """Write a result to standard output, or to a file: whole, or not at all."""
    if path is None:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
        return
    try:
        # A device or a pipe cannot be replaced.
        _write(pieces, path) if path.exists() and not path.is_file() else _replace(pieces, path.resolve())
    except OSError as error:
        raise DataError(f"Cannot write {str(path)!r} ({error.strerror}); choose another place.") from None


def _write(pieces: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(pieces)


def _replace(pieces: Iterable[str], path: Path) -> None:
    draft = path.with_name(f".dtree-fp-{os.urandom(8).hex()}")
    draft.touch(exist_ok=False)
    try:
        if path.exists():
            shutil.copymode(path, draft)
        _write(pieces, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

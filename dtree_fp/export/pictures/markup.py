"""XML and HTML elements, in which plain strings always stay text."""

from html import escape


class Markup(str):
    """Source that is escaped already."""

    __slots__ = ()


def opening(name: str, /, **attributes: str | float | None) -> Markup:
    """A start tag. ``font_size`` is written ``font-size`` and ``class_`` is ``class``; None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value) if isinstance(value, str) else number(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>")


def tag(name: str, /, *content: str, **attributes: str | float | None) -> Markup:
    """A whole element."""
    return Markup(f"{opening(name, **attributes)}{joined(*content)}</{name}>")


def joined(*content: str, between: str = "") -> Markup:
    return Markup(between.join(part if isinstance(part, Markup) else escape(part, False) for part in content))


def stacked(*content: str) -> Markup:
    """Elements with a line of source each."""
    return joined("", *content, "", between="\n")


def number(value: float) -> str:
    """A length, to a hundredth."""
    return f"{value:.2f}".rstrip("0").removesuffix(".")

"""How a model shows itself: the one place where `model` calls up into `export`."""

from typing import Any


class Displayed:
    """Prints as text, and draws itself in a notebook."""

    def __str__(self: Any) -> str:
        from dtree_fp.export.text import to_text

        return to_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_svg_(self: Any) -> str:
        from dtree_fp.export.pictures.svg import to_svg

        return to_svg(self)


def rule_text(rule: Any) -> str:
    from dtree_fp.export.text import rule_to_text

    return rule_to_text(rule)


def rule_frame(rules: Any, backend: str) -> Any:
    from dtree_fp.export.frame import to_frame

    return to_frame(rules, backend)

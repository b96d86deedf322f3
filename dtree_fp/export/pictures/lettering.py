"""How wide text will be, and where to break it, without a font to ask."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

# These share their metrics, and nearly every system has one of them.
FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"

# Their widths in ems, rounded up, by kind of character.
WIDTHS = {" !',./:;I[\\]fijlt|": 0.3, '"()*-`r{}': 0.39, "%@MWmw": 1.02, "&+<=>^~": 0.67}
SMALL, CAPITAL, FOREIGN_SMALL, SQUARE, SYMBOL = 0.57, 0.78, 0.85, 1.05, 1.4
BOLDER = 1.12

LONGEST_TEXT = 2000


@dataclass(frozen=True, slots=True)
class Font:
    size: int
    bold: bool = False

    @property
    def leading(self) -> int:
        """The distance between lines."""
        return self.size + 4

    def width(self, *lines: str) -> float:
        """The width of the longest line: an estimate that errs on the wide side."""
        ems = max((sum(map(_ems, line)) for line in lines), default=0)
        return ems * self.size * (BOLDER if self.bold else 1)

    def wrap(self, text: str, room: float, most: int) -> tuple[str, ...]:
        """At most ``most`` lines, 2 or more. The middle gives way, as a threshold comes last."""
        lines = [""]
        for piece in self._pieces(abridged(text), room):
            if lines[-1] and self.width((lines[-1] + piece).rstrip()) > room:
                lines.append("")
            lines[-1] += piece
        lines = [line.rstrip() for line in lines]
        return tuple(lines if len(lines) <= most else [*lines[: most - 1], f"… {lines[-1]}"])

    def shortened(self, text: str, room: float) -> str:
        """Text that is about as wide as the room, or less; without its middle if need be."""
        if (width := self.width(text)) <= room:
            return text
        return abridged(text, int(len(text) * room / width))

    def _pieces(self, text: str, room: float) -> Iterator[str]:
        """Words, each with the operator or the "or" before it; in parts, if too long for a line."""
        for word in re.split(r"(?<=[^<>=] )(?<! or )", text):
            for part in [word] if self.width(word) <= room else re.split(r"(?<=[_ ])(?<![<>=] )", word):
                yield from [part] if self.width(part) <= room else part


def abridged(text: str, most: int = LONGEST_TEXT) -> str:
    """Text without its middle, if it has too many characters; by default, too many even for a tooltip."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


@lru_cache(maxsize=4096)
def _ems(character: str) -> float:
    category = unicodedata.category(character)
    if category == "Mn":
        return 0
    letter = unicodedata.normalize("NFD", character)[0]  # An accent adds no width.
    if letter.isascii():
        usual = CAPITAL if letter.isupper() else SMALL
        return next((width for kind, width in WIDTHS.items() if letter in kind), usual)
    return {"Ll": FOREIGN_SMALL, "So": SYMBOL}.get(category, SQUARE)

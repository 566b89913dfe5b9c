"""Making a user's text safe to show."""

import re

# Control characters but for tab and line feed, and what neither XML nor UTF-8 can hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with U+FFFD for whatever a terminal would obey or a file would refuse.

    A file name that is not UTF-8 reaches Python with such characters in it.
    """
    return _UNPRINTABLE.sub("\ufffd", text)

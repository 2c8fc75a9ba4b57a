"""A time stamp at the start of a chat's line, as phones write it in any language. `\\d` takes every script's digits."""

_BETWEEN = r"[-./ 年月\u200f]{1,3}"
_MONTH = r"[^\W\d]{3,10}"
DATE = rf"(?:\d{{1,4}}{_BETWEEN}(?:\d\d?|{_MONTH},?){_BETWEEN}\d{{1,4}}|{_MONTH}\.? \d\d?,? \d{{4}})"
_TIME = r"\d\d?(?:[:.]|\sh\s)\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d\n\]:]{0,14}?"  # such as ", ", " klo ", " à ", "下午" and " p. m."
# An iPhone writes "[9/4/24, 4:15:09 PM] ", and Android "14/03/2024, 15:02 - ".
STAMP = (
    rf"[\u200e\u200f]*+(?:\[\u200f?(?:{DATE}{_WORDS}{_TIME}{_WORDS}|{_TIME}{_WORDS}{DATE})\]\s"
    rf"|{DATE}{_WORDS}{_TIME}{_WORDS}\s[-–]\s)"
)

"""Says what Python's `re` makes of patterns and texts. differential_test.cpp gives the format."""

import re
import sys
import warnings


def decode(field: str) -> str:
    return bytes.fromhex(field[1:]).decode(errors="surrogateescape")


def span(regex: re.Pattern[str], text: str) -> str:
    found = regex.search(text)
    if found is None:
        return "-"
    return ",".join(str(len(text[:end].encode(errors="surrogateescape"))) for end in found.span())


def answer(pattern: str, texts: list[str]) -> str:
    try:
        regex = re.compile(pattern)
    except (re.error, OverflowError, ValueError):
        return "refused"
    return " ".join(span(regex, text) for text in texts)


def main() -> None:
    if sys.version_info[:2] != (3, 11):
        sys.exit("edit rules follow Python 3.11, so the oracle must be that version")
    warnings.simplefilter("ignore")
    texts = [decode(field) for field in sys.stdin.readline().split()]
    for line in sys.stdin:
        print(answer(decode(line.strip()), texts))


if __name__ == "__main__":
    main()

"""Checks the manual's index and links. An install copies docs/ alone, so its links must stay inside it."""

import re
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[2]
DOCS_DIRECTORY = ROOT / "docs"

FENCED_BLOCK = re.compile(r"^ *(`{3,}).*?^ *\1 *$", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"(`+).+?\1", re.DOTALL)
HEADING = re.compile(r"^#{1,6} +(.+?) *$", re.MULTILINE)
INLINE_TARGET = re.compile(r"\]\(([^)\s]+)[^)]*\)")
REFERENCE_TARGET = re.compile(r"^\[[^\]]+\]: +(\S+)", re.MULTILINE)


def read_prose(page: Path) -> str:
    return FENCED_BLOCK.sub("", page.read_text(encoding="utf-8"))


def read_anchors(page: Path) -> set[str]:
    """Returns the anchors that GitHub gives the headings of `page`. Repeated ones get a number."""
    counts = Counter(re.sub(r"[^\w -]", "", INLINE_TARGET.sub("", heading).lower()).replace(" ", "-")
                     for heading in HEADING.findall(read_prose(page)))
    return {f"{anchor}-{index}" if index else anchor for anchor, count in counts.items() for index in range(count)}


def read_relative_links(page: Path) -> list[str]:
    prose = CODE_SPAN.sub("", read_prose(page))
    return [link for link in INLINE_TARGET.findall(prose) + REFERENCE_TARGET.findall(prose) if not urlsplit(link).scheme]


def resolve_link(page: Path, link: str) -> Path:
    path = unquote(urlsplit(link).path)
    return (page.parent / path).resolve() if path else page


def find_dead_links(page: Path, root: Path) -> list[str]:
    """Returns each link of `page` whose file or anchor does not exist inside `root`, with the cause."""
    problems = []
    for link in read_relative_links(page):
        target = resolve_link(page, link)
        anchor = unquote(urlsplit(link).fragment)
        if not target.is_relative_to(root):
            problems.append(f"{link}: outside {root.name}/")
        elif not target.exists():
            problems.append(f"{link}: no such file")
        elif anchor and not (target.suffix == ".md" and anchor in read_anchors(target)):
            problems.append(f"{link}: no such heading")
    return problems


def find_unlisted_pages(directory: Path) -> list[Path]:
    index = directory / "README.md"
    listed_pages = {index, *(resolve_link(index, link) for link in read_relative_links(index))}
    return sorted(set(directory.rglob("*.md")) - listed_pages)


class ManualTest(unittest.TestCase):
    def test_index_lists_every_page(self) -> None:
        self.assertEqual(find_unlisted_pages(DOCS_DIRECTORY), [])

    def test_links_resolve_inside_the_installed_directory(self) -> None:
        for page in sorted(DOCS_DIRECTORY.rglob("*.md")):
            with self.subTest(page=str(page.relative_to(ROOT))):
                self.assertEqual(find_dead_links(page, DOCS_DIRECTORY), [])

    def test_readme_links_resolve(self) -> None:
        self.assertEqual(find_dead_links(ROOT / "README.md", ROOT), [])

    def test_each_kind_of_fault_is_reported(self) -> None:
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory).resolve() / "docs"
            directory.mkdir()
            (directory.parent / "source.md").touch()
            (directory / "unlisted.md").touch()
            (directory / "page.md").write_text("# `hold.via` (1.2)\n## Limits\n## Limits\n```sh\n# Comment\n```\n")
            index = directory / "README.md"
            index.write_text("# Index\n[a](#index) [`b`](page.md#holdvia-12) [c](page.md#limits-1) `[d](code.md)`\n"
                             "[e](https://example.com/) [f](../source.md) [g](page.md#comment)\n\n[h]: missing.md\n")
            self.assertEqual(find_dead_links(index, directory),
                             ["../source.md: outside docs/", "page.md#comment: no such heading", "missing.md: no such file"])
            self.assertEqual(find_unlisted_pages(directory), [directory / "unlisted.md"])


if __name__ == "__main__":
    unittest.main()

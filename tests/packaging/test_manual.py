"""The manual's links and pictures."""

import re


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_and_picture_is_linked(root):
    pages = [root / "README.md", *root.glob("docs/**/*.md")]
    broken, reached = [], {root / "README.md"}
    for page in pages:
        for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            reached.add(target)
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
    assert not {*pages, *root.glob("docs/images/*")} - reached

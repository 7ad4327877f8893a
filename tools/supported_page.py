"""Rewrites the lists of docs/supported.md from the built engine. With --check, only says whether they are current."""

from __future__ import annotations

import os
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/supported.md"
MARKER = "<!-- tools/supported_page.py writes the rest of this page. -->\n"


def paragraph(names: Iterable[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names, key=str.lower)), 120) + "\n"


def namespace_sections(module: ModuleType) -> Iterator[str]:
    members = {name: getattr(module, name) for name in sorted(dir(module)) if not name.startswith("_")}
    if names := [name for name, member in members.items() if not isinstance(member, ModuleType)]:
        yield f"### {module.__name__.replace('tensorflow', 'tf', 1)}\n"
        yield paragraph(names)
    for name, member in members.items():
        if isinstance(member, ModuleType) and name != "raw_ops" and member.__name__ == f"{module.__name__}.{name}":
            yield from namespace_sections(member)


def generated_text() -> str:
    sys.path.insert(0, str(Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build")) / "lib/tfscope/standin"))
    import tensorflow
    from tensorflow._impl.native import engine

    ops = {name: engine.describe_op(name) for name in engine.op_names() if not name.startswith("_")}
    sections = [
        "## Names\n",
        *namespace_sections(tensorflow),
        "## Ops\n",
        f"These {len(ops)} ops are in `tf.raw_ops`, and a SavedModel loads if it uses no others.\n",
        "### With a gradient\n",
        paragraph(name for name, facts in ops.items() if facts["has_gradient"]),
        "### Without one\n",
        paragraph(name for name, facts in ops.items() if not facts["has_gradient"]),
    ]
    return "\n" + "\n".join(sections)


def main() -> int:
    current = PAGE.read_text()
    wanted = current[: current.index(MARKER)] + MARKER + generated_text()
    if "--check" not in sys.argv:
        PAGE.write_text(wanted)
    elif current != wanted:
        print(f"docs/supported.md is out of date. Run: {sys.executable} tools/supported_page.py")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

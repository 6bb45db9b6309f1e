"""Runs the Python examples of each page in order, beside the files that the page shows."""

import contextlib
import io
import re
from pathlib import Path

from support import ROOT, Scratch


class Manual(Scratch):
    def test_examples(self) -> None:
        count = 0
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            text = page.read_text()
            for name, content in re.findall(r"<!-- file: (\S+) -->\n```\w*\n(.*?)```", text, re.S):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_text(content)
            names: dict[str, object] = {}
            for block in re.finditer(r"^```python\n(.*?)^```", text, re.S | re.M):
                above = "\n" * text.count("\n", 0, block.start(1))
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(compile(above + block[1], page, "exec"), names)
                count += 1
        self.assertGreater(count, 4)

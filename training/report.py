"""Writes the study's tables and figures into a Markdown page."""

import re
from pathlib import Path

import pandas as pd

from tiips_hf.domains.splits import check_training_split
from tiips_hf.files import replacing
from tiips_hf.training.plots import FIGURES
from tiips_hf.training.tables import tables


def _read_rows(path: Path) -> pd.DataFrame:
    try:
        rows = pd.read_parquet(path)
    except ValueError as error:
        raise ValueError(f"{path} is damaged ({error})") from None
    if not {"recipe", "variant", "training_split"} <= set(rows.columns):
        raise ValueError(f"{path} holds no rows of `tiips study`")
    return rows


def read_results(folder: Path) -> pd.DataFrame:
    if not (paths := sorted(folder.glob("*.parquet"))):
        raise ValueError(f"{folder} holds no result rows; run `tiips study` first")
    rows = pd.concat(map(_read_rows, paths), ignore_index=True)
    for split, own in rows.groupby("split"):
        check_training_split(own.training_split.unique(), str(split))
    return rows.assign(calls_when_solved=rows.guidance_calls.where(rows.fit == 1))


def _place(page: str, name: str, content: str) -> str:
    """Put `content` between the comments `<!-- name -->` and `<!-- end -->`, or at the end of a page without them."""
    block = f"<!-- {name} -->\n{content}\n<!-- end -->"
    page, count = re.subn(f"<!-- {name} -->.*?<!-- end -->", lambda _: block, page, flags=re.DOTALL)
    return page if count else f"{page}\n{block}\n"


def write_report(results: Path, page: Path) -> list[Path]:
    """Returns the files written. The figures go into a folder named as the page is."""
    rows, folder = read_results(results), page.with_suffix("")
    blocks, written = tables(rows), [page]
    folder.mkdir(parents=True, exist_ok=True)
    for domain, own in rows.groupby("domain"):
        for draw in FIGURES:
            written.append(folder / f"{domain}-{draw.__name__}.png")
            with replacing(written[-1]) as draft:
                draw(str(domain), own).savefig(draft, dpi=90)
            name = f"{domain} {draw.__name__} figure"
            blocks[name] = f"![{name}]({folder.name}/{written[-1].name})"
    text = page.read_text(encoding="utf-8") if page.exists() else "# The study\n"
    for name, content in blocks.items():
        text = _place(text, name, content)
    with replacing(page) as draft:
        draft.write_text(text, encoding="utf-8")
    return written

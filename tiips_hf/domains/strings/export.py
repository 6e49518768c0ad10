"""String programs as plain Python, with the reference interpreter's quirks."""

import re
from collections.abc import Sequence

from tiips_hf.domains.strings import tokens as t
from tiips_hf.domains.strings.syntax import ARGUMENTS as KINDS
from tiips_hf.domains.strings.syntax import DELIMITER, REGEX, TYPE, WORDS, parts_of
from tiips_hf.dsl import Step

PATTERNS = (
    "[0-9]+",
    "[A-Za-z]+",
    "[A-Za-z0-9]+",
    "[A-Z]+",
    "[A-Z][a-z]+",
    "[a-z]+",
    "[0-9]",
    f"[A-Za-z0-9{re.escape(t.DELIMITERS)}]",
)
METHODS = {t.TO_PROPER: "capitalize", t.TO_UPPER: "upper", t.TO_LOWER: "lower"}

# {s} is the text that the step reads.
TEMPLATES = {
    t.CONST: "{0}",
    t.SUBSTR: "substring({s}, {0}, {1})",
    t.GET_SPAN: "between({s}, offset({s}, {0}, {1}, {2}), offset({s}, {3}, {4}, {5}))",
    t.GET_TOKEN: '"".join(nth({s}, {0}, {1}))',
    t.TO_CASE: "{s}.{0}()",
    t.REPLACE: "{s}.replace({0}, {1})",
    t.TRIM: "{s}.strip()",
    t.GET_UPTO: "split_after({s}, {0})[0]",
    t.GET_FROM: "split_after({s}, {0})[1]",
    t.GET_FIRST: '"".join(re.findall({0}, {s})[:{1}])',
    t.GET_ALL: '"".join(re.findall({0}, {s}))',
    t.SUBSTITUTE: "substitute({s}, {0}, {2}, {1})",
    t.SUBSTITUTE_ALL: "substitute({s}, {0}, {1})",
    t.REMOVE: 'substitute({s}, {0}, "", {1})',
    t.REMOVE_ALL: 'substitute({s}, {0}, "")',
}

# A helper only calls later ones.
HELPERS = {
    "substring": '''def substring(text, first, last):
    """Positions count from 1, or back from -1; 0 is the end. Empty unless first comes before last."""
    first, last = (k - 1 if k > 0 else len(text) + k for k in (first, last))
    return text[first : last + 1] if first < last else ""
''',
    "between": """def between(text, start, end):
    return "" if start is None or end is None else text[start:end]
""",
    "offset": '''def offset(text, pattern, index, boundary):
    """The start or end of a match. Past the last match, the number of matches less one."""
    found = list(re.finditer(pattern, text))
    k = index - 1 if index > 0 else len(found) + index
    if 0 <= k < len(found):
        return found[k].start() if boundary == "START" else found[k].end()
    return None if not found else 0 if k < 0 else len(found) - 1
''',
    "split_after": '''def split_after(text, pattern):
    """The text through the first match, and the rest. Both are empty without a match."""
    match = re.search(pattern, text)
    return (text[: match.end()], text[match.end() :]) if match else ("", "")
''',
    "substitute": '''def substitute(text, pattern, new, index=None):
    """For one match or all, replace the earliest occurrence of the matched text."""
    for old in nth(text, pattern, index) if index else re.findall(pattern, text):
        text = text.replace(old, new, 1)
    return text
''',
    "nth": '''def nth(text, pattern, index):
    """A list of the match with this index (1 is the first and -1 the last), or an empty list."""
    found = re.findall(pattern, text)
    return [found[index - 1 if index > 0 else index]] if abs(index) <= len(found) else []
''',
}


def _argument(token: int, kind: Sequence[int]) -> str:
    if kind is REGEX and token in DELIMITER:
        return f"re.escape({WORDS[token]})"
    return repr(WORDS[token]) if token in (t.START, t.END) else METHODS.get(token, WORDS[token])


def _expression(step: Step) -> str:
    source = "text"
    for op, *tokens in reversed(parts_of(step)):
        source = TEMPLATES[op].format(*map(_argument, tokens, KINDS[op]), s=source)
    return source


def to_python(steps: Sequence[Step], arity: int) -> str:
    lines = "".join(f"        {_expression(step)},\n" for step in steps)
    source = f'def program(text):\n    return "".join([\n{lines}    ])\n'
    for name, helper in HELPERS.items():
        if f"{name}(" in source:
            source += f"\n\n{helper}"
    types = sorted({token for step in steps for token in step if token in TYPE})
    constants = "".join(f"{WORDS[token]} = {PATTERNS[token - t.NUMBER]!r}\n" for token in types)
    header = "\n".join(filter(None, ["import re\n" if "re." in source else "", constants]))
    return f"{header}\n\n{source}" if header else source

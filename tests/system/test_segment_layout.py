"""A reader trusts any segment that has its own layout number, so two layouts must never share one."""

import hashlib
import re
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
DIGESTS = {1: "35735f4a0db0a8c1", 2: "2f77871ea1626d3d"}


def test_the_layout_number_changes_with_the_layout():
    source = (SHARED / "segment" / "segment.h").read_text()
    number = int(re.search(r"SEGMENT_LAYOUT = (\d+)", source)[1])
    tokens = re.sub(r"/\*.*?\*/|\s", "", source, flags=re.DOTALL)
    digest = hashlib.sha256(tokens.encode()).hexdigest()[:16]
    assert DIGESTS.get(number) == digest, "segment.h has changed: raise SEGMENT_LAYOUT, and record its digest here"

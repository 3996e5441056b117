"""The sample data and the independent scorer, found through BRIARPATCH_DATA."""

import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

SHARED = Path(os.environ.get("BRIARPATCH_DATA", Path(__file__).parents[2] / "shared"))
FAIRFACE = SHARED / "data" / "fairface"
HEAD = SHARED / "bench" / "vendor-head.safetensors"


def skip_without_data() -> None:
    if not FAIRFACE.is_dir():
        print("Skipped: needs the sample data. Set BRIARPATCH_DATA.", file=sys.stderr)
        raise SystemExit


def load_scorer() -> ModuleType:
    spec = importlib.util.spec_from_file_location("score", SHARED / "bench" / "score.py")
    assert spec is not None
    assert spec.loader is not None
    scorer = importlib.util.module_from_spec(spec)
    sys.dont_write_bytecode = True
    spec.loader.exec_module(scorer)
    return scorer

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def tool(tmp_path):
    """Runs the tool in the test's folder."""
    return lambda *arguments: subprocess.run(
        [ROOT / "build/stage/bin/gridlens", *arguments], cwd=tmp_path, check=True, capture_output=True
    )

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_kernel_is_cached_where_it_can_be_and_runs_anyway(tmp_path, is_writable):
    (tmp_path / "script.py").write_text(
        "from coensemble._utils.compile import kernel\n"
        "@kernel\n"
        "def double(x): return 2 * x\n"
        "print(double(21))\n"
    )
    blocked = tmp_path / "__pycache__"
    if not is_writable:
        # A file in the folder's place stops root too, which permissions do not.
        blocked.touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    result = subprocess.run(
        [sys.executable, tmp_path / "script.py"], env=os.environ | folders, capture_output=True
    )
    assert (result.stdout.strip(), result.stderr) == (b"42", b"")
    assert any(tmp_path.rglob("*.nbi")) == is_writable

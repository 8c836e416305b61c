import os
import subprocess
import sys
import tempfile

import pytest

from lane_core.scratch import scratch_folder

LOOP = """
from lane_core.jit import cached_jit

@cached_jit(nogil=True)
def double(x):
    return 2 * x

print(double(21), "cached" if double.stats.cache_hits else "compiled")
"""


def test_a_read_only_install_compiles_its_loops_only_once(tmp_path, read_only):
    script = tmp_path / "installed" / "loop.py"
    script.parent.mkdir()
    script.write_text(LOOP)
    command = [*read_only(script.parent), sys.executable, script]
    assert subprocess.check_output(command, text=True) == "42 compiled\n"
    assert subprocess.check_output(command, text=True) == "42 cached\n"


@pytest.mark.parametrize("planted", ["open folder", "link"])
def test_a_scratch_folder_that_others_could_fill_is_not_used(tmp_path, monkeypatch, planted):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    usual = tmp_path / f"laneway-{os.getuid()}"
    if planted == "link":
        usual.symlink_to(tmp_path)
    else:
        usual.mkdir()
        usual.chmod(0o777)
    assert scratch_folder() != usual
    assert scratch_folder().stat().st_mode & 0o077 == 0

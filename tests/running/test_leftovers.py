"""What a kill or a full disk leaves behind does no harm."""

import os
import subprocess
import sys

import pytest

import cgt

KILLED_SAVE = """
import os, sys, cgt
if sys.argv[3] == "named":
    vars(os).pop("O_TMPFILE", None)
sys.addaudithook(lambda event, _: event == sys.argv[2] and os._exit(9))
os.fsync = lambda _: sys.audit("sync")
cgt.save(cgt.TableGame([0, 1]), sys.argv[1])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs a lock on the folder")
@pytest.mark.parametrize(
    ("moment", "draft"), [("sync", "unnamed"), ("sync", "named"), ("os.rename", "unnamed")]
)
def test_a_killed_save(moment, draft, tmp_path):
    cgt.save(cgt.TableGame([0, 5]), tmp_path / "a.json")
    command = [sys.executable, "-B", "-c", KILLED_SAVE, tmp_path / "a.json", moment, draft]
    assert subprocess.run(command).returncode == 9
    assert cgt.load(tmp_path / "a.json")({0}) == 5
    if (moment, draft, sys.platform) == ("sync", "unnamed", "linux"):
        assert os.listdir(tmp_path) == ["a.json"]
    cgt.save(cgt.TableGame([0, 7]), tmp_path / "b.json")
    assert sorted(os.listdir(tmp_path)) == ["a.json", "b.json"]


def successor(x):
    return x + 1


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [b"", b"\x80\x05nonsense", "a folder"])
def test_a_bad_compilation_cache(suffix, damage, tmp_path, monkeypatch):
    import numba

    from cgt.kernels.runtime import Kernel

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert Kernel(successor)(1) == 2
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.unlink()
    if isinstance(damage, bytes):
        file.write_bytes(damage)
    else:
        file.mkdir()  # Not even root can read or write that.
    assert Kernel(successor)(2) == 3
    again = Kernel(successor).for_work(10**9)
    assert again(3) == 4
    assert bool(again.stats.cache_hits) == isinstance(damage, bytes)

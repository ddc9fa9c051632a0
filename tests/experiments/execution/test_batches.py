import numba

from conv_envs.jit.cache import KernelCache
from conv_experiments.execution.batches import on_compiling


def test_later_runs_are_promised_the_code_only_if_it_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    said, kept, users = [], numba.njit(_one), numba.njit(_one)
    kept._cache = KernelCache(_one)
    with on_compiling(lambda: said.append(1)):
        users()
        assert not said
        kept()
    assert said == [1]


def _one():
    return 1

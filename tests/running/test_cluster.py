import pytest

distributed = pytest.importorskip("distributed")

SOURCE = """
class Unlucky(Level):
    name = "unlucky"
    def detect(self, audio):
        doom = Path(__file__).with_name("doom")
        try:
            doom.unlink()
        except FileNotFoundError:
            return super().detect(audio)
        os.kill(os.getpid(), 9)

class Dies(Level):
    name = "dies"
    def detect(self, audio):
        os._exit(3)
"""


def test_a_cluster_that_loses_workers_gives_the_local_counts(
    run, plugin, tones, tmp_path, monkeypatch
):
    import dask

    arguments = ("--plugin", plugin(SOURCE), "-d", "unlucky", "-d", "energy", "-D", tones)
    local = run(*arguments, "--jobs", 1)
    monkeypatch.setenv("SEDBOARD_CACHE", str(tmp_path / "cluster-cache"))
    (tmp_path / "doom").touch()
    shape = {"n_workers": 2, "threads_per_worker": 1}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **shape) as cluster,
    ):
        remote = run(*arguments, "-d", "dies", "--scheduler", cluster.scheduler_address, status=1)
    assert not (tmp_path / "doom").exists()
    assert "killed its process" in remote["dies", "published"]["reason"]
    assert {key: remote[key] for key in local} == local

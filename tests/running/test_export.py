import json


def test_exported_audio_gives_the_score_of_the_run(cli, run):
    cli("export", "-D", "demo", "demo-files")
    cli("detect", "demo-files/test", "-d", "energy", "-o", "found.tsv")
    outside = json.loads(cli("score", "demo-files/test/events.tsv", "found.tsv", "--json").stdout)
    inside = run("-d", "energy", "-D", "demo")["energy", "published"]
    assert outside["tp"] == inside["tp"] > 0
    assert outside["n_ref"] == inside["n_ref"]
    assert "not empty" in cli("export", "-D", "demo", "demo-files", status=2).stderr

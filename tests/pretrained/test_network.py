import logging
import pickle
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from feldpost.errors import FeldpostError, UsageError
from feldpost.pretrained import network
from feldpost.pretrained.checkpoints import DEFAULT, PINNED, SIGLIP, WEIGHTS
from feldpost.pretrained.network import Network, graph_cache
from feldpost.storage import cache
from feldpost.storage.fingerprints import fingerprint

PICTURES = list(np.random.default_rng(0).integers(0, 256, (6, 30, 50, 3), np.uint8))


def embeddings(used, each=map):
    return np.array([look.embedding for look in each(used.embed_image, PICTURES)])


def test_threads_and_a_rebuild_give_the_same_numbers(publisher):
    with ThreadPoolExecutor(3) as pool:
        first = embeddings(Network(str(publisher)), pool.map)
    shutil.rmtree(graph_cache())
    network._sessions.clear()
    assert np.array_equal(embeddings(pickle.loads(pickle.dumps(Network(str(publisher))))), first)


def test_an_export_runs_pictures_with_no_weights_and_no_cache(publisher, tmp_path):
    before = embeddings(Network(str(publisher)))
    Network(str(publisher)).export(tmp_path / "export")
    shutil.rmtree(publisher)
    shutil.rmtree(graph_cache())
    network._sessions.clear()
    moved = Network()
    moved.use_export(tmp_path / "export")
    assert np.array_equal(embeddings(moved), before)
    assert not graph_cache().exists()


def test_an_export_finds_its_text_tower_through_the_environment(publisher, tmp_path, monkeypatch):
    monkeypatch.setenv("FELDPOST_WEIGHTS", str(publisher))
    Network().export(tmp_path / "export")
    moved = Network()
    moved.use_export(tmp_path / "export")
    assert np.linalg.norm(moved.embed_text("a cat")) == pytest.approx(1)


def test_the_fingerprint_follows_the_precision_but_not_the_folder(publisher):
    assert (
        fingerprint(Network(str(publisher)))
        == fingerprint(Network())
        != fingerprint(Network(precision="float32"))
    )


def test_a_new_graph_version_builds_anew(publisher, monkeypatch):
    Network(str(publisher)).prepare()
    monkeypatch.setattr(network, "GRAPH_VERSION", "the next release")
    Network(str(publisher)).prepare()
    assert len(list(graph_cache().glob("image-*.onnx"))) == 2


def test_files_downloaded_earlier_need_no_connection(publisher, tmp_path, monkeypatch, caplog):
    repository = tmp_path / "hub" / f"models--{DEFAULT.replace('/', '--')}"
    shutil.copytree(publisher, repository / "snapshots" / PINNED[DEFAULT].revision)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.fail("opened a socket"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("looked up a host"))
    with caplog.at_level(logging.INFO, "feldpost"):
        assert embeddings(Network()).shape == (6, 128)
    assert "Preparing" in caplog.text
    assert "Downloading" not in caplog.text


def test_with_no_connection_and_no_files_the_message_says_what_to_do(publisher, caplog):
    with (
        caplog.at_level(logging.INFO, "feldpost"),
        pytest.raises(FeldpostError, match=r"FELDPOST_WEIGHTS.*network\.folder.*drop siglip"),
    ):
        Network().prepare()
    assert f"Downloading the pretrained network {DEFAULT}" in caplog.text


def test_a_folder_of_the_earlier_network_keeps_working_offline(publisher, tmp_path, monkeypatch):
    monkeypatch.setitem(PINNED, SIGLIP.name, replace(SIGLIP, checksums=PINNED[DEFAULT].checksums))
    monkeypatch.setitem(PINNED, DEFAULT, replace(PINNED[DEFAULT], checksums={WEIGHTS: "others"}))
    assert Network().name == DEFAULT
    assert Network(str(publisher), model=DEFAULT).name == SIGLIP.name
    monkeypatch.setenv("FELDPOST_WEIGHTS", str(publisher))
    assert Network().name == Network().for_turning().name == SIGLIP.name
    assert embeddings(Network()).shape == (6, 128)
    with pytest.raises(FeldpostError, match=r"siglip2-base.* could not be downloaded"):
        Network(model=DEFAULT).prepare()


def test_one_folder_holds_several_networks_by_their_names(publisher, tmp_path, monkeypatch):
    (tmp_path / "networks").mkdir()
    publisher.rename(tmp_path / "networks" / PINNED[DEFAULT].short_name)
    monkeypatch.setenv("FELDPOST_WEIGHTS", str(tmp_path / "networks"))
    assert embeddings(Network()).shape == (6, 128)


def test_wrong_settings_are_named(publisher, tmp_path):
    with pytest.raises(UsageError, match=r"typo should hold model\.safetensors"):
        Network(str(tmp_path / "typo")).prepare()
    with pytest.raises(UsageError, match="'int4'"):
        Network(str(publisher), "int4").prepare()


def test_damaged_weights_are_refused_and_leave_no_graph(publisher):
    with (publisher / WEIGHTS).open("r+b") as file:
        file.truncate(10_000)
    with pytest.raises(UsageError, match="is damaged, or is one that also needs"):
        Network(str(publisher)).prepare()
    assert not list(graph_cache().glob("*.onnx"))


def test_a_damaged_network_cache_mends_itself_and_a_damaged_export_is_named(publisher, tmp_path):
    used = Network(str(publisher))
    before = embeddings(used), used.embed_words("a cat")
    used.export(tmp_path / "export")
    network._sessions.clear()
    cache._open.cache_clear()
    for damaged in (
        *graph_cache().glob("*.onnx"),
        graph_cache() / cache.FILE,
        *(tmp_path / "export").iterdir(),
    ):
        damaged.write_bytes(b"damaged" * 1000)
    assert np.array_equal(embeddings(used), before[0])
    assert np.array_equal(used.embed_words("a cat"), before[1])
    network._sessions.clear()
    used.use_export(tmp_path / "export")
    with pytest.raises(FeldpostError, match=r"export.*is damaged"):
        used.embed_image(PICTURES[0])


def test_two_processes_at_once_build_one_graph(publisher):
    program = (
        "import logging, os, sys; logging.basicConfig(level='INFO')\n"
        "from feldpost.pretrained import checkpoints, network\n"
        f"checkpoints.SIGLIP.checksums.update({PINNED[DEFAULT].checksums})\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules, flush=True); input()\n"
        "network.Network(sys.argv[1]).prepare()"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    both = [subprocess.Popen([sys.executable, "-c", program, publisher], text=True, **pipes) for _ in "ab"]
    assert [process.stdout.readline() for process in both] == ["1 False\n"] * 2
    with ThreadPoolExecutor(2) as pool:
        said = "".join(pool.map(lambda process: process.communicate("\n")[1], both))
    assert [process.returncode for process in both] == [0, 0]
    assert said.count("Preparing") == 1
    assert np.isfinite(embeddings(Network(str(publisher)))).all()

"""One project from `init` to a served model, with real DVC, real MLflow and the real command."""

import base64
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx
import pytest
import yaml
from mlflow import MlflowClient

import feldpost
from feldpost.pipeline.repro import change_settings
from tests.commands import QUICK, free_port, git, read_csv, run, serving

ANSWER = ("theme", "confidence", "turn", "corners", "status")


@pytest.fixture(scope="module")
def original(drawn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("life")
    shutil.copytree(drawn / "scans", folder / "scans")
    (folder / "scans" / "empty.jpg").touch()
    labels = (drawn / "labels.csv").read_text().replace("ships", "ships (+ $boats$)")
    (folder / "labels.csv").write_text(labels)
    options = ["--scans", "scans", "--labels", "labels.csv", "--features", "sift,color,gabor"]
    run(folder, "feldpost", "init", "Köln@100%20?", *options)
    project = folder / "Köln@100%20?"
    change_settings(project / "params.yaml", QUICK | {"sift.codebook_size": 80, "tune.codebook_sizes": [40]})
    summary = run(project, "feldpost", "train")
    assert "Version 1 is the champion" in summary.stderr
    assert not summary.stdout
    git(project, "add", "--all")
    git(project, "commit", "--message", "Train")
    return project


@pytest.fixture
def project(original, tmp_path):
    """A copy, which must never write to the original."""
    before = {path: path.stat().st_mtime_ns for path in (original / "mlruns" / "artifacts").rglob("*")}
    yield shutil.copytree(original, tmp_path / "copy")
    assert {
        path: path.stat().st_mtime_ns for path in (original / "mlruns" / "artifacts").rglob("*")
    } == before


def store(project):
    return f"sqlite:///{quote(str(project))}/mlruns/mlflow.db"


def runs(uri, kind):
    client = MlflowClient(uri)
    return client.search_runs(
        [client.get_experiment_by_name("feldpost").experiment_id], f"tags.kind = '{kind}'"
    )


def stages_run(done):
    return [line.split("'")[1] for line in done.stdout.splitlines() if line.startswith("Running stage")]


def test_every_combination_and_trial_is_a_readable_run(original):
    (parent,) = runs(store(original), "training")
    combinations, trials = runs(store(original), "combination"), runs(store(original), "trial")
    assert sorted(child.info.run_name for child in combinations) == [
        *("color", "color+gabor", "gabor", "sift", "sift+color", "sift+color+gabor", "sift+gabor")
    ]
    for child in combinations:
        assert child.data.params["features"] == child.info.run_name
        assert {"accuracy", "class_average", "accuracy_std", "class_average_std"} <= set(child.data.metrics)
        assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert child.data.tags["mlflow.source.git.commit"] == git(original, "rev-parse", "HEAD~")
        assert child.data.tags["data_hash"] == parent.data.tags["data_hash"]
    assert len(trials) == 4
    assert {"features", "codebook_size", "rbf_centers"} <= set(trials[-1].data.params)
    pictures = {found.path for found in MlflowClient(store(original)).list_artifacts(parent.info.run_id)}
    assert {"confusion.png", "combinations.png", "mistakes.png", "themes.csv"} <= pictures

    metrics = json.loads((original / "metrics.json").read_text())
    assert parent.data.metrics["class_average"] == metrics["class_average"]
    assert metrics["class_average_interval"]["low"] > metrics["majority_baseline"]["class_average"]
    assert 0 < metrics["left_out_batch"]["accuracy"] <= 1


def test_a_second_repro_does_nothing_and_publishing_again_logs_nothing_twice(project):
    assert stages_run(run(project, "dvc", "repro")) == []
    project.joinpath("mlruns", "published.json").unlink()
    assert stages_run(run(project, "dvc", "repro")) == ["publish"]
    assert [len(runs(store(project), kind)) for kind in ("training", "combination", "trial")] == [1, 7, 4]
    assert len(MlflowClient(store(project)).search_model_versions()) == 1


def test_an_experiment_reruns_one_feature_and_shows_in_dvcs_own_reports(project):
    done = run(project, "dvc", "exp", "run", "-S", "gabor.log=false", "-S", "evaluation.seed=1")
    assert stages_run(done) == ["features@gabor", "tune", "train", "publish"]
    assert (
        "class_average" in json.loads(run(project, "dvc", "metrics", "diff", "--json").stdout)["metrics.json"]
    )
    run(project, "dvc", "plots", "show")
    assert "Class average by combination" in (project / "dvc_plots" / "index.html").read_text()
    assert len(runs(store(project), "training")) == 2
    assert "Version 2 is the challenger, since it comes from the experiment" in done.stderr
    assert MlflowClient(store(project)).get_registered_model("feldpost").aliases == {
        "champion": 1,
        "challenger": 2,
    }


def test_a_worse_model_is_the_challenger_until_a_person_promotes_it(project, drawn, tmp_path):
    one_narrow_centre = {"classifiers.color": "rbf", "rbf.centers": 1, "rbf.width": 0.01}
    change_settings(project / "params.yaml", {"features": ["color"], "tune.trials": 0, **one_narrow_centre})
    assert "Version 2 is the challenger, since it scores worse" in run(project, "feldpost", "train").stderr
    run(project, "feldpost", "model", "promote", 2)
    assert "The champion is now version 2" in run(project, "feldpost", "status").stderr
    listing = run(project, "feldpost", "model", "list").stdout.splitlines()
    assert ["champion" in line for line in listing[2:]] == [False, True]
    assert "The versions are: 1, 2" in run(project, "feldpost", "model", "promote", 7, code=2).stderr
    assert "version 2" in run(project, "feldpost", "sort", drawn / "unseen", "--out", tmp_path / "out").stderr


def test_every_way_of_calling_the_model_gives_the_same_answers(project, drawn, tmp_path):
    pictures = sorted((drawn / "unseen").iterdir())
    verdicts = feldpost.load(project / "work" / "model").sort(pictures)
    expected = [[str(verdict.row()[name]) for name in ANSWER] for verdict in verdicts]

    run(project, "feldpost", "model", "export", tmp_path / "exported")
    assert "Data hash" in (tmp_path / "exported" / "MODEL_CARD.md").read_text()
    assert "feldpost" not in (tmp_path / "exported" / "requirements.txt").read_text()
    assert not [
        path for path in (tmp_path / "exported").rglob("*") if path.suffix in (".pkl", ".nbi", ".pyc")
    ]
    for folder, options in [(project, []), (tmp_path, ["--model", "exported"])]:
        cold = {"FELDPOST_CACHE": str(folder / "cold")}
        run(folder, "feldpost", "sort", drawn / "unseen", "--out", "out", *options, **cold)
        assert [[row[name] for name in ANSWER] for row in read_csv(folder / "out" / "cards.csv")] == expected

    images = [
        base64.b64encode(content).decode() for content in (*(p.read_bytes() for p in pictures), b"junk")
    ]
    request, port = {"dataframe_records": [{"image": image} for image in images]}, free_port()
    plain = ["models", "serve", "-m", "models:/feldpost@champion", "--env-manager", "local"]
    for command in (["feldpost", "serve"], ["mlflow", *plain]):
        with serving(project, port, *command, "--port", port, MLFLOW_TRACKING_URI=store(project)):
            answer = httpx.post(f"http://127.0.0.1:{port}/invocations", json=request, timeout=120)
            for form in (
                {"json": {"inputs": {"image": images[:1]}}},
                {"json": {"instances": [{"image": images[0]}]}},
                {"content": f"image\n{images[0]}\n", "headers": {"Content-Type": "text/csv"}},
            ):
                (row,) = httpx.post(answer.url, timeout=120, **form).json()["predictions"]
                assert [str(row[name]) for name in ANSWER] == expected[0]
            if command[0] == "feldpost":
                assert answer.headers["Feldpost-Model"] == "feldpost version 1"
                assert httpx.post(answer.url, content=iter([b"{}"]), timeout=120).status_code == 413
        *good, bad = json.loads(answer.text, parse_constant=pytest.fail)["predictions"]
        assert [[str(row[name]) for name in ANSWER] for row in good] == expected
        assert (bad["status"], bad["confidence"], bool(bad["message"])) == ("failed", None, True)
        port = free_port()


def test_a_second_clone_pulls_the_same_metrics_and_publishes_to_a_shared_server(project, tmp_path):
    run(project, "dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    git(project, "commit", "--all", "--message", "Add a remote")
    run(project, "dvc", "push")
    git(tmp_path, "clone", project, "clone")
    clone, port = tmp_path / "clone", free_port()
    run(clone, "dvc", "pull", "--allow-missing")
    address = f"http://127.0.0.1:{port}"
    server = ["mlflow", "server", "--backend-store-uri", "sqlite:///team.db", "--workers", 1, "--port", port]
    with serving(tmp_path, port, *server, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"):
        team = {"MLFLOW_TRACKING_URI": address, "FELDPOST_CACHE": str(tmp_path / "cold")}
        assert stages_run(run(clone, "dvc", "repro", **team)) == ["publish"]
        assert len(runs(address, "combination")) == 7
        scan = yaml.safe_load((clone / "params.yaml").read_text())["data"]["scans"]
        assert "version 1" in run(clone, "feldpost", "sort", scan, "--out", "sorted", code=1, **team).stderr
    assert not (clone / "mlruns" / "mlflow.db").exists()
    run(clone, "dvc", "repro", "--force", "--single-item", "tune", "train", **team)
    assert (clone / "metrics.json").read_bytes() == (project / "metrics.json").read_bytes()


def test_two_trainings_at_once_register_one_model(project):
    (project / "mlruns" / "mlflow.db").unlink()
    with ThreadPoolExecutor() as pool:
        outputs = [done.stderr for done in pool.map(lambda _: run(project, "feldpost", "train"), range(2))]
    assert sorted("Nothing has changed" in output for output in outputs) == [False, True]
    assert len(MlflowClient(store(project)).search_model_versions()) == 1


def test_a_longer_search_adds_its_trials_to_the_same_parent(project):
    run(project, "feldpost", "tune", "--trials", 7)
    (search,) = runs(store(project), "search")
    assert (search.data.metrics["trials"], len(runs(store(project), "trial"))) == (7, 7)


def test_a_papers_tables_are_printed_and_logged(project):
    assert "Table 5" in run(project, "feldpost", "paper", "gabor").stdout
    (logged,) = runs(store(project), "paper")
    assert "tables.md" in {
        found.path for found in MlflowClient(store(project)).list_artifacts(logged.info.run_id)
    }


def test_the_ui_opens_on_the_projects_own_store(project):
    port = free_port()
    with serving(project, port, "feldpost", "ui", "--port", port):
        address = f"http://127.0.0.1:{port}/api/2.0/mlflow/registered-models/get?name=feldpost"
        assert httpx.get(address, timeout=60).json()["registered_model"]["aliases"][0]["alias"] == "champion"
    assert not (project / "mlflow.db").exists()


def test_mistakes_get_a_message_and_the_right_exit_code(project, tmp_path):
    assert "feldpost init" in run(tmp_path, "feldpost", "train", code=2).stderr
    assert "does not exist" in run(tmp_path, "feldpost", "sort", "missing", "--out", "out", code=1).stderr
    change_settings(project / "params.yaml", {"committee.centers": 500})
    assert "500" in run(project, "feldpost", "train", code=2).stderr

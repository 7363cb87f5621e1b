"""`make demo SET=newberry`, against a local repository that is laid out like the library's."""

import pytest
import yaml
from PIL import Image

from feldpost.demo.install import install_collection
from feldpost.errors import FeldpostError
from feldpost.pipeline.setup import create_project
from tests.commands import git, read_csv

GALLERIES = "title,slug,image,imageTitle\nCoffee & Tea,coffee-tea,A,Sanka Café\nCats,cats,B,Stripes\n"
CARDS = {"A": "coffee-tea", "B": "cats", "C": "cats", "D": "coffee-tea", "E": "cats"}


@pytest.fixture
def upstream(tmp_path):
    folder = tmp_path / "postcard-sender"
    for name in ("static/images", "imports"):
        (folder / name).mkdir(parents=True)
    for name in ("A.jpg", "A.webp", "B.webp", "C.jpg", "D.jpg", "E.jpg", "not-in-a-gallery.jpg"):
        Image.new("RGB", (30, 20)).save(folder / "static/images" / name)
    rows = [f"Café,{name}{name},{name},{gallery}\n" for name, gallery in [*CARDS.items(), ("A", "cats")]]
    (folder / "imports/postcards.csv").write_text("".join(["title,mei,image,gallery\n", *rows]), "latin-1")
    (folder / "imports/galleries.csv").write_text(GALLERIES, "latin-1")
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Add cards")
    pinned = git(folder, "rev-parse", "HEAD")
    git(folder, "rm", "static/images/C.jpg")
    git(folder, "commit", "--message", "Drop a card")
    return str(folder), pinned


def test_the_pinned_commit_is_imported_with_the_librarys_labels(upstream, drawn, tmp_path):
    root = create_project(tmp_path / "p", drawn / "scans")[0].root
    install_collection(root, "newberry", *upstream)
    labels = {row["file"]: row["theme"] for row in read_csv(root / "data/labels.csv")}
    assert labels == {"A.jpg": "Coffee & Tea; Cats", "B.webp": "Cats", "C.jpg": "Cats"}
    assert sorted(path.name for path in (root / "data/unseen").iterdir()) == ["D.jpg", "E.jpg"]
    origin = yaml.safe_load((root / "upstream/images.dvc").read_text())["deps"][0]["repo"]
    assert origin["rev_lock"] == upstream[1]
    assert yaml.safe_load((root / "data.dvc").read_text())["outs"][0]["nfiles"] == 8


def test_someone_elses_data_folder_is_left_alone(drawn, tmp_path):
    root = create_project(tmp_path / "p", drawn / "scans")[0].root
    (root / "data").mkdir()
    (root / "data/mine.txt").touch()
    with pytest.raises(FeldpostError, match="not the demo's"):
        install_collection(root, "drawn", None, None)
    assert (root / "data/mine.txt").exists()

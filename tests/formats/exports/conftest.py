import json
import shutil
import subprocess

import pytest
from PIL import Image

from feldpost.collection.records import Record


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "scans").mkdir()
    return tmp_path / "scans"


@pytest.fixture
def record(scans):
    def record(file, *themes, **fields):
        usual = {
            "identifier": file.rpartition(".")[0],
            "source": "review" if themes else "",
            "date": "2020-01-02",
        }
        usual["corners"] = (0, 0, 9, 0, 9, 9, 0, 9)
        usual |= {"card": 1, "page": 1, "turn": 0, "side": "front", "key": file, "theme": "".join(themes[:1])}
        return Record(file, "ok", path=scans / file, themes=themes, **usual | fields)

    return record


@pytest.fixture(scope="session")
def exiftool():
    """Run ExifTool with these arguments; with only a file, return its XMP fields."""
    if not shutil.which("exiftool"):
        pytest.skip("needs ExifTool")

    def run(*arguments):
        reading = ["-json", "-struct", "-G1", "-XMP:all", "-Warning"] if len(arguments) == 1 else []
        output = subprocess.run(["exiftool", *reading, *arguments], check=True, capture_output=True).stdout
        return json.loads(output)[0] if reading else None

    return run


@pytest.fixture
def card(record, scans):
    def card(file, *themes, **fields):
        """A 1000 x 600 card on red, with a white top left corner."""
        scan = Image.new("RGB", (1100, 700), "red")
        scan.paste("navy", (50, 50, 1050, 650))
        scan.paste("white", (50, 50, 250, 250))
        scan.save(scans / file)
        return record(file, *themes, corners=(50, 50, 1050, 50, 1050, 650, 50, 650), **fields)

    return card

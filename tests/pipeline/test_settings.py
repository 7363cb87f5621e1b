import inspect

import pytest

from feldpost.collection.pairs import USUAL_PATTERNS
from feldpost.errors import UsageError
from feldpost.features.base import feature_class, feature_names
from feldpost.models import parts
from feldpost.pipeline.settings import packaged, read_settings

DEFAULTS = packaged("params.yaml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "  crop: true",
            "  corp: true",
            r"cards: there is no key 'corp' \(did you mean 'crop'\?\).*long_side, crop",
        ),
        ("evaluation:", "evalution:", "no key 'evalution'.*'evaluation'"),
        ("scheduler: null", "scheduler: null\nspeed: 3", "no key 'speed'.*data, cards"),
        ("orientation: auto", "orientation: up", "orientation is 'up'.*'auto', 'network', 'svm' or 'none'"),
        ("[sift, lbp,", "[sift, hog,", "no feature 'hog'.*color, faces, gabor"),
        ("[sift, lbp,", "[sift, sift,", "'sift' is listed twice"),
        ("[sift, lbp, gist, color, faces, gabor, siglip]", "[]", "features.*at least 1"),
        ("codebook_size: 1000", "codebok: 1000", "sift: there is no key 'codebok'.*codebook_size, step"),
        ("codebook_size: 1000", "codebook_size: 0", r"sift\.codebook_size is 0.*4"),
        ("trees: 200", "trees: many", r"forest\.trees is 'many'.*integer"),
        ("gist: forest", "gist: words", "gist cannot use the classifier 'words'.*forest, linear"),
        ("color: {}\n", "", "add the line `color: {}`"),
        ('"*a", "*b"', '"*a", "b"', r"pairs.*same `\*`"),
        ("share: 0.5", "share: [0.5", "cannot be read"),
    ],
)
def test_a_mistake_names_itself_and_the_choices(tmp_path, old, new, message):
    assert old in DEFAULTS
    (tmp_path / "params.yaml").write_text(DEFAULTS.replace(old, new))
    with pytest.raises(UsageError, match=message):
        read_settings(tmp_path / "params.yaml").check_methods()


def test_a_project_and_python_start_from_the_same_defaults():
    settings = read_settings(packaged("params.yaml"))
    assert set(settings.features) <= set(feature_names())
    assert tuple(settings.pairs) == USUAL_PATTERNS
    assert settings.classifiers == {name: parts.usual_classifier(name) for name in settings.classifiers}
    kinds = {name: feature_class(name) for name in settings.features} | {"forest": parts.Forest}
    for name, kind in kinds.items():
        for key, value in settings.arguments(name, kind).items():
            assert inspect.signature(kind).parameters[key].default == value, (name, key)

"""Features, classifiers and orienters by the names that settings give them."""

import inspect
from collections.abc import Mapping
from typing import Any, get_args

from sklearn.base import clone

from feldpost.errors import UsageError
from feldpost.features.base import EMBEDDING, Feature, feature_class
from feldpost.models.committee import RbfCommittee
from feldpost.models.forest import Forest
from feldpost.models.linear import LinearClassifier
from feldpost.models.member import BLEND, BLENDED, Blend, Member
from feldpost.models.probe import WordProbe
from feldpost.models.rbf import RbfNetwork
from feldpost.models.second_look import SecondLook
from feldpost.models.words import rival_vectors, theme_vectors
from feldpost.models.yes_no import YesNoMember
from feldpost.models.yes_no_probe import YesNoProbe
from feldpost.orientation.base import OrientationMethod, Orienter
from feldpost.orientation.network import NetworkOrienter
from feldpost.orientation.svm import SvmOrienter
from feldpost.pretrained.encoder import Encoder

CLASSIFIERS = {"forest": Forest, "linear": LinearClassifier, "rbf": RbfNetwork, "committee": RbfCommittee}
WITH_CENTERS = ("rbf", "committee")
WORDS = "words"
_USUAL_CLASSIFIERS = {EMBEDDING: WORDS, "gabor": "committee"}
_GABOR_GRID = (5, 4)


def make_feature(name: str, settings: Mapping[str, Any], encoder: Encoder) -> Feature:
    kind = feature_class(name)
    shared = {"network": encoder} if "network" in inspect.signature(kind).parameters else {}
    return kind(**settings, **shared)


def usual_classifier(feature: str) -> str:
    return _USUAL_CLASSIFIERS.get(feature, "forest")


def check_pairing(feature: str, classifier: str) -> None:
    choices = [*CLASSIFIERS, BLEND, *([WORDS] if feature == EMBEDDING else [])]
    if classifier not in choices:
        raise UsageError(
            f"{feature} cannot use the classifier {classifier!r}. Choose from: {', '.join(choices)}."
        )


def make_classifier(
    name: str,
    settings: Mapping[str, Any],
    feature: str,
    themes: Mapping[str, str],
    encoder: Encoder,
    several: bool = False,
) -> Any:
    """`themes` maps each theme to its description, which only the `words` classifier reads."""
    check_pairing(feature, name)
    if name == WORDS:
        words = theme_vectors(encoder, themes)
        rivals = rival_vectors(encoder, words)
        return (
            YesNoProbe(words, rivals)
            if several
            else WordProbe(words, dict(encoder.probe_constants), None, rivals)
        )
    grid = {"grid": _GABOR_GRID} if (name, feature) == ("committee", "gabor") else {}
    return CLASSIFIERS[name](**{**grid, **settings})


def make_member(
    classifier: Any, feature: str, themes: Mapping[str, str], encoder: Encoder, several: bool = False
) -> Member | Blend:
    """From a member that is ready, an estimator, or a classifier's name with its usual settings."""
    if isinstance(classifier, Member | Blend):
        return clone(classifier)
    kind = member_class(several)
    if not isinstance(classifier, str):
        return kind(classifier)
    if classifier == BLEND:
        return Blend([kind(CLASSIFIERS[name]()) for name in BLENDED])
    return kind(make_classifier(classifier, {}, feature, themes, encoder, several))


def member_class(several: bool) -> type[Member]:
    return YesNoMember if several else Member


def make_second_look(themes: Mapping[str, str], encoder: Encoder, several: bool) -> SecondLook:
    large = encoder.for_doubts()
    words = theme_vectors(large, themes)
    probe = (
        YesNoProbe(words, rival_vectors(large, words))
        if several
        else WordProbe(words, dict(large.probe_constants))
    )
    return SecondLook(make_feature(EMBEDDING, {}, large), member_class(several)(probe))


def make_orienter(method: str, encoder: Encoder, *, uses_network: bool, has_turns: bool) -> Orienter:
    """`auto` takes the network where it runs anyway, else the SVM if some labels give a turn to learn."""
    if method not in get_args(OrientationMethod):
        choices = ", ".join(get_args(OrientationMethod))
        raise UsageError(f"There is no orientation {method!r}. Choose from: {choices}.")
    if method == "network" or (method == "auto" and uses_network):
        return NetworkOrienter(encoder.for_turning())
    return SvmOrienter() if method == "svm" or (method == "auto" and has_turns) else Orienter()

"""Train the orientation and address-side heads that ship in the package.

python -m scripts.train_heads FOLDER_OF_THE_COLLECTIONS [CHECKPOINT]
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from feldpost.pretrained.checkpoints import DEFAULT, PINNED
from feldpost.pretrained.network import Network
from feldpost.storage.atomic import replacing
from scripts.head_examples import examples, looks

WIDTH = 768
# How much each head leans on the embedding, the mean token and the tokens' three moments.
_GLANCE = np.repeat([0, 1, 1, 1, 1], WIDTH).astype(np.float32)
_COMPARISON = np.repeat([15, 1, 0.4, 0.4, 0.4], WIDTH).astype(np.float32)
_KIND = np.repeat([0.5, 0.05, 0, 0, 0], WIDTH).astype(np.float32)
_TURN_PENALTY = 0.5
_LEAD = 10.0
_BACK_PHRASES = (
    "the back of an old postcard, with a handwritten message, an address and a stamp",
    "the address side of a used postcard, covered in handwriting and postmarks",
    "the blank reverse side of a postcard",
)
_ABSTRACT_PHRASES = ("a plain colour", "an abstract pattern of shapes", "random noise")
_WORDS_WEIGHT = 2.0


def train(network: Network, seen: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """The matrix for `head_outputs`, from the `looks` at some examples and their kinds."""
    turnable = seen[kinds != "back"]
    has_a_way_up = kinds[kinds != "back"] != "abstract"
    glance = _turn_head(turnable, has_a_way_up, _GLANCE)
    comparison = _turn_head(turnable - turnable.mean(axis=1, keepdims=True), has_a_way_up, _COMPARISON)
    back = _kind_head(network, seen, np.isin(kinds, ["back", "drawn back"]), _BACK_PHRASES)
    abstract = _kind_head(network, seen, kinds == "abstract", _ABSTRACT_PHRASES)
    return np.column_stack([glance, comparison, back, abstract]).astype(np.float32)


def _turn_head(seen: np.ndarray, has_a_way_up: np.ndarray, emphasis: np.ndarray) -> np.ndarray:
    """Ridge regression. A picture with no way up is taught to favour no turn."""
    undoing = np.eye(4, dtype=np.float32)[[0, 3, 2, 1]] - 0.25
    targets = _LEAD * (has_a_way_up[:, None, None] * undoing).reshape(-1, 4)
    rows = seen.reshape(len(targets), -1) * emphasis
    ridge = Ridge(_TURN_PENALTY * len(rows) * rows.var(axis=0)[emphasis > 0].mean()).fit(rows, targets)
    return np.vstack([(ridge.coef_ * emphasis).T, ridge.intercept_])


def _kind_head(
    network: Network, seen: np.ndarray, is_one: np.ndarray, phrases: tuple[str, ...]
) -> np.ndarray:
    """Logistic regression, also on the likeness to words for the kind: the network has met far more of it."""
    words = np.zeros(len(_KIND), np.float32)
    words[:WIDTH] = _WORDS_WEIGHT * np.mean([network.embed_text(phrase) for phrase in phrases], axis=0)
    rows = seen.reshape(-1, len(_KIND))
    inputs = np.column_stack([(rows * _KIND)[:, _KIND > 0], rows @ words])
    fitted = LogisticRegression(C=10, class_weight="balanced", max_iter=500).fit(inputs, is_one.repeat(4))
    weights = fitted.coef_[0, -1] * words
    weights[_KIND > 0] += fitted.coef_[0, :-1] * _KIND[_KIND > 0]
    return np.append(weights, fitted.intercept_)


def main(data: Path) -> None:
    network, chosen = Network(model=sys.argv[2] if sys.argv[2:] else DEFAULT), examples(data)
    heads = train(network, looks(network, chosen), np.array([example.kind for example in chosen]))
    file = PINNED[network.name].heads_file
    with replacing(file) as scratch, scratch.open("wb") as written:
        np.save(written, heads)
    print(f"Wrote {file} from {len(chosen)} pictures in four turns.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

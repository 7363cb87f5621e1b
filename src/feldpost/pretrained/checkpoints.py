"""The checkpoints that feldpost pins, and what it has to know of any other."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """On Hugging Face, or else the digest of its weights."""
    checksums: Mapping[str, str]
    resample: int
    """Pillow's filter, with which the publisher resizes pictures."""
    padding: str
    """The token that fills a text up to its fixed length."""
    prompts: tuple[str, ...]
    """Sentences with `{}` for a theme's words."""
    probe_constants: Mapping[str, float]
    revision: str | None = None
    megabytes: int | None = None
    attention_heads: Mapping[str, int] = field(default_factory=dict)
    """By tower, unless each head is 64 wide."""
    side: int | None = None
    """Of a picture, unless its patches fill it."""
    query_prompts: tuple[str, ...] = ("{}",)
    """In a search, a prompt's "postcard" would favour the cards that look most like one."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def heads_file(self) -> Path:
        """For turns and sides. `scripts/train_heads.py` writes it."""
        return Path(__file__).with_name("heads") / f"{self.short_name}.npy"

    @property
    def source(self) -> str:
        if "/" not in self.name:
            return f"the files of the network {self.name}"
        place = f"https://huggingface.co/{self.name.partition('@')[0]}/tree/{self.revision or 'main'}"
        return f"{WEIGHTS} and {TOKENIZER} from {place}"


_ENGLISH_PROMPTS = (
    "an old postcard of {}",
    "a vintage postcard about {}",
    "a vintage illustration of {}",
    "an old photograph of {}",
)
SIGLIP = Checkpoint(
    "google/siglip-base-patch16-224",
    {
        WEIGHTS: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        TOKENIZER: "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
    },
    Image.Resampling.BICUBIC,
    "</s>",
    _ENGLISH_PROMPTS,
    {
        "word_logits": 84.0,
        "correction_deviation": 5.5,
        "discriminant_logits": 24.0,
        "scatter_floor": 0.25,
        "twin_logits": 16.0,
        "self_training_rounds": 1,
        "self_training_share": 0.5,
    },
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    megabytes=815,
    query_prompts=_ENGLISH_PROMPTS,
)
SIGLIP_2 = Checkpoint(
    "google/siglip2-base-patch16-224",
    {
        WEIGHTS: "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        TOKENIZER: "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    },
    Image.Resampling.BILINEAR,
    "<pad>",
    (
        "a vintage postcard about {}",
        "a vintage illustration of {}",
        "{}, vintage postcard",
        "{}",
        "alte ansichtskarte: {}",
        "carte postale ancienne : {}",
    ),
    {
        "word_logits": 96.0,
        "correction_deviation": 3.2,
        "discriminant_logits": 27.0,
        "scatter_floor": 0.33,
        "twin_logits": 14.0,
        "self_training_rounds": 2,
        "self_training_share": 0.8,
    },
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    megabytes=1535,
)
SIGLIP_2_LARGE = replace(
    SIGLIP_2,
    name="google/siglip2-large-patch16-256",
    checksums={
        **SIGLIP_2.checksums,
        WEIGHTS: "fa34f822f016dbb167d8d0e3a8af99b5e199aa28573360d4295252b9ec418e2a",
    },
    revision="787800c8990e6f058423089178e718139608408c",
    megabytes=3560,
)
PINNED = {each.name: each for each in (SIGLIP, SIGLIP_2, SIGLIP_2_LARGE)}
DEFAULT, CAREFUL = SIGLIP_2.name, SIGLIP_2_LARGE.name
FIRST_RELEASED = SIGLIP.name
"""The network of a project that names none."""

"""The usual script: Pillow and transformers, which only embed. It runs with the peer's Python."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from PIL import Image
from transformers import SiglipImageProcessor, SiglipVisionModel

weights, folder = sys.argv[1:]
model, processor = (
    SiglipVisionModel.from_pretrained(weights).eval(),
    SiglipImageProcessor.from_pretrained(weights),
)
paths = sorted(Path(folder).iterdir())


def prepare(path: Path) -> torch.Tensor:
    return processor(images=Image.open(path).convert("RGB"), return_tensors="pt").pixel_values


# It gets every core for decoding as well as for the network.
with torch.inference_mode(), ThreadPoolExecutor(torch.get_num_threads()) as pool:
    batches = (torch.cat(list(pool.map(prepare, paths[at : at + 8]))) for at in range(0, len(paths), 8))
    print(torch.cat([model(pixel_values=batch).pooler_output for batch in batches]).shape)

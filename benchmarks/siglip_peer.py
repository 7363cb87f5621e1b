"""SigLIP through transformers on PyTorch. `benchmarks.siglip` runs this file with the peer's Python."""

import sys
import time

import numpy as np
import torch
from PIL import Image
from transformers import SiglipModel, SiglipProcessor


def main(weights: str, given: str, results: str) -> None:
    torch.set_num_threads(1)
    model, processor = SiglipModel.from_pretrained(weights).eval(), SiglipProcessor.from_pretrained(weights)
    arrays = dict(np.load(given))
    texts, pictures = arrays.pop("texts").tolist(), [Image.fromarray(pixels) for pixels in arrays.values()]

    def embed(some: list[Image.Image]) -> np.ndarray:
        return model.vision_model(**processor(images=some, return_tensors="pt")).pooler_output.numpy()

    with torch.inference_mode():
        tokens = processor(
            text=[each.lower() for each in texts], padding="max_length", max_length=64, return_tensors="pt"
        ).input_ids
        text = model.text_model(tokens).pooler_output.numpy()
        embed(pictures[:1])
        seconds = []
        for batch in (1, 8, 1, 8):  # The peer is timed at whichever batch size suits it.
            start = time.process_time()
            image = np.vstack([embed(pictures[at : at + batch]) for at in range(0, len(pictures), batch)])
            seconds.append(time.process_time() - start)
    np.savez(results, image=image, text=text, milliseconds=1000 * min(seconds) / len(pictures))


if __name__ == "__main__":
    main(*sys.argv[1:])

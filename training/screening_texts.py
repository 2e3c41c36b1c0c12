"""Embed the descriptions that screening compares pictures with: `python -m training.screening_texts`.

It needs the `deep` extra and the `tokenizers` package. Users need neither SigLIP's tokenizer nor its text model's time.
"""

import numpy as np
import open_clip
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from analysis.pictures.screening.content import SUBJECTS, TEXTS_PATH
from analysis.pictures.sets import SETS


def main() -> None:
    architecture, _, tag = str(SETS["siglip"].weights).partition("/")
    model = open_clip.create_model(architecture, pretrained=tag).eval()
    tokenizer = Tokenizer.from_file(hf_hub_download(f"timm/{architecture}", "tokenizer.json"))
    # As SigLIP was trained: lower case with no punctuation, and padded with its end mark.
    tokenizer.enable_padding(length=model.context_length, pad_id=tokenizer.token_to_id("</s>"), pad_token="</s>")
    texts = [open_clip.tokenizer.canonicalize_text(f"a photo of {subject}") for subject in SUBJECTS]
    tokens = torch.tensor([each.ids for each in tokenizer.encode_batch(texts)])
    with torch.inference_mode():
        embeddings = model.encode_text(tokens, normalize=True).numpy()
    np.savez_compressed(TEXTS_PATH, subjects=SUBJECTS, embeddings=embeddings.astype(np.float16))


if __name__ == "__main__":
    main()

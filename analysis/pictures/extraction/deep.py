"""Features from pretrained networks. PyTorch is imported only when one has to run."""

from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from analysis.pictures.sets import SETS
from tracker.errors import FovealError
from tracker.study.pictures.files import load_picture, picture_size

# Over twice any of the models' inputs, so that their own resizing decides the result.
SHORT_SIDE_PX = 600
# Past this a picture is a strip, and the models' centre crop would discard the rest after enlarging it.
MAX_ASPECT = 8
WEIGHT_SUFFIXES = (".safetensors", ".bin", ".pth", ".pt")
IMAGENET_CLASSES = 1000
HOW_TO_INSTALL = 'Install Foveal with its `deep` extra: in its folder, run `python -m pip install ".[deep]"`.'


class Network(NamedTuple):
    model: Any
    prepare: Callable[[Image.Image], Any]
    device: str


def deep_available() -> bool:
    return all(find_spec(package) for package in ("torch", "timm", "open_clip"))


def require_deep(name: str) -> None:
    if not deep_available():
        raise FovealError(f"The set {name!r} needs PyTorch, timm and open_clip. {HOW_TO_INSTALL}")


def weights_file(weights: str) -> Path | None:
    """The file that a folder or a path means. None for a model's name."""
    path = Path(weights)
    if not path.is_absolute():
        return None
    if path.is_file():
        return path
    for suffix in WEIGHT_SUFFIXES:
        found = sorted(path.glob(f"[!.]*{suffix}"))
        if len(found) > 1:
            raise FovealError(f"{path} holds {len(found)} {suffix} files. Give the path of the one to use.")
        if found:
            return found[0]
    raise FovealError(f"{path} holds no weights ({', '.join(WEIGHT_SUFFIXES)}). Choose the model's folder again.")


def decode(path: Path, background: str) -> Image.Image:
    size = picture_size(path)
    side = round(SHORT_SIDE_PX * max(size) / min(size))
    image = load_picture(path, (side, side), background)
    width, height = (min(extent, MAX_ASPECT * min(image.size)) for extent in image.size)
    left = (image.width - width) // 2
    top = (image.height - height) // 2
    return image.crop((left, top, left + width, top + height))


def run_network(images: list[Image.Image], names: tuple[str, ...], weights: str) -> dict[str, np.ndarray]:
    """One pass of one model, giving a row a picture for each of the sets that it serves."""
    import torch

    first = SETS[names[0]]
    network = _network(weights, str(first.weights), clip=first.reads_text)
    batch = torch.stack([network.prepare(image) for image in images]).to(network.device)
    normalise = torch.nn.functional.normalize
    with torch.inference_mode():
        if first.reads_text:
            return dict.fromkeys(names, normalise(network.model.encode_image(batch).float()).cpu().numpy())
        hidden = network.model.forward_head(network.model.forward_features(batch), pre_logits=True)
        scores = network.model.get_classifier()(hidden).softmax(dim=1)
    if "classemes" in names and scores.shape[1] != IMAGENET_CLASSES:
        raise FovealError(f"{weights} has {scores.shape[1]} classes. For classemes, choose a model of ImageNet's 1000.")
    return {name: (scores if name == "classemes" else normalise(hidden, p=1)).cpu().numpy() for name in names}


def imagenet_names() -> list[str]:
    """Each class's first WordNet name. The few that recur, such as crane, get their index too."""
    require_deep("classemes")
    from timm.data import ImageNetInfo

    info = ImageNetInfo()
    names = [info.index_to_description(index).split(",")[0] for index in range(IMAGENET_CLASSES)]
    return [name if names.count(name) == 1 else f"{name} {index}" for index, name in enumerate(names)]


def release_network() -> None:
    """A model takes up to a gigabyte, which the window should not hold for the rest of the day."""
    _network.cache_clear()


@lru_cache(maxsize=1)
def _network(weights: str, default: str, clip: bool) -> Network:
    import torch

    try:
        model, prepare = (_open_clip if clip else _timm)(weights, default)
    except FovealError:
        raise
    except Exception as error:  # The hub's client, the loaders and PyTorch each have errors of their own.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".:")
        raise FovealError(
            f"The weights {weights} could not be loaded: {cause}. Check the name and the internet connection, "
            "or download them elsewhere and give their folder with `foveal features --weights SET=FOLDER`."
        ) from error
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return Network(model.eval().to(device), prepare, device)


def _timm(weights: str, default: str) -> tuple[Any, Any]:
    import timm

    file = weights_file(weights)
    if file is None:
        model = timm.create_model(weights.removeprefix("timm/"), pretrained=True)
    elif (Path(weights) / "config.json").exists():
        model = timm.create_model(f"local-dir:{weights}", pretrained=True)
    else:
        model = timm.create_model(default, pretrained=True, pretrained_cfg_overlay={"file": str(file)})
    return model, timm.data.create_transform(**timm.data.resolve_model_data_config(model))


def _open_clip(weights: str, default: str) -> tuple[Any, Any]:
    import open_clip

    architecture, pretrained = _clip_source(weights, default)
    model, _, prepare = open_clip.create_model_and_transforms(architecture, pretrained=pretrained)
    return model, prepare


def _clip_source(weights: str, default: str) -> tuple[str, str | None]:
    """The architecture, and the weights' tag or file."""
    file = weights_file(weights)
    if file is None:
        architecture, _, pretrained = weights.partition("/")
        if not pretrained:  # open_clip would quietly give random weights.
            raise FovealError(f"CLIP weights are named MODEL/TAG, such as {default}, but got {weights!r}.")
        return architecture, pretrained
    if (Path(weights) / "open_clip_config.json").exists():
        return f"local-dir:{weights}", None
    return default.partition("/")[0], str(file)

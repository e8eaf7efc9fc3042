from functools import cache

import pytest

from sedboard import Registry
from trained import toy

REGISTRY = Registry.discover()
SMALL = {
    "eventness": "pictures=64,steps=120,window_s=6",
    "onset-crnn": "steps=120,window_s=6,hop_ms=32",
    "dcase2017-mlp": "epochs=15",
    "dcase2016-nmf": "templates_per_class=2,iterations=5",
}


@pytest.fixture(scope="session")
def narrow_vgg(tmp_path_factory):
    """A file in VGG-16's layout with few channels and random weights, so nothing is downloaded."""
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file
    from torchvision.models.vgg import cfgs, make_layers

    torch.manual_seed(0)
    layers = make_layers([size if size == "M" else 16 for size in cfgs["D"]])
    for name, values in layers.named_parameters():
        (torch.nn.init.zeros_ if "bias" in name else torch.nn.init.kaiming_normal_)(values)
    path = tmp_path_factory.mktemp("vgg") / "narrow.safetensors"
    save_file(layers.state_dict(prefix="features."), path)
    return path


@pytest.fixture(scope="session")
def small(narrow_vgg):
    """A detector by name, with parameters that train it in seconds."""

    def make(name, **changes):
        backbone = {"backbone": str(narrow_vgg)} if name == "eventness" else {}
        return REGISTRY.detector(f"{name}:{SMALL[name]}").model_copy(update=backbone | changes)

    return make


@pytest.fixture(scope="session")
def taught(small):
    """The same, trained once on toy scenes."""
    return cache(lambda name: toy.fitted(small(name), [toy.scene(seed) for seed in range(12)]))

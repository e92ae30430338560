"""The paper's networks: a torchvision classifier whose last layer is n_c x n_e critics."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from codir.errors import InvalidInput, Unavailable
from codir_training.networks.pixels import IMAGENET, Normalise
from codir_training.networks.pretrained import Pretrained

_SIZES = {"resnet18": 224, "resnet101": 224, "inception_v3": 299}
_SMALLEST = {"resnet18": 32, "resnet101": 32, "inception_v3": 75}
_RESNET18 = Pretrained("timm/resnet18.a1_in1k", "main")


class Convnet(nn.Module):
    """From pixels to the features before the classifier, (n, width)."""

    def __init__(self, name: str, size: int | None, pretrained: bool) -> None:
        from torchvision import models

        super().__init__()
        if name not in _SIZES:
            raise InvalidInput(f"The paper's recipe takes --backbone {', '.join(_SIZES)}.")
        self.size = size or _SIZES[name]
        if self.size < _SMALLEST[name]:
            raise InvalidInput(f"{name} needs an --image-size of {_SMALLEST[name]} or more.")
        inception = {"aux_logits": False, "init_weights": False, "transform_input": True}
        self.model = models.get_model(name, **(inception if name == "inception_v3" else {}))
        if pretrained:
            weights = _imagenet_weights(name)
            self.model.load_state_dict({k: x for k, x in weights.items() if "AuxLogits" not in k})
        self.width, self.model.fc = self.model.fc.in_features, nn.Identity()
        self.normalise = Normalise(*IMAGENET)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.model(self.normalise(pixels))


class DenseNetwork(nn.Module):
    def __init__(self, backbone: Convnet, n_c: int, n_e: int) -> None:
        super().__init__()
        self.backbone, self.size, self.shape = backbone, backbone.size, (n_c, n_e)
        self.head = nn.Linear(backbone.width, n_c * n_e)

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        features = self.backbone(pixels).float()
        # A class moves its critics by a few per cent, which bfloat16 would round coarsely.
        with torch.autocast(features.device.type, enabled=False):
            return {"critics": self.head(features).unflatten(1, self.shape)}

    def trained(self) -> nn.Module:
        """Return the module whose weights a checkpoint holds."""
        return self


def _imagenet_weights(name: str) -> dict[str, Tensor]:
    from torchvision import models

    if name == "resnet18":
        return load_file(_RESNET18.checkpoint())
    try:
        return models.get_model_weights(name).DEFAULT.get_state_dict(check_hash=True)
    except OSError as error:
        raise Unavailable(
            f"Cannot download torchvision's weights for {name}. Connect and try again, or start "
            "from random weights with --no-pretrained."
        ) from error

"""Write the first five blocks of ImageNet's ResNet-18 as a preset. It is converted, not trained."""

from pathlib import Path

import click

from tf_faces import presets
from tf_faces.priors import backbones


@click.command(help=__doc__)
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="The .npz to write.")
def main(out: Path) -> None:
    presets.save(out, {"encoder": backbones.resnet18(blocks=backbones.SHIPPED_BLOCKS)})


if __name__ == "__main__":
    main()

"""Age FairFace's test faces of 20-29 to 65, and score each of its groups. DATA holds the folder fairface."""

from pathlib import Path

import click
import numpy as np

from tf_faces.aging.apply import MODELS, edits
from tf_faces.aging.data import from_crops, load_aged
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.priors import age, identity
from tf_faces.training.loading import resolve


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="ipgan", show_default=True)
@click.option("--faces", "count", default=40, show_default=True, help="For each group.")
def main(data: Path, model: str, count: int) -> None:
    young = [face for face in load_aged(data / "fairface", "test") if face.example.age == (20, 29)]
    print("group, faces, years gained, same person, change in the skin's brightness (grey levels)")
    for race in sorted({face.example.kind.partition(" ")[2] for face in young}):
        own = [face for face in young if face.example.kind.partition(" ")[2] == race][:count]
        ((inputs, truth),) = from_crops(own, False, count)
        before = inputs["face"].numpy()
        after = (before + edits(resolve(MODELS, model), before, 65)[0]).clip(0, 1)
        gain = age.estimate(after, age.JUDGE) - age.estimate(before, age.JUDGE)
        same = np.linalg.norm(identity.embed(after) - identity.embed(before), axis=1) < identity.SAME_PERSON
        skin = truth["parsing"].numpy().repeat(4, axis=1).repeat(4, axis=2) == CLASSES.index("skin")
        print(f"{race}, {len(own)}, {gain.mean():+.1f}, {same.mean():.0%}, {255 * (after - before)[skin].mean():+.1f}")


if __name__ == "__main__":
    main()

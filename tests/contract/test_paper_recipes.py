"""Each `paper` recipe, at full size, against what its paper states. Our own choices are not asserted here.

Our copies of the HQGM, IPGAN and inpainting papers have no section numbers, so those comments name the passage.
"""

import keras
import pytest
from keras import layers

from tf_faces.aging import HQGM, IPGAN
from tf_faces.fsr import MultiPriorFSR
from tf_faces.inpaint import CascadeGAN
from tf_faces.models.wiring import parts_of
from tf_faces.sketch2face import TGAN

CONVOLUTIONS = layers.Conv2D | layers.Conv2DTranspose


@pytest.fixture(scope="module")
def fsr():
    return MultiPriorFSR.from_recipe("paper")


@pytest.fixture(scope="module")
def hqgm():
    return HQGM.from_recipe("paper")


@pytest.fixture(scope="module")
def ipgan():
    """The recipe's own encoder is a download."""
    face = keras.Input((128, 128, 3))
    encoder = keras.Model(face, layers.Dense(512)(layers.GlobalAveragePooling2D()(face)))
    return IPGAN.from_recipe("paper", encoder=encoder)


@pytest.fixture(scope="module")
def inpaint():
    return CascadeGAN.from_recipe("paper")


@pytest.fixture(scope="module")
def tgan():
    return TGAN.from_recipe("paper")


def of_kind(network, kind):
    return [layer for layer in network.layers if isinstance(layer, kind)]


def side(layer):
    return layer.output.shape[1]


def sources(layer):
    """The layers that feed this one."""
    return [tensor._keras_history.operation for tensor in keras.tree.flatten(layer.input)]


def upstream(layer):
    """This layer, and all that its output depends on."""
    found, waiting = set(), [layer]
    while waiting:
        if (each := waiting.pop()) not in found:
            found.add(each)
            waiting += sources(each)
    return found


def dilated(among):
    return [layer for layer in among if isinstance(layer, layers.Conv2D) and layer.dilation_rate != (1, 1)]


def weights(model):
    return {name: weight for name, weight in model.term_weights.items() if weight}


def recipe(model):
    return model.recipes["paper"]


def adams(model):
    """Each player's optimizer, which must be Adam."""
    optimizers = [recipe(model).optimizer(player, "float32") for player in model.players]
    assert {type(optimizer) for optimizer in optimizers} == {keras.optimizers.Adam}
    return optimizers


def turns(model, steps=10):
    """For each player, the steps at which it moves."""
    return {player: [step for step in range(steps) if player not in model.resting(step)] for player in model.players}


def test_fsr_layers(fsr):
    coarse, parsing, reconstruction = parts_of(fsr.generator)
    # §1.2: a 3×3 convolution, 12 residual blocks, and then the upsampling. §2.1: 8× from 128×128.
    assert coarse.input["face"].shape[1:] == (16, 16, 3)
    assert of_kind(coarse, layers.Conv2D)[0].kernel_size == (3, 3)
    assert [side(layer) for layer in of_kind(coarse, layers.Add)] == [16] * 12

    # §1.3: back to the size of the input, with 1×1 convolutions that give the skips one width.
    assert parsing.input["coarse"].shape[1:3] == parsing.output["parsing"].shape[1:3] == (64, 64)
    skips = [sources(join)[0] for join in of_kind(parsing, layers.Add)]
    assert len(skips) > 1
    assert {(skip.kernel_size, skip.filters) for skip in skips} == {((1, 1), skips[0].filters)}

    # §1.4: 3×3 convolutions from 64×64 to 2×2, one dense layer to `a`, skips back to 64×64, and up to 128×128.
    assert reconstruction.input.keys() == {"coarse", "parsing"}
    assert {layer.kernel_size for layer in of_kind(reconstruction, layers.Conv2D)} == {(3, 3)}
    merged, a = of_kind(reconstruction, layers.Concatenate)
    (flatten,) = of_kind(reconstruction, layers.Flatten)
    assert (side(merged), flatten.input.shape[1:3]) == (64, (2, 2))
    assert all(isinstance(part, layers.Dense) and sources(part) == [flatten] for part in sources(a))
    assert any(part is reconstruction.output["attributes"] for part in a.input)
    assert side(of_kind(reconstruction, layers.Add)[-1]) == 64
    assert fsr.generator.output["restored"].shape[1:] == (128, 128, 3)
    assert fsr.generator.output["attributes"].shape[1:] == (40,)  # §2.1.


def test_fsr_weights(fsr):
    stated = {name: weight for name, weight in weights(fsr).items() if name != "coarse"}  # That is part of L_pixel.
    assert stated == {"pixel": 1, "parsing": 1, "attribute": 10, "adversarial": 0.005}  # §1.5.4, equation 5.


def test_fsr_schedule(fsr):
    assert all(turns(fsr)[player] for player in ("generator", "discriminator"))  # §1.5.3 gives no ratio.
    assert recipe(fsr).batch_size == 16  # §2.1, as is the rest.
    assert recipe(fsr).data_options["degradation"] in ("Bic", "BicN", "BBicN")
    for adam in adams(fsr):
        assert (float(adam.learning_rate), adam.beta_1, adam.beta_2) == pytest.approx((1e-4, 0.5, 0.99))


def test_hqgm_layers(hqgm):
    # On figure 2: two autoencoders, of 5×5 kernels and stride 2, with ReLU inside and tanh last.
    for networks in ((hqgm.encoder, hqgm.decoder), (hqgm.discriminator,)):
        *inner, last = (layer for network in networks for layer in of_kind(network, CONVOLUTIONS))
        assert {(layer.kernel_size, layer.strides) for layer in (*inner, last)} == {((5, 5), (2, 2))}
        rectified = [sources(relu)[0] for network in networks for relu in of_kind(network, layers.ReLU)]
        assert all(layer.activation is keras.activations.relu or layer in rectified for layer in inner)
        assert isinstance(last, layers.Conv2DTranspose)
        assert last.activation is keras.activations.tanh
        assert networks[0].input["face"].shape[1:] == last.output.shape[1:] == (128, 128, 3)  # On figure 3.
    assert hqgm.decoder.input.keys() == {"z", "label"}  # On figure 3.
    assert hqgm.discriminator.input.keys() == {"face", "label"}  # Equation 10.
    assert (hqgm.groups, hqgm.blend) == ((5, 10, 15, 20, 30, 40, 50, 60, 70), False)  # On the data.


def test_hqgm_weights(hqgm):
    assert weights(hqgm) == {"pixel": 1, "feature": 1e-4, "gradient": 3e-4, "adversarial": 1e-4}  # On figures 8 and 9.
    assert (hqgm.adversary, hqgm.features) == ("began", "vggface")  # Equations 8 to 12.


def test_hqgm_schedule(hqgm):
    # On training: Adam, five updates to one, and 100 epochs in batches of 100, of about 21,000 faces.
    assert {player: len(steps) for player, steps in turns(hqgm).items()} == {"generator": 10, "discriminator": 2}
    assert adams(hqgm)
    assert (recipe(hqgm).batch_size, recipe(hqgm).steps) == (100, 100 * 21_000 // 100)


def test_ipgan_layers(ipgan):
    # On the input pairs: five one-hot groups, which join the encoder's features. Our copy lacks figure 2.
    assert ipgan.label([0, 20, 21, 30, 31, 40, 41, 50, 51, 90]).numpy().tolist() == [
        [group == place // 2 for group in range(5)] for place in range(10)
    ]
    assert ipgan.decoder.input.keys() == {"z", "label"}
    assert ipgan.decoder.input["label"].shape[1:] == (5,)


def test_ipgan_weights(ipgan):
    assert weights(ipgan).keys() == {"adversarial", "feature", "image"}  # On the objective. It gives no values.


def test_ipgan_schedule(ipgan):
    # On training: the discriminator rests while the generator's loss is ten times its own, and at no other time.
    assert ipgan.gate == 10
    assert not any(map(ipgan.resting, range(10)))
    assert recipe(ipgan).batch_size == 64
    for adam in adams(ipgan):
        rate = float(adam.learning_rate)  # Keras multiplies the decay by it.
        assert (rate, adam.beta_1, rate * adam.weight_decay) == pytest.approx((2e-4, 0.5, 1e-5))
    assert recipe(ipgan).data_options["older_partners"]  # On the input pairs: m ≤ n.


def test_inpaint_layers(inpaint):
    coarse, refiner = parts_of(inpaint.generator)
    # On figure 1: down to a quarter, a densely connected block of dilated convolutions, and transposed ones back up.
    for network in (coarse, refiner):
        block = dilated(network.layers)
        assert len(block) > 1
        assert {side(layer) for layer in block} == {inpaint.size // 4}
        widths = [layer.input.shape[-1] for layer in block]
        assert widths == [widths[0] + sum(layer.filters for layer in block[:place]) for place in range(len(block))]
        assert side(of_kind(network, layers.Conv2DTranspose)[-1]) == inpaint.size

    # On figure 1: two encoders of the coarse result, one of them plain, which share no convolution.
    encoders = [upstream(end) for end in sources(of_kind(refiner, layers.Concatenate)[-1])]
    assert sorted(len(dilated(encoder)) for encoder in encoders) == [0, len(dilated(refiner.layers))]
    assert not any(layer.weights for layer in set.intersection(*encoders))
    assert all(refiner.get_layer("coarse") in encoder for encoder in encoders)

    local, whole = (inpaint.critics[name].input["face"].shape[1] for name in ("local_critic", "global_critic"))
    assert local < whole == inpaint.size  # On figure 2.


def test_inpaint_weights(inpaint):
    assert (inpaint.adversary, inpaint.penalty) == ("wgan-gp", 10)  # Equation 8.
    assert weights(inpaint).keys() == {"pixel", "adversarial"}
    assert sorted(weights(inpaint).values()) == [0.035, 0.965]  # Equation 9. Our copy does not show which is whose.


def test_inpaint_schedule(inpaint):
    assert list(inpaint.players) == ["generator", "local_critic", "global_critic"]  # On figure 2.
    assert all(turns(inpaint).values())  # On GANs: they take turns, in no stated ratio.
    assert adams(inpaint)  # After equation 9.
    assert recipe(inpaint).data_options["masks"] == ["M1", "M2", "M3", "M4", "half"]  # On table 1 and figure 4.


def test_tgan_layers(tgan):
    trunk, matcher = parts_of(tgan.discriminator)
    kinds = {type(layer) for layer in tgan.text_encoder._flatten_layers()}
    assert kinds >= {layers.Embedding, layers.Conv1D, layers.LSTM}  # §1: Word-CNN-LSTM.

    # §2.2, §2.3 and §3.1: each network compresses the 1,024 numbers of the text to 128, under a LeakyReLU.
    assert tgan.text_encoder.size == 1024
    for network in (tgan.generator, matcher):
        (dense,) = of_kind(network, layers.Dense)
        assert dense.kernel.shape == (1024, 128)
        assert [dense] in map(sources, of_kind(network, layers.LeakyReLU))

    # §2.2 and §2.3: a sketch and a text, with no noise, and then transposed convolutions. §3.1: 256×256.
    assert tgan.generator.input.keys() == {"sketch", "text"}
    drawing = of_kind(tgan.generator, layers.Conv2DTranspose)
    assert of_kind(tgan.generator, layers.Dense)[0] in upstream(drawing[0])
    assert drawing[-1].output.shape[1:] == tgan.generator.output["photo"].shape[1:] == (256, 256, 3)

    # §2.2: stride 2 down to 4×4, the text, a 1×1 convolution that keeps the width, and a 4×4 one for the score.
    assert tgan.discriminator.input.keys() == {"photo", "sketch", "text"}
    assert {layer.strides for layer in of_kind(trunk, layers.Conv2D)} == {(2, 2)}
    assert trunk.output["features"].shape[1:3] == (4, 4)
    mixing, scoring = of_kind(matcher, layers.Conv2D)
    assert (mixing.kernel_size, scoring.kernel_size) == ((1, 1), (4, 4))
    assert mixing.input.shape[-1] == mixing.filters == trunk.output["features"].shape[-1] + 128
    assert scoring.output.shape[1:] == (1, 1, 1)

    # §2.2: batch normalisation and LeakyReLU at each layer.
    leaky = [sources(layer)[0] for network in (trunk, matcher) for layer in of_kind(network, layers.LeakyReLU)]
    normalised = {sources(layer)[0] for layer in leaky if isinstance(layer, layers.BatchNormalization)}
    assert normalised >= {*of_kind(trunk, layers.Conv2D), mixing}


def test_tgan_weights(tgan):
    assert tgan.term_weights["adversarial"] == 1  # §2.3, line 10. The recipe's L1 is not the paper's.
    assert tgan.shows_wrong_texts  # §2.3, lines 6 and 8.


def test_tgan_schedule(tgan):
    assert turns(tgan) == {"generator": [*range(10)], "discriminator": [*range(10)]}  # §2.3, lines 1 to 11.
    assert tgan.earlier_stage(None).players["text_encoder"] is tgan.text_encoder  # §3.1: it is pretrained.
    assert (recipe(tgan).data_options["size"], recipe(tgan).data_options["styles"]) == (256, ["filter"])  # §3.1.

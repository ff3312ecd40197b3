"""Models saved before 0.8 have constructor arguments for what are now loss terms. This rewrites their configs.

Their `{term}_weight` entries need nothing, since every model takes those.
"""

from typing import Any

Config = dict[str, Any]


def upgraded(kind: str, config: Config) -> Config:
    if "extra_terms" in config:
        return config
    config = dict(config)
    upgrade = _UPGRADES.get(kind)
    terms = upgrade(config) if upgrade else []
    return config | {"extra_terms": terms}


def _term(kind: str, name: str, weight: float = 1.0, **attributes: Any) -> Config:
    return {"kind": kind, "term": name, "attributes": {"weight": weight, **attributes}}


def _portrait_critics(config: Config, player: str) -> bool:
    return config.get("recipe") == "large" and config.get(player) is not None


def _fsr(config: Config) -> list[Config]:
    terms = [_term("PortraitHinge", "adversarial")] * _portrait_critics(config, "discriminator")
    if config.pop("distance", "l1") == "rmse":
        terms += [_term("RestoredRMSE", "pixel"), _term("CoarseRMSE", "coarse")]
    return terms


def _ipgan(config: Config) -> list[Config]:
    smoothness, jitter = config.pop("smoothness", 0), config.pop("jitter", 0)
    config["periods"] = dict.fromkeys(("image", "smoothness"), config.pop("lazy_period", 1))
    if _portrait_critics(config, "discriminator"):
        return [_term("AgeHinge", "adversarial")]
    terms = [_term("AgeAndRealism", "adversarial", jitter=jitter)] * bool(jitter or config.get("recipe") == "small")
    return terms + [_term("R1Penalty", "smoothness", smoothness)] * bool(smoothness)


def _hqgm(config: Config) -> list[Config]:
    terms = [_term("AtOtherAge", "adversarial")] * config.pop("other_ages", False)
    if (size := config.pop("feature_size", 128)) != 128:
        terms.append(_term("ShrunkFeatures", "feature", size=size))
    return terms


def _inpaint(config: Config) -> list[Config]:
    if config.get("adversary") != "hinge":
        return []
    del config["adversary"]
    return [_term("PortraitHinge", "adversarial")]


def _tgan(config: Config) -> list[Config]:
    return [_term("StressedL1", "pixel"), _term("PatchesToo", "adversarial")] * (config.get("recipe") == "small")


_UPGRADES = {"MultiPriorFSR": _fsr, "IPGAN": _ipgan, "HQGM": _hqgm, "CascadeGAN": _inpaint, "TGAN": _tgan}

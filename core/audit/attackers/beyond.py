"""Attackers who get more than the patch was trained to protect: other layers, or the pixels."""

from collections.abc import Iterator

import numpy as np

from briarpatch.audit.attackers.referee import Attacker, Referee
from briarpatch.audit.findings import Attack
from briarpatch.audit.observation import Observations

PIXELS = "Attackers who have the pixels"


def the_scores(
    referee: Referee, on_sample: Referee, observed: Observations, transfer: str | None
) -> Iterator[tuple[str, Attack]]:
    seen, deeper = observed.of_all, f"Vendors who read more than the {referee.exposure}"

    def tells_more(key: str) -> bool:
        """An embedding is the features, and the outputs too if the model has no classifier."""
        if key not in seen:
            return False
        return not (referee.embedding and np.array_equal(seen[key].clean, seen["scores"].clean))

    if tells_more("outputs"):
        method = f"A linear probe on its {seen['outputs'].clean.shape[1]:,} outputs."
        attacker = Attacker(deeper, "Reads all of the model's outputs", method)
        yield "outputs", referee.retrained(attacker, seen["outputs"], "ridge")
    if tells_more("features"):
        method = f"A linear probe on its {seen['features'].clean.shape[1]:,} features."
        attacker = Attacker(deeper, "Reads the layer below the scores", method)
        yield "features", referee.retrained(attacker, seen["features"], "shrunk", "ridge")
    if "tokens" in seen:
        method = "A linear probe on the mean of the tokens that the disc does not touch."
        attacker = Attacker(deeper, "Pools the patch tokens outside the disc", method)
        yield "tokens", referee.retrained(attacker, seen["tokens"], "linear")

    if "disc" in seen:
        method = "Two probes on the disc alone. Clean is the spot that it covers."
        attacker = Attacker(PIXELS, "Trains on the disc's pixels", method)
        yield "disc", referee.retrained(attacker, seen["disc"], "ridge", "kernel")
        method = "Fills it in with OpenCV's inpainting, encodes again and retrains."
        attacker = Attacker(PIXELS, "Paints the disc out", method)
        yield "inpainted", on_sample.retrained(attacker, observed.of_sample["inpainted"])
    if transfer:
        method = f"A linear probe on the features of {transfer}."
        attacker = Attacker(PIXELS, "Uses another encoder", method)
        yield "transfer", referee.retrained(attacker, seen["transfer"], "ridge")

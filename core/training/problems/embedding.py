"""The problem of a vendor who gets the whole embedding, and may learn only the tasks from it."""

import numpy as np
from threadpoolctl import threadpool_limits

from briarpatch.encoders.graphs import EncoderGraphs
from briarpatch.encoders.heads import whole_embedding
from briarpatch.encoders.reader import light_readers
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.progress import stage
from briarpatch.training.problems import problem as shared
from briarpatch.training.problems.heads import fit_head, group_vendor
from briarpatch.training.problems.readers import fitted_reader, shared_reader
from briarpatch.training.problems.setting import Setting


def prepare_embedding(setting: Setting) -> shared.Problem:
    encoder, scorer, training = setting.encoder, setting.scorer, setting.training
    graphs = EncoderGraphs.of_encoder(encoder)
    shared.check_readable(setting.validation, encoder)
    clean = shared.encode(training, encoder, scorer.features, "Clean embeddings")
    if not (np.isfinite(clean).all() and clean.std(0).any()):
        raise BriarPatchError(f"{encoder.spec} gives an embedding that is constant or not a number")

    with stage("Fitting the heads"), threadpool_limits(1):
        vendor, task_vendor = group_vendor(clean, training), fit_head(clean, training.tasks)
    reading = (
        shared_reader(setting.reader, training)
        if isinstance(setting.reader, Patch)
        else fitted_reader([setting.reader] if setting.reader else light_readers(), setting, graphs)
    )
    return shared.Problem(
        head=whole_embedding(clean.shape[1]),
        encoder=encoder,
        scorer=scorer,
        training=training,
        validation=setting.validation,
        head_photos=setting.read,
        clean=clean,
        vendor=vendor,
        task_vendor=task_vendor,
        encoder_graph=graphs.exact(None),
        fast_graph=reading.fast_graph,
        own_weights=graphs.own_weights | reading.own_weights,
        reader=reading.reader,
        also_sensitive=setting.also_sensitive,
    )

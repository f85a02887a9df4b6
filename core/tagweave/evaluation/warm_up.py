"""Keeping a process's start-up out of the times that are compared."""

import logging
import threading
from contextlib import suppress

import numpy as np

from tagweave.contracts import Recommender
from tagweave.data.folksonomy import Folksonomy
from tagweave.model.training import train

_POSTS, _QUERIES = 100, 20


def warm_up(recommender: Recommender, data: Folksonomy) -> None:
    """Fit and ask on a few posts, so that libraries are loaded and compiled before a timed trial.

    What is said or goes wrong with so few posts has no bearing on the trial, and is dropped.
    """
    logger, thread = logging.getLogger("tagweave"), threading.get_ident()

    def from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    few = data.subset(np.arange(min(len(data), _POSTS)))
    logger.addFilter(from_elsewhere)
    try:
        with suppress(Exception):
            train(few, recommender).suggest_many(few.to_frame().head(_QUERIES))
    finally:
        logger.removeFilter(from_elsewhere)

"""Fit one feature to the sample, and describe each labelled card with it."""

import numpy as np

from feldpost.models import saved
from feldpost.pipeline.project import Project
from feldpost.pipeline.training import Training


def run(project: Project, name: str) -> None:
    feature, vectors = Training(project).compute_feature(name)
    saved.save(feature, project.work / "features" / name)
    np.save(project.work / "features" / name / "vectors.npy", vectors)

"""Other programs' scores, which stay with the pixels that they were imported for."""

from lensview.io.workspace import score_files
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.identity import read_fingerprints
from lensview.workflows.survey.survey import Survey


def imported_scores(survey: Survey, name: str) -> dict[str, float]:
    """A column of scores, by the objects' present ids. An unread stamp is matched by its id."""
    assert survey.workspace is not None
    stored = score_files.read_scores(survey.workspace.scores, name)
    by_pixels = {fingerprint: value for value, fingerprint in stored.values() if fingerprint}
    scores = {}
    for own, pixels in zip(
        survey.ids, survey.objects.fingerprints.astype(str).tolist(), strict=True
    ):
        value, fingerprint = stored.get(own, (None, ""))
        if pixels and fingerprint != pixels and (fingerprint or value is None):
            value = by_pixels.get(pixels)
        if value is not None:
            scores[own] = value
    return scores


def check_scored_pixels(survey: Survey, workers: Workers) -> None:
    """Fingerprint the touched stamps that have an imported score, or all stamps if one has moved."""
    objects = survey.objects
    if survey.workspace and (objects.fingerprints == b"").any():
        for name in score_files.score_names(survey.workspace.scores):
            stored = score_files.read_scores(survey.workspace.scores, name)
            tied = {each: fingerprint for each, (_, fingerprint) in stored.items() if fingerprint}
            read_fingerprints(objects, objects.rows_of(tied).tolist(), workers)
            if not set(tied.values()) <= set(objects.fingerprints.astype(str).tolist()):
                read_fingerprints(objects, range(len(objects)), workers)

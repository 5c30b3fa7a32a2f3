"""A model with the distribution of its coefficients: what every analysis takes."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jmprior.core.coefficients.blocks import Block, IndependentBlocks, JointBlock, PartialBlocks, SingleBlock
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.fits import Fit
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.protocol import Coefficients, Priors, Source
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.core.wording import listed, number


class Specification(NamedTuple):
    """`priors` has each term's own prior, as it was stated. The columns of the terms that have none share `joint`.

    With a `fit`, analyses describe that, and the priors need not cover every column. With a `posterior`, which
    combines the two, they describe that.
    """

    model: Model
    prior: Priors
    priors: Sequence[Prior | None]
    joint: Elliptical | None
    fit: Fit | None = None
    posterior: Coefficients | None = None

    @staticmethod
    def of(
        model: Model,
        priors: Sequence[Prior | None],
        joint: Elliptical | None = None,
        path: str = "terms[{}].prior",
        partial: bool = False,
    ) -> "Specification":
        """`path` is where the request holds each prior. With `partial`, a missing one is refused only when needed."""
        blocks: list[Block] = []
        missing: dict[int, Refusal] = {}
        for index, prior in enumerate(priors):
            try:
                if prior is not None:
                    blocks += blocks_of(model.columns_of[index], prior)
                elif joint is None:
                    raise Refusal("invalid_request", "Give this term a prior, or give the request a joint_prior.")
            except Refusal as refusal:
                refusal.put_under(path.format(index))
                if prior or not partial:
                    raise
                missing |= dict.fromkeys(model.columns_of[index], refusal)
        if joint is not None:
            blocks.append(JointBlock(columns_without_prior(model, priors), joint))
        return Specification(
            model, PartialBlocks(blocks, missing) if missing else IndependentBlocks(blocks), priors, joint
        )

    @property
    def coefficients(self) -> Coefficients:
        return self.posterior or self.fit or self.prior

    @property
    def source(self) -> Source:
        return self.coefficients.source

    @property
    def has_priors(self) -> bool:
        return self.joint is not None or any(self.priors)

    @property
    def joint_columns(self) -> list[int]:
        return columns_without_prior(self.model, self.priors) if self.joint else []

    @property
    def stated_columns(self) -> list[int]:
        """Those that have a prior."""
        return [index for index, column in enumerate(self.model.columns) if self.joint or self.priors[column.owner]]

    def with_priors(self, changes: Mapping[int, Prior], partial: bool = False) -> "Specification":
        """With other priors for the terms at these positions. A joint prior's other members keep their marginal."""
        priors = [changes.get(index, prior) for index, prior in enumerate(self.priors)]
        owners = [self.model.columns[column].owner for column in self.joint_columns]
        staying = [place for place, owner in enumerate(owners) if owner not in changes]
        joint = self.joint.members(staying) if self.joint and staying else None
        return Specification.of(self.model, priors, joint, partial=partial)

    def prior_path(self, column: int) -> str:
        owner = self.model.columns[column].owner
        return f"terms[{owner}].prior" if self.priors[owner] else "joint_prior"

    def prior_texts(self) -> list[str]:
        """Each coefficient's prior as it was understood, or nothing where it has none."""
        texts = [prior.describe() if (prior := self.priors[column.owner]) else "" for column in self.model.columns]
        if (joint := self.joint) is not None:
            members, scales = self.joint_columns, joint.scales
            names = [self.model.columns[member].name for member in members]
            for place, correlations in enumerate(joint.correlation.round(13)):
                center, scale = number(joint.location[place]), number(scales[place])
                text = (
                    f"multivariate_normal(mean = {center}, sd = {scale})"
                    if joint.df == math.inf
                    else f"multivariate_student_t(df = {number(joint.df)}, location = {center}, scale = {scale})"
                )
                others = [f"{correlations[o]:.10g} with {names[o]}" for o in correlations.nonzero()[0] if o != place]
                texts[members[place]] = f"{text}, correlation {listed(others)}" if others else text
        return texts


def blocks_of(columns: Sequence[int], prior: Prior) -> list[Block]:
    """A term's prior applies to each of its coefficients independently."""
    if prior.weight is not None:
        raise Refusal("invalid_request", "Only a mixture's components have weights.", "weight")
    distribution = prior.distribution()
    return [SingleBlock((column,), distribution) for column in columns]


def columns_without_prior(model: Model, priors: Sequence[Prior | None]) -> list[int]:
    return [index for index, column in enumerate(model.columns) if priors[column.owner] is None]

"""Which experts speak of which coefficients, and whether their pool can be stated.

The pool is the mixture Σ weightₑ × priorₑ. Where the same experts differ on several coefficients it is a mixture of
joint priors, which is not the product of each coefficient's mixture and which no request can state. So each expert
may differ from others on one coefficient.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from jmprior.analyses.elicitation.beliefs import Belief, infeasible, merged, moved_columns
from jmprior.analyses.elicitation.solver import Question
from jmprior.analyses.elicitation.studies import Study
from jmprior.core.arrays import Array
from jmprior.core.coefficients.priors import Prior
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.core.wording import listed


class Expert(NamedTuple):
    name: str
    # The weights of all experts sum to 1.
    weight: float
    beliefs: Sequence[Belief]


class Topic(NamedTuple):
    """Columns that the experts' contrasts tie together. `speakers` have only their beliefs and weights for these."""

    columns: list[int]
    speakers: list[Expert]
    # Its prior is the mixture of the speakers' own. Otherwise all speakers with a positive weight agree.
    pooled: bool = False

    @property
    def weighted(self) -> list[Expert]:
        return [each for each in self.speakers if each.weight]

    def has(self, name: str) -> bool:
        return any(each.name == name for each in self.speakers)


def topics_of(model: Model, differences: Array, columns: Collection[int], experts: Sequence[Expert]) -> list[Topic]:
    """Among these columns. A term's columns belong to one topic."""
    every = moved_columns(differences, [belief for expert in experts for belief in expert.beliefs])
    moved = {contrast: set(own).intersection(columns) for contrast, own in every.items()}
    topics = []
    for group in merged([{*own} for own in model.columns_of], moved.values()):
        own = [each._replace(beliefs=[one for one in each.beliefs if moved[one.contrast] & group]) for each in experts]
        if speakers := [each for each in own if each.beliefs]:
            total = math.fsum(each.weight for each in speakers) or 1.0
            topics.append(Topic(sorted(group), [each._replace(weight=each.weight / total) for each in speakers]))
    return sorted(topics, key=lambda topic: topic.columns)


def topics_to_solve(question: Question, experts: Sequence[Expert], most_components: int) -> list[Topic]:
    """Those whose priors are not complete, marked where they are to be pooled. Refuses a pool that cannot be stated."""
    model, priors, differences = question.model, question.priors, question.differences
    joint_given = bool(question.joint and question.joint.completed())
    given = {index for index, prior in enumerate(priors) if (not prior.missing if prior else joint_given)}
    given.update(each.term for each in question.smooth)
    unsolved = [place for place, column in enumerate(model.columns) if column.owner not in given]
    topics = _marked(model, topics_of(model, differences, unsolved, experts))
    _require_no_others(topics, differences, question.statements)
    for topic in topics:
        if topic.pooled:
            _require_mixable(priors[model.columns[topic.columns[0]].owner], len(topic.weighted), most_components)
    return topics


def _marked(model: Model, topics: Sequence[Topic]) -> list[Topic]:
    marked, differs_on = [], dict[str, list[int]]()
    for topic in topics:
        if not (weighted := topic.weighted):
            first = topic.speakers[0]
            raise infeasible(
                f"Expert {first.name!r}: only experts of weight 0 speak of {_names(model, topic.columns)}, so it has "
                "no pool. Give one of them a weight, or the term a complete prior.",
                first.beliefs[0].path,
            )
        views = [{belief._replace(path="") for belief in each.beliefs} for each in weighted]
        pooled = any(view != views[0] for view in views)
        # Those who differ from the first come first, so that a refusal names one of them.
        for expert, _ in sorted(zip(weighted, views, strict=True), key=lambda pair: pair[1] == views[0]):
            columns = differs_on[expert.name] = differs_on.get(expert.name, []) + topic.columns * pooled
            if len(columns) > 1:
                raise Refusal(
                    "not_expressible",
                    f"Expert {expert.name!r} differs from others on several coefficients, of {_names(model, columns)}. "
                    "Their pool would be a mixture of joint priors, which cannot be stated, and pooling each "
                    "coefficient alone would lose who said what. Elicit each expert in a request of their own, and "
                    "set the results side by side with compare; or give the other terms complete priors.",
                    expert.beliefs[0].path,
                )
        # A panel on one coefficient has a component for each expert, even if they happen to agree.
        marked.append(topic._replace(pooled=pooled or len(topics) == len(topic.columns) == 1 < len(weighted)))
    return marked


def _require_no_others(topics: Sequence[Topic], differences: Array, others: Sequence[Belief | Study]) -> None:
    """`others` are the statements of no expert."""
    spoken = [column for topic in topics for column in topic.columns]
    for other in others:
        if differences[other.contrast, spoken].any():
            advice = "Give it an expert too."
            if isinstance(other, Study):
                advice = "A study is evidence, not one more opinion: pool the experts, then update with its estimate."
            raise infeasible(
                f"This is about a coefficient that the experts speak of, and is no expert's. {advice}", other.path
            )


def _require_mixable(prior: Prior | None, experts: int, most: int) -> None:
    if prior is None:
        message = "The experts' pool is a mixture, which a joint prior cannot hold. Give their term a prior of its own."
        raise Refusal("not_expressible", message, "joint_prior")
    if (count := len(list(prior.parts())) * experts) > most:
        message = f"The pool would have {count} components; the limit is {most}. Use a simpler family."
        raise Refusal("limit_exceeded", message, "terms")


def _names(model: Model, columns: Sequence[int]) -> str:
    return listed(dict.fromkeys(model.names[model.columns[each].owner] for each in columns))

"""Random pieces of requests, for property tests."""

from hypothesis import strategies as st

positive = st.floats(0.05, 3)
nonzero = st.tuples(positive, st.sampled_from([-1, 1])).map(lambda pair: pair[0] * pair[1])
center = st.floats(-1, 1).map(lambda value: round(value, 3))
direction = st.sampled_from(["positive", "negative"])


def family(name, **parameters):
    return st.fixed_dictionaries({"family": st.just(name), **parameters})


plain_priors = st.one_of(
    family("normal", mean=center, sd=positive),
    family("student_t", df=st.floats(0.8, 30), location=center, scale=positive),
    *(family(name, location=center, scale=positive) for name in ("cauchy", "laplace", "logistic")),
    *(family(name, scale=positive, direction=direction) for name in ("half_normal", "half_cauchy")),
    family("half_student_t", df=st.floats(1, 10), scale=positive, direction=direction),
    family("exponential", rate=positive, direction=direction),
    family("gamma", shape=st.floats(0.3, 20), rate=positive, direction=direction),
    family("lognormal", meanlog=center, sdlog=st.floats(0.1, 1.5), direction=direction),
    family("uniform", lower=st.floats(-2, 0), upper=positive),
)
truncated_priors = st.one_of(
    family("normal", mean=center, sd=positive, lower=center),
    family("student_t", df=st.just(3), location=center, scale=positive, lower=st.floats(-2, 0), upper=positive),
    family("gamma", shape=st.floats(0.5, 5), rate=positive, direction=st.just("negative"), lower=st.floats(-3, -1)),
)
mixtures = st.tuples(plain_priors, truncated_priors, st.floats(0.31, 0.43)).map(
    lambda parts: {
        "family": "mixture",
        "components": [{**parts[0], "weight": parts[2]}, {**parts[1], "weight": 1 - parts[2]}],
    }
)
priors = st.one_of(plain_priors, truncated_priors, mixtures)
any_priors = st.one_of(priors, family("fixed", value=center))


def step(kind, **parameters):
    return st.fixed_dictionaries({"kind": st.just(kind), **parameters})


# Each is defined for every positive number.
steps = st.one_of(
    *map(step, ("square", "sqrt", "exp", "expit", "abs")),
    step("standardize", center=center, scale=positive),
    step("log", reference=positive, base=st.sampled_from([2, 10])),
    step("power", exponent=nonzero),
    step("hinge", knot=center),
)

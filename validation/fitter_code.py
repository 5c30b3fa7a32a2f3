"""Reads the priors and the association back from exported code, by each package's own conventions."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from validation.oracle.precision import Exact, Json, mp

# Each family's parameters in the order of Stan, which jmpost and, by name, PyMC and rstanarm follow.
PARAMETERS = {
    "normal": ("mean", "sd"),
    "student_t": ("df", "location", "scale"),
    "cauchy": ("location", "scale"),
    "laplace": ("location", "scale"),
    "logistic": ("location", "scale"),
    "gamma": ("shape", "rate"),
    "exponential": ("rate",),
    "lognormal": ("meanlog", "sdlog"),
    "uniform": ("lower", "upper"),
}
BUGS = dict(zip(("dnorm", "dt", "", "ddexp", "dlogis", "dgamma", "dexp", "dlnorm", "dunif"), PARAMETERS, strict=True))
# JAGS states a spread as 1 / scale to this power.
JAGS_POWERS = {"normal": 2, "student_t": 2, "lognormal": 2, "laplace": 1, "logistic": 1}
OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
PYMC = {"StudentT": "student_t", "TruncatedNormal": "normal"}
PYMC_ORDER = ("nu", "mu", "alpha", "sigma", "beta", "b", "s", "lam", "lower", "upper")


def _call(code: str, before: str) -> ast.Call:
    """The call that follows a pattern. Calls in R, Stan and BUGS read as Python's do."""
    rest = re.split(before, code, maxsplit=1)[1]
    end = next(m.end() for m in re.finditer(r"\)", rest) if rest.count("(", 0, m.end()) == rest.count(")", 0, m.end()))
    call = ast.parse(rest[:end].strip(), mode="eval").body
    assert isinstance(call, ast.Call)
    return call


def _value(node: ast.expr) -> Any:
    """A number, or a vector or matrix of R's c() and rbind()."""
    return [*map(_value, node.args)] if isinstance(node, ast.Call) else float(ast.unparse(node))


def _named(call: ast.Call) -> Json:
    return {str(word.arg): _value(word.value) for word in call.keywords if word.arg != "autoscale"}


def _prior(family: str, values: list[float]) -> Json:
    return {"family": family} | dict(zip(PARAMETERS[family], values, strict=True))


def _bounds(pattern: str, code: str) -> Json:
    found = re.search(pattern, code)
    return {side: float(text) for side, text in found.groupdict().items() if text} if found else {}


def _stan(code: str, name: str) -> Json:
    call = _call(code, rf"\b{name} ~")
    bounds = _bounds(rf"real<(?:lower=(?P<lower>[^,>]+))?(?:, )?(?:upper=(?P<upper>[^,>]+))?> {name};", code)
    return _prior(ast.unparse(call.func).replace("double_exponential", "laplace"), [*map(_value, call.args)]) | bounds


def _jags(code: str, name: str) -> Json:
    call = _call(code, rf"\b{name} ~")
    family, values = BUGS[ast.unparse(call.func)], [*map(_value, call.args)]
    if family in JAGS_POWERS:
        values = [*values[2:], values[0], values[1] ** (-1 / JAGS_POWERS[family])]
    return _prior(family, values) | _bounds(rf"\b{name} ~ .* T\((?P<lower>[^,]*),(?P<upper>[^)]*)\)", code)


def _nimble(code: str, name: str) -> Json:
    """A spread that is not named is JAGS's, so the names are required."""
    call, bounds = _call(code, rf"\b{name} ~"), {}
    if isinstance(call.args[0] if call.args else None, ast.Call):
        call, bounds = call.args[0], dict(zip(("lower", "upper"), map(_value, call.args[1:]), strict=True))
    family, named = BUGS[ast.unparse(call.func)], _named(call)
    order = ("df", "mu", "sigma", "sd", "sdlog", "scale", "shape", "rate")
    unnamed = [*map(_value, call.args)][: 1 if family in JAGS_POWERS else None]
    return _prior(family, unnamed + [named[key] for key in order if key in named]) | bounds


def _pymc(code: str, name: str) -> Json:
    call = _call(code, rf"\b{name} = (?=pm\.)")
    inner = call.args[1] if call.args[1:] else call
    spelled, named = ast.unparse(inner.func).split(".")[1], _named(inner) | _named(call)
    if spelled.startswith("Half"):
        spelled, named = spelled.removeprefix("Half"), named | {"mu": 0, "lower": 0}
    family = PYMC.get(spelled, spelled.lower())
    values = [named[key] for key in PYMC_ORDER if key in named][: len(PARAMETERS[family])]
    return _prior(family, values) | {side: named[side] for side in ("lower", "upper") if side in named}


def _each(read: Callable[[str, str], Json]) -> Callable[[str, list[str]], Json]:
    return lambda code, parameters: {"priors": [read(code, name) for name in parameters]}


def _vector(code: str, name: str) -> list[Any]:
    text = re.split(rf"\b{name} <- ", code, maxsplit=1)[1]
    return list(_value(_call(text, "^"))) if text[0].isalpha() else [float(text.split()[0])]


def _jmbayes2(code: str, parameters: list[str]) -> Json:
    """The code itself turns these into precisions on JMbayes2's standardized terms."""
    means, sds = _vector(code, "alpha_mean"), _vector(code, "alpha_sd")
    if "alpha_correlation" in code:
        correlation = _vector(code, "alpha_correlation")
        return {"joint_prior": {"family": "multivariate_normal", "mean": means, "sd": sds, "correlation": correlation}}
    return {"priors": [_prior("normal", [mean, sd]) for mean, sd in zip(means, sds, strict=True)]}


def _rstanarm(code: str, parameters: list[str]) -> Json:
    call = _call(code, "priorEvent_assoc =")
    if "autoscale=FALSE" not in ast.unparse(call):
        raise ValueError("rstanarm would rescale this prior")
    named = {
        key: value if isinstance(value, list) else [value] * len(parameters) for key, value in _named(call).items()
    }
    columns = [named[key] for key in ("df", "location", "scale") if key in named]
    return {"priors": [_prior(ast.unparse(call.func), list(values)) for values in zip(*columns, strict=True)]}


def _inlajoint(code: str, parameters: list[str]) -> Json:
    named = _named(_call(code, "priorAssoc ="))
    return {"priors": [{"family": "normal", "mean": named["mean"], "precision": named["prec"]} for _ in parameters]}


def _jmpost(code: str, parameter: str) -> Json:
    link = {"link_identity": "linkIdentity", "link_dsld": "linkDSLD"}[parameter]
    call, bounds = _call(code, rf"{link}\(\s*prior ="), {}
    while ast.unparse(call.func) in ("set_limits", "starting_in"):
        call, bounds = call.args[0], bounds | _named(call)
    return _prior(ast.unparse(call.func).removeprefix("prior_"), [*map(_value, call.args)]) | bounds


READERS = {"stan": _each(_stan), "jags": _each(_jags), "nimble": _each(_nimble), "pymc": _each(_pymc)}
READERS |= {"jmbayes2": _jmbayes2, "rstanarm": _rstanarm, "inlajoint": _inlajoint, "jmpost": _each(_jmpost)}


def priors_in(target: str, code: str, parameters: list[str]) -> Json:
    """`priors`, one for each parameter, or their `joint_prior`."""
    return READERS[target](re.sub(r"(#|//).*", "", code), parameters)


def association_in(code: str, values: dict[str, Exact]) -> Exact:
    """A language's sum of linear terms, at these coefficients and features. BUGS has it in a comment."""
    (text,) = re.findall(r"(?s)(?:\breturn |association\[i\] <-)(.*?)(?:;|\n}|\Z)", code)

    def evaluated(node: ast.expr) -> Exact:
        if isinstance(node, ast.BinOp):
            return OPERATORS[type(node.op)](evaluated(node.left), evaluated(node.right))
        return values[node.id] if isinstance(node, ast.Name) else mp.mpf(_value(node))

    return evaluated(ast.parse(re.sub(r"#|\[i\]|\s", "", text), mode="eval").body)

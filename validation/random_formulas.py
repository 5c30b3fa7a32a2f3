"""Random event models as each fitter names their columns, with what each column is by that fitter's own manual."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from validation.oracle import bases
from validation.oracle.contrasts import DAYS, SCALES
from validation.oracle.precision import Exact, Json, mp
from validation.random_priors import rounded

CAUSES = ["dead", "transplanted"]
FOLLOW_UP = 10


@dataclass(frozen=True)
class Column:
    """A column's name, its value for subject A and for subject B, and the only cause that has it, if one does."""

    name: str
    a: Exact
    b: Exact
    cause: str | None = None

    def under(self, name: str, function: Callable[[Exact], Exact] = lambda x: x) -> "Column":
        """`name` holds {} for the present name."""
        return Column(name.format(self.name), function(self.a), function(self.b), self.cause)

    def __mul__(self, other: "Column") -> "Column":
        return Column(f"{self.name}:{other.name}", self.a * other.a, self.b * other.b, self.cause or other.cause)


@dataclass
class Formula:
    """A request to import, under construction, and the rows of a contrast that moves all that its columns read."""

    rng: Random
    request: Json
    columns: list[Column] = field(default_factory=list)
    rows: list[Json] = field(default_factory=list)
    # Columns that no hazard ratio depends on.
    others: list[str] = field(default_factory=list)
    time: float | None = None

    def listed(self, table: str, row: Json) -> None:
        self.request.setdefault(table, []).append(row)

    def _moved(self, name: str, row: Json, low: float, high: float) -> Column:
        start, end = (rounded(self.rng.uniform(low, high)) for _ in range(2))
        self.rows.append(row | {"from": start, "to": end})
        return Column(name, mp.mpf(start), mp.mpf(end))

    def response(self, marker: str, links: bool = False) -> tuple[str, str, str]:
        """A submodel: its marker, its left side, and the scale of its linear predictor."""
        scale = self.rng.choice(["identity", "log", "log", "log2", "log10", "sqrt"])
        row = {"response": marker if scale == "identity" else f"{scale}({marker})", "link": "identity"}
        if links and scale == "log" and self.rng.random() < 0.5:
            row = {"response": marker, "link": "log"}
        elif scale != "identity" and self.rng.random() < 0.3:
            row |= {"response": f"{marker}_t", "stands_for": row["response"]}
        self.listed("responses", row)
        self.listed("units", {"marker": marker, "unit": "mg/dL"})
        return marker, row["response"], scale

    def feature(self, name: str, response: tuple[str, str, str], feature: str, **fields: float) -> Column:
        """On the scale of the linear predictor, where it is positive. Rows state levels in the marker's own unit."""
        marker, _, scale = response
        row = {"marker": marker, "feature": feature, **fields}
        if feature in ("value", "average"):
            return self._moved(name, row, 1.2, 4).under("{}", SCALES[scale])
        return self._moved(name, row | ({} if scale == "identity" else {"unit": "modeled"}), 0.1, 2)

    def spline(self, inner: Column, low: float, high: float) -> list[Column]:
        """With its knots in its name, or in `bases`."""
        rng = self.rng
        knots = [rounded(low + (high - low) * share / 10) for share in sorted(rng.sample(range(1, 10), 2))]
        function, kind, degree = rng.choice([("ns", "natural_spline", 3), *(("bs", "b_spline", d) for d in (1, 2, 3))])
        options = f", degree = {degree}" * (degree < 3)
        basis = {"kind": kind, "knots": knots, "boundary": [low, high], "degree": degree}
        call = (
            f"{function}({inner.name}, knots = c({knots[0]}, {knots[1]}){options}, Boundary.knots = c({low}, {high}))"
        )
        if inner.name != "year" and rng.random() < 0.5:
            call = f"{function}({inner.name}, df = {bases.count(basis)}{options})"
            self.listed("bases", {"call": call, "knots": knots, "boundary": [low, high]})
        pairs = zip(bases.columns(basis, inner.a), bases.columns(basis, inner.b), strict=True)
        return [Column(f"{call}{place}", a, b) for place, (a, b) in enumerate(pairs, 1)]

    def over_time(self) -> list[Column]:
        self.request["time_variable"], self.time = "year", rounded(self.rng.uniform(0.1, FOLLOW_UP))
        time = Column("year", mp.mpf(self.time), mp.mpf(self.time))
        return self.rng.choice([[time], [time.under("log({})", mp.log)], self.spline(time, 0, FOLLOW_UP)])

    def number(self, name: str) -> Column:
        return self._moved(name, {"marker": name}, 1, 5)

    def level(self, name: str) -> Column:
        start, end = self.rng.choice([(0, 1), (1, 0), (1, 1)])
        self.rows.append({"marker": name, "from": start, "to": end})
        return Column(name, mp.mpf(start), mp.mpf(end))

    def covariate(self, name: str) -> list[Column]:
        """The columns of one variable, in any of the forms that R's formulas give it."""
        rng, x, k = self.rng, self.number(name), rounded(self.rng.uniform(1.5, 4.5), 3)
        match rng.choice(["function"] * 4 + ["spline", "spline", "scale", "poly", "steps", "rcs"]):
            case "spline":
                return self.spline(x, 0.5, 6)
            case "scale":
                self.listed("scalings", {"call": f"scale({name})", "center": k, "scale": 1.7})
                return [x.under("scale({})", lambda v: (v - k) / 1.7)]
            case "poly":
                return [x.under(f"poly({{}}, 3, raw = TRUE){p}", mp.mpf(p).__rpow__) for p in (1, 2, 3)]
            case "steps":
                return [
                    x.under(f"I({name} >= 1.4 & {name} < {k})TRUE", lambda v: mp.mpf(1.4 <= v < k)),
                    x.under(f"I({name} >= {k})TRUE", lambda v: mp.mpf(v >= k)),
                ]
            case "rcs":
                basis, call = {"kind": "restricted_cubic", "knots": [1.2, k, 4.8]}, f"rcs({name}, c(1.2, {k}, 4.8))"
                pairs = zip(bases.columns(basis, x.a), bases.columns(basis, x.b), strict=True)
                return [Column(call + name + "'" * place, a, b) for place, (a, b) in enumerate(pairs)]
        functions: dict[str, Callable[[Exact], Exact]] = {
            f"{key}({{}})": SCALES[key] for key in ("log", "log2", "log10", "sqrt")
        }
        functions |= {
            "{}": lambda v: v,
            "log1p({})": mp.log1p,
            f"log({{}} + {k})": lambda v: mp.log(v + k),
            f"exp({{}}/{k})": lambda v: mp.exp(v / k),
            f"abs({{}} - {k})": lambda v: abs(v - k),
            f"plogis({{}} - {k})": lambda v: 1 / (1 + mp.exp(k - v)),
            f"pmax({{}} - {k}, 0)": lambda v: max(v - k, mp.zero),
            f"I(({{}} - {k})^2)": lambda v: (v - k) ** 2,
            f"I({{}}/10 - {k})": lambda v: v / 10 - k,
            "I(1/{})": lambda v: 1 / v,
            "I(2 * {}^2)": lambda v: 2 * v**2,
        }
        return [x.under(*rng.choice(list(functions.items())))]

    def covariates(self) -> list[Column]:
        age, sex = self.covariate("age"), self.level("sexfemale")
        return [*age, sex, *([column * sex for column in age] if self.rng.random() < 0.4 else [])]


def _coxph(formula: Formula) -> None:
    formula.columns = formula.covariates() + formula.covariate("weight")


def _jmbayes2(formula: Formula) -> None:
    rng, columns = formula.rng, formula.columns
    for marker in ["bili", "chol"][: rng.randint(1, 2)]:
        response = formula.response(marker, links=True)
        y, window = response[1], rng.choice([0.5, 2])
        value = formula.feature(f"value({y})", response, "value")
        transforms = {"vlog({})": mp.log, "vexp({})": mp.exp, "vsqrt({})": mp.sqrt, "vabs({})": abs}
        transforms |= {
            "vexpit({})": lambda v: 1 / (1 + mp.exp(-v)),
            "poly2({})": lambda v: v**2,
            "poly3({})": lambda v: v**3,
        }
        columns += rng.choice([[value], [value], [value, value.under(*rng.choice(list(transforms.items())))]])
        forms: list[tuple[str, str, Json]] = [
            (f"slope({y})", "slope", {}),
            (f"velocity({y})", "slope", {}),
            (f"acceleration({y})", "acceleration", {}),
            (f"area({y})", "average", {}),
            (f"area({y}, time_window = {window})", "average", {"window": window}),
            (f"Delta({y}, time_window = {window})", "rate", {"window": window}),
            (f"Delta({y}, time_window = {window}, standardise = FALSE)", "change", {"window": window}),
            (f'slope({y}, eps = {window}, direction = "back")', "rate", {"window": window}),
        ]
        name, feature, fields = rng.choice(forms)
        columns += [formula.feature(name, response, feature, **fields)] if rng.random() < 0.7 else []
    match rng.choice(["plain", "time", "level", "cause"]):
        case "time":
            columns += [value * column for column in formula.over_time()]
        case "level":
            columns += [drug := formula.level("drugB"), rng.choice([value * drug, drug * value])]
        case "cause":
            formula.request |= {"cause_variable": "CR", "causes": CAUSES}
            dose = formula.number("dose")
            columns += [value * Column(f"CR{CAUSES[1]}", 1, 1, CAUSES[1])]
            columns += [dose * Column(f"strata(CR){cause}", 1, 1, cause) for cause in CAUSES]
    columns += formula.covariates()


def _rstanarm(formula: Formula) -> None:
    rng, columns = formula.rng, formula.columns
    for number, marker in enumerate(["bili", "chol"][: rng.randint(1, 2)], 1):
        response, lag, scale = formula.response(marker, links=True), rng.choice([0, 0, 1.5]), rng.choice([1, 1, 10])
        submodel = formula.request["responses"][-1]
        submodel |= {"lag": lag, "scale_assoc": scale}
        for kind, feature in rng.sample([("value", "value"), ("slope", "slope"), ("auc", "area")], rng.randint(1, 3)):
            column = formula.feature(f"Assoc|Long{number}|eta{kind}", response, feature, lag=lag)
            if kind == "value" and rng.random() < 0.4:
                column = column.under(f"Assoc|Long{number}|muvalue", mp.exp if submodel["link"] == "log" else mp.mpf)
            columns.append(column.under("{}", mp.mpf(scale).__mul__))
    if rng.random() < 0.4:
        drug = formula.level("drugB")
        columns += [columns[-1] * drug, drug.under("Event|{}")]
    columns += [column.under("Event|{}") for column in formula.covariates()]
    formula.others = ["Long1|(Intercept)", "Long1|year", "Event|b-splines-coef1", "b[Long1|(Intercept) id:1]"]


def _jm(formula: Formula) -> None:
    rng, response = formula.rng, formula.response("bili")
    derived = rng.choice(["slope", "acceleration", "area", "average"])
    formula.request |= {"method": "weibull-PH-aGH", "deriv_form": derived}
    value, drug = formula.feature("Assoct", response, "value"), formula.level("drugB")
    formula.columns = [value, drug, formula.feature("Assoct.s", response, derived), *formula.covariates()]
    formula.columns += rng.choice([[], [value * drug]])
    formula.others = ["(Intercept)", "log(shape)"]


def _inlajoint(formula: Formula) -> None:
    rng, own = formula.rng, [formula.number("age")]
    features = {"CV": "value", "CS": "slope", "CS2": "acceleration", "SRE_Intercept": "random_intercept"}
    for number, marker in enumerate(["bili", "chol"][: rng.randint(1, 2)], 1):
        response = formula.response(marker, links=True)
        own += [formula.feature(f"{key}_L{number}", response, features[key]) for key in rng.sample(list(features), 2)]
    causes: list[str | None] = rng.choice([[None], [*CAUSES]])
    formula.request |= {"causes": causes} if causes[1:] else {}
    formula.columns = [
        Column(f"{column.name}_S{number}", column.a, column.b, cause)
        for number, cause in enumerate(causes, 1)
        for column in own
    ]
    formula.others = ["Intercept_L1", "year_L1"]


def _jmpost(formula: Formula) -> None:
    response, covariates = ("sld", "sld", "identity"), formula.covariates()
    formula.request |= {"method": "LongitudinalSteinFojo", "covariates": [column.name for column in covariates]}
    formula.listed("responses", {"response": "sld", "link": "identity"})
    formula.listed("units", {"marker": "sld", "unit": "mm"})
    links = {
        "identity": "value",
        "dsld": "slope",
        "growth": "growth_rate",
        "shrinkage": "shrinkage_rate",
        "ttg": "time_to_growth",
    }
    for name, feature in formula.rng.sample(list(links.items()), 2):
        column = formula.feature(f"link_{name}", response, feature)
        formula.columns.append(column.under("{}", mp.log) if feature.endswith("rate") else column)
    formula.columns += [column.under(f"beta_os_cov[{place}]") for place, column in enumerate(covariates, 1)]
    formula.others = ["lm_sf_mu_ks[1]", "sm_weibull_ph_lambda"]


WRITERS = {
    "coxph": _coxph,
    "jmbayes2": _jmbayes2,
    "rstanarm": _rstanarm,
    "jm": _jm,
    "inlajoint": _inlajoint,
    "jmpost": _jmpost,
}


def formula(rng: Random) -> Formula:
    source = rng.choice([*WRITERS, "jmbayes2", "jmbayes2", "rstanarm"])
    made = Formula(rng, {"source": source, "time_unit": rng.choice(list(DAYS))})
    WRITERS[source](made)
    return made

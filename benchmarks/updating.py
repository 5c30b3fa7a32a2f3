"""An update beside a two-term contrast, over HTTP, and on large input."""

from benchmarks.measuring import median_round_trip, ms, print_table
from benchmarks.requests import ROBUST, from_draws, from_estimate, from_two_estimates, heavy_tailed
from tests.support import normal, running_service

T = {"family": "student_t", "df": 3, "location": 0, "scale": 0.2}


def requests():
    yield "A normal prior", from_estimate(normal(0, 1))
    yield "A robust mixture", from_estimate(ROBUST)
    yield "A t prior", from_estimate(T)
    yield "Mixtures on two coefficients", from_two_estimates(ROBUST, ROBUST)
    yield "A t and a normal on two coefficients", from_two_estimates(T, normal(0, 1))
    yield "t priors on two coefficients", from_two_estimates(T, T)
    yield "4,000 draws, to a robust mixture", from_draws(4000)
    yield "A tipping point, from an estimate", from_estimate(ROBUST) | {"tipping": {"vary": "robust_weight"}}
    yield "A tipping point, from 4,000 draws", from_draws(4000) | {"tipping": {"specification": "alternative 1"}}
    yield "10,000 contrasts, a robust mixture", from_estimate(ROBUST, 10_000)
    yield "10,000 contrasts, a t prior", from_estimate(T, 10_000)
    yield "10,000 contrasts, a t and a normal", from_two_estimates(T, normal(0, 1), 10_000)
    yield "10,000 contrasts, 4,000 draws", from_draws(4000, 10_000)
    yield "100,000 draws", from_draws(100_000)


def report():
    with running_service() as service:

        def row(name, request):
            contrast = median_round_trip(service.url, "hazard-ratios", heavy_tailed(2, 1), 0.3)
            update = median_round_trip(service.url, "update", request, 0.5)
            return name, ms(update), f"{update / contrast:,.1f}×"

        print_table(["Update", "Time", "Over a two-term t contrast"], (row(*each) for each in requests()))

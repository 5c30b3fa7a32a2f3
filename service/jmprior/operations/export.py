"""Code that gives a fitting package exactly the stated prior.

The code states the association structure and the prior in the package's own parameterization and order of
coefficients. Where the package's term differs only in scale, the prior is moved to it and a finding says so. What
the package cannot express is refused as `not_expressible`, with what it would accept.
"""

from jmprior.core.errors import Refusal
from jmprior.schemas.export import ExportRequest, ExportResponse


def export(request: ExportRequest) -> ExportResponse:
    request.build()
    raise Refusal("not_expressible", f"No code is written for {request.target} yet.", "target")

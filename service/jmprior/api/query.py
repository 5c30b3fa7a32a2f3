"""What follows the question mark in an operation's address."""

from typing import NamedTuple, cast, get_args
from urllib.parse import parse_qs

from jmprior.core.errors import Refusal
from jmprior.operations.columns import Form


class Query(NamedTuple):
    """`others` are the names of the other parameters. Proxies add their own, so only a request's field is refused."""

    form: Form = "rows"
    others: tuple[str, ...] = ()


NO_QUERY = Query()


def read_query(query: bytes) -> Query:
    if not query:
        return NO_QUERY
    parameters = parse_qs(query.decode("latin-1").lower(), keep_blank_values=True)
    stated, *again = parameters.pop("tables", ["rows"])
    if again or stated not in get_args(Form):
        raise Refusal("invalid_request", f"In the address, give tables once, as one of: {', '.join(get_args(Form))}.")
    # Some libraries write a list as levels[]=0.9.
    return Query(cast(Form, stated), tuple(name.partition("[")[0] for name in parameters))

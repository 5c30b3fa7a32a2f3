"""The right answers to a request, worked out from the wire contract alone. Imports nothing from jmprior."""

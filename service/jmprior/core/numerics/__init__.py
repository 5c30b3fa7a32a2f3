"""Quadrature, root finding and interpolation, on plain functions and arrays. Nothing here imports a distribution."""

"""The same priors, for another description of the same model.

`change` finds the linear map between the two descriptions by algebra, and `check` tests a spline's part of it on
numbers. `priors` carries the priors through the map. Where there is no map, `reasons` says why.
"""

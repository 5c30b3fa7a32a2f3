from jmprior.core.numerics.roots import Probabilities as Probabilities

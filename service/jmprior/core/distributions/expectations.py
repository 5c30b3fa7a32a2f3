from jmprior.core.numerics.quadrature import integral as integral

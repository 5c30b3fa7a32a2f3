from jmprior.core.distributions.base import standard_quantiles as standard_quantiles

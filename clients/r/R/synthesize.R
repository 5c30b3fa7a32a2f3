# A prior from earlier studies.

jm_synthesize <- function(terms, contrasts, studies, heterogeneity, ..., robust_weight = NULL, vague = NULL,
                          digits = NULL, service = jm_service()) {
  fields <- list(
    contrasts = contrasts, studies = studies, heterogeneity = as_heterogeneity(heterogeneity),
    robust_weight = robust_weight, vague = vague, digits = digits, ...
  )
  run("synthesize", service, terms, NULL, fields)
}

# With one contrast, the prior needs no label beside it.
as_heterogeneity <- function(x) if (inherits(x, "jmprior_part")) list(prior = x) else x

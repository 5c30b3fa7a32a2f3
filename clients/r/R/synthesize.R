# A prior from earlier studies.

jm_synthesize <- function(terms, contrasts, studies, heterogeneity, ..., robust_weight = NULL, vague = NULL,
                          digits = NULL, service = jm_service()) {
  # With one contrast, the prior alone says all.
  if (inherits(heterogeneity, "jmprior_part")) heterogeneity <- list(prior = heterogeneity)
  fields <- list(
    contrasts = contrasts, studies = studies, heterogeneity = heterogeneity, robust_weight = robust_weight,
    vague = vague, digits = digits, ...
  )
  run("synthesize", service, terms, NULL, fields)
}
